"""The clock, the cores and child processes, in a way that works on every operating system."""

import contextlib
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime
from typing import Any

OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
"""Arguments for `Popen` that keep the terminal's Ctrl-C from the child: one for Unix, one for Windows."""


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    """End one that was started in its own group; and except on Windows, its children too."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def now() -> datetime:
    """In UTC, as the database keeps it."""
    return datetime.now(UTC).replace(tzinfo=None)
