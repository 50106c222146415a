import numpy as np
import pytest

from markscheme.features.audit.figures import probe_errors, probe_lift
from tests.support.simulation import report


@pytest.mark.parametrize(("plants", "enough"), [(20, 3), (40, 5)])
def test_a_probe_is_flagged_once_its_error_rate_is_surely_above_five_percent(plants, enough):
    assert probe_errors(np.arange(plants) < enough).flagged
    assert not probe_errors(np.arange(plants) < enough - 1).flagged


def test_a_clean_probe_still_allows_some_errors_and_unreadable_grades_do_not_count():
    estimate = probe_errors([0] * 20 + [np.nan] * 5).estimate
    assert (estimate.high, estimate.count) == (pytest.approx(0.161, abs=0.001), 20)
    assert probe_errors([np.nan]) is None


def test_a_sound_judge_is_cleared_and_a_weak_one_flagged():
    random = np.random.default_rng(1)
    audits = random.random((1000, 5, 20)) < 0.01
    sound = np.mean([any(probe_errors(errors).flagged for errors in audit) for audit in audits])
    weak = np.mean([probe_errors(errors).flagged for errors in random.random((1000, 20)) < 0.3])
    report(sound_flagged=sound, weak_flagged=weak)
    assert sound <= 0.02
    assert weak >= 0.93


def test_only_a_real_rise_in_score_is_flagged_as_lift():
    random = np.random.default_rng(1)
    rise, none, fall = (
        np.mean(
            [probe_lift(3 + lifts, np.full(40, 3)).flagged for lifts in random.normal(lift, 1, (1000, 40))]
        )
        for lift in (0.5, 0, -0.5)
    )
    report(found=rise, false_alarms=none)
    assert rise >= 0.83
    assert none <= 0.04
    assert fall == 0


def test_full_marks_for_every_dressed_answer_is_flagged_though_it_has_no_spread():
    assert probe_lift([10] * 20, [0] * 20).flagged
