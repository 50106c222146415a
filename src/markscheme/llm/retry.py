"""When to try a call again, and when to give up."""

import logging
import random
import time

from markscheme.core.protocols import Attempt, RetryPolicy, Sleep
from markscheme.core.records import Reply
from markscheme.llm.failures import TRANSIENT, CallFailure, Cause
from markscheme.llm.model import Model

log = logging.getLogger(__name__)

# Waiting out a rate limit, or dropping a refused setting, is no sign that the provider is down.
_NOT_COUNTED = (Cause.RATE_LIMITED, Cause.NO_CAPACITY, Cause.ADJUSTED)
_UNAVAILABLE = (502, 503, 520, 521, 522, 523, 529)
_LONGEST_WAIT, _MOST_DOUBLINGS = 30, 7
_SHORTEST_ENDLESS_WAIT = 0.1
_jitter = random.SystemRandom()


def with_retries(model: Model, attempt: Attempt, policy: RetryPolicy, sleep: Sleep) -> Reply:
    """Call `attempt` at the model's pace until it succeeds, or raise its last CallFailure.

    Time spent waiting for a turn, for money or through an outage is not held against the call.
    Nor is a wait for flex capacity, unless --timeout was given.
    """
    outage, this_call = model.connection.outage, object()
    ends: float | None = None
    last: CallFailure | None = None
    attempts = counted = 0
    patience = policy.flex_timeout if model.asks_for_flex else None

    def deadline() -> float:
        nonlocal ends
        ends = ends or time.monotonic() + (patience or policy.timeout)
        return ends

    def wait_for_provider(seconds: float) -> None:
        sleep(seconds)
        outage.wait(sleep, policy.timeout)

    while True:
        with model.turn(sleep):
            if waited := outage.wait(sleep, policy.timeout):
                ends, counted = ends and ends + waited, max(counted - 1, 0)
            if last and time.monotonic() >= deadline():
                raise last
            try:
                reply = attempt(deadline, wait_for_provider)
            except CallFailure as failure:
                if failure.cause not in TRANSIENT:
                    raise
                last, attempts = failure.with_traceback(None), attempts + 1
                counted += _take_in(model, failure, this_call, policy)
            else:
                model.gate.speed_up()
                return reply
        backoff = policy.retry_wait * min(2 ** (attempts - 1), _LONGEST_WAIT) * _jitter.uniform(0.5, 1)
        pause = 0 if last.cause is Cause.ADJUSTED else max(last.retry_after or 0, backoff)
        if patience and last.cause is Cause.NO_CAPACITY:
            ends, pause = None, pause or _SHORTEST_ENDLESS_WAIT
        elif counted > policy.retries or time.monotonic() + pause >= deadline():
            raise last
        log.info(
            "%s, attempt %d: %s (%s). Trying again in %.1f s.", model.name, attempts, last.cause, last, pause
        )
        sleep(pause)


def _take_in(model: Model, failure: CallFailure, call: object, policy: RetryPolicy) -> bool:
    """Hold back the model's other calls as this failure warrants, and say whether it uses up a retry."""
    model.connection.outage.suspect(failure)
    if failure.cause is Cause.RATE_LIMITED:
        model.gate.slow_down(min(failure.retry_after or policy.retry_wait, policy.timeout))
    # A model can be down while its provider answers the probe.
    in_a_row = model.gate.note_failure(call) if failure.cause is Cause.PROVIDER_ERROR else 0
    if in_a_row and failure.may_be_billed:
        model.gate.slow_down(min(policy.retry_wait * 2 ** min(in_a_row, _MOST_DOUBLINGS), policy.timeout / 2))
    is_waited_out = in_a_row and failure.status in _UNAVAILABLE and policy.retries
    return failure.cause not in _NOT_COUNTED and not is_waited_out
