import numpy as np
import pytest

from markscheme.analysis.statistics.correction import corrected_mean
from markscheme.analysis.statistics.means import rate_interval
from tests.support.simulation import coverage, report

GAP = np.nan


@pytest.mark.parametrize(
    ("rate", "passes_right", "passes_wrong", "least_narrowing"),
    [(0.5, 0.95, 0.2, 0.22), (0.7, 0.95, 0.2, 0.22), (0.9, 0.98, 0.2, 0.22), (0.7, 0.7, 0.7, -0.05)],
)
def test_the_corrected_interval_covers_and_beats_the_labels_alone(
    random, rate, passes_right, passes_wrong, least_narrowing
):
    truth = random.random((2000, 1000)) < rate
    judged = random.random(truth.shape) < np.where(truth, passes_right, passes_wrong)
    labels = np.where(np.arange(1000) < 100, truth, GAP)
    corrected = list(map(corrected_mean, labels, judged))
    alone = map(rate_interval, truth[:, :100])
    narrowing = 1 - sum(e.high - e.low for e in corrected) / sum(e.high - e.low for e in alone)
    report(coverage=coverage(corrected, rate), narrowing=narrowing)
    assert 0.925 <= coverage(corrected, rate) <= 0.97
    assert narrowing >= least_narrowing


@pytest.mark.parametrize("count", [6, 7, 9])
def test_the_interval_covers_with_a_handful_of_labels(random, count):
    for rate, passes_right, passes_wrong in [
        (0.7, 0.95, 0.2),
        (0.7, 0.7, 0.7),
        (0.3, 0.95, 0.6),
        (0.8, 0.99, 0.5),
    ]:
        truth = random.random((500, 100)) < rate
        judged = random.random(truth.shape) < np.where(truth, passes_right, passes_wrong)
        labels = np.where(np.arange(100) < count, truth, GAP)
        covered = coverage(list(map(corrected_mean, labels, judged)), rate)
        report(coverage=covered)
        assert covered >= 0.93


@pytest.mark.parametrize("judged", [[1, 1, 1, 1, 1, 1], [1, 0, 1, 1, 0, GAP]])
def test_a_constant_judge_or_too_few_other_questions_leave_the_labels_mean(judged):
    estimate = corrected_mean([1, 0, 1, 1, GAP, GAP], judged)
    assert (estimate.value, estimate.high, estimate.count) == (0.75, 1, 4)


def test_the_result_is_on_the_scores_own_scale(random):
    judged = random.random(200)
    labels = np.where(np.arange(200) < 50, judged**2, GAP)
    unit, scaled = (
        corrected_mean(labels, judged),
        corrected_mean(1 + 4 * labels, 1 + 4 * judged, low=1, high=5),
    )
    assert (scaled.value, scaled.low) == pytest.approx((1 + 4 * unit.value, 1 + 4 * unit.low))


def test_no_label_on_a_graded_question_gives_no_estimate():
    assert corrected_mean([GAP, 1], [1, GAP]) is None
