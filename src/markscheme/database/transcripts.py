"""Answers and grades with their text, a page at a time, for exports and for reading one by one."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from markscheme.core.errors import InputError
from markscheme.core.records import FINAL, Status
from markscheme.database.batches import Run
from markscheme.database.core import Database
from markscheme.database.questions import questions_at, rows_at, with_own_id
from markscheme.database.tables import (
    IS_CURRENT_GRADE,
    IS_ITS_ANSWER,
    asked,
    evaluations,
    grades_this_answer,
    questions,
    run_questions,
    score_named,
)
from markscheme.database.tables import student_answers as answers

Record = dict[str, Any]

_POSITIONS_A_PAGE = 200
_SHORTEST_START_IN_DIGITS = 4


def pages(db: Database, run: Run) -> Iterator[Sequence[int]]:
    """The run's positions, in the order of the question files."""
    listed = sa.select(run_questions.c.position).filter_by(run_id=run.id).order_by(run_questions.c.file_order)
    positions = db.look(lambda connection: connection.scalars(listed).all())
    for start in range(0, len(positions), _POSITIONS_A_PAGE):
        yield positions[start : start + _POSITIONS_A_PAGE]


def position_of(db: Database, run: Run, question_id: str, numbered: Sequence[int] = ()) -> int:
    """From a question's id in its own file; or as the exports give it, or enough of its start to be sure.

    `numbered` has the positions of any that a paper numbers so, which come first.
    """
    with_id = (
        row.position for name, row in with_own_id(db, [run.id], question_id) if name == question_id != ""
    )
    own = numbered or list(with_id)
    if len(own) == 1:
        return int(own[0])
    if own:
        names = (question.name for question in questions_at(db, run.id, own[:3]).values())
        raise InputError(
            f"Run {run.id} has {len(own):,} questions with the id {question_id!r}. "
            f"Name one by its question_id, such as {' or '.join(names)}."
        )
    named = questions.c.name.startswith(question_id, autoescape=True)
    listed = sa.select(run_questions.c.position).select_from(asked).where(run_questions.c.run_id == run.id)
    # A short number would match the start of some other question's id by chance.
    is_a_number = question_id.isdecimal() and len(question_id) < _SHORTEST_START_IN_DIGITS
    found = [] if is_a_number else db.read(listed.where(named).limit(2))
    if len(found) != 1:
        raise InputError(
            f"Run {run.id} has {'several questions' if found else 'no question'} with the id "
            f"{question_id!r}. `markscheme runs show {run.id}` lists some ids, and answers.csv has them all."
        )
    return int(found[0][0])


def answer_records(db: Database, run: Run, positions: Collection[int]) -> list[Record]:
    """Finished and failed answers, each with its question and the checker's mark."""
    is_mark = grades_this_answer(run.checker.id if run.checker else 0)
    marked = asked.join(answers, IS_ITS_ANSWER).outerjoin(evaluations, is_mark)
    select = sa.select(
        questions.c.name.label("question_id"),
        answers.c.repeat,
        questions.c.text.label("question"),
        questions.c.solution,
        answers.c.text.label("answer"),
        answers.c.finish_reason,
        evaluations.c.final_answer,
        sa.cast(score_named("correct"), sa.Integer).label("correct"),
        evaluations.c.feedback.label("checker_note"),
        *answers.c["status", "cause", "error"],
        questions.c.metadata["topic"].as_string().label("topic"),
        questions.c.metadata["difficulty"].as_string().label("difficulty"),
        questions.c.source_file,
        *answers.c["reasoning", "host", "latency_seconds", "first_token_seconds"],
        *answers.c["prompt_tokens", "completion_tokens", "position", "stored_at", "columns"],
    ).select_from(marked)
    select = select.where(_among(run, positions), answers.c.status != Status.STARTED.value)
    records = _records(db, select.order_by(run_questions.c.file_order, answers.c.repeat))
    settled = _settlements(db, run, positions)
    for record in records:
        record["marked_by"] = run.checker.name if run.checker and record["correct"] is not None else None
        record |= settled.get((record["position"], record["repeat"]), {}) if record["correct"] is None else {}
        record["columns"] = record["columns"] or {}
        tokens, seconds = record["completion_tokens"], record["latency_seconds"]
        record["tokens_per_second"] = tokens / seconds if tokens is not None and seconds else None
    return [{"run": run.id, "student_model": run.student.name} | record for record in records]


def _settlements(db: Database, run: Run, positions: Collection[int]) -> dict[tuple[int, int], Record]:
    """By position and repeat, the marks that a model gave in the checker's place."""
    if not (run.settler and run.settler.judge):
        return {}
    select = sa.select(*evaluations.c["position", "repeat", "feedback"], score_named("correct"))
    select = select.join_from(evaluations, run_questions, IS_CURRENT_GRADE).where(_among(run, positions))
    rows = db.read(
        select.where(evaluations.c.evaluator_id == run.settler.id, evaluations.c.status == Status.OK.value)
    )
    name = run.settler.judge.name
    return {
        (at, repeat): {"correct": int(mark), "checker_note": why, "marked_by": name}
        for at, repeat, why, mark in rows
    }


def column_names(db: Database, run: Run) -> list[str]:
    """The user's own: those of the run's questions, then those of its answers."""
    own = answers.c["columns"]
    of_questions = sa.select(questions.c.metadata).select_from(asked)
    of_answers = sa.select(own).join_from(answers, run_questions, IS_ITS_ANSWER).where(own.is_not(None))
    positions = [position for page in pages(db, run) for position in page]
    rows = (row for select in (of_questions, of_answers) for row in rows_at(db, select, run.id, positions))
    return list(dict.fromkeys(name for (mapping,) in rows for name in mapping))


def grade_records(db: Database, run: Run, positions: Collection[int]) -> list[Record]:
    """The current grades of the run's evaluators, free ones included, each with a mapping of its `scores`."""
    members = {member.id: member for member in run.evaluators}
    names = list(dict.fromkeys(criterion.name for member in run.evaluators for criterion in member.criteria))
    select = sa.select(
        questions.c.name.label("question_id"),
        *evaluations.c["repeat", "evaluator_id", "status", "cause", "final_answer", "feedback"],
        *evaluations.c["detail", "raw_replies", "position", "stored_at"],
        *(score_named(name).label(f"score_{number}") for number, name in enumerate(names)),
    ).select_from(asked.join(evaluations, IS_CURRENT_GRADE))
    in_order = (run_questions.c.file_order, evaluations.c.repeat, evaluations.c.evaluator_id)
    select = select.where(_among(run, positions), evaluations.c.status != Status.STARTED.value).order_by(
        *in_order
    )
    records = [record for record in _records(db, select) if record["evaluator_id"] in members]
    # A model that settles is not even asked about most answers.
    records = [
        r for r in records if not (members[r["evaluator_id"]].settles and r["status"] == Status.ABSTAINED)
    ]
    for record in records:
        values = {name: record.pop(f"score_{number}") for number, name in enumerate(names)}
        record["scores"] = {name: value for name, value in values.items() if value is not None}
        record["evaluator"] = members[record["evaluator_id"]].name
    return [{"run": run.id} | record for record in records]


def count_finished(db: Database, run: Run, before: datetime) -> Counter[int | None]:
    """The final ones among the records: by evaluator, and under None the answers."""

    def is_finished(table: sa.Table, statuses: Collection[Status] = FINAL) -> sa.ColumnElement[bool]:
        return table.c.status.in_([status.value for status in statuses]) & (table.c.stored_at < before)

    in_run = run_questions.c.run_id == run.id
    of_answers = sa.select(sa.func.count()).join_from(run_questions, answers, IS_ITS_ANSWER)
    counts = Counter[int | None]({None: db.read(of_answers.where(in_run, is_finished(answers)))[0][0]})
    if run.evaluators:
        shown = {each.id: {*FINAL} - {Status.ABSTAINED} if each.settles else FINAL for each in run.evaluators}
        columns = (
            sa.func.count(sa.case(((evaluations.c.evaluator_id == key) & is_finished(evaluations, kept), 1)))
            for key, kept in shown.items()
        )
        of_grades = sa.select(*columns).select_from(run_questions.outerjoin(evaluations, IS_CURRENT_GRADE))
        counts.update(dict(zip(shown, db.read(of_grades.where(in_run))[0], strict=True)))
    return counts


def grades_at(
    db: Database, run_id: int, evaluator_id: int, positions: Sequence[int], *columns: str
) -> Iterator[Any]:
    """Just these columns of one evaluator's current grades, whether or not it is on the run's panel."""
    select = sa.select(*evaluations.c[columns]).filter_by(evaluator_id=evaluator_id)
    return rows_at(db, select.join(run_questions, IS_CURRENT_GRADE), run_id, positions)


def newest_positions(db: Database, run: Run, count: int, *, after: int) -> list[int]:
    """Those of the answers that were last stored, among the positions after this one."""
    recent = sa.select(answers.c.position).filter_by(run_id=run.id).order_by(answers.c.stored_at.desc())
    recent = recent.where(answers.c.position > after, answers.c.status != Status.STARTED.value)
    return [position for (position,) in db.read(recent.limit(count))]


def hosts_used(db: Database, run: Run) -> list[str]:
    return _distinct(db, sa.select(answers.c.host).where(answers.c.run_id == run.id))


def sandboxes_used(db: Database, run: Run) -> list[str]:
    """Several, if the run was resumed on another machine."""
    used = sa.select(evaluations.c.detail["sandbox"].as_string())
    return _distinct(db, used.where(evaluations.c.run_id == run.id))


def failures_by_cause(db: Database, run: Run) -> list[Record]:
    """Who failed, why and how often, with one question and message as an example."""
    failed = [Status.FAILED.value, Status.REJECTED.value]
    names = {member.id: member.name for member in run.evaluators}
    groups: dict[tuple[Any, ...], Record] = {}
    for table, link, who, what in (
        (answers, IS_ITS_ANSWER, sa.null(), answers.c.error),
        (evaluations, IS_CURRENT_GRADE, evaluations.c.evaluator_id, evaluations.c.feedback),
    ):
        select = sa.select(who, table.c.status, table.c.cause, questions.c.name, what)
        select = select.select_from(asked.join(table, link)).where(
            table.c.run_id == run.id, table.c.status.in_(failed)
        )
        for evaluator_id, status, cause, question_id, message in db.read(select.order_by(*table.primary_key)):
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


def _distinct(db: Database, select: sa.Select[str]) -> list[str]:
    return sorted(name for (name,) in db.read(select.distinct()) if name)


def _among(run: Run, positions: Collection[int]) -> sa.ColumnElement[bool]:
    return (run_questions.c.run_id == run.id) & run_questions.c.position.in_(list(positions))


def _records(db: Database, select: sa.Select[*tuple[Any, ...]]) -> list[Record]:
    names = list(select.selected_columns.keys())
    return [dict(zip(names, row, strict=True)) for row in db.read(select)]
