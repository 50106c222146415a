"""A run's statuses, timings and scores as arrays, with NaN wherever nothing is stored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from markscheme.core.records import Status
from markscheme.database.batches import Run, RunEvaluator
from markscheme.database.core import Database
from markscheme.database.questions import by_position
from markscheme.database.tables import IS_CURRENT_GRADE, evaluations, run_questions, score_named
from markscheme.database.tables import student_answers as answers

STATUS_CODES = {status: code for code, status in enumerate(Status)}
_ROWS_AT_ONCE = 5_000


def question_arrays(db: Database, run: Run) -> NDArray[np.int64]:
    """By position: the versions, and 1 where there is a reference."""
    columns = run_questions.c.question_version, sa.cast(run_questions.c.has_reference, sa.Integer)
    return _fetch(db, by_position(run, *columns), np.int64).T


def answer_arrays(db: Database, run: Run) -> NDArray[np.float64]:
    """Each questions × repeats: status code, cut off, to redo, latency, time to the first token, tokens."""
    is_ok = answers.c.status == Status.OK.value
    measures = answers.c["latency_seconds", "first_token_seconds", "completion_tokens"]
    select = _statuses(run, answers).add_columns(
        sa.case((is_ok & (answers.c.finish_reason == "length"), 1), else_=0),
        sa.cast(answers.c.is_to_redo, sa.Integer),
        *(sa.case((is_ok, measure)) for measure in measures),
    )
    return np.moveaxis(_spread(db, run, select), 2, 0)


def grade_array(
    db: Database, run: Run, evaluator: RunEvaluator, only: Sequence[int] | None = None
) -> NDArray[np.float64]:
    """Questions × repeats × the current grade's status code, then its score on each criterion."""
    select = _statuses(run, evaluations).add_columns(*(score_named(each.name) for each in evaluator.criteria))
    select = select.select_from(evaluations.join(run_questions, IS_CURRENT_GRADE))
    select = select if only is None else select.where(evaluations.c.position.in_(only))
    return _spread(db, run, select.where(evaluations.c.evaluator_id == evaluator.id))


def _statuses(run: Run, table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    code = sa.case({status.value: code for status, code in STATUS_CODES.items()}, value=table.c.status)
    in_run = (table.c.run_id == run.id) & (table.c.position < run.question_count)
    return sa.select(*table.c["position", "repeat"], code).where(in_run)


def _fetch(db: Database, select: sa.Select[*tuple[Any, ...]], dtype: type[Any]) -> NDArray[Any]:
    def fetch(connection: sa.Connection) -> NDArray[Any]:
        parts = [np.empty((0, len(select.selected_columns)), dtype)]
        with connection.execute(select) as result:
            # The driver's plain tuples become an array ten times faster than SQLAlchemy's rows.
            while rows := result.cursor.fetchmany(_ROWS_AT_ONCE):
                parts.append(np.array(rows, dtype))
        return np.concatenate(parts)

    return db.look(fetch)


def _spread(db: Database, run: Run, select: sa.Select[*tuple[Any, ...]]) -> NDArray[np.float64]:
    """Rows of (position, repeat, values…) as questions × repeats × values."""
    rows = _fetch(db, select, np.float64)
    table = np.full((run.question_count, run.batch.repeats, rows.shape[1] - 2), np.nan)
    table[rows[:, 0].astype(int), rows[:, 1].astype(int)] = rows[:, 2:]
    return table
