"""Redo an answer that was cut off. The old one, and its grades, stand until the new reply is stored."""

import sqlalchemy as sa

from markscheme.core.records import Job, Status
from markscheme.database.tables import ANSWER_KEY, evaluations, same, turns
from markscheme.database.tables import student_answers as answers


def owe_cut_off_answers(connection: sa.Connection, run_id: int) -> int:
    cut_off = answers.update().filter_by(run_id=run_id, status=Status.OK.value, finish_reason="length")
    return connection.execute(cut_off.values(is_to_redo=True)).rowcount


def keep_old_answer(connection: sa.Connection, job: Job) -> None:
    connection.execute(answers.update().filter_by(**job.answer_key).values(is_to_redo=False))


def make_way(connection: sa.Connection, job: Job) -> None:
    """Drop the old answer's grades, and its turns from the one that was cut off."""
    old = answers.update().filter_by(**job.answer_key, is_to_redo=True)
    if not connection.execute(old.values(is_to_redo=False, status=Status.STARTED.value)).rowcount:
        return
    connection.execute(evaluations.delete().filter_by(**job.answer_key))
    cut = turns.alias()
    from_the_cut = sa.exists().where(
        same(cut, turns, *ANSWER_KEY), cut.c.finish_reason == "length", cut.c.number <= turns.c.number
    )
    connection.execute(turns.delete().filter_by(**job.answer_key).where(from_the_cut))
