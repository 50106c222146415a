import math

import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

from markscheme.analysis.statistics import preferences
from markscheme.analysis.statistics.preferences import bradley_terry, p_of_even_match, win_rate

POINTS = 400 / math.log(10)
EVERY_PAIR = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]


def contests(random, strengths, pairs, questions):
    """An answer's quality is shared by all its pairs, which fit the model but are correlated."""
    quality = np.asarray(strengths) + random.gumbel(size=(questions, len(strengths)))
    return np.stack([quality[:, a] > quality[:, b] for a, b in pairs], axis=1).astype(float)


def test_without_ties_the_interval_is_wilsons():
    rate = win_rate([1] * 30 + [0] * 10)
    assert (rate.low, rate.high) == pytest.approx(proportion_confint(30, 40, method="wilson"))


def test_repeats_of_a_question_are_not_more_questions():
    once = np.array([1, 0, 0.5, 1, 1, np.nan, 0.5])
    assert win_rate(np.tile(once[:, None], 5)) == win_rate(once)
    assert win_rate([np.nan]) is None


@pytest.mark.parametrize("questions", [20, 100])
@pytest.mark.parametrize("chances", [(0.5, 0, 0.5), (0.11, 0.23, 0.66), (0.05, 0.8, 0.15), (0.02, 0.08, 0.9)])
def test_the_win_rates_interval_holds_the_truth_and_agrees_with_its_test(chances, questions):
    samples = np.random.default_rng(1).choice([0, 0.5, 1], (1000, questions), p=chances)
    rates, truth = [win_rate(sample) for sample in samples], chances[1] / 2 + chances[2]
    assert 0.93 <= np.mean([rate.low <= truth <= rate.high for rate in rates]) <= 0.995
    for sample, rate in zip(samples[:100], rates, strict=False):
        assert (p_of_even_match(sample) < 0.05) == (not rate.low <= 0.5 <= rate.high)


@pytest.mark.parametrize("pairs", [EVERY_PAIR, [(1, 0), (0, 2), (3, 0)]])
def test_ratings_are_statsmodels_logistic_regression_with_one_tie_added_to_each_pair(pairs):
    random = np.random.default_rng(2)
    shares = contests(random, [0, 1, -1, 9], pairs, 60)
    shares[:, :2][random.random((60, 2)) < 0.2] = 0.5
    shares[random.random(shares.shape) < 0.1] = np.nan
    design = np.array([np.eye(4)[a] - np.eye(4)[b] for a, b in pairs])[:, 1:]
    tallies = np.stack([np.nansum(shares, axis=0), np.nansum(1 - shares, axis=0)], axis=1) + 0.5
    # Each pair twice, since statsmodels warns of a fit that has no residual.
    halves = np.vstack([tallies * [0.4, 0.6], tallies * [0.6, 0.4]])
    fitted = np.append(0, sm.GLM(halves, np.vstack([design, design]), sm.families.Binomial()).fit().params)
    expected = 1000 + POINTS * (fitted - fitted.mean())
    assert [rating.value for rating in bradley_terry(pairs, shares)] == pytest.approx(expected, abs=0.01)


def test_a_run_that_never_loses_has_a_finite_rating_that_is_not_certain():
    best, *_ = bradley_terry([(0, 1), (0, 2), (1, 2)], np.ones((10, 3)))
    assert 1000 < best.low < best.value - 50 < best.value + 50 < best.high < 3000


def test_the_ratings_intervals_hold_the_truth(monkeypatch):
    monkeypatch.setattr(preferences, "_RESAMPLES", 200)
    random, strengths = np.random.default_rng(3), np.array([0.9, 0.2, -0.1, -1])
    held = [
        rating.low <= 1000 + POINTS * strength <= rating.high
        for _ in range(120)
        for rating, strength in zip(
            bradley_terry(EVERY_PAIR, contests(random, strengths, EVERY_PAIR, 60)), strengths, strict=True
        )
    ]
    assert 0.91 <= np.mean(held) <= 0.98
