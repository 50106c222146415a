"""Copy the grade that another batch holds for the very same answer, question and evaluator."""

from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from markscheme.core.columns import values_in, whole_row
from markscheme.core.records import FINAL, Job, Status
from markscheme.database.batches import Run, list_runs
from markscheme.database.core import Database
from markscheme.database.job_inputs import Inputs
from markscheme.database.reused_answers import both_keys, copying, is_at
from markscheme.database.tables import (
    ANSWER_KEY,
    IS_ITS_ANSWER,
    evaluations,
    grades_this_answer,
    run_questions,
    same,
    scores,
)
from markscheme.database.tables import student_answers as answers


def is_same_endpoint(first: Run, second: Run, evaluator_id: int | None) -> bool:
    """Of their students, or of one judge. Format 0001 noted none, so there the provider's name must do."""
    one, other = (run.notes.get("endpoints", {}).get(str(evaluator_id)) for run in (first, second))
    return None in (one, other) or one == other


class HeldGrades:
    def __init__(self, db: Database, run: Run, columns: Mapping[int, Collection[str]]) -> None:
        """`columns` has the evaluators whose grades may be reused, and the columns that each reads."""
        self._db, self._run, self._columns = db, run, columns
        self._others = {other.id: other for other in list_runs(db) if other.batch.id != run.batch.id}

    def copy(
        self, positions: Sequence[int], *, source: Run | None = None, only: Job | None = None
    ) -> list[Job]:
        """To whichever answers at these positions are owed one. Returns the grades that it copied."""
        found: dict[Job, dict[str, int]] = {}
        for row in (
            self._db.read(self._candidates(positions, source, only)) if self._others and self._columns else ()
        ):
            to, origin = Job(self._run.id, *row[:3]), Job(row.run_id, row.place, row.repeat, row.evaluator_id)
            other = self._others.get(origin.run_id)
            if to not in found and other and is_same_endpoint(self._run, other, row.evaluator_id):
                is_plain = not (row.has_turns or self._columns[row.evaluator_id])
                if is_plain or self._as_read(to) == self._as_read(origin):
                    grade = {"evaluator": row.evaluator_id, "version": row.question_version}
                    found[to] = both_keys(to, origin) | grade
        if found:
            self._db.transact(lambda connection: _copy(connection, list(found.values())))
        return list(found)

    def _candidates(
        self, positions: Sequence[int], source: Run | None, only: Job | None
    ) -> sa.Select[*tuple[object, ...]]:
        asked, answered, graded = run_questions.alias(), answers.alias(), evaluations.alias()
        has_one = sa.exists().where(
            grades_this_answer(graded.c.evaluator_id),
            evaluations.c.status.in_([status.value for status in FINAL]),
        )
        # An outdated question is found by no version, so a grade that an edit left behind is not offered.
        joined = (
            run_questions.join(answers, IS_ITS_ANSWER)
            .join(asked, same(asked, run_questions, "question_version"))
            .join(
                answered,
                same(answered, asked, "run_id", "position") & same(answered, answers, "repeat", "text"),
            )
            .join(graded, same(graded, answered, *ANSWER_KEY) & same(graded, asked, "question_version"))
        )
        select = sa.select(
            *answers.c["position", "repeat"],
            *graded.c["evaluator_id", "question_version", "run_id"],
            graded.c.position.label("place"),
            (answers.c.turn_count + answered.c.turn_count > 0).label("has_turns"),
        ).select_from(joined)
        return select.where(
            run_questions.c.run_id == self._run.id,
            run_questions.c.position.in_(positions),
            answers.c.status == Status.OK.value,
            answers.c.repeat == only.repeat if only else sa.true(),
            (answers.c.finish_reason == "length").is_not_distinct_from(answered.c.finish_reason == "length"),
            asked.c.run_id == source.id if source else asked.c.run_id != self._run.id,
            graded.c.evaluator_id.in_([only.evaluator_id] if only else list(self._columns)),
            graded.c.status.in_([Status.OK.value, Status.ABSTAINED.value]),
            ~has_one.correlate(answers, run_questions, graded),
        ).order_by(graded.c.run_id.desc())

    def _as_read(self, job: Job) -> object:
        stored = Inputs(self._db).to_grade(job)
        said = [(turn.reply.text, turn.reply.tool_calls, turn.observation) for turn in stored.answer.turns]
        return said, values_in(
            whole_row(stored.question, stored.answer), self._columns[job.evaluator_id or 0]
        )


def _copy(connection: sa.Connection, pairs: Sequence[Mapping[str, int]]) -> None:
    def is_the_grade(table: sa.Table) -> sa.ColumnElement[bool]:
        return (table.c.evaluator_id == sa.bindparam("evaluator")) & (
            table.c.question_version == sa.bindparam("version")
        )

    connection.execute(evaluations.delete().where(is_at(evaluations, "to"), is_the_grade(evaluations)), pairs)
    for table in (evaluations, scores):
        connection.execute(copying(table, is_the_grade(table)), pairs)
