"""The runs that hold verdicts on pairs of benchmark runs. A function that takes a connection is a step."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from markscheme.core.machine import now
from markscheme.core.records import Answer, Job, Json, Question, Status
from markscheme.database import changes, ledger, tables
from markscheme.database.batches import PlannedRun, Run
from markscheme.database.core import Database
from markscheme.database.job_inputs import KEPT_REPLIES, stored_turns
from markscheme.database.rows import (
    QUESTION_COLUMNS,
    answer_row,
    batch_values,
    question_from,
    question_values,
    run_values,
)
from markscheme.database.tables import (
    IS_CURRENT_GRADE,
    IS_ITS_ANSWER,
    asked,
    batches,
    costs,
    evaluations,
    questions,
    run_questions,
    runs,
    score_named,
)
from markscheme.database.tables import student_answers as answers
from markscheme.database.writer import insert_returning_id, insert_rows

PAIRWISE = "pairwise"
# The causes of a comparison that no judge is to see. Its answer is then missing, so that no grade is owed.
_IDENTICAL, _SET_ASIDE = "identical", "set aside"
_HALF, _WHOLE = 1, 2

AnswerKey = tuple[str, int]
"""The question's name, and the repeat."""


class Stamp(NamedTuple):
    """Changes when an answer is replaced, or its reference edited."""

    version: int
    has_reference: bool
    stored_at: str


class StoredAnswer(NamedTuple):
    question: Question
    answer: Answer
    stamp: Stamp


def answer_stamps(db: Database, run: Run) -> dict[AnswerKey, Stamp]:
    return {(row.name, row.repeat): _stamp(row) for row in db.read(_answered(run))}


def stored_answers(db: Database, run: Run) -> dict[AnswerKey, StoredAnswer]:
    """In the order of the question files."""
    select = _answered(
        run, *QUESTION_COLUMNS, answers.c.text.label("answer"), *answers.c["position", "turn_count"]
    )
    found = {}
    for row in db.read(select.order_by(run_questions.c.file_order, answers.c.repeat)):
        question = question_from(row)
        is_conversation = row.turn_count and question.later_turns
        turns = stored_turns(db, Job(run.id, row.position, row.repeat)) if is_conversation else ()
        found[row.name, row.repeat] = StoredAnswer(
            question, Answer(text=row.answer, turns=turns), _stamp(row)
        )
    return found


def _answered(run: Run, *first: Any) -> sa.Select[*tuple[Any, ...]]:
    stamped = (*run_questions.c["question_version", "has_reference"], *answers.c["repeat", "stored_at"])
    select = sa.select(*first, questions.c.name, *stamped).select_from(asked.join(answers, IS_ITS_ANSWER))
    return select.where(answers.c.run_id == run.id, answers.c.status == Status.OK.value)


def _stamp(row: Any) -> Stamp:
    return Stamp(row.question_version, row.has_reference, row.stored_at.isoformat())


def comparisons_in(db: Database, run: Run) -> dict[int, Json]:
    """Each one's metadata, by position."""
    select = sa.select(run_questions.c.position, questions.c.metadata).select_from(asked)
    return dict(db.read(select.where(run_questions.c.run_id == run.id)))


def verdicts_in(db: Database, run: Run, scores: Sequence[str]) -> Sequence[Any]:
    """Of every judge that it has had: the evaluator's id, the position, the status, and then these scores."""
    select = sa.select(*evaluations.c["evaluator_id", "position", "status"], *map(score_named, scores))
    current = select.select_from(evaluations.join(run_questions, IS_CURRENT_GRADE))
    return db.read(current.where(evaluations.c.run_id == run.id))


def evaluators_by_id(db: Database, ids: Collection[int]) -> Sequence[Any]:
    known = tables.evaluators.c
    return db.read(sa.select(known.id, known.name, known.spec).where(known.id.in_(ids)).order_by(known.name))


def new_batch(connection: sa.Connection) -> int:
    return insert_returning_id(connection, batches, batch_values(now(), kind=PAIRWISE))


def new_run(connection: sa.Connection, batch_id: int, run: PlannedRun) -> int:
    row = run_values(batch_id, run.label, run.student, run.task, now()) | {"notes": run.notes}
    return insert_returning_id(connection, runs, row)


def move_run(connection: sa.Connection, run: Run, batch_id: int) -> None:
    """What it has cost counts under the caps of both batches. Workers on the old one are called off."""
    if (old := run.batch.id) == batch_id:
        return
    spent = connection.scalar(sa.select(ledger.COMMITTED).where(costs.c.run_id == run.id))
    changes.update_batch(
        connection, old, deleted_nano=batches.c.deleted_nano + spent, epoch=batches.c.epoch + 1
    )
    changes.update_run(connection, run.id, batch_id=batch_id)
    connection.execute(
        batches.delete().where(batches.c.id == old, ~sa.exists().where(runs.c.batch_id == old))
    )


def set_comparisons(
    connection: sa.Connection, run_id: int, wanted: Mapping[AnswerKey, tuple[Question, Answer]]
) -> None:
    """Add the new, replace the changed, and set aside the rest. Verdicts on a replaced one stay, unused."""
    listed = sa.select(run_questions.c.position, questions.c.id, questions.c.metadata, answers.c.cause)
    listed = listed.select_from(asked.join(answers, IS_ITS_ANSWER)).where(answers.c.run_id == run_id)
    stored = {tuple(row.metadata["key"]): row for row in connection.execute(listed)}
    new = [both for key, both in wanted.items() if key not in stored]
    changes.append_questions(
        connection, [run_id], [question for question, _ in new], seed=0, start=len(stored)
    )
    order = changes.asking_order(len(new), len(stored))
    rows = []
    for position, index in enumerate(order, len(stored)):
        table, blank = answer_row(Job(run_id, position, 0), Status.OK, ())
        rows.append((table, {**blank, **_answer_values(*new[index])}))
    insert_rows(connection, rows)
    for key, row in stored.items():
        its_answer = answers.update().filter_by(run_id=run_id, position=row.position)
        if key not in wanted:
            connection.execute(its_answer.values(status=Status.MISSING.value, cause=_SET_ASIDE))
            continue
        question, answer = wanted[key]
        if row.cause == _SET_ASIDE or row.id != question_values(question, question.name)["id"]:
            changes.replace_question(connection, run_id, row.position, question)
            connection.execute(its_answer.values(_answer_values(question, answer)))


def _answer_values(comparison: Question, both: Answer) -> dict[str, Any]:
    status, cause = (Status.MISSING, _IDENTICAL) if comparison.metadata["is_identical"] else (Status.OK, None)
    return {"status": status.value, "cause": cause, "text": both.text, "columns": both.columns}


def share_verdicts(connection: sa.Connection, run_ids: Sequence[int], judges: Collection[int]) -> None:
    """Give these runs each verdict, whole or half, that is stored anywhere. Its cost stays where it was.

    A comparison that occurs in several places is owed in the first. The others wait for a copy.
    """
    is_half = evaluations.c.detail[KEPT_REPLIES].as_string().is_not(None)
    progress = sa.case((evaluations.c.status == Status.OK.value, _WHOLE), (is_half, _HALF), else_=0)
    of_pairs = sa.select(runs.c.id).join(batches).where(batches.c.kind == PAIRWISE)
    stored = sa.select(*evaluations.c["question_version", "evaluator_id", "run_id", "position"], progress)
    stored = stored.where(evaluations.c.run_id.in_(of_pairs), evaluations.c.evaluator_id.in_(judges))
    places: dict[tuple[int, int], dict[tuple[int, int], int]] = defaultdict(dict)
    rows: Sequence[Any] = connection.execute(stored).all()
    for version, judge, run_id, position, done in rows:
        places[version, judge][run_id, position] = done

    listed = sa.select(answers.c.position, answers.c.status, run_questions.c.question_version)
    listed = listed.select_from(answers.join(run_questions)).where(answers.c.cause.is_(None))
    seen: set[int] = set()
    for run_id in run_ids:
        for position, status, version in connection.execute(
            listed.where(answers.c.run_id == run_id).order_by(answers.c.position)
        ).all():
            here, is_judged = (run_id, position), True
            for judge in judges:
                known = places.get((version, judge), {})
                best = max(known, key=known.__getitem__, default=here)
                if known.get(best, 0) > known.get(here, 0):
                    _copy_verdict(connection, version, judge, best, here)
                is_judged &= known.get(best) == _WHOLE
            due = Status.MISSING if version in seen and not is_judged else Status.OK
            seen.add(version)
            if status != due:
                connection.execute(
                    answers.update().filter_by(run_id=run_id, position=position).values(status=due.value)
                )


def _copy_verdict(
    connection: sa.Connection, version: int, judge: int, source: tuple[int, int], target: tuple[int, int]
) -> None:
    key = {"question_version": version, "evaluator_id": judge}
    old, new = (dict(zip(("run_id", "position"), place, strict=True)) for place in (source, target))
    connection.execute(evaluations.delete().filter_by(**key, **new))
    for table in (evaluations, tables.scores):
        rows = connection.execute(table.select().filter_by(**key, **old)).mappings()
        insert_rows(connection, [(table, {**row, **new}) for row in rows])
