"""Spare the units of a busy run their reads, which would make it a third slower."""

import threading

import sqlalchemy as sa

from markscheme.core.records import Answer, Job
from markscheme.database.core import Database
from markscheme.database.job_inputs import Inputs, ToAnswer, ToGrade
from markscheme.database.rows import QUESTION_COLUMNS, question_from
from markscheme.database.tables import asked, questions, run_questions, same, student_answers

_QUESTIONS_AT_ONCE = 64
_MOST_HELD = 1_024
_LONGEST_ANSWER_HELD = 50_000
_UNTOUCHED = (
    sa.select(*QUESTION_COLUMNS, run_questions.c.position, run_questions.c.question_version)
    .select_from(asked)
    .where(
        run_questions.c.run_id == sa.bindparam("run_id"),
        run_questions.c.position.between(sa.bindparam("first"), sa.bindparam("last")),
        questions.c.image.is_(None),
        ~sa.exists().where(same(student_answers, run_questions, "run_id", "position")),
    )
)


class ReadAhead(Inputs):
    """Only for the process that holds the batch's lock and does all its work, so that nobody else writes.

    It holds inputs only for work of which nothing is stored, and gives each out once. A unit that is
    run a second time therefore reads the database, and finds what the first one stored.
    """

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._lock = threading.Lock()
        self._blocks_read: set[tuple[int, int]] = set()
        self._to_answer: dict[Job, ToAnswer] = {}
        self._to_grade: dict[Job, ToGrade] = {}

    def to_answer(self, job: Job) -> ToAnswer:
        block = job.run_id, job.position - job.position % _QUESTIONS_AT_ONCE
        if block not in self._blocks_read:
            self._read_block(*block)
        return self._to_answer.pop(job, None) or super().to_answer(job)

    def to_grade(self, job: Job) -> ToGrade:
        return self._to_grade.pop(job, None) or super().to_grade(job)

    def note_answer(self, grading: list[Job], asked: ToAnswer, answer: Answer) -> None:
        if len(answer.text) > _LONGEST_ANSWER_HELD or asked.question.image:
            return
        if len(self._to_grade) > _MOST_HELD:  # A judge has fallen far behind, or been set aside.
            self._to_grade.clear()
        ungraded = ToGrade(question=asked.question, question_version=asked.question_version, answer=answer)
        self._to_grade.update(dict.fromkeys(grading, ungraded))

    def _read_block(self, run_id: int, first: int) -> None:
        with self._lock:
            if (run_id, first) in self._blocks_read:
                return
            span = {"run_id": run_id, "first": first, "last": first + _QUESTIONS_AT_ONCE - 1}
            for row in self.db.read(_UNTOUCHED, span):
                fresh = ToAnswer(question=question_from(row), question_version=row.question_version)
                self._to_answer[Job(run_id, row.position, 0)] = fresh
            self._blocks_read.add((run_id, first))
