"""Measure the memory of a process and all its descendants, on Linux.

The kernel limits each process alone. A limit on the total needs a cgroup, which few users may make.
"""

import contextlib
import os
import re
from pathlib import Path

_PARENT = re.compile(rb"^PPid:\s*(\d+)", re.MULTILINE)
_HELD = re.compile(rb"^(?:VmRSS|VmSwap):\s*(\d+)", re.MULTILINE)
_SHARE = re.compile(rb"^(?:Pss|SwapPss):\s*(\d+)", re.MULTILINE)


class ProcessTree:
    def __init__(self, root: int) -> None:
        self._is_member = {0: False, root: True}

    def holds_more_than(self, megabytes: int) -> bool:
        most = megabytes << 10
        held = {pid: sum(_figures(pid, "status", _HELD)) for pid in self._members()}
        if sum(held.values()) <= most:
            return False
        # Pages that forks share count once. This figure is slower to get, and a process can hide it.
        shares = (_figures(pid, "smaps_rollup", _SHARE) or _figures(pid, "status", _HELD) for pid in held)
        return sum(map(sum, shares)) > most

    def _members(self) -> list[int]:
        """An orphan stays a member, as the sandbox's first process adopts it."""
        running = {0, *(int(name) for name in os.listdir("/proc") if name.isdecimal())}  # noqa: PTH208
        known = self._is_member = {pid: ours for pid, ours in self._is_member.items() if pid in running}
        for pid in sorted(running - known.keys()):
            for parent in known.keys() & _figures(pid, "status", _PARENT):
                known[pid] = known[parent]
        return [pid for pid, ours in known.items() if ours]


def _figures(pid: int, file: str, pattern: re.Pattern[bytes]) -> list[int]:
    with contextlib.suppress(OSError):  # It has ended, or may not be looked at.
        return [int(figure) for figure in pattern.findall(Path(f"/proc/{pid}/{file}").read_bytes())]
    return []
