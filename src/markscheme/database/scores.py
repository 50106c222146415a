"""A run's statuses, timings and scores as arrays, with NaN wherever nothing is stored."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from markscheme.core.records import Status
from markscheme.database.batches import Run, RunEvaluator
from markscheme.database.core import Database
from markscheme.database.tables import evaluations, run_questions, same, scores
from markscheme.database.tables import student_answers as answers

STATUS_CODES = {status: code for code, status in enumerate(Status)}
_ANSWERS_AT_ONCE = 2_000
_PACKED = 128
_Stretch = Mapping[str, int]


def question_arrays(db: Database, run: Run) -> NDArray[np.int64]:
    """By position: the versions, and 1 where there is a reference."""
    columns = run_questions.c.question_version, sa.cast(run_questions.c.has_reference, sa.Integer)
    select = (
        sa.select(run_questions.c.position, *columns)
        .filter_by(run_id=run.id)
        .where(_in_stretch(run_questions))
    )
    table = np.zeros((2, run.question_count), np.int64)
    for stretch in _stretches(run):
        rows = _fetch(db, select, stretch, np.int64)
        table[:, rows[:, 0]] = rows[:, 1:].T
    return table


def answer_arrays(db: Database, run: Run) -> NDArray[np.float64]:
    """Each questions × repeats: status code, cut off, to redo, latency, time to the first token, tokens."""
    is_ok = answers.c.status == Status.OK.value
    measures = answers.c["latency_seconds", "first_token_seconds", "completion_tokens"]
    select = sa.select(
        *answers.c["position", "repeat"],
        _status_code(answers),
        sa.case((is_ok & (answers.c.finish_reason == "length"), 1), else_=0),
        sa.cast(answers.c.is_to_redo, sa.Integer),
        *(sa.case((is_ok, measure)) for measure in measures),
    ).where(answers.c.run_id == run.id, _in_stretch(answers))
    table = np.full((len(select.selected_columns) - 2, run.question_count, run.batch.repeats), np.nan)
    for stretch in _stretches(run):
        rows = _fetch(db, select, stretch, np.float64)
        table[:, rows[:, 0].astype(int), rows[:, 1].astype(int)] = rows[:, 2:].T
    return table


def grade_arrays(
    db: Database, run: Run, evaluators: Sequence[RunEvaluator], only: Sequence[int] | None = None
) -> list[NDArray[np.float64]]:
    """For each: questions × repeats × the current grade's status code, then its score on each criterion."""
    if not evaluators:
        return []
    *starts, width = accumulate((1 + len(each.criteria) for each in evaluators), initial=0)
    status_columns = {each.id: sa.literal(start) for each, start in zip(evaluators, starts, strict=True)}
    score_columns = {
        each.id: sa.case({c.name: n for n, c in enumerate(each.criteria, start + 1)}, value=scores.c.name)
        for each, start in zip(evaluators, starts, strict=True)
        if each.criteria
    }

    def cell_of(table: sa.Table, columns: Mapping[int, Any]) -> Any:
        column = sa.case(*((table.c.evaluator_id == key, column) for key, column in columns.items()))
        row = sa.cast(table.c.position, sa.BigInteger) * run.batch.repeats + table.c.repeat
        return row * width + column

    def listing(table: sa.Table, value: Any, listed: Any, *, is_of_most_rows: bool) -> sa.Select[Any, Any]:
        """One text of many numbers is read far faster than a row for each."""
        is_current = same(table, run_questions, "run_id", "position", "question_version")
        # The outer join makes SQLite go through the questions in order, and not seek one for each score.
        joined = run_questions.join(table, is_current, isouter=is_of_most_rows)
        select = sa.select(value, sa.func.aggregate_strings(sa.cast(listed, sa.Text), ","))
        select = select.where(run_questions.c.run_id == run.id, _in_stretch(run_questions))
        select = select if only is None else select.where(run_questions.c.position.in_(only))
        return select.select_from(joined)

    # A status or a small whole score shares one number with its cell, which spares the database a sort.
    packed = sa.cast(sa.null(), sa.Double)
    statuses = cell_of(evaluations, status_columns) * _PACKED + _status_code(evaluations)
    selects = [listing(evaluations, packed, statuses, is_of_most_rows=True)]
    if score_columns:
        cell, score = cell_of(scores, score_columns), scores.c.value
        is_small = sa.case((score.between(0, _PACKED - 1), score == sa.cast(score, sa.Integer)), else_=False)
        small = sa.case((is_small, cell * _PACKED + sa.cast(score, sa.Integer)))
        selects.append(listing(scores, packed, small, is_of_most_rows=True))
        selects.append(listing(scores, score, cell, is_of_most_rows=False).where(~is_small).group_by(score))
    table = np.full((run.question_count, run.batch.repeats, width), np.nan)
    # One statement, so that a grade stored meanwhile has both its status and its scores, or neither.
    statement = sa.union_all(*selects)
    for stretch in _stretches(run) if only is None else [{"first": 0, "last": run.question_count - 1}]:
        for value, listed in db.read(statement, stretch):
            numbers = np.fromstring(listed or "", np.int64, sep=",")
            table.put(*(np.divmod(numbers, _PACKED) if value is None else (numbers, value)))
    return np.split(table, starts[1:], axis=2)


def _status_code(table: sa.Table) -> sa.Case[Any]:
    return sa.case({status.value: code for status, code in STATUS_CODES.items()}, value=table.c.status)


def _in_stretch(table: sa.Table) -> sa.ColumnElement[bool]:
    return table.c.position.between(sa.bindparam("first"), sa.bindparam("last"))


def _stretches(run: Run) -> list[_Stretch]:
    """A long run is read in parts, which keeps memory low."""
    end, step = run.question_count, max(1, _ANSWERS_AT_ONCE // run.batch.repeats)
    return [{"first": at, "last": min(at + step, end) - 1} for at in range(0, end, step)]


def _fetch(
    db: Database, select: sa.Select[*tuple[Any, ...]], stretch: _Stretch, dtype: type[Any]
) -> NDArray[Any]:
    def fetch(connection: sa.Connection) -> NDArray[Any]:
        with connection.execute(select, stretch) as result:
            # The driver's plain tuples become an array ten times faster than SQLAlchemy's rows.
            return np.array(result.cursor.fetchall(), dtype).reshape(-1, len(select.selected_columns))

    return db.look(fetch)
