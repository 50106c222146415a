"""Decide when a string of failures means that a model should be set aside, or the run stopped."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from markscheme.core.records import Status
from markscheme.database import Database, job_inputs
from markscheme.engines import Lane
from markscheme.llm.failures import OF_THE_APPLICATION, Cause
from markscheme.work.unit import CRASHED, CUT_OFF, UNREADABLE, Outcome

_DOWN_AFTER = 3
"""Calls given up in a row, each after all its retries, that show a provider to be down."""
_SET_ASIDE_AFTER: dict[str | None, tuple[int, str]] = {
    Cause.MODEL_REFUSED: (1, "the provider refuses it"),
    Cause.RATE_LIMITED: (1, "its rate limit outlasts --timeout"),
    Cause.BAD_REQUEST: (5, "its requests keep being refused"),
}
# These count only against a model that has never succeeded: some questions are just hard to grade.
_HOPELESS_AFTER = 10
_HOPELESS: dict[str | None, str] = {
    UNREADABLE: "none of its replies holds a readable grade",
    CUT_OFF: "its replies keep being cut off, so raise --evaluator-max-tokens",
    CRASHED: "it fails on everything, and run.log has the details",
    Cause.TOO_LONG: "every request is too long for it, so try a new run with a lower token limit",
}


@dataclass(frozen=True, slots=True)
class Trip:
    stops_the_run: bool
    message: str


class Breakers:
    def __init__(self, db: Database, pool_sizes: tuple[int, int]) -> None:
        self._db, self._pool_sizes = db, pool_sizes
        self._streaks: dict[Lane, Counter[str | None]] = defaultdict(Counter)
        self._has_succeeded: set[Lane] = set()

    def note(self, lane: Lane, outcome: Outcome) -> Trip | None:
        if outcome.status in (Status.OK, Status.ABSTAINED):
            self._streaks.pop(lane, None)
            self._has_succeeded.add(lane)
            return None
        cause, streak = outcome.cause, self._streaks[lane]
        if outcome.has_failed_before and cause in {
            Cause.PROVIDER_ERROR,
            Cause.TIMED_OUT,
            *OF_THE_APPLICATION,
        }:
            return None  # It may be the question, and then every resume would stop at it.
        streak[cause] += 1
        if self._is_down(lane, cause, streak[cause]):
            return Trip(
                True, f"The provider of {lane.name} is down, and retries have not helped. {outcome.message}"
            )
        if cause in _SET_ASIDE_AFTER and streak[cause] >= _SET_ASIDE_AFTER[cause][0]:
            return _set_aside(lane, _SET_ASIDE_AFTER[cause][1], outcome)
        # An exception comes sooner than an answer, so a few bad questions can outrun a pool of good ones.
        if sum(streak[kind] for kind in OF_THE_APPLICATION) >= self._pool_sizes[0] + _HOPELESS_AFTER:
            return _set_aside(lane, "it fails on one question after another", outcome)
        is_hopeless = cause in _HOPELESS and sum(streak[kind] for kind in _HOPELESS) >= _HOPELESS_AFTER
        if is_hopeless and lane not in self._has_succeeded:
            if outcome.job.evaluator_id is None or not job_inputs.has_ever_graded(self._db, outcome.job):
                return _set_aside(lane, _HOPELESS[cause], outcome)
            self._has_succeeded.add(lane)
        return None

    def _is_down(self, lane: Lane, cause: str | None, in_a_row: int) -> bool:
        if cause == Cause.TIMED_OUT:
            # Slow questions gather in the pool and time out together, so fresh ones must fail too.
            return in_a_row >= self._pool_sizes[lane.pool != "student"] + _DOWN_AFTER
        return cause == Cause.UNREACHABLE or (cause == Cause.PROVIDER_ERROR and in_a_row >= _DOWN_AFTER)


def _set_aside(lane: Lane, reason: str, outcome: Outcome) -> Trip:
    return Trip(False, f"{lane.name} is set aside: {reason}. The last failure: {outcome.message}")
