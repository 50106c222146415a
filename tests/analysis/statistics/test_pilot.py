import numpy as np
import pytest

from markscheme.analysis.statistics.means import Estimate, projected_total
from tests.support.simulation import report


@pytest.mark.parametrize("skew", [0.5, 1])
def test_twenty_questions_bracket_the_cost_of_a_thousand(random, skew):
    costs = random.lognormal(0, skew, (2000, 1000))
    outcomes = [(projected_total(run[:20], 1000), run.sum()) for run in costs]
    covered = np.mean([estimate.low <= total <= estimate.high for estimate, total in outcomes])
    report(coverage=covered, median_error=np.median([abs(e.value / total - 1) for e, total in outcomes]))
    assert covered >= 0.93


def test_the_range_never_starts_below_what_the_pilot_spent():
    assert projected_total([1, 1, 10], 4).low == 12


def test_free_or_complete_pilots_have_no_range_and_unknown_costs_no_estimate():
    assert projected_total([0, 0], 100) == Estimate(0, None, None, 2)
    assert projected_total([1, 3], 2) == Estimate(4, None, None, 2)
    assert projected_total([np.nan], 100) is None
