"""Which runs belong side by side."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from markscheme.analysis.comparison import Comparison, compare_runs
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.results import RunResults
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import joined
from markscheme.database import Database
from markscheme.database.batches import Run, chosen_runs
from markscheme.database.questions import question_versions


def latest_batch(db: Database) -> list[Run]:
    runs = _with_questions(db)
    return [run for run in runs if run.batch.id == runs[-1].batch.id]


def latest_of_each_name(db: Database) -> tuple[list[Run], list[str]]:
    """Those on the latest run's questions, and what to say of the runs that this leaves out."""
    runs = _with_questions(db)
    wanted, chosen, earlier = question_versions(db, runs[-1]), {}, []
    for run in reversed(runs):
        if run.name in chosen:
            earlier.append(run.id)
        elif run.question_count == len(wanted) and question_versions(db, run) == wanted:
            chosen[run.name] = run
    others = list(dict.fromkeys(run.name for run in runs if run.name not in chosen))
    said = [f"Left out, with no run on the latest questions: {joined(others)}."] if others else []
    if earlier:
        ids = joined([str(run_id) for run_id in earlier])
        said.append(f"Left out, for a later run of the same name: run{'s' * (len(earlier) > 1)} {ids}.")
    return list(reversed(chosen.values())), said


def question_set(results: RunResults) -> Hashable:
    return np.sort(results.versions).tobytes()


def like_with_like(analysis: Analysis, by: str | None = None) -> list[Comparison]:
    """A comparison for each set of questions, and for each panel where a set's runs share no judge."""
    comparisons = []
    for same_questions in _split(analysis, question_set):
        try:
            comparisons.append(compare_runs(same_questions, by))
        except UnlikeRuns:
            panels = _split(same_questions, lambda results: frozenset(e.id for e in results.run.evaluators))
            comparisons += [compare_runs(same_panel, by) for same_panel in panels]
    return comparisons


def _split(analysis: Analysis, key: Callable[[RunResults], Hashable]) -> list[Analysis]:
    """The group with the latest run comes first."""
    groups: dict[Hashable, list[int]] = {}
    for results in sorted(analysis.results, key=lambda results: -results.run.id):
        groups.setdefault(key(results), []).append(results.run.id)
    return [analysis.only(ids) for ids in groups.values()]


def _with_questions(db: Database) -> Sequence[Run]:
    runs = chosen_runs(db, ())
    return [run for run in runs if run.question_count] or runs
