"""Store answers that the user already held, as though a student had just given them.

They are copied in with their batch, so they are never owed.
"""

import itertools
from collections.abc import Iterable, Iterator

import sqlalchemy as sa

from markscheme.core.records import Job, Recorded, Status, Turn
from markscheme.database.ledger import Charge, CostState
from markscheme.database.rows import answer_row, turn_row
from markscheme.database.tables import costs
from markscheme.database.tables import student_answers as answers
from markscheme.database.writer import Row, insert_rows

_ROWS_AT_ONCE = 2_000


def store_recorded(
    connection: sa.Connection, model: str, given: Iterable[tuple[Job, Recorded]], *, is_finished: bool
) -> None:
    """Unless `is_finished`, the run's task has still to examine each reply, as it does a program."""
    rows = (row for job, answer in given for row in _rows(job, model, answer, is_finished))
    while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        insert_rows(connection, some)


def stored_text(connection: sa.Connection, job: Job) -> str | None:
    """None, and room for an answer, where none was recorded before."""
    connection.execute(answers.delete().filter_by(**job.answer_key, status=Status.MISSING.value))
    found = connection.execute(sa.select(answers.c.text).filter_by(**job.answer_key)).first()
    return None if found is None else found.text or ""


def _rows(job: Job, model: str, answer: Recorded, is_finished: bool) -> Iterator[Row]:
    if not answer.replies:
        yield answer_row(job, Status.MISSING, [], error=answer.error)
        return
    turns, last = [Turn(sent=(), reply=reply) for reply in answer.replies], answer.replies[-1]
    are_kept = len(turns) > 1 or not is_finished
    status = Status.OK if is_finished else Status.STARTED
    table, values = answer_row(job, status, turns, text=last.text, turns_stored=are_kept)
    # A file gives one figure for a whole conversation, which the last reply carries.
    whole = {"latency_seconds": last.latency_seconds, "prompt_tokens": last.usage.prompt_tokens}
    yield table, {**values, **whole, "completion_tokens": last.usage.completion_tokens}
    yield from (turn_row(job, number, turn) for number, turn in enumerate(turns) if are_kept)
    yield (
        costs,
        Charge(job, model, None).values(CostState.ELSEWHERE, last.usage, seconds=last.latency_seconds),
    )
