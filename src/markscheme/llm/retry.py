"""When to try a call again, and when to give up."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import tenacity

from markscheme.llm.failures import TRANSIENT, CallFailure, Cause
from markscheme.llm.model import Model
from markscheme.llm.pace import Sleep

Result = TypeVar("Result")
log = logging.getLogger(__name__)

# Waiting out a rate limit, or dropping a refused setting, is no sign that the provider is down.
_NOT_COUNTED = (Cause.RATE_LIMITED, Cause.ADJUSTED)
_LONGEST_WAIT = 30
_jitter = random.SystemRandom()


@dataclass(frozen=True, slots=True, kw_only=True)
class RetryPolicy:
    timeout: float = 900
    """Seconds for a whole call, from its first attempt, retries included."""
    retries: int = 6
    retry_wait: float = 1
    """Seconds before the first retry. Each wait doubles, less up to half in jitter."""


def with_retries(
    model: Model, attempt: Callable[[Callable[[], float]], Result], policy: RetryPolicy, sleep: Sleep
) -> Result:
    """Call `attempt` at the model's pace until it succeeds, or raise its last CallFailure.

    `attempt` is given a function that returns the deadline. The clock starts when it is first
    asked, so that time spent queueing for a turn or for money is not held against the call.
    """
    backoff = tenacity.wait_exponential(policy.retry_wait, max=_LONGEST_WAIT * policy.retry_wait)
    started: list[float] = []
    failures: list[CallFailure] = []

    def deadline() -> float:
        started[:] = started or [time.monotonic()]
        return started[0] + policy.timeout

    def paced() -> Result:
        with model.turn(sleep):
            if failures and time.monotonic() >= deadline():
                raise failures[-1]
            try:
                result = attempt(deadline)
            except CallFailure as failure:
                failures.append(failure)
                if failure.cause is Cause.RATE_LIMITED:
                    model.gate.slow_down(min(failure.retry_after or policy.retry_wait, policy.timeout))
                raise
            model.gate.speed_up()
            return result

    def wait(state: tenacity.RetryCallState) -> float:
        if failures[-1].cause is Cause.ADJUSTED:
            return 0
        return max(failures[-1].retry_after or 0, backoff(state) * _jitter.uniform(0.5, 1))

    def is_spent(state: tenacity.RetryCallState) -> bool:
        counted = sum(failure.cause not in _NOT_COUNTED for failure in failures)
        return counted > policy.retries or time.monotonic() + state.upcoming_sleep >= deadline()

    def explain(state: tenacity.RetryCallState) -> None:
        last, number = failures[-1], state.attempt_number
        log.info(
            "%s, attempt %d: %s (%s). Trying again in %.1f s.",
            *(model.name, number, last.cause, last, state.upcoming_sleep),
        )

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: getattr(error, "cause", None) in TRANSIENT),
        wait=wait,
        stop=is_spent,
        sleep=sleep,
        before_sleep=explain,
        reraise=True,
    )
    try:
        return retrying(paced)
    finally:
        # Tenacity's state refers to itself, and would keep every prompt until the next collection.
        retrying.iter_state.reset()
        failures.clear()
