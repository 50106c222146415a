"""Bets that show something about the mean of a fixed list, such as a run's questions, from part of it.

The list is drawn without replacement (Waudby-Smith and Ramdas, arXiv:2010.09686). Were the whole sum 0,
what is left would have to make up for what has been seen, and the gambler bets that it will do better.
With a sum of 0 or less, their wealth reaches 1/alpha with a chance of at most alpha.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markscheme.analysis.statistics.means import Floats

ROOM_FOR_ROUNDING = 1e-9
_MOST_STAKED = 0.75
"""The share of their wealth that a gambler can lose on one question."""


class FiniteBets:
    """Many bets at once, each that a list of `size` values has a sum of at least 0.

    `lowest` has a place for each bet: the least that one of its values can be.
    """

    def __init__(self, size: int, lowest: ArrayLike, alpha: float) -> None:
        self._size, self._target = size, -np.log(alpha)
        self._lowest = np.asarray(lowest, dtype=float)[..., None]
        self._totals = np.zeros((4, *self._lowest.shape))
        self.seen = 0
        self.shown_at: Floats = np.full(self._lowest.shape[:-1], np.inf)
        """For each bet, how many values it took to win. Infinite until then."""

    def add(self, values: Floats) -> None:
        """Take the next values in the order of the draw, along the last axis.

        NaN is a question with no score. It counts as 0, which cannot change the sign of the sum. Passing
        over it would be wrong, since nobody knows how many of the questions still to come have a score.
        """
        taken = self.seen + 1 + np.arange(values.shape[-1])
        left = self._size - taken
        known = np.nan_to_num(values)
        sums, squares, scored = (
            _running(total, steps)
            for total, steps in zip(self._totals, (known, known**2, ~np.isnan(values)), strict=False)
        )
        # Where the rest would have to lie below the lowest value, the bet is won for certain anyway.
        rest = np.maximum(-sums[..., :-1] / (left + 1), self._lowest + ROOM_FOR_ROUNDING)
        stake = np.clip(sums[..., :-1] / (1 + squares[..., :-1]), 0, _MOST_STAKED / (rest - self._lowest))
        log_wealth = _running(self._totals[3], np.log1p(stake * (np.maximum(known, self._lowest) - rest)))
        is_certain = sums[..., 1:] + left * self._lowest >= -ROOM_FOR_ROUNDING
        is_shown = ((log_wealth[..., 1:] >= self._target) | is_certain) & (scored[..., 1:] > 0)
        self.shown_at = np.minimum(self.shown_at, np.where(is_shown, taken, np.inf).min(axis=-1))
        self._totals = np.stack([each[..., -1:] for each in (sums, squares, scored, log_wealth)])
        self.seen = int(taken[-1])

    def keep(self, *index: Any) -> None:
        """Go on with only these bets."""
        self._lowest, self.shown_at = self._lowest[index], self.shown_at[index]
        self._totals = np.stack([total[index] for total in self._totals])


def _running(before: Floats, steps: ArrayLike) -> Floats:
    """Totals before each step and after the last, which do not depend on how the steps were batched."""
    return np.cumsum(np.concatenate([before, steps], axis=-1), axis=-1)
