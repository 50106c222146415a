"""A run's figures by evaluator, and by topic, difficulty, source file or any other metadata."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from markscheme.analysis.results import ACCURACY, OVERALL, RunResults
from markscheme.analysis.statistics.means import Estimate, mean_along, rate_interval
from markscheme.analysis.summary import bounded_mean
from markscheme.core.records import FAILURES, Criterion, Status
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.questions import labels_by_key

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]

GROUPINGS = ("topic", "difficulty", "source_file")


def of_run(run: Run) -> Record:
    return {"run": run.id, "label": run.label, "name": run.name, "student_model": run.student.name}


def spelt_out(name: str, estimate: Estimate | None) -> Record:
    """An estimate as three columns."""
    figures = (estimate.value, estimate.low, estimate.high) if estimate else (None,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), figures, strict=True))


def by_evaluator(results: RunResults) -> Iterator[Record]:
    """Each judge's own means, with nothing taken off for leniency."""
    for judge in results.judges:
        scales = {criterion.name: criterion for criterion in results.criteria} | {OVERALL: _span_of(results)}
        means = {
            name: bounded_mean(mean_along(judge.of(name), 1)[results.counted], scale)
            for name, scale in scales.items()
        }
        yield of_run(results.run) | {
            "evaluator": judge.evaluator.name,
            "evaluations": judge.statuses.count(Status.OK),
            "failed_evaluations": judge.statuses.count(*FAILURES),
            **{name: mean and mean.value for name, mean in means.items()},
        }


def load_groupings(db: Database, run: Run) -> "pd.DataFrame":
    """A column for each of GROUPINGS, and a row for each position. One query, since the join is the cost."""
    import pandas as pd

    return pd.DataFrame(labels_by_key(db, run, GROUPINGS), dtype="category")


def by_group(results: RunResults, groupings: "pd.DataFrame", key: str) -> Iterator[Record]:
    criteria = {criterion.name: results.by_question(criterion.name) for criterion in results.criteria}
    overall, is_answered = results.by_question(OVERALL), results.answers.are(Status.OK)
    groups = groupings.groupby(key, observed=True).indices
    for group in sorted(map(str, groups), key=_natural):
        members = np.asarray(groups[group])
        means = {c.name: bounded_mean(criteria[c.name][members], c) for c in results.criteria}
        yield of_run(results.run) | {
            key: group,
            "questions": len(members),
            "answered": int(is_answered[members].sum()),
            "left_out": int(results.answers.are(*FAILURES, Status.MISSING)[members].sum()),
            **{name: mean and mean.value for name, mean in means.items()},
            **spelt_out(OVERALL, bounded_mean(overall[members], results.criteria[0]) if criteria else None),
            **spelt_out(ACCURACY, rate_interval(results.marks[members])),
        }


def _span_of(results: RunResults) -> Criterion:
    lows, highs = zip(*((criterion.low, criterion.high) for criterion in results.criteria), strict=True)
    return Criterion(name=OVERALL, low=min(lows), high=max(highs))


def _natural(label: str) -> list[tuple[int, int, str]]:
    """Easy before hard, and 9 before 10."""
    levels = ("easy", "medium", "hard")
    if label.lower() in levels:
        return [(0, levels.index(label.lower()), "")]
    return [
        (1, int(part), "") if part.isdecimal() else (2, 0, part)
        for part in re.findall(r"\d{1,9}|\D+", label.lower())
    ]
