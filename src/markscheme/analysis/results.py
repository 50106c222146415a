"""A run's stored results as arrays of numbers, with no text loaded. Every figure is computed from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from markscheme.analysis.statistics.means import Floats, mean_along, question_means
from markscheme.database import Database
from markscheme.database.batches import Run, RunEvaluator
from markscheme.database.tables import EVALUATION_KEY, evaluations, run_questions, same, scores
from markscheme.database.tables import student_answers as answers
from markscheme.records import Criterion, Status

OVERALL, ACCURACY = "overall", "accuracy"
PASS_MARK = 0.7 - 1e-9
"""The share of the scale from which a judge is taken to call an answer right, less room for rounding."""
Flags = NDArray[np.bool_]

_CODES = {status: code for code, status in enumerate(Status)}
_ROWS_AT_ONCE = 5_000


@dataclass(frozen=True, kw_only=True)
class Statuses:
    codes: Floats
    """Questions × repeats, NaN where nothing is stored."""

    def are(self, *statuses: Status) -> Flags:
        return np.isin(self.codes, [_CODES[status] for status in statuses])

    def count(self, *statuses: Status) -> int:
        return int(self.are(*statuses).sum())


@dataclass(frozen=True, kw_only=True)
class Grades:
    """What one evaluator made of a run's answers."""

    evaluator: RunEvaluator
    statuses: Statuses
    scores: Floats
    """Questions × repeats × criteria. NaN, never 0, wherever there is no score."""

    def of(self, name: str) -> Floats:
        """Questions × repeats, for a criterion or for `overall`, their mean."""
        names = [criterion.name for criterion in self.evaluator.criteria]
        return self.scores[:, :, names.index(name)] if name in names else mean_along(self.scores, 2)

    @property
    def rightness(self) -> Floats:
        """A judge's `correctness` (`overall`, if the rubric has none), scaled to run from 0 to 1."""
        names = (criterion.name for criterion in self.evaluator.criteria)
        name = next((name for name in names if name.lower() == "correctness"), OVERALL)
        scale = self.evaluator.criteria[0]
        return (self.of(name) - scale.low) / (scale.high - scale.low)


@dataclass(frozen=True, kw_only=True)
class RunResults:
    """The first axis of every array is the question's position in the run; the second, the repeat."""

    run: Run
    versions: NDArray[np.int64]
    """Equal across runs for the same question with the same reference."""
    has_reference: Flags
    answers: Statuses
    cut_off: Flags
    to_redo: Flags
    """Cut off, and owed again under a higher limit. They count until they are replaced."""
    latency_seconds: Floats
    first_token_seconds: Floats
    completion_tokens: Floats
    grades: Sequence[Grades]

    @property
    def judges(self) -> list[Grades]:
        return [grades for grades in self.grades if grades.evaluator.judge]

    @property
    def checker(self) -> Grades | None:
        return next((grades for grades in self.grades if grades.evaluator.fills_accuracy), None)

    @property
    def criteria(self) -> Sequence[Criterion]:
        """The rubric's. A run's judges all have the same one."""
        return self.run.judges[0].criteria if self.run.judges else ()

    @cached_property
    def counted(self) -> Flags:
        """The questions behind the judges' means. Those with no reference are apart, unless all are so."""
        return self.has_reference if self.has_reference.any() else ~self.has_reference

    @cached_property
    def marks(self) -> Floats:
        """1 right, 0 wrong, NaN where the checker has not said."""
        return self.checker.of("correct") if self.checker else np.full(self.cut_off.shape, np.nan)

    @property
    def rightness(self) -> Floats:
        """The judges' mean `rightness` for each answer. The run must have a judge."""
        return mean_along(np.stack([judge.rightness for judge in self.judges], axis=2), 2)

    def grades_by(self, evaluator: RunEvaluator) -> Grades:
        return next(grades for grades in self.grades if grades.evaluator.id == evaluator.id)

    def panel_scores(self, name: str, judges: Sequence[Grades] | None = None) -> Floats:
        """Questions × repeats × judges."""
        tables = [judge.of(name) for judge in (self.judges if judges is None else judges)]
        return np.stack(tables, axis=2) if tables else np.full((*self.cut_off.shape, 1), np.nan)

    def by_question(
        self, name: str, judges: Sequence[Grades] | None = None, *, apart: bool = False
    ) -> Floats:
        """One figure a question: a criterion, `overall` or `accuracy`. `apart` gives the uncounted ones."""
        if name == ACCURACY:
            return mean_along(self.marks, 1)
        left_out = self.counted if apart else ~self.counted
        return question_means(np.where(left_out[:, None, None], np.nan, self.panel_scores(name, judges)))


def alike_groups(results: Sequence[RunResults]) -> list[list[RunResults]]:
    """The runs, grouped so that those together have the same questions, references and evaluators."""
    groups: dict[object, list[RunResults]] = {}
    for each in results:
        setting = (np.sort(each.versions).tobytes(), frozenset(member.id for member in each.run.evaluators))
        groups.setdefault(setting, []).append(each)
    return list(groups.values())


def load_results(db: Database, run: Run) -> RunResults:
    shape = (run.question_count, run.batch.repeats)
    in_run = (run_questions.c.run_id == run.id) & (run_questions.c.position < run.question_count)
    listed = sa.select(run_questions.c.question_version, sa.cast(run_questions.c.has_reference, sa.Integer))
    questions = _fetch(db, listed.where(in_run).order_by(run_questions.c.position), np.int64)
    is_ok = answers.c.status == Status.OK.value
    measures = (answers.c.latency_seconds, answers.c.first_token_seconds, answers.c.completion_tokens)
    answered = sa.select(
        *(answers.c.position, answers.c.repeat, _code(answers)),
        sa.case((is_ok & (answers.c.finish_reason == "length"), 1), else_=0),
        *(sa.case((is_ok, measure)) for measure in measures),
        sa.cast(answers.c.is_to_redo, sa.Integer),
    ).where(answers.c.run_id == run.id, answers.c.position < run.question_count)
    table = _spread(_fetch(db, answered, np.float64), shape)
    return RunResults(
        run=run,
        versions=questions[:, 0],
        has_reference=questions[:, 1] == 1,
        answers=Statuses(codes=table[:, :, 0]),
        cut_off=table[:, :, 1] == 1,
        latency_seconds=table[:, :, 2],
        first_token_seconds=table[:, :, 3],
        completion_tokens=table[:, :, 4],
        to_redo=table[:, :, 5] == 1,
        grades=[load_grades(db, run, evaluator) for evaluator in run.evaluators],
    )


def load_grades(db: Database, run: Run, evaluator: RunEvaluator) -> Grades:
    """Only the grades given against the version of each question that the run now uses."""
    values = [
        sa.select(scores.c.value).where(
            same(scores, evaluations, *EVALUATION_KEY), scores.c.name == criterion.name
        )
        for criterion in evaluator.criteria
    ]
    is_current = same(evaluations, run_questions, "run_id", "position", "question_version")
    graded = (
        sa.select(
            evaluations.c.position,
            evaluations.c.repeat,
            _code(evaluations),
            *(v.scalar_subquery() for v in values),
        )
        .select_from(evaluations.join(run_questions, is_current))
        .where(evaluations.c.run_id == run.id, evaluations.c.evaluator_id == evaluator.id)
        .where(evaluations.c.position < run.question_count)
    )
    table = _spread(_fetch(db, graded, np.float64), (run.question_count, run.batch.repeats))
    return Grades(evaluator=evaluator, statuses=Statuses(codes=table[:, :, 0]), scores=table[:, :, 1:])


def _code(table: sa.Table) -> sa.ColumnElement[int]:
    return sa.case({status.value: code for status, code in _CODES.items()}, value=table.c.status)


def _fetch(db: Database, select: sa.Select[*tuple[Any, ...]], dtype: type[Any]) -> NDArray[Any]:
    def fetch(connection: sa.Connection) -> NDArray[Any]:
        parts = [np.empty((0, len(select.selected_columns)), dtype)]
        with connection.execute(select) as result:
            # The driver's plain tuples become an array ten times faster than SQLAlchemy's rows.
            while rows := result.cursor.fetchmany(_ROWS_AT_ONCE):
                parts.append(np.array(rows, dtype))
        return np.concatenate(parts)

    return db.look(fetch)


def _spread(rows: Floats, shape: tuple[int, int]) -> Floats:
    """Rows of (position, repeat, values…) as questions × repeats × values."""
    table = np.full((*shape, rows.shape[1] - 2), np.nan)
    table[rows[:, 0].astype(int), rows[:, 1].astype(int)] = rows[:, 2:]
    return table
