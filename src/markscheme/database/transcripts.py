"""Answers and grades with their text, a page at a time, for exports and for reading one by one."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.tables import (
    EVALUATION_KEY,
    asked,
    evaluations,
    grades_this_answer,
    questions,
    run_questions,
    same,
    scores,
)
from markscheme.database.tables import student_answers as answers
from markscheme.errors import InputError
from markscheme.records import Status

Record = dict[str, Any]

_POSITIONS_A_PAGE = 200


def pages(db: Database, run: Run) -> Iterator[Sequence[int]]:
    """The run's positions, in the order of the question files."""
    listed = sa.select(run_questions.c.position).filter_by(run_id=run.id).order_by(run_questions.c.file_order)
    positions = db.look(lambda connection: connection.scalars(listed).all())
    for start in range(0, len(positions), _POSITIONS_A_PAGE):
        yield positions[start : start + _POSITIONS_A_PAGE]


def position_of(db: Database, run: Run, question_id: str) -> int:
    """From a question's id as the exports give it, or enough of its start to be sure."""
    named = questions.c.name.startswith(question_id, autoescape=True)
    found = db.read(
        sa.select(run_questions.c.position)
        .select_from(asked)
        .where(run_questions.c.run_id == run.id, named)
        .limit(2)
    )
    if len(found) != 1:
        raise InputError(
            f"Run {run.id} has {'several questions' if found else 'no question'} with the id "
            f"{question_id!r}. "
            f"`markscheme runs show {run.id}` lists some ids, and answers.csv has them all."
        )
    return int(found[0][0])


def answer_records(db: Database, run: Run, positions: Collection[int]) -> list[Record]:
    """Finished and failed answers, each with its question and the checker's mark."""
    is_mark = same(scores, evaluations, *EVALUATION_KEY) & (scores.c.name == "correct")
    marked = (
        asked.join(answers, same(answers, run_questions, "run_id", "position"))
        .outerjoin(evaluations, grades_this_answer(run.checker.id if run.checker else 0))
        .outerjoin(scores, is_mark)
    )
    select = sa.select(
        questions.c.name.label("question_id"),
        answers.c.repeat,
        questions.c.text.label("question"),
        questions.c.solution,
        answers.c.text.label("answer"),
        answers.c.finish_reason,
        evaluations.c.final_answer,
        sa.cast(scores.c.value, sa.Integer).label("correct"),
        evaluations.c.feedback.label("checker_note"),
        *(answers.c[name] for name in ("status", "cause", "error")),
        questions.c.metadata["topic"].as_string().label("topic"),
        questions.c.metadata["difficulty"].as_string().label("difficulty"),
        questions.c.source_file,
        *(answers.c[name] for name in ("reasoning", "host", "latency_seconds", "first_token_seconds")),
        *(answers.c[name] for name in ("prompt_tokens", "completion_tokens", "position", "stored_at")),
    ).select_from(marked)
    select = select.where(_among(run, positions), answers.c.status != Status.STARTED.value)
    records = _records(db, select.order_by(run_questions.c.file_order, answers.c.repeat))
    for record in records:
        tokens, seconds = record["completion_tokens"], record["latency_seconds"]
        record["tokens_per_second"] = tokens / seconds if tokens is not None and seconds else None
    return [{"run": run.id, "student_model": run.student.name} | record for record in records]


def grade_records(db: Database, run: Run, positions: Collection[int]) -> list[Record]:
    """The current grades of the run's evaluators, free ones included, each with a mapping of its `scores`."""
    members = {member.id: member for member in run.evaluators}
    names = list(dict.fromkeys(criterion.name for member in run.evaluators for criterion in member.criteria))
    is_current = same(evaluations, run_questions, "run_id", "position", "question_version")
    select = sa.select(
        questions.c.name.label("question_id"),
        *(
            evaluations.c[name]
            for name in ("repeat", "evaluator_id", "status", "cause", "final_answer", "feedback")
        ),
        *(evaluations.c[name] for name in ("detail", "raw_replies", "position", "stored_at")),
        *(
            sa.select(scores.c.value)
            .where(same(scores, evaluations, *EVALUATION_KEY), scores.c.name == name)
            .label(f"score_{number}")
            for number, name in enumerate(names)
        ),
    ).select_from(asked.join(evaluations, is_current))
    in_order = (run_questions.c.file_order, evaluations.c.repeat, evaluations.c.evaluator_id)
    select = select.where(_among(run, positions)).order_by(*in_order)
    records = [record for record in _records(db, select) if record["evaluator_id"] in members]
    for record in records:
        values = {name: record.pop(f"score_{number}") for number, name in enumerate(names)}
        record["scores"] = {name: value for name, value in values.items() if value is not None}
        record["evaluator"] = members[record["evaluator_id"]].name
    return [{"run": run.id} | record for record in records]


def failures_by_cause(db: Database, run: Run) -> list[Record]:
    """Who failed, why and how often, with one question and message as an example."""
    failed = [Status.FAILED.value, Status.REJECTED.value]
    names = {member.id: member.name for member in run.evaluators}
    of_answers = sa.select(
        sa.null(), answers.c.status, answers.c.cause, questions.c.name, answers.c.error
    ).select_from(asked.join(answers, same(answers, run_questions, "run_id", "position")))
    of_grades = sa.select(
        evaluations.c.evaluator_id,
        evaluations.c.status,
        evaluations.c.cause,
        questions.c.name,
        evaluations.c.feedback,
    ).select_from(
        asked.join(evaluations, same(evaluations, run_questions, "run_id", "position", "question_version"))
    )
    groups: dict[tuple[Any, ...], Record] = {}
    for select, table in ((of_answers, answers), (of_grades, evaluations)):
        for evaluator_id, status, cause, question_id, message in db.read(
            select.where(table.c.run_id == run.id, table.c.status.in_(failed)).order_by(*table.primary_key)
        ):
            if evaluator_id is None or evaluator_id in names:
                first = {
                    "model": names.get(evaluator_id, run.student.name),
                    "role": "student" if evaluator_id is None else "evaluator",
                    "cause": cause,
                    "for_good": status == Status.REJECTED,
                    "count": 0,
                    "question_id": question_id,
                    "message": message,
                }
                groups.setdefault((evaluator_id, status, cause), first)["count"] += 1
    return sorted(groups.values(), key=lambda group: -group["count"])


def _among(run: Run, positions: Collection[int]) -> sa.ColumnElement[bool]:
    return (run_questions.c.run_id == run.id) & run_questions.c.position.in_(list(positions))


def _records(db: Database, select: sa.Select[*tuple[Any, ...]]) -> list[Record]:
    names = list(select.selected_columns.keys())
    return [dict(zip(names, row, strict=True)) for row in db.read(select)]
