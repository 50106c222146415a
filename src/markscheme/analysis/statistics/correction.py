"""A judge's mean, corrected by trusted labels on a random sample (PPI++, arXiv:2311.01453)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from markscheme.analysis.statistics.means import Estimate, Floats, Z, is_constant, wilson

_FEWEST_FOR_A_NORMAL_CURVE = 10


def corrected_mean(
    labels: ArrayLike, judged: ArrayLike, *, low: float = 0, high: float = 1
) -> Estimate | None:
    """What the labels' mean would be if every question had one. None without a label.

    Both have one value a question, from `low` to `high`; labels are NaN outside the sample, which must be
    uniformly random. Questions that the judge did not grade are left out. The count is that of the labels.
    """
    span = high - low
    label, score = ((np.asarray(values, dtype=float) - low) / span for values in (labels, judged))
    graded, labelled = ~np.isnan(score), ~np.isnan(label)
    truth, sample, rest = label[graded & labelled], score[graded & labelled], score[graded & ~labelled]
    if not truth.size:
        return None
    trust = _trust(truth, sample, rest)
    residuals = truth - trust * sample
    estimate = bias = float(residuals.mean())
    # A small sample may hold almost no disagreement by luck, so half of one is added each way.
    squares = float(((residuals - bias) ** 2).sum()) + ((1 - bias) ** 2 + (trust + bias) ** 2) / 2
    variance = squares / truth.size**2
    if trust:
        estimate += trust * float(rest.mean())
        variance += trust**2 * float(rest.var(ddof=1)) / rest.size
    margin = Z * math.sqrt(variance)
    ends = [estimate - margin, estimate + margin]
    if truth.size < _FEWEST_FOR_A_NORMAL_CURVE:
        ends += wilson(float(truth.mean()), truth.size)
    value, bottom, top = low + span * np.clip([estimate, min(ends), max(ends)], 0, 1)
    return Estimate(float(value), float(bottom), float(top), truth.size)


def _trust(truth: Floats, sample: Floats, rest: Floats) -> float:
    """The weight on the judge that makes the interval narrowest: 0 ignores the judge."""
    pooled = np.concatenate([sample, rest])
    if truth.size < 2 or rest.size < 2 or is_constant(pooled):
        return 0.0
    best = np.cov(truth, sample)[0, 1] / ((1 + truth.size / rest.size) * pooled.var(ddof=1))
    return float(np.clip(best, 0, 1))
