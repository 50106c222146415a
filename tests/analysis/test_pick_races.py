"""Seeded simulations of the races that end in a pick. `pytest -s` prints what docs/methods.md quotes."""

import numpy as np
import pytest

from markscheme.analysis.aims import GoodEnough, WithinGap
from markscheme.analysis.pick_races import QUESTIONS_TO_PRICE, Field, race_for
from markscheme.analysis.statistics.finite_betting import FiniteBets
from tests.support.simulation import report

GAP, BAR = WithinGap(0.02), GoodEnough(0.8)


def marks(random, *rights, questions=500):
    """Runs × questions, with exactly so many right in each run."""
    return np.array([random.permutation(np.arange(questions) < right) for right in rights], float)


def raced(aim, scores, *, looks=None, price=lambda run, _: 2.0**run, lowest=0):
    """Unless told otherwise, each run is twice the price of the one before."""
    runs, questions = scores.shape
    field = Field(ids=range(runs), questions=questions, lowest=lowest, highest=1, price=price)
    race = race_for(aim, field)
    for ready in [*(looks if looks is not None else ()), [questions] * runs]:
        race.advance(dict(enumerate(scores[:, :, None])), dict(enumerate(ready)))
    return race


def in_random_orders(aim, scores, times, **options):
    random = np.random.default_rng(1)
    races = [raced(aim, random.permutation(scores, axis=1), **options) for _ in range(times)]
    return [race.pick for race in races], np.mean([sum(race.ends.values()) / scores.size for race in races])


@pytest.mark.parametrize(("rights", "times"), [((339, 350), 600), ((339,) * 5 + (350,), 200)])
def test_close_rivals_just_outside_the_gap_are_seldom_picked_and_save_little(rights, times):
    picks, share = in_random_orders(GAP, marks(np.random.default_rng(0), *rights), times)
    wrong = np.mean([pick != len(rights) - 1 for pick in picks])
    report(runs=len(rights), wrong=wrong, share=share)
    assert None not in picks
    assert wrong <= 0.05
    assert share > 0.5


def test_runs_that_are_far_apart_are_decided_on_a_small_share():
    picks, share = in_random_orders(GAP, marks(np.random.default_rng(0), *range(100, 451, 50)), 50)
    report(share=share)
    assert set(picks) == {7}
    assert share < 0.2


def test_a_run_just_on_either_side_of_the_bar_is_seldom_misjudged():
    picks, share = in_random_orders(BAR, marks(np.random.default_rng(0), 399, 399, 400, 500), 500)
    wrong = np.mean([pick != 2 for pick in picks])
    report(wrong=wrong, share=share)
    assert wrong <= 0.05


@pytest.mark.parametrize("aim", [GAP, BAR])
def test_slow_wrong_answers_and_any_number_of_looks_change_no_decision(aim):
    random = np.random.default_rng(0)
    for _ in range(8):
        scores = marks(random, 100, 150, 165, 170, questions=200)
        scores[random.random(scores.shape) < 0.05] = np.nan
        finished_at = np.maximum.accumulate(np.arange(200) + np.where(scores == 0, 40, 2), axis=1)
        looks = [(finished_at <= now).sum(axis=1) for now in np.sort(random.integers(0, 240, 50))]
        watched, at_once = raced(aim, scores, looks=looks), raced(aim, scores)
        assert (watched.pick, watched.ends) == (at_once.pick, at_once.ends)


def test_questions_with_no_score_do_not_bias_the_pick():
    random = np.random.default_rng(0)
    scores = np.hstack([marks(random, 135, 140, questions=200), [[np.nan] * 300, [0] * 300]])
    picks, _ = in_random_orders(GAP, scores, 400)
    report(wrong=np.mean(np.array(picks) != 1))
    assert None not in picks
    assert np.mean(np.array(picks) != 1) <= 0.05


def test_a_run_with_no_score_is_never_picked_and_does_not_keep_the_race_going():
    scores = marks(np.random.default_rng(0), 0, 150, 450)
    scores[0] = np.nan
    race = raced(GAP, scores)
    assert race.pick == 2
    assert max(race.ends.values()) < 100
    assert raced(GAP, scores[:, :12]).pick == raced(BAR, scores).pick == 2


def test_rare_heavy_penalties_are_allowed_for():
    """The cheap run is ahead on 97 questions in 100, and 8 points behind in all."""
    scores = np.array([[-5.0] * 15 + [1.0] * 485, [0.9] * 500])
    picks, _ = in_random_orders(GAP, scores, 200, lowest=-5)
    assert np.mean(np.array(picks) != 1) <= 0.05


def test_runs_that_beat_each_other_in_a_circle_still_end_with_a_pick():
    circle = np.tile([[1, np.nan, 0], [0, 1, np.nan], [np.nan, 0, 1]], 100)
    assert raced(GAP, circle).pick is not None


def test_of_equal_runs_the_cheapest_is_picked_and_an_unknown_price_is_not_free():
    scores, prices = np.tile(marks(np.random.default_rng(0), 450), (3, 1)), [None, 5.0, 1.0]
    for aim in (GAP, BAR):
        assert raced(aim, scores, price=lambda run, _: prices[run]).pick == 2


def test_dearer_runs_are_only_priced_until_the_cheaper_are_out():
    race = raced(BAR, marks(np.random.default_rng(0), 250, 475, 500))
    assert (race.pick, race.reaches) == (1, {0: False, 1: True})
    assert race.ends[2] == QUESTIONS_TO_PRICE


def test_a_run_that_proves_dearer_than_it_first_seemed_gives_way():
    def price(run, questions):
        return 2 if run else 1 if questions <= QUESTIONS_TO_PRICE else 3

    assert raced(BAR, np.ones((2, 500)), price=price).pick == 1


def test_a_bet_on_a_list_that_sums_to_just_under_zero_is_seldom_won():
    random = np.random.default_rng(0)
    lists = random.permuted(np.tile([1.0] * 99 + [-1.0] * 100 + [np.nan] * 100, (2000, 1)), axis=1)
    bets = FiniteBets(299, np.full(2000, -1), alpha=0.05)
    bets.add(lists)
    assert 0.01 < np.isfinite(bets.shown_at).mean() <= 0.05
