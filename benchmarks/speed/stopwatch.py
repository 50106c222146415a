"""Run a command with its output on standard error, then print what it used as JSON.

Linux starts a child's record of peak memory at its parent's size, so the parent must be this small.
"""

import contextlib
import json
import os
import sys
import threading
import time
from pathlib import Path

_SAMPLE_SECONDS = 0.5


def resident_bytes(root):
    """Of a process and its descendants together; the kernel's own peak is only of the largest."""
    parents, pages = {}, {}
    for pid in filter(str.isdigit, (entry.name for entry in Path("/proc").iterdir())):
        with contextlib.suppress(OSError, IndexError):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            parents[int(pid)], pages[int(pid)] = int(fields[1]), int(fields[21])
    family = [root]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return sum(pages.get(pid, 0) for pid in family) * os.sysconf("SC_PAGE_SIZE")


def main(command):
    sizes, began = [], time.monotonic()
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])

    def sample():
        while True:
            time.sleep(_SAMPLE_SECONDS)
            sizes.append(resident_bytes(pid))

    threading.Thread(target=sample, daemon=True).start()
    _, status, usage = os.wait4(pid, 0)
    used = {
        "began_at": began,
        "seconds": time.monotonic() - began,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": max([usage.ru_maxrss * 1024, *sizes]) / 2**20,
    }
    print(json.dumps(used))
    return int(status != 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
