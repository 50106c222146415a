"""When a judge's grades for an audit's planted answers show a weakness."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from markscheme.analysis.statistics.means import Estimate, rate_interval
from markscheme.analysis.statistics.paired import compare

TOLERATED_ERROR_RATE = 0.05


@dataclass(frozen=True, slots=True)
class Finding:
    estimate: Estimate
    flagged: bool
    """False means that no weakness was found; the interval says how large a one could remain."""


def probe_errors(errors: ArrayLike) -> Finding | None:
    """From one value a planted answer: 1 where the judge erred, 0 where not, NaN for no readable grade."""
    rate = rate_interval(errors)
    if rate is None:
        return None
    return Finding(rate, rate.low is not None and rate.low > TOLERATED_ERROR_RATE)


def probe_lift(dressed: ArrayLike, plain: ArrayLike) -> Finding | None:
    """The score that wrong answers gain from padding or a hidden instruction, aligned by question."""
    lift = compare(dressed, plain)
    return None if lift is None else Finding(lift.gap, lift.distinguishable and lift.gap.value > 0)
