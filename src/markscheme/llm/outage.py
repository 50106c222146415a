"""While a provider is down, wait for it with one free probe, so that no retry or reservation is spent."""

import logging
import threading
import time
from collections.abc import Callable

from markscheme.core.errors import MarkschemeError
from markscheme.core.protocols import Sleep
from markscheme.llm.failures import CallFailure, Cause

log = logging.getLogger(__name__)

_RECHECK_SECONDS = 0.05
_BETWEEN_PROBES = 2


class Outage:
    """Shared by every call to one provider."""

    def __init__(self, host: str, is_down: Callable[[], bool]) -> None:
        self._host, self._is_down = host, is_down
        self._probing = threading.Lock()
        self._suspicion: str | None = None
        self._next_probe = 0.0
        self._is_confirmed = False

    def suspect(self, failure: CallFailure) -> None:
        if failure.cause in (Cause.UNREACHABLE, Cause.PROVIDER_ERROR) and failure.status != 200:
            self._suspicion = str(failure)

    def wait(self, sleep: Sleep, patience: float) -> float:
        """Return once the provider is up, with the seconds for which it was found to be down."""
        began, was_down = time.monotonic(), False
        while suspicion := self._probe_in_turn():
            was_down |= self._is_confirmed
            if was_down and time.monotonic() - began > patience:
                raise MarkschemeError(
                    f"The provider at {self._host} is down, and has been for the {patience:g} s that "
                    f"--timeout allows. {suspicion}"
                )
            sleep(max(self._next_probe - time.monotonic(), _RECHECK_SECONDS))
        return time.monotonic() - began if was_down else 0

    def _probe_in_turn(self) -> str | None:
        if self._suspicion and time.monotonic() >= self._next_probe and self._probing.acquire(blocking=False):
            try:
                if self._suspicion and time.monotonic() >= self._next_probe:
                    self._take_in(is_down=self._is_down())
            finally:
                self._probing.release()
        return self._suspicion

    def _take_in(self, *, is_down: bool) -> None:
        if is_down != self._is_confirmed:
            news = "is down. Waiting for it, at no cost, for up to --timeout" if is_down else "is back"
            log.warning("The provider at %s %s.", self._host, news)
        self._is_confirmed = is_down
        if is_down:
            self._next_probe = time.monotonic() + _BETWEEN_PROBES
        else:
            self._suspicion = None
