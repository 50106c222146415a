"""How far judges agree with each other, and whether one favours its own model's answers."""

import math

import numpy as np
from numpy.typing import ArrayLike

from markscheme.analysis.statistics.means import (
    ALPHA,
    Estimate,
    Floats,
    is_constant,
    judge_offsets,
    mean_along,
    mean_interval,
    present,
)

_RESAMPLES = 1000
_LARGEST_RESAMPLE = 2000


def krippendorff_alpha(scores: ArrayLike) -> Estimate | None:
    """Interval-level alpha from questions × answers × judges: 1 is full agreement, and 0 is chance.

    A question's answers may be repeats, other students' or both; the interval resamples whole questions.
    None means undefined: no answer has two grades, or all the grades are the same.
    """
    cube = np.asarray(scores, dtype=float)
    grades = np.count_nonzero(~np.isnan(cube), axis=2, keepdims=True)
    cube = np.where(grades >= 2, cube, np.nan)
    comparable = present(cube)
    if not comparable.size or is_constant(comparable):
        return None
    cube -= comparable.mean()
    within = (cube - mean_along(cube, 2)[:, :, None]) ** 2 * grades / np.maximum(grades - 1, 1)
    terms = (~np.isnan(cube), cube, cube**2, within)
    by_question = np.stack([np.nansum(term, axis=(1, 2)) for term in terms], axis=1)
    by_question = by_question[by_question[:, 0] > 0]
    value = float(_alpha(by_question.sum(axis=0)))
    low, high = _bootstrap(by_question, value)
    return Estimate(value, low, high, len(by_question))


def self_preference(scores: ArrayLike, *, judge: int, own: ArrayLike) -> Estimate | None:
    """How much more a judge exceeds its panel on its own model's answers than on other students'.

    The scores are students × questions × repeats × judges, and `own` is true for each student that is
    the judge's own model. None means not measurable: it takes another student and another judge.
    """
    grades = np.asarray(scores, dtype=float)
    if not grades.size:
        return None
    # Without this, a gap in a harsh colleague's grades would look like a change of heart in the judge.
    grades = grades - judge_offsets(grades.reshape(-1, grades.shape[3]))
    excess = mean_along(grades[..., judge] - mean_along(np.delete(grades, judge, axis=3), 3), 2)
    is_own = np.asarray(own, dtype=bool)
    return mean_interval(mean_along(excess[is_own], 0) - mean_along(excess[~is_own], 0))


def _alpha(totals: Floats) -> Floats:
    """From rows of (grades, their sum, their squares, disagreement within answers); NaN if undefined."""
    count, total, squares, within = totals.T
    spread = squares - total**2 / count
    variance = np.where(spread > 1e-9 * squares, spread, np.nan) / (count - 1)
    alpha: Floats = 1 - within / count / variance
    return alpha


def _bootstrap(by_question: Floats, value: float) -> tuple[float, float] | tuple[None, None]:
    questions = len(by_question)
    # A large run draws smaller resamples and shrinks their spread to match, so the time is bounded.
    size = min(questions, _LARGEST_RESAMPLE)
    random = np.random.default_rng(0)
    totals = [by_question[random.integers(questions, size=size)].sum(axis=0) for _ in range(_RESAMPLES)]
    alphas = present(_alpha(np.array(totals)))
    if not alphas.size or is_constant(alphas):
        return None, None
    ends = np.quantile(alphas, [ALPHA / 2, 1 - ALPHA / 2])
    low, high = value + (ends - value) * math.sqrt(size / questions)
    return float(low), float(high)
