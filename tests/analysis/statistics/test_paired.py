import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from markscheme.analysis.statistics.means import question_means
from markscheme.analysis.statistics.paired import (
    compare,
    compare_pairs,
    deciding_interval,
    frontier,
    holm,
    left_out,
    questions_needed,
    rank_ranges,
)
from tests.support.simulation import report, wins_and_losses

GAP = np.nan


def ranks(scores):
    clear = {pair: found for pair, found in compare_pairs(scores).items() if found.distinguishable}
    return rank_ranges(
        len(scores), [pair if found.gap.value > 0 else pair[::-1] for pair, found in clear.items()]
    )


def test_comparison_is_the_paired_t_test_on_shared_questions(random):
    first, second = random.normal(size=(2, 30))
    comparison = compare([*first, 1, GAP, GAP], [*second, GAP, 1, GAP])
    expected = stats.ttest_rel(first, second)
    assert comparison.p_value == pytest.approx(expected.pvalue)
    assert (comparison.gap.low, comparison.gap.high) == pytest.approx(expected.confidence_interval())
    assert (comparison.gap.count, left_out([*first, 1, GAP, GAP], [*second, GAP, 1, GAP])) == (30, 2)


def test_runs_that_differ_by_rounding_error_are_not_distinguishable():
    assert compare([0.1 + 0.2] * 50, [0.3] * 50).p_value == 1


@pytest.mark.parametrize(
    ("wins", "losses", "ties"), [(1, 0, 0), (3, 0, 0), (40, 0, 0), (5, 0, 95), (2, 9, 50)]
)
def test_a_constant_gap_or_a_few_disagreements_get_the_sign_test(wins, losses, ties):
    comparison = compare([1] * wins + [0] * (losses + ties), [0] * wins + [1] * losses + [0] * ties)
    assert comparison.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_runs_with_no_shared_question_are_not_compared():
    assert compare([1, GAP], [GAP, 1]) is None
    assert ranks([[1, GAP], [GAP, 1]]) == [(1, 2), (1, 2)]


def test_one_model_under_two_panels_shows_no_gap_on_the_judge_they_share(random):
    def graded_by_the_shared_judge(questions):
        return question_means(questions + random.normal(0, 0.7, (2, 100, 4, 1)).sum(axis=0))

    found = [
        compare(graded_by_the_shared_judge(questions), graded_by_the_shared_judge(questions)).distinguishable
        for questions in random.normal(6, 1.5, (2000, 100, 1, 1))
    ]
    assert np.mean(found) <= 0.07


def test_holm_matches_statsmodels(random):
    p_values = random.random(15) ** 4
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_six_equal_runs_rarely_show_any_gap(random):
    trials = random.random((600, 6, 200)) < special.expit(random.normal(0, 2, (600, 1, 200)))
    false_gaps = np.mean([ranks(marks) != [(1, 6)] * 6 for marks in trials])
    report(false_gaps=false_gaps)
    assert false_gaps <= 0.06


def test_rank_ranges_overlap_where_ties_are_not_transitive(random):
    noise = random.normal(size=50)
    noise -= noise.mean()
    found = ranks([np.zeros(50), noise + 0.05, np.full(50, 0.1), np.full(50, -5)])
    assert found == [(2, 3), (1, 3), (1, 2), (4, 4)]


@pytest.mark.parametrize("gap", [0.1, 0.05])
def test_the_questions_needed_find_the_gap_four_times_in_five(random, gap):
    seen = wins_and_losses(random, gap, 100_000)
    needed = questions_needed(seen, gap)
    power = np.mean([compare(d, 0 * d).distinguishable for d in wins_and_losses(random, gap, (2000, needed))])
    report(needed=needed, power=power)
    assert needed == pytest.approx(TTestPower().solve_power(gap / seen.std(), alpha=0.05, power=0.8), abs=3)
    assert 0.77 <= power <= 0.83


@pytest.mark.parametrize("differences", [[], [1], [0, 0, GAP]])
def test_differences_with_no_spread_cannot_say_how_many_questions_are_needed(differences):
    assert questions_needed(differences, 0.1) is None


def test_the_frontier_keeps_ties_and_drops_the_beaten_and_the_unknown():
    scores = [9, 9, 9, 5, 4, 10, GAP]
    costs = [3, 3, 4, 1, 1, GAP, 0]
    assert frontier(scores, costs).tolist() == [True, True, False, True, False, False, False]


@given(
    st.lists(st.sampled_from([-1, -0.5, 0, 0, 0, 1, 1]), min_size=1, max_size=60),
    st.sampled_from([1, 3, 10]),
)
def test_the_interval_shown_leaves_out_zero_just_when_the_test_finds_a_gap(differences, pairs):
    zeros = np.zeros(len(differences))
    p_adjusted = min(1, compare(differences, zeros).p_value * pairs)
    shown = deciding_interval(differences, zeros, p_adjusted)
    is_clear = shown.low is not None and (shown.low > 0 or shown.high < 0)
    assert is_clear == (p_adjusted < 0.05)
    assert shown.low is None or shown.low <= shown.value <= shown.high
