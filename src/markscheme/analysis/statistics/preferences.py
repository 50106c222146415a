"""Win rates and Bradley–Terry ratings, from outcomes of 1 for a win, ½ for a tie and 0 for a loss."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from markscheme.analysis.statistics.means import (
    ALPHA,
    Estimate,
    Floats,
    as_table,
    mean_along,
    present,
    wilson,
)

AVERAGE_RATING = 1000
_POINTS_A_LOGIT = 400 / math.log(10)
_PRIOR_WINS = 0.5
"""Given to each side of a pair, since a run that never loses would have no finite rating."""
_LEAST_PRIOR_WINS = 0.02
_RESAMPLES = 1_000
_MOST_STEPS = 100


def win_rate(outcomes: ArrayLike) -> Estimate | None:
    """From questions × tries, with NaN for a gap. Each question weighs the same."""
    shares = present(mean_along(as_table(outcomes), 1))
    if not shares.size:
        return None
    rate = float(shares.mean())
    return Estimate(rate, *wilson(rate, _trials(shares)), shares.size)


def p_of_even_match(outcomes: ArrayLike) -> float:
    """Under 0.05 just when the interval of `win_rate` leaves out one half."""
    shares = present(mean_along(as_table(outcomes), 1))
    return math.erfc(abs(shares.mean() - 0.5) * math.sqrt(2 * _trials(shares))) if shares.size else 1.0


def _trials(shares: Floats) -> float:
    """The outright wins and losses that would be as precise. Ties vary less, and so are worth more."""
    # The added loss and win keep a row of ties from looking certain.
    padded = np.append(shares, [0, 1])
    return float(shares.size * padded.mean() * (1 - padded.mean()) / padded.var())


def bradley_terry(pairs: Sequence[tuple[int, int]], shares: ArrayLike) -> list[Estimate]:
    """A rating for each run, on the Elo scale. The pairs must link all the runs, which are numbered from 0.

    `shares` is questions × pairs: the mean outcome of the pair's first run, or NaN.
    """
    table = np.asarray(shares, dtype=float)
    table = table[~np.isnan(table).all(axis=1)]
    sides = np.zeros((len(pairs), np.max(pairs) + 1))
    for row, pair in zip(sides, pairs, strict=True):
        row[list(pair)] = 1, -1
    tallies = np.nan_to_num(np.hstack([table, 1 - table]))
    ratings = _fit(sides, tallies.sum(axis=0, keepdims=True) + _PRIOR_WINS)[0]

    random, count = np.random.default_rng(0), len(table)
    drawn = [
        np.bincount(random.integers(count, size=count), minlength=count) @ tallies for _ in range(_RESAMPLES)
    ]
    # The prior is drawn too, or a run that never lost would get the same rating every time.
    priors = np.maximum(random.gamma(_PRIOR_WINS, size=np.shape(drawn)), _LEAST_PRIOR_WINS)
    lows, highs = np.quantile(_fit(sides, drawn + priors), [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    counts = (~np.isnan(table) @ np.abs(sides) > 0).sum(axis=0)
    return [
        Estimate(float(rating), float(min(low, rating)), float(max(high, rating)), int(questions))
        for rating, low, high, questions in zip(ratings, lows, highs, counts, strict=True)
    ]


def _fit(sides: Floats, tallies: Floats) -> Floats:
    """Logistic regression by Newton's method, on many samples. Each has wins, then losses, by pair."""
    wins, losses = np.hsplit(tallies, 2)
    strengths = np.zeros((len(tallies), sides.shape[1]))
    for _ in range(_MOST_STEPS):
        chances = 1 / (1 + np.exp(-strengths @ sides.T))
        slope = (wins - (wins + losses) * chances) @ sides
        weights = (wins + losses) * chances * (1 - chances)
        # Only differences matter. Adding 1 throughout keeps the mean strength at 0, and the matrix regular.
        curvature = np.stack([sides.T * row @ sides for row in weights]) + 1
        step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
        strengths += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        if np.abs(step).max() < 1e-7:
            break
    return AVERAGE_RATING + _POINTS_A_LOGIT * strengths
