"""What threads and child processes need from the operating system, in a way that works on all of them."""

import contextlib
import os
import subprocess
import sys
from typing import Any

OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
"""Arguments for `Popen` that keep the terminal's Ctrl-C from the child: one for Unix, one for Windows."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_to_one_core() -> None:
    """Put the calling thread on the core that this process has picked, where the system allows that.

    Threads that share the GIL cannot use a second core, and handing it between cores costs a third of
    a busy run's time. Child processes would inherit the choice, so this is for threads that start none.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            cores = sorted(os.sched_getaffinity(os.getpid()))
            os.sched_setaffinity(0, {cores[os.getpid() % len(cores)]})
