"""When to call an application again. Each attempt has the whole of --timeout to itself."""

import itertools
import logging
import random
import threading
import time

from markscheme.core.protocols import Attempt, RetryPolicy, Sleep
from markscheme.core.records import Reply
from markscheme.llm.failures import OF_THE_APPLICATION, CallFailure, Cause
from markscheme.llm.pace import Gate

log = logging.getLogger(__name__)

_BROKEN_AFTER = 3
"""Questions given up in a row. After them each gets one attempt, until one is answered."""
_MOST_DOUBLINGS = 3
_jitter = random.SystemRandom()


class Retrier:
    """Shared by the threads that call one application."""

    def __init__(self, name: str, gate: Gate) -> None:
        self._name, self._gate = name, gate
        self._has_answered, self._given_up = False, 0
        self._lock = threading.Lock()
        self._warned: set[str] = set()

    def keep_trying(self, attempt: Attempt, policy: RetryPolicy, sleep: Sleep) -> Reply:
        for number in itertools.count(1):
            with self._gate.turn(sleep):
                try:
                    reply = attempt(lambda: time.monotonic() + policy.timeout, sleep)
                    break
                except CallFailure as failure:
                    if failure.cause not in OF_THE_APPLICATION:
                        raise
                    pause = self._pause_after(failure, number, policy)
            sleep(pause)
        self._has_answered, self._given_up = True, 0
        self._gate.speed_up()
        return reply

    def warn_once(self, words: str, about: str = "") -> None:
        with self._lock:
            is_new = (about or words) not in self._warned
            self._warned.add(about or words)
        if is_new:
            log.warning("%s %s", self._name, words)

    def _pause_after(self, failure: CallFailure, attempts: int, policy: RetryPolicy) -> float:
        """Raises the failure if it is the last."""
        if failure.detail:
            log.debug("%s, attempt %d:\n%s", self._name, attempts, failure.detail)
        if attempts > self._retries_for(failure, policy):
            with self._lock:
                self._given_up += 1
            self.warn_once(f"failed on a question, which --resume will retry. {failure}", about=failure.cause)
            raise failure
        # One that has never answered is more likely broken than busy, and waiting longer will not mend it.
        is_busy = self._has_answered or failure.status is not None
        backoff = policy.retry_wait * 2 ** min(attempts - 1, _MOST_DOUBLINGS * is_busy)
        pause = min(max(failure.retry_after or 0, backoff * _jitter.uniform(0.5, 1)), policy.timeout)
        if failure.status == 429:
            self._gate.slow_down(pause)
        said = "%s, attempt %d: %s (%s). Trying again in %.1f s."
        log.info(said, self._name, attempts, failure.cause, failure, pause)
        return pause

    def _retries_for(self, failure: CallFailure, policy: RetryPolicy) -> int:
        if failure.cause is Cause.APP_REFUSED or self._given_up >= _BROKEN_AFTER:
            return 0
        may_always_hang = failure.cause is Cause.APP_TIMED_OUT and not self._has_answered
        return min(policy.retries, 1) if may_always_hang else policy.retries
