"""Copy an earlier run's answers into a later one, with their dates, timings and what they cost then."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from markscheme.core.records import STUDENT, Job, Status, Usage
from markscheme.database.batches import Run
from markscheme.database.core import Database
from markscheme.database.ledger import GOT_A_REPLY, Charge, CostState
from markscheme.database.owed import HAS_A_REPLY
from markscheme.database.tables import ANSWER_KEY, IS_ITS_ANSWER, costs, run_questions, turns
from markscheme.database.tables import student_answers as answers
from markscheme.database.writer import insert_rows

_FIGURES = ("prompt_tokens", "completion_tokens", "total_tokens", "cost_nano")


def question_ids(db: Database, run: Run) -> list[int]:
    """By position. Equal ids are the same question in every respect."""
    ids = sa.select(run_questions.c.question_id).filter_by(run_id=run.id).order_by(run_questions.c.position)
    return list(db.look(lambda connection: connection.scalars(ids).all()))


def replies_held(db: Database, run: Run) -> Sequence[Any]:
    """Each answer that has a reply: its `position`, `repeat` and `question_id`, and whether it `is_whole`."""
    held = sa.select(*answers.c["position", "repeat"], run_questions.c.question_id)
    held = held.add_columns((answers.c.status == Status.OK.value).label("is_whole"), answers.c.is_to_redo)
    return db.read(
        held.join_from(answers, run_questions, IS_ITS_ANSWER).where(answers.c.run_id == run.id, HAS_A_REPLY)
    )


def copy_answers(connection: sa.Connection, source: Run, copies: Mapping[Job, Job]) -> datetime:
    """Each key gets the answer of its value, which is `source`'s. Returns the date of the source's oldest."""
    pairs = [both_keys(to, origin) for to, origin in copies.items()]
    connection.execute(answers.delete().where(is_at(answers, "to"), ~HAS_A_REPLY), pairs)
    for table in (answers, turns):
        connection.execute(copying(table), pairs)
    # What stopped a conversation there need not stop it here.
    stopped = answers.update().where(is_at(answers, "to"), answers.c.status != Status.OK.value)
    connection.execute(stopped.values(status=Status.STARTED.value, cause=None, error=None), pairs)
    usages = _usages(connection, source)
    charges = (
        Charge(to, source.student.name, None).values(CostState.ELSEWHERE, usage)
        for to, origin in copies.items()
        for usage in [
            usages.get((origin.position, origin.repeat)) or usages.get((origin.position, None), Usage())
        ]
    )
    insert_rows(connection, [(costs, charge) for charge in charges])
    oldest: datetime = connection.scalar(
        sa.select(sa.func.min(answers.c.stored_at)).filter_by(run_id=source.id)
    )
    return oldest


def both_keys(to: Job, origin: Job) -> dict[str, int]:
    """The parameters of `is_at` and `copying`."""
    sides = {"to": to, "from": origin}
    return {f"{side}_{name}": value for side, job in sides.items() for name, value in job.answer_key.items()}


def is_at(table: sa.Table, side: str) -> sa.ColumnElement[bool]:
    return sa.and_(*(table.c[name] == sa.bindparam(f"{side}_{name}") for name in ANSWER_KEY))


def copying(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.Insert:
    """Of the rows of one answer, to another."""
    moved = {name: sa.cast(sa.bindparam(f"to_{name}"), sa.Integer) for name in ANSWER_KEY}
    rows = sa.select(*(moved.get(column.name, column) for column in table.c)).where(
        is_at(table, "from"), *conditions
    )
    return table.insert().from_select(list(table.c), rows)


def _usages(connection: sa.Connection, run: Run) -> dict[tuple[int, int | None], Usage]:
    """By position and repeat. Format 0001 kept no repeat, so there each has an equal share under None."""
    paid = sa.select(*costs.c["position", "repeat"], *costs.c[_FIGURES]).filter_by(
        run_id=run.id, role=STUDENT
    )
    attempts = defaultdict(list)
    for position, repeat, *figures in connection.execute(paid.where(GOT_A_REPLY)):
        attempts[position, repeat].append(figures)
    usages = {}
    for (position, repeat), rows in attempts.items():
        shares = run.batch.repeats if repeat is None else 1
        totals = (None if None in column else sum(column) // shares for column in zip(*rows, strict=True))
        usages[position, repeat] = Usage(**dict(zip(_FIGURES, totals, strict=True)))
    return usages
