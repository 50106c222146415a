"""What one unit of work reads before it starts: its question, and whatever is already stored."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from markscheme.core.records import FINAL, Answer, Job, Question, Reply, Status, Turn
from markscheme.database.core import Database
from markscheme.database.rows import QUESTION_COLUMNS, question_from, reply_from, turn_from
from markscheme.database.tables import (
    ANSWER_KEY,
    asked,
    evaluations,
    grades_this_answer,
    keyed,
    run_questions,
    same,
    turns,
)
from markscheme.database.tables import student_answers as answers

KEPT_REPLIES = "kept_replies"
"""A key in the detail of an unfinished grade."""
_THE_ANSWER = same(answers, run_questions, "run_id", "position") & (
    answers.c.repeat == sa.bindparam("repeat")
)
_TO_ANSWER = (
    sa.select(
        *QUESTION_COLUMNS,
        run_questions.c.question_version,
        *(answers.c[name] for name in ("status", "turn_count", "is_to_redo", "completion_tokens")),
    )
    .select_from(asked.outerjoin(answers, _THE_ANSWER))
    .where(keyed(run_questions, "run_id", "position"))
)
_TO_GRADE = (
    sa.select(
        *QUESTION_COLUMNS,
        run_questions.c.question_version,
        answers.c.text.label("answer"),
        answers.c["columns"].label("answer_columns"),
        answers.c.finish_reason,
        answers.c.turn_count,
        evaluations.c.status,
        evaluations.c.raw_replies,
        evaluations.c.detail,
    )
    .select_from(
        asked.join(answers, _THE_ANSWER).outerjoin(evaluations, grades_this_answer(sa.bindparam("evaluator")))
    )
    .where(keyed(run_questions, "run_id", "position"), answers.c.status == Status.OK.value)
)
_TURNS = sa.select(turns).where(keyed(turns, *ANSWER_KEY)).order_by(turns.c.number)


@dataclass(frozen=True, slots=True, kw_only=True)
class ToAnswer:
    question: Question
    question_version: int
    status: Status | None = None
    turns: Sequence[Turn] = ()
    cut_off_after: int | None = None
    """For an answer to redo, the tokens that it got; `turns` then ends before the one cut off."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ToGrade:
    question: Question
    question_version: int
    answer: Answer
    status: Status | None = None
    raw_replies: Sequence[str] = ()
    kept_replies: Sequence[Reply] = ()
    """Those that an unfinished grade goes on from."""


class Inputs:
    def __init__(self, db: Database) -> None:
        self.db = db

    def to_answer(self, job: Job) -> ToAnswer:
        (row,) = self.db.read(_TO_ANSWER, job.answer_key)
        asked = ToAnswer(question=question_from(row), question_version=row.question_version)
        stored = stored_turns(self.db, job) if row.turn_count else []
        if not row.is_to_redo:
            return replace(asked, status=row.status and Status(row.status), turns=stored)
        whole = list(itertools.takewhile(lambda turn: not turn.reply.cut_off, stored))
        tokens = stored[len(whole)].reply.usage.completion_tokens if stored else row.completion_tokens
        return replace(asked, turns=whole, cut_off_after=tokens or 0)

    def to_grade(self, job: Job) -> ToGrade:
        (row,) = self.db.read(_TO_GRADE, job.answer_key | {"evaluator": job.evaluator_id})
        stored = stored_turns(self.db, job) if row.turn_count else ()
        kept = (row.detail or {}).get(KEPT_REPLIES, ()) if row.status not in FINAL else ()
        return ToGrade(
            question=question_from(row),
            question_version=row.question_version,
            answer=Answer(
                text=row.answer,
                finish_reason=row.finish_reason,
                turns=stored,
                columns=row.answer_columns or {},
            ),
            status=row.status and Status(row.status),
            raw_replies=row.raw_replies or (),
            kept_replies=[reply_from(reply) for reply in kept],
        )

    def note_answer(self, grading: list[Job], asked: ToAnswer, answer: Answer) -> None:
        """An answer has just been stored whole, and these jobs will grade it."""


def turn_rows(db: Database, job: Job) -> Sequence[Any]:
    return db.read(_TURNS, job.answer_key)


def stored_turns(db: Database, job: Job) -> list[Turn]:
    return [turn_from(row) for row in turn_rows(db, job)]


def is_answered(db: Database, job: Job) -> bool:
    return bool(db.read(sa.select(answers.c.status).filter_by(**job.answer_key, status=Status.OK.value)))


def has_ever_graded(db: Database, job: Job) -> bool:
    """Whether this evaluator has given the run any readable grade."""
    graded = sa.select(evaluations.c.position).filter_by(
        run_id=job.run_id, evaluator_id=job.evaluator_id, status=Status.OK.value
    )
    return bool(db.read(graded.limit(1)))
