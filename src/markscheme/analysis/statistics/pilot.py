"""What a whole run will cost, from a random few of its questions."""

import math

from numpy.typing import ArrayLike

from markscheme.analysis.statistics.means import Estimate, mean_interval, present

_UPWARD_STRETCH = 1.5
"""Costs are skewed, and a small sample tends to miss the dear questions. Chosen by simulation."""


def projected_total(costs: ArrayLike, questions: int) -> Estimate | None:
    """The cost of all the questions, the pilot's included, from the whole cost of each piloted one."""
    mean = mean_interval(costs)
    if mean is None:
        return None
    total = questions * mean.value
    if mean.high is None or mean.count >= questions:
        return Estimate(total, None, None, mean.count)
    margin = mean.high / mean.value - 1
    spent = float(present(costs).sum())
    low, high = total * math.exp(-margin), total * math.exp(_UPWARD_STRETCH * margin)
    return Estimate(total, max(low, spent), high, mean.count)
