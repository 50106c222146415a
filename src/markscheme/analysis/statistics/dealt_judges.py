"""One score a question, where each question had one judge of a panel."""

import numpy as np

from markscheme.analysis.statistics.means import Floats, mean_along, question_means

_FEWEST_EACH = 5
"""With fewer questions a judge, its leniency is too uncertain to take off, and stays in the interval."""


def dealt_question_means(scores: Floats) -> Floats:
    """From questions × repeats × judges. Their mean is the mean of the judges' own means.

    Each is its distance from its judge's mean, widened for the degrees of freedom that those means use up.
    So the ordinary intervals and paired tests apply to them.
    """
    table = mean_along(scores, 1)
    table = table[:, ~np.isnan(table).all(axis=0)]
    is_graded = ~np.isnan(table)
    if not table.size or is_graded.sum(axis=1).max() > 1 or is_graded.sum(axis=0).min() < _FEWEST_EACH:
        return question_means(scores)
    means, questions = mean_along(table, 0), int(is_graded.sum())
    widened: Floats = mean_along(table - means, 1) * np.sqrt((questions - 1) / (questions - len(means)))
    return widened + float(means.mean())
