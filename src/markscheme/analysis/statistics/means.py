"""Means and rates with their intervals. The question is the unit: repeats and judges only refine it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markscheme.analysis.statistics.student_t import t_quantile

Floats = NDArray[np.float64]

ALPHA = 0.05
Z = 1.959963984540054
ROUNDING = 1e-12
"""Scores closer than this share of their size differ only by floating-point error."""
_UPWARD_STRETCH = 1.5
"""Costs are skewed, and a small sample tends to miss the dear questions. Chosen by simulation."""


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float | None
    high: float | None
    """Both None where the data cannot give an interval."""
    count: int
    """The questions behind it."""

    def within(self, least: float, most: float) -> "Estimate":
        """Kept to what is possible: a few questions can give an interval wider than that."""
        value, low, high = (
            None if figure is None else float(min(max(figure, least), most))
            for figure in (self.value, self.low, self.high)
        )
        return Estimate(value or 0.0, low, high, self.count)

    def __neg__(self) -> "Estimate":
        low, high = (None if end is None else -end for end in (self.high, self.low))
        return Estimate(-self.value, low, high, self.count)


def mean_interval(values: ArrayLike) -> Estimate | None:
    """The mean of one value a question, with Student's t interval unless the values are all alike."""
    known = present(values)
    if not known.size:
        return None
    mean = float(known.mean())
    if is_constant(known):
        return Estimate(mean, None, None, known.size)
    margin = t_quantile(known.size - 1, ALPHA) * float(known.std(ddof=1)) / math.sqrt(known.size)
    return Estimate(mean, mean - margin, mean + margin, known.size)


def rate_interval(marks: ArrayLike) -> Estimate | None:
    """The share right, from questions × repeats of 0 and 1. Each question weighs the same."""
    table = as_table(marks)
    return _share_interval(present(mean_along(table, 1)), present(table).size)


def pass_at_k(marks: ArrayLike, k: int) -> Estimate | None:
    """The chance that one of k tries is right. Questions with fewer than k marks are left out."""
    return _k_tries(marks, k, lambda right, tries: 1 - math.comb(tries - right, k) / math.comb(tries, k))


def pass_all_k(marks: ArrayLike, k: int) -> Estimate | None:
    """The chance that all of k tries are right. Questions with fewer than k marks are left out."""
    return _k_tries(marks, k, lambda right, tries: math.comb(right, k) / math.comb(tries, k))


def judge_offsets(scores: ArrayLike) -> Floats:
    """Each judge's leniency, from answers × judges: the b of score = answer + b, by least squares.

    Judges can be compared only through answers that they share, so the offsets sum to 0 within each
    group that is linked in that way, and a judge who shares none gets 0.
    """
    table = as_table(scores)
    graded = ~np.isnan(table)
    weights = graded / np.maximum(graded.sum(axis=1, keepdims=True), 1)
    # Eliminating the answers' own terms leaves one equation a judge. Its matrix is the Laplacian of
    # the graph of shared answers, whose pseudo-inverse gives the solution described above.
    shared = weights.T @ graded
    np.fill_diagonal(shared, 0)
    laplacian = np.diag(shared.sum(axis=1)) - shared
    excess = np.nansum(table - mean_along(table, 1)[:, None], axis=0)
    offsets: Floats = np.linalg.pinv(laplacian, rtol=1e-10, hermitian=True) @ excess
    return offsets


def question_means(scores: ArrayLike) -> Floats:
    """One score a question from questions × repeats × judges, NaN where there is no grade.

    Leniency is removed first, so that a lenient judge's missing grades do not lower the mean.
    """
    cube = np.asarray(scores, dtype=float)
    questions, repeats, judges = cube.shape
    offsets = judge_offsets(cube.reshape(questions * repeats, judges))
    return mean_along(mean_along(cube - offsets, 2), 1)


def wilson(rate: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval. The number of trials may be an effective one, and so fractional."""
    pull = Z**2 / trials
    centre = (rate + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return 0.0 if rate == 0 else centre - margin, 1.0 if rate == 1 else centre + margin


def present(values: ArrayLike) -> Floats:
    """The values without their gaps, in one dimension."""
    array = np.asarray(values, dtype=float)
    known: Floats = array[~np.isnan(array)]
    return known


def as_table(values: ArrayLike) -> Floats:
    """Two dimensions; a flat list is one column."""
    array = np.asarray(values, dtype=float)
    return array[:, None] if array.ndim == 1 else array


def mean_along(values: Floats, axis: int) -> Floats:
    """`np.nanmean` without its warning about a slice that is all gaps."""
    counts = np.count_nonzero(~np.isnan(values), axis=axis)
    means: Floats = np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)
    return means


def is_constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= ROUNDING * np.abs(values).max())


def _k_tries(marks: ArrayLike, k: int, chance: Callable[[int, int], float]) -> Estimate | None:
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    table = as_table(marks)
    tries = np.count_nonzero(~np.isnan(table), axis=1)
    right = np.count_nonzero(table == 1, axis=1)
    enough = tries >= k
    chances = np.fromiter(map(chance, right[enough].tolist(), tries[enough].tolist()), float)
    return _share_interval(chances, tries[enough].sum() / k)


def _share_interval(shares: Floats, trials: float) -> Estimate | None:
    """Wilson's interval at the number of independent trials that the shares' spread is worth."""
    if not shares.size:
        return None
    # The added 0 and 1 keep a run that is nearly all right from looking certain.
    padded = np.append(shares, [0, 1])
    worth = shares.size * padded.mean() * (1 - padded.mean()) / padded.var()
    rate = float(shares.mean())
    return Estimate(rate, *wilson(rate, float(np.clip(worth, shares.size, trials))), shares.size)


def projected_total(costs: ArrayLike, questions: int) -> Estimate | None:
    """The cost of all the questions, the pilot's included, from the whole cost of each piloted one."""
    mean = mean_interval(costs)
    if mean is None:
        return None
    total = questions * mean.value
    if mean.high is None or mean.count >= questions:
        return Estimate(total, None, None, mean.count)
    margin = mean.high / mean.value - 1
    spent = float(present(costs).sum())
    low, high = total * math.exp(-margin), total * math.exp(_UPWARD_STRETCH * margin)
    return Estimate(total, max(low, spent), high, mean.count)
