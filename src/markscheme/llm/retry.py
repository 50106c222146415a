"""When to try a call again, and when to give up."""

import logging
import random
import time

import tenacity

from markscheme.core.protocols import Attempt, RetryPolicy, Sleep
from markscheme.core.records import Reply
from markscheme.llm.failures import TRANSIENT, CallFailure, Cause
from markscheme.llm.model import Model

log = logging.getLogger(__name__)

# Waiting out a rate limit, or dropping a refused setting, is no sign that the provider is down.
_NOT_COUNTED = (Cause.RATE_LIMITED, Cause.ADJUSTED)
_UNAVAILABLE = (502, 503, 520, 521, 522, 523, 529)
_LONGEST_WAIT, _MOST_DOUBLINGS = 30, 7
_jitter = random.SystemRandom()


def with_retries(model: Model, attempt: Attempt, policy: RetryPolicy, sleep: Sleep) -> Reply:
    """Call `attempt` at the model's pace until it succeeds, or raise its last CallFailure.

    Time spent waiting for a turn, for money or through an outage is not held against the call.
    """
    backoff = tenacity.wait_exponential(policy.retry_wait, max=_LONGEST_WAIT * policy.retry_wait)
    outage, gate, this_call = model.connection.outage, model.gate, object()
    started: list[float] = []
    failures: list[CallFailure] = []
    counted: list[CallFailure] = []

    def deadline() -> float:
        started[:] = started or [time.monotonic()]
        return started[0] + policy.timeout

    def wait_for_provider(seconds: float) -> None:
        sleep(seconds)
        outage.wait(sleep, policy.timeout)

    def paced() -> Reply:
        with model.turn(sleep):
            if waited := outage.wait(sleep, policy.timeout):
                started[:] = [start + waited for start in started]
                del counted[-1:]
            if failures and time.monotonic() >= deadline():
                raise failures[-1]
            try:
                result = attempt(deadline, wait_for_provider)
            except CallFailure as failure:
                failures.append(failure)
                take_in(failure)
                raise
            gate.speed_up()
            return result

    def take_in(failure: CallFailure) -> None:
        outage.suspect(failure)
        if failure.cause is Cause.RATE_LIMITED:
            gate.slow_down(min(failure.retry_after or policy.retry_wait, policy.timeout))
        # A model can be down while its provider answers the probe.
        in_a_row = gate.note_failure(this_call) if failure.cause is Cause.PROVIDER_ERROR else 0
        if in_a_row and failure.may_be_billed:
            gate.slow_down(min(policy.retry_wait * 2 ** min(in_a_row, _MOST_DOUBLINGS), policy.timeout / 2))
        is_waited_out = in_a_row and failure.status in _UNAVAILABLE and policy.retries
        if failure.cause not in _NOT_COUNTED and not is_waited_out:
            counted.append(failure)

    def wait(state: tenacity.RetryCallState) -> float:
        if failures[-1].cause is Cause.ADJUSTED:
            return 0
        return max(failures[-1].retry_after or 0, backoff(state) * _jitter.uniform(0.5, 1))

    def is_spent(state: tenacity.RetryCallState) -> bool:
        return len(counted) > policy.retries or time.monotonic() + state.upcoming_sleep >= deadline()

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
        counted.clear()
