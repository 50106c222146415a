from types import SimpleNamespace

import numpy as np

from markscheme.analysis.measures import Measure
from markscheme.analysis.sequential import Race, anytime_mean
from markscheme.core.records import Criterion
from tests.support.simulation import coverage

RATE = Measure(name="accuracy", scale=Criterion(name="correct"), evaluator_ids=frozenset())


def raced(marks, step):
    race = Race(RATE, [SimpleNamespace(id=run, horizon=None) for run in range(len(marks))])
    for ready in range(step, marks.shape[1] + 1, step):
        race.advance(dict(enumerate(marks[:, :ready, None])), dict.fromkeys(range(len(marks)), ready))
    return race.ends


def test_among_four_equal_runs_one_is_seldom_beaten():
    random = np.random.default_rng(0)
    beaten = [bool(raced(1.0 * (random.random((4, 300)) < 0.5), 300)) for _ in range(300)]
    assert np.mean(beaten) <= 0.05


def test_how_often_a_race_is_looked_at_changes_no_decision():
    marks = 1.0 * (np.random.default_rng(0).random((3, 600)) < [[0.9], [0.6], [0.2]])
    ends = raced(marks, 600)
    assert ends[2] < ends[1] == ends[0] < 600
    assert raced(marks, 1) == raced(marks, 25) == ends


def test_a_runs_own_interval_holds_though_it_stopped_at_its_luckiest():
    random, estimates = np.random.default_rng(0), []
    for _ in range(200):
        grades = 10.0 * (random.random(120) < 0.7)
        luck = np.cumsum(grades - 7) / np.sqrt(np.arange(1, 121))
        estimates.append(anytime_mean(grades[: 11 + luck[10:].argmax()], Criterion(name="", high=10)))
    assert coverage(estimates, 7) >= 0.95


def test_a_stopped_runs_interval_allows_for_shares_far_below_zero():
    shares = np.random.default_rng(0).permutation([-5.0] * 60 + [1.0] * 540)
    estimate = anytime_mean(shares, Criterion(name="marks", is_share=True), lowest_share=-5)
    assert 0 < estimate.low < 0.4 < estimate.high < 0.8
