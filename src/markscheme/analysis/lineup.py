"""Which runs belong side by side."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import sqlalchemy as sa

from markscheme.analysis.contest import Contest, compare_runs
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.results import RunResults
from markscheme.analysis.tables import Analysis
from markscheme.database import Database
from markscheme.database.batches import Run, chosen_runs
from markscheme.database.tables import run_questions


def latest_batch(db: Database) -> list[Run]:
    runs = _with_questions(db)
    return [run for run in runs if run.batch.id == runs[-1].batch.id]


def latest_of_each_label(db: Database) -> tuple[list[Run], list[str]]:
    """Those on the latest run's questions, and the labels that have no run on them."""
    runs = _with_questions(db)
    wanted, chosen = _versions(db, runs[-1]), {}
    for run in reversed(runs):
        if run.label not in chosen and run.question_count == len(wanted) and _versions(db, run) == wanted:
            chosen[run.label] = run
    others = dict.fromkeys(run.label for run in runs if run.label not in chosen)
    return list(reversed(chosen.values())), list(others)


def question_set(results: RunResults) -> Hashable:
    return np.sort(results.versions).tobytes()


def like_with_like(analysis: Analysis, by: str | None = None) -> list[Contest]:
    """A contest for each set of questions, and for each panel where a set's runs share no judge."""
    contests = []
    for same_questions in _split(analysis, question_set):
        try:
            contests.append(compare_runs(same_questions, by))
        except UnlikeRuns:
            panels = _split(same_questions, lambda results: frozenset(e.id for e in results.run.evaluators))
            contests += [compare_runs(same_panel, by) for same_panel in panels]
    return contests


def _split(analysis: Analysis, key: Callable[[RunResults], Hashable]) -> list[Analysis]:
    """The group with the latest run comes first."""
    groups: dict[Hashable, list[int]] = {}
    for results in sorted(analysis.results, key=lambda results: -results.run.id):
        groups.setdefault(key(results), []).append(results.run.id)
    return [analysis.only(ids) for ids in groups.values()]


def _with_questions(db: Database) -> Sequence[Run]:
    runs = chosen_runs(db, ())
    return [run for run in runs if run.question_count] or runs


def _versions(db: Database, run: Run) -> list[int]:
    listed = sa.select(run_questions.c.question_version).filter_by(run_id=run.id)
    return sorted(db.look(lambda connection: connection.scalars(listed).all()))
