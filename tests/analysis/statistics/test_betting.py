import numpy as np
import pytest

from markscheme.analysis.statistics.betting import BettingSequence
from tests.support.simulation import coverage, report, wins_and_losses


def until_decided(differences, **options):
    sequence = BettingSequence(**options)
    for difference in np.asarray(differences).tolist():
        sequence.add(difference)
        if sequence.winner is not None:
            break
    return sequence


def decided(trials):
    return np.mean([until_decided(differences).winner is not None for differences in trials])


def test_looking_after_every_question_rarely_crowns_a_false_winner(random):
    false_winners = decided(wins_and_losses(random, 0, (500, 1000)))
    report(false_winners=false_winners)
    assert false_winners <= 0.05


def test_a_gap_of_a_tenth_is_found_early(random):
    sequences = [until_decided(differences) for differences in wins_and_losses(random, 0.1, (500, 1000))]
    found = np.mean([sequence.winner == 0 for sequence in sequences])
    questions = np.median([sequence.count for sequence in sequences])
    report(found=found, median_questions=questions)
    assert found >= 0.97
    assert questions <= 280


def test_the_interval_covers_at_every_moment(random):
    intervals = []
    for differences in wins_and_losses(random, 0.1, (120, 1000)).tolist():
        sequence = BettingSequence()
        for difference in differences:
            sequence.add(difference)
        # Intervals only shrink, so the last covers the truth only if all before it did.
        intervals.append(sequence.interval())
    covered = coverage(intervals, 0.1)
    report(coverage=covered, width=np.mean([interval.high - interval.low for interval in intervals]))
    assert covered >= 0.95


@pytest.mark.parametrize(("gap", "winner"), [(0.2, 0), (-0.2, 1)])
def test_zero_leaves_the_interval_at_the_question_that_decides(random, gap, winner):
    differences = 10 * wins_and_losses(random, gap, 1000)
    sequence = until_decided(differences, span=10)
    before, after = (
        until_decided(differences[: sequence.count - 1], span=10).interval(),
        sequence.interval(),
    )
    assert sequence.winner == winner
    assert before.low <= 0 <= before.high
    assert not after.low <= 0 <= after.high
    assert after.value == pytest.approx(differences[: sequence.count].mean())


def test_a_shuffled_file_with_opposite_halves_has_no_winner(random):
    files = np.hstack([wins_and_losses(random, gap, (300, 500)) for gap in (0.1, -0.1)])
    assert decided(random.permuted(files, axis=1)) <= 0.05


def test_failed_questions_are_skipped():
    sequence = BettingSequence()
    assert sequence.interval() is None
    for difference in (1, np.nan, 1):
        sequence.add(difference)
    interval = sequence.interval()
    assert (interval.count, interval.value, interval.high) == (2, 1, 1)


def test_a_smaller_alpha_needs_more_evidence():
    assert until_decided([1] * 30).count == 11
    assert until_decided([1] * 30, alpha=0.005).count == 16


def test_a_difference_wider_than_the_scale_is_refused():
    with pytest.raises(ValueError, match="not possible"):
        BettingSequence().add(3)
