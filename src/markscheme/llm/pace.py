"""Slows every thread of one model together when it is rate limited, and lets them speed up again."""

import contextlib
import math
import threading
import time
from collections import Counter
from collections.abc import Iterator

from markscheme.core.protocols import Sleep

_RECHECK_SECONDS = 0.05
_FAILING_TOGETHER = 3


class Gate:
    """Bounds the requests in flight and the time between their starts."""

    def __init__(self, max_parallel: int | None = None, requests_per_minute: float | None = None) -> None:
        self._lock = threading.Lock()
        self._most = self._allowed = float(max_parallel or math.inf)
        self._spacing = 60 / requests_per_minute if requests_per_minute else 0
        self._in_flight = 0
        self._next_start = self._paused_until = 0.0
        self._failing: Counter[object] = Counter()

    @contextlib.contextmanager
    def turn(self, sleep: Sleep) -> Iterator[None]:
        while wait := self._enter():
            sleep(wait)
        try:
            yield
        finally:
            with self._lock:
                self._in_flight -= 1

    def slow_down(self, seconds: float) -> None:
        with self._lock:
            now = time.monotonic()
            # Requests that were in flight together are refused together: halve once for them all.
            if now >= self._paused_until:
                self._allowed = max(1.0, min(self._allowed, self._in_flight) / 2)
            self._paused_until = max(self._paused_until, now + seconds)

    def note_failure(self, call: object) -> int:
        """How many failures in a row have shown the model to be down; 0 while it may be the questions."""
        with self._lock:
            self._failing[call] += 1
            is_down = len(self._failing) >= _FAILING_TOGETHER
            return self._failing.total() - _FAILING_TOGETHER + 1 if is_down else 0

    def speed_up(self) -> None:
        with self._lock:
            self._failing.clear()
            self._allowed = min(self._most, self._allowed + 0.5)

    def _enter(self) -> float:
        """Take a place and return 0, or return how long to wait before asking again."""
        with self._lock:
            now = time.monotonic()
            wait = max(self._next_start, self._paused_until) - now
            if wait > 0:
                return wait
            if self._in_flight + 1 > self._allowed:
                return _RECHECK_SECONDS
            self._in_flight += 1
            self._next_start = now + self._spacing
            return 0
