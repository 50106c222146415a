"""A comparison that may be looked at after every question, and stopped as soon as it has a winner.

It is a betting confidence sequence (Waudby-Smith and Ramdas, arXiv:2010.09686). Against each candidate
gap, one gambler bets that the true gap is higher and another that it is lower. Were the candidate true,
either would multiply their wealth by 2/alpha with a chance of at most alpha/2, however long they played.
"""

import math

import numpy as np

from markscheme.analysis.statistics.means import ALPHA, Estimate, Floats

_CANDIDATES = np.arange(-999, 1000) / 1000
_MOST_STAKED = 0.5
"""The share of their wealth that a gambler can lose on one question."""
_BLOCK = 32


class BettingSequence:
    """The gap between two runs, as their questions come in. For M pairs of runs, give each alpha / M.

    `span` is the width of the scores' scale: 1 for accuracy, 10 for a grade from 0 to 10.
    """

    def __init__(self, *, span: float = 1, alpha: float = ALPHA) -> None:
        self.winner: int | None = None
        """0 for the first run, 1 for the second. Once set it never changes."""
        self._span = span
        self._target = 2 / alpha
        self._differences: list[float] = []
        self._sum = self._squares = 0.0
        self._wealth = [1.0, 1.0]

    @property
    def count(self) -> int:
        """The questions compared so far."""
        return len(self._differences)

    def add(self, difference: float) -> None:
        """Take the first run's score minus the second's, or NaN for a question that failed for good.

        It must be the next in the random draw: wrong answers often finish later, so the order of
        finishing would crown a false winner.
        """
        if abs(difference) > self._span * (1 + 1e-9):
            raise ValueError(f"a difference of {difference} is not possible on a scale {self._span} wide")
        if not math.isnan(difference):
            self._bet(difference / self._span)

    def interval(self) -> Estimate | None:
        """The mean gap, and the range of those never ruled out. It holds whenever the run was stopped."""
        if not self._differences:
            return None
        mean = self._sum / self.count * self._span
        left = _never_ruled_out(np.array(self._differences), math.log(self._target))
        if not left.size:
            return Estimate(mean, None, None, self.count)
        low = -1.0 if left[0] == _CANDIDATES[0] else float(left[0])
        high = 1.0 if left[-1] == _CANDIDATES[-1] else float(left[-1])
        return Estimate(mean, low * self._span, high * self._span, self.count)

    def _bet(self, difference: float) -> None:
        """The verdict needs only the candidate 0, so a step is a few operations on plain floats."""
        stake = self._sum / (1 + self._squares)
        self._differences.append(difference)
        self._sum += difference
        self._squares += difference**2
        if self.winner is None:
            side = 0 if stake > 0 else 1
            self._wealth[side] *= 1 + max(-_MOST_STAKED, min(stake, _MOST_STAKED)) * difference
            if self._wealth[side] >= self._target:
                self.winner = side


def _never_ruled_out(differences: Floats, log_target: float) -> Floats:
    """Replay the bets against every candidate, in blocks, dropping candidates as they fall."""
    counts = np.arange(differences.size)[:, None]
    sums = (np.cumsum(differences) - differences)[:, None]
    squares = (np.cumsum(differences**2) - differences**2)[:, None]
    gaps, log_wealth = _CANDIDATES, np.zeros((2, 1, _CANDIDATES.size))
    for start in range(0, differences.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        spread = squares[block] - 2 * gaps * sums[block] + counts[block] * gaps**2
        stake = (sums[block] - counts[block] * gaps) / (1 + spread)
        higher = np.clip(stake, 0, _MOST_STAKED / (1 + gaps))
        lower = np.clip(stake, -_MOST_STAKED / (1 - gaps), 0)
        gains = np.log1p(np.stack([higher, lower]) * (differences[block, None] - gaps))
        paths = log_wealth + np.cumsum(gains, axis=1)
        standing = (paths < log_target).all(axis=(0, 1))
        gaps, log_wealth = gaps[standing], paths[:, -1:, standing]
    return gaps
