import krippendorff
import numpy as np
import pytest

from markscheme.analysis.statistics.agreement import krippendorff_alpha, self_preference
from markscheme.analysis.statistics.means import judge_offsets
from tests.support.simulation import coverage, report

GAP = np.nan


def patchy_grades(random, answers):
    grades = random.normal(6, 2, (answers, 1)) + np.array([-1, 0, 1]) + random.normal(size=(answers, 3))
    grades[:, 1:][random.random((answers, 2)) < 0.2] = GAP
    return grades


def test_alpha_equals_the_reference_librarys(random):
    grades = patchy_grades(random, 600).round()
    expected = krippendorff.alpha(reliability_data=grades.T, level_of_measurement="interval")
    assert krippendorff_alpha(grades.reshape(200, 3, 3)).value == pytest.approx(expected, abs=1e-9)


def test_leniency_is_recovered_despite_gaps(random):
    assert judge_offsets(patchy_grades(random, 5000)) == pytest.approx([-1, 0, 1], abs=0.1)


@pytest.mark.parametrize("grades", [[[7, 7], [7, 7]], [[1, GAP], [GAP, 2]], [[1], [2]], np.empty((0, 2))])
def test_alpha_is_undefined_without_two_grades_that_could_differ(grades):
    assert krippendorff_alpha(np.array(grades)[:, None]) is None


def test_alphas_interval_mostly_covers(random):
    # Answers vary with variance 4 and judges add 1, so alpha is 0.8.
    trials = random.normal(6, 2, (60, 100, 1, 1)) + random.normal(size=(60, 100, 1, 3))
    assert coverage(map(krippendorff_alpha, trials), 0.8) >= 0.87


def test_alphas_interval_narrows_with_questions_and_not_with_copies_of_an_answer(random):
    def width(grades):
        estimate = krippendorff_alpha(grades)
        return estimate.high - estimate.low

    grades = patchy_grades(random, 1000)[:, None]
    assert width(np.tile(grades, (1, 9, 1))) == pytest.approx(width(grades), rel=0.02)
    assert width(np.tile(grades, (9, 1, 1))) == pytest.approx(width(grades) / 3, rel=0.15)


def two_students(random, favour):
    answers = random.normal([[7], [6]], 1.5, (2, 200))[:, :, None, None]
    grades = answers + np.array([1, 0, -1]) + random.normal(size=(2, 200, 1, 3))
    grades[0, :, :, 0] += favour
    return grades


def test_self_preference_is_measured_apart_from_leniency_and_skill(random):
    planted, absent = (
        [self_preference(two_students(random, favour), judge=0, own=[True, False]) for _ in range(1000)]
        for favour in (0.5, 0)
    )
    estimate, false_alarms = np.mean([found.value for found in planted]), 1 - coverage(absent, 0)
    report(estimate=estimate, found=1 - coverage(planted, 0), false_alarms=false_alarms)
    assert 0.45 <= estimate <= 0.55
    assert false_alarms <= 0.07


def test_a_colleagues_missing_grades_do_not_look_like_self_preference():
    grades = np.zeros((2, 5, 1, 3)) + np.array([5, 8, 2])
    grades[0, :, :, 1] = GAP
    assert self_preference(grades, judge=0, own=[True, False]).value == pytest.approx(0)


def test_self_preference_needs_another_student_and_another_judge(random):
    grades = two_students(random, 0)
    assert self_preference(grades[:1], judge=0, own=[True]) is None
    assert self_preference(grades[..., :1], judge=0, own=[True, False]) is None
