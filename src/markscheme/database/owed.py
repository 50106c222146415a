"""The work still owed. Starting, resuming, adding a judge and a pilot are all these two queries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import sqlalchemy as sa

from markscheme.core.records import FINAL, Job, Status
from markscheme.database.batches import Run
from markscheme.database.core import Database
from markscheme.database.tables import (
    ANSWER_KEY,
    evaluations,
    grades_this_answer,
    run_evaluators,
    run_questions,
    same,
    turns,
)
from markscheme.database.tables import student_answers as answers

_FINAL = [status.value for status in FINAL]
HAS_A_REPLY = (answers.c.status == Status.OK.value) | (answers.c.turn_count > 0)
_LAST_FEW = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Owed:
    answers: int
    grades: Mapping[int, int]
    """By evaluator, on the answers already stored."""
    first_position: int | None

    def __bool__(self) -> bool:
        return self.first_position is not None


def count_owed(db: Database, run: Run) -> Owed:
    unanswered, ungraded = _answers(run, 0, run.end).subquery(), _grades(run, 0, run.end).subquery()
    of_answers = sa.select(sa.func.count(), sa.func.min(unanswered.c.position))
    of_grades = sa.select(ungraded.c.evaluator_id, sa.func.count(), sa.func.min(ungraded.c.position))
    [(count, first)], by_evaluator = db.at_once(
        [partial(db.read, of_answers), partial(db.read, of_grades.group_by(ungraded.c.evaluator_id))]
    )
    firsts = [position for position in (first, *(row[2] for row in by_evaluator)) if position is not None]
    grades = {row[0]: row[1] for row in by_evaluator}
    return Owed(answers=count, grades=grades, first_position=min(firsts, default=None))


def is_unfinished(db: Database, run: Run) -> bool:
    """Whether a resume would find work, counting the rest of a pilot."""
    return _has_any(db, run, _answers) or _has_any(db, run, _grades)


def owes_an_answer(db: Database, run: Run) -> bool:
    """Counting the rest of a pilot."""
    return _has_any(db, run, _answers)


def _has_any(db: Database, run: Run, owed: Callable[[Run, int, int], sa.Select[*tuple[Any, ...]]]) -> bool:
    """Work is done in order, so the last questions are searched first."""
    end = run.question_count if run.horizon is None else run.horizon
    spans = ((max(0, end - _LAST_FEW), end), (0, end - _LAST_FEW))
    return any(db.read(owed(run, *span).limit(1)) for span in spans if span[1] > 0)


def has_an_answer(db: Database, run: Run) -> bool:
    """Or any turn of one."""
    return bool(db.read(sa.select(answers.c.position).filter_by(run_id=run.id).where(HAS_A_REPLY).limit(1)))


def owed_jobs(db: Database, run: Run, start: int, end: int) -> list[Job]:
    end = min(end, run.end)
    rows = [*db.read(_grades(run, start, end)), *db.read(_answers(run, start, end))]
    return [Job(run.id, *row) for row in rows]


def _answers(run: Run, start: int, end: int) -> sa.Select[Any, Any]:
    repeats = sa.select(sa.literal_column("0", sa.Integer).label("repeat")).cte("repeats", recursive=True)
    repeats = repeats.union_all(
        sa.select(repeats.c.repeat + 1).where(repeats.c.repeat + 1 < run.batch.repeats)
    )
    is_answered = sa.exists().where(
        same(answers, run_questions, "run_id", "position"),
        answers.c.repeat == repeats.c.repeat,
        answers.c.status.in_(_FINAL),
        ~answers.c.is_to_redo,
    )
    return (
        sa.select(run_questions.c.position, repeats.c.repeat)
        .select_from(run_questions.join(repeats, sa.true()))
        .where(_within(run, start, end), ~is_answered)
    )


def _grades(run: Run, start: int, end: int) -> sa.Select[Any, Any, Any]:
    is_graded = sa.exists().where(
        grades_this_answer(run_evaluators.c.evaluator_id), evaluations.c.status.in_(_FINAL)
    )
    is_dealt = (
        (run_evaluators.c.evaluator_id != judge) | (answers.c.position % len(run.deal)).in_(seats)
        for judge, seats in run.deal.items()
    )
    return (
        sa.select(answers.c.position, answers.c.repeat, run_evaluators.c.evaluator_id)
        .select_from(
            run_questions.join(answers).join(run_evaluators, same(run_evaluators, answers, "run_id"))
        )
        .where(
            _within(run, start, end),
            answers.c.status == Status.OK.value,
            ~answers.c.is_to_redo,
            *is_dealt,
            ~is_graded,
        )
    )


def _within(run: Run, start: int, end: int) -> sa.ColumnElement[bool]:
    return (run_questions.c.run_id == run.id) & run_questions.c.position.between(start, end - 1)


def owe_cut_off_answers(connection: sa.Connection, run_id: int) -> int:
    """Have them redone. The old answer, and its grades, stand until the new reply is stored."""
    cut_off = answers.update().filter_by(run_id=run_id, status=Status.OK.value, finish_reason="length")
    return connection.execute(cut_off.values(is_to_redo=True)).rowcount


def keep_old_answer(db: Database, job: Job) -> None:
    db.execute(answers.update().filter_by(**job.answer_key).values(is_to_redo=False))


def drop_old_answer(connection: sa.Connection, job: Job) -> None:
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
