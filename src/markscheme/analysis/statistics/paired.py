"""Which of several runs is better, judged on the questions that they share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markscheme.analysis.statistics.means import (
    ALPHA,
    ROUNDING,
    Estimate,
    Floats,
    Z,
    is_constant,
    mean_interval,
    present,
)

Z_POWER = 0.8416212335729143
"""The normal quantile for 80% power."""
FEW_DISAGREEMENTS = 25
"""Below this many wins and losses of one size, the t test finds gaps that are not there."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    gap: Estimate
    """The first run's score minus the second's, on the questions that both have."""
    p_value: float

    @property
    def distinguishable(self) -> bool:
        return self.p_value < ALPHA


def compare(first: ArrayLike, second: ArrayLike) -> Comparison | None:
    """A paired test of two runs' scores, aligned by question. None if they share no question."""
    differences = _differences(first, second)
    gap = mean_interval(differences)
    if gap is None:
        return None
    return Comparison(gap=gap, p_value=_p_value(differences))


def deciding_interval(first: ArrayLike, second: ArrayLike, p_adjusted: float) -> Estimate | None:
    """The gap with the interval of the test that decides, which leaves out 0 just when the gap is clear.

    It is as much wider than 95% as the p-value was raised for the number of pairs.
    """
    from scipy.special import betaincinv, stdtrit

    differences = _differences(first, second)
    if not (changed := differences[differences != 0]).size:
        return mean_interval(differences)
    mean, count, p_value = float(differences.mean()), differences.size, _p_value(differences)
    tail = ALPHA / 2 * (p_value / p_adjusted if p_value else 1)
    spread = 0 if is_constant(differences) else differences.std(ddof=1) / math.sqrt(count)
    reach = spread and float(-stdtrit(count - 1, tail) * spread)
    near, far = abs(mean) - reach, abs(mean) + reach
    if _needs_sign_test(differences):
        # Clopper and Pearson's bound on the leader's share of the disagreements.
        wins = max(np.count_nonzero(changed > 0), np.count_nonzero(changed < 0))
        share = betaincinv(wins, changed.size - wins + 1, tail)
        near = float((2 * share - 1) * np.abs(changed).sum() / count)
    return Estimate(mean, *((near, far) if mean >= 0 else (-far, -near)), count)


def left_out(first: ArrayLike, second: ArrayLike) -> int:
    """The questions with a score in only one of two runs."""
    return int(np.count_nonzero(np.isnan(first) != np.isnan(second)))


def holm(p_values: ArrayLike) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is at most the threshold."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(raw.size, 0, -1)))
    return adjusted


def compare_pairs(scores: ArrayLike) -> dict[tuple[int, int], Comparison]:
    """From runs × questions, by (earlier run, later run), with Holm's p-values.

    Runs that share no question have no entry.
    """
    runs = np.asarray(scores, dtype=float)
    tested = {
        (first, second): comparison
        for first, second in combinations(range(len(runs)), 2)
        if (comparison := compare(runs[first], runs[second]))
    }
    adjusted = holm([comparison.p_value for comparison in tested.values()]).tolist()
    return {pair: replace(tested[pair], p_value=p) for pair, p in zip(tested, adjusted, strict=True)}


def rank_ranges(runs: int, victories: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The best and worst rank that each run could hold, from 1, given each (winner, loser)."""
    best, worst = [1] * runs, [runs] * runs
    for winner, loser in victories:
        best[loser] += 1
        worst[winner] -= 1
    return list(zip(best, worst, strict=True))


def questions_needed(differences: ArrayLike, gap: float) -> int | None:
    """How many questions would show a true gap of this size four times in five.

    The differences seen so far give only the spread, and None means that they have none. The gap is
    the smallest that the user cares about: the observed one is no substitute.
    """
    if gap <= 0:
        raise ValueError(f"the gap must be positive, not {gap}")
    known = present(differences)
    if not known.size or is_constant(known):
        return None
    return max(2, math.ceil((Z + Z_POWER) ** 2 * float(known.var(ddof=1)) / gap**2))


def frontier(scores: ArrayLike, costs: ArrayLike) -> NDArray[np.bool_]:
    """Which runs no other beats on score or cost without losing on the other. An unknown is never on it."""
    score, cost = np.asarray(scores, dtype=float), np.asarray(costs, dtype=float)
    no_worse = (score[:, None] >= score) & (cost[:, None] <= cost)
    beaten = (no_worse & ~no_worse.T).any(axis=0)
    best: NDArray[np.bool_] = ~(beaten | np.isnan(score) | np.isnan(cost))
    return best


def _differences(first: ArrayLike, second: ArrayLike) -> Floats:
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return present(np.where(np.isclose(a, b, rtol=ROUNDING, atol=ROUNDING), 0, a - b))


def _needs_sign_test(differences: Floats) -> bool:
    changed = differences[differences != 0]
    return is_constant(differences) or (changed.size < FEW_DISAGREEMENTS and is_constant(np.abs(changed)))


def _p_value(differences: Floats) -> float:
    from scipy.special import bdtr, stdtr

    changed = differences[differences != 0]
    if not changed.size:
        return 1.0
    if _needs_sign_test(differences):
        wins = int(np.count_nonzero(changed > 0))
        return min(1.0, 2 * float(bdtr(min(wins, changed.size - wins), changed.size, 0.5)))
    t = differences.mean() / differences.std(ddof=1) * math.sqrt(differences.size)
    return 2 * float(stdtr(differences.size - 1, -abs(t)))
