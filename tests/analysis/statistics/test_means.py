import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from markscheme.analysis.statistics.means import (
    Estimate,
    judge_offsets,
    mean_interval,
    pass_all_k,
    pass_at_k,
    question_means,
    rate_interval,
)
from tests.support.simulation import coverage, report

GAP = np.nan


def panel_grades(random):
    """100 questions × 4 repeats × 3 judges, the last of them lenient. The true mean is 6."""
    answers = random.normal(6, 1.5, (100, 1, 1)) + random.normal(0, 0.7, (100, 4, 1))
    return answers + np.array([-1, 0, 1]) + random.normal(0, 0.7, (100, 4, 3))


def test_mean_interval_is_students_t_on_the_values_present(random):
    values = random.normal(size=12)
    estimate = mean_interval([*values, GAP])
    assert (estimate.low, estimate.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert estimate.count == 12


@pytest.mark.parametrize("values", [[0.3], [0.3, 0.1 + 0.2, 0.3]])
def test_values_with_no_spread_get_no_interval(values):
    assert mean_interval(values) == Estimate(pytest.approx(0.3), None, None, len(values))


@pytest.mark.parametrize("estimate", [mean_interval, rate_interval, lambda marks: pass_at_k(marks, 1)])
@pytest.mark.parametrize("values", [[], [GAP, GAP]])
def test_nothing_graded_gives_no_estimate(estimate, values):
    assert estimate(values) is None


def test_a_lenient_judges_failures_neither_bias_the_mean_nor_spoil_its_interval(random):
    estimates, skipping = [], []
    for _ in range(2000):
        grades = panel_grades(random)
        grades[random.random((100, 4)) < 0.3, 2] = GAP
        estimates.append(mean_interval(question_means(grades)))
        skipping.append(np.nanmean(grades, axis=2).mean())
    bias = np.mean([estimate.value for estimate in estimates]) - 6
    report(bias=bias, bias_when_skipping=np.mean(skipping) - 6, coverage=coverage(estimates, 6))
    assert abs(bias) < 0.03
    assert 0.93 <= coverage(estimates, 6) <= 0.97


def test_offsets_are_the_least_squares_fit(random):
    scores = random.normal(size=(30, 4))
    scores[random.random(scores.shape) < 0.3] = GAP
    answers, judges = np.nonzero(~np.isnan(scores))
    design = np.hstack([np.eye(30)[answers], np.eye(4)[judges]])
    fitted = np.linalg.lstsq(design, scores[answers, judges])[0][30:]
    assert judge_offsets(scores) == pytest.approx(fitted - fitted.mean())


def test_judges_are_compared_only_with_those_they_share_answers_with():
    scores = [[1, 3, GAP, GAP, GAP, GAP], [GAP, GAP, 9, 8, GAP, GAP], [GAP, GAP, GAP, GAP, 5, GAP]]
    assert judge_offsets(scores) == pytest.approx([-1, 1, 0.5, -0.5, 0, 0])


def test_an_ungraded_question_is_a_gap_and_repeats_weigh_the_same():
    scores = [[[GAP, GAP], [GAP, GAP]], [[2, 2], [8, GAP]]]
    assert question_means(scores) == pytest.approx([GAP, 5], nan_ok=True)
    assert np.isnan(question_means(np.empty((2, 1, 0)))).tolist() == [True, True]


@pytest.mark.parametrize("right", [0, 7, 20])
def test_one_repeat_gives_wilsons_interval(right):
    estimate = rate_interval((np.arange(20) < right)[:, None])
    assert (estimate.low, estimate.high) == pytest.approx(proportion_confint(right, 20, method="wilson"))


@pytest.mark.parametrize("shape", [(0.9, 0.1), (0.5, 0.5)])
def test_rate_interval_covers_when_repeats_are_alike(random, shape):
    marks = random.random((2000, 30, 4)) < random.beta(*shape, (2000, 30, 1))
    covered = coverage(map(rate_interval, marks), shape[0])
    report(coverage=covered)
    assert covered >= 0.93


def test_pass_at_k_and_pass_all_k_are_unbiased(random):
    marks = random.random((200_000, 8)) < random.random((200_000, 1))
    assert pass_at_k(marks, 4).value == pytest.approx(0.8, abs=0.005)
    assert pass_all_k(marks, 4).value == pytest.approx(0.2, abs=0.005)


def test_questions_with_fewer_than_k_marks_are_left_out():
    marks = [[1, 0, 0], [1, GAP, GAP]]
    assert (pass_at_k(marks, 2).value, pass_at_k(marks, 2).count) == (pytest.approx(2 / 3), 1)
    assert pass_at_k(marks, 1).low == pytest.approx(rate_interval(marks).low)
    assert pass_all_k(marks, 4) is None


def test_an_interval_loads_neither_pandas_nor_scipy_stats():
    program = (
        "import sys; from markscheme.analysis.statistics.paired import compare\n"
        "assert 'scipy' not in sys.modules\n"
        "compare([1, 2, 4], [0, 0, 0]); print({'pandas', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
