"""The pool of child processes that do symbolic work, so that a hang costs one child and no more."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, cast

from markscheme.core.errors import SetupError
from markscheme.core.machine import OWN_GROUP, usable_cores
from markscheme.core.text import printable, shorten

START_SECONDS = 300
REMEDY = "Reinstall markscheme, so that math-verify and SymPy are installed with it."
_SCRIPT = Path(__file__).with_name("algebra.py")
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX")

Kind = Literal["value", "equation", "inequality"]
"""What must hold of two expressions: equal, proportional, or proportional with the same sign."""


class OutOfTime(Exception):
    """A comparison outran its processor time or its memory."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    readable: Sequence[bool]
    seconds: float
    same: bool | None = None
    decimals: Sequence[str | None] = (None, None)
    """Where the two differ, each one's value, if it is a real number."""


class _Child:
    def __init__(self) -> None:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONHASHSEED": "0"}
        try:
            # A group of its own keeps the terminal's Ctrl-C from ending a comparison in progress.
            self.process = subprocess.Popen(  # noqa: S603 - our own script, under our own interpreter
                [sys.executable, "-P", str(_SCRIPT)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment,
                **OWN_GROUP,
            )
        except OSError as error:
            raise SetupError(f"The final-answer checker cannot start a Python process: {error}.") from error
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        self._wait_until_ready()

    def _wait_until_ready(self) -> None:
        watchdog = threading.Timer(START_SECONDS, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        last_words = "it gave no reason"
        try:
            for line in self.replies:
                if line.strip() == b"ready":
                    return
                last_words = printable(shorten(line.decode(errors="replace"), 200))
        finally:
            watchdog.cancel()
        self.close()
        raise SetupError(f"The final-answer checker's algebra process did not start: {last_words}. {REMEDY}")

    def ask(self, request: bytes) -> bytes:
        """The reply, or nothing if the child died. It enforces the deadline on itself."""
        try:
            self.requests.write(request)
            self.requests.flush()
            return self.replies.readline()
        except OSError:
            return b""

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                stream.close()


class Pool:
    """Children are started when first needed, reused, and replaced when they die."""

    def __init__(self, size: int) -> None:
        self._places = threading.Semaphore(size)
        self._idle: list[_Child] = []

    def compare(self, kind: Kind, first: str, second: str, seconds: float) -> Outcome:
        request = json.dumps({"kind": kind, "first": first, "second": second, "seconds": seconds})
        with self._places:
            child, reply = self._take() or _Child(), b""
            try:
                reply = child.ask(request.encode() + b"\n")
            finally:
                if reply:
                    self._idle.append(child)
                else:
                    child.close()
        if not reply:
            raise OutOfTime
        return Outcome(**json.loads(reply))

    def _take(self) -> _Child | None:
        with contextlib.suppress(IndexError):
            while (child := self._idle.pop()).process.poll() is not None:
                child.close()
            return child
        return None

    def close(self) -> None:
        while child := self._take():
            child.close()


POOL = Pool(usable_cores())
atexit.register(POOL.close)
