"""What threads and child processes need from the operating system, in a way that works on all of them."""

import os
import subprocess
from typing import Any

OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
"""Arguments for `Popen` that keep the terminal's Ctrl-C from the child: one for Unix, one for Windows."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
