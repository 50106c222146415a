"""Create, change and delete runs. A function that takes a connection is a step of a transaction."""

import dataclasses
import itertools
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from markscheme.core.machine import now
from markscheme.core.records import Grade, Job, Json, Question, Spec, Status
from markscheme.database import tables
from markscheme.database.batches import PlannedRun, Run, RunEvaluator, list_runs
from markscheme.database.core import Database
from markscheme.database.ledger import COMMITTED
from markscheme.database.rows import batch_values, grade_rows, question_values, run_values
from markscheme.database.tables import batches, costs, evaluations, run_questions, runs
from markscheme.database.tables import student_answers as answers
from markscheme.database.writer import Row, insert_returning_id, insert_rows

_ROWS_AT_ONCE = 2_000


def update_batch(connection: sa.Connection, batch_id: int, **values: Any) -> None:
    connection.execute(batches.update().where(batches.c.id == batch_id).values(values))


def update_run(connection: sa.Connection, run_id: int, **values: Any) -> None:
    connection.execute(runs.update().where(runs.c.id == run_id).values(values))


def add_note(db: Database, run_id: int, kind: str, name: str, value: Any) -> None:
    """Set `notes[kind][name]`, and keep what other workers have noted."""

    db.transact(
        lambda connection: change_note(connection, run_id, kind, lambda before: {**before, name: value})
    )


def change_note(connection: sa.Connection, run_id: int, kind: str, change: Callable[[Json], Json]) -> None:
    locked = sa.select(runs.c.notes).filter_by(id=run_id).with_for_update(key_share=True)
    notes = connection.scalar(locked) or {}
    update_run(connection, run_id, notes=notes | {kind: change(notes.get(kind, {}))})


def create_batch(
    db: Database,
    planned: Sequence[PlannedRun],
    questions: Sequence[Question],
    then: Callable[[sa.Connection, Sequence[int]], None] = lambda connection, run_ids: None,
    **values: Any,
) -> list[Run]:
    """`then` is a last step of the same transaction."""
    started = now()

    def create(connection: sa.Connection) -> int:
        batch_id, run_ids = insert_returning_id(connection, batches, batch_values(started, **values)), []
        for run in planned:
            row = run_values(batch_id, run.label, run.student, run.task, started) | {"notes": run.notes}
            run_ids.append(insert_returning_id(connection, runs, row))
            set_evaluators(connection, run_ids[-1], run.evaluators)
        append_questions(connection, run_ids, questions, seed=values["seed"])
        then(connection, run_ids)
        return batch_id

    return list_runs(db, batch_id=db.transact(create))


def set_horizons(connection: sa.Connection, horizons: Mapping[int, int | None]) -> None:
    for run_id, horizon in horizons.items():
        update_run(connection, run_id, horizon=horizon)


def asking_order(count: int, seed: int) -> list[int]:
    """For each position in a run, the place in the files of the question that is asked there."""
    order = list(range(count))
    random.Random(seed).shuffle(order)  # noqa: S311
    return order


def append_questions(
    connection: sa.Connection,
    run_ids: Sequence[int],
    questions: Sequence[Question],
    *,
    seed: int,
    start: int = 0,
) -> None:
    """Give the runs these questions from position `start`, in one random order that the seed fixes."""
    order = asking_order(len(questions), seed + start)

    def rows() -> Iterable[Row]:
        for position, index in enumerate(order, start):
            question, placing = _placing(questions[index])
            yield question
            for run_id in run_ids:
                yield (
                    run_questions,
                    placing | {"run_id": run_id, "position": position, "file_order": start + index},
                )

    remaining = iter(rows())
    while some := list(itertools.islice(remaining, _ROWS_AT_ONCE)):
        insert_rows(connection, some)
    connection.execute(
        runs.update().where(runs.c.id.in_(run_ids)).values(question_count=start + len(questions))
    )


def replace_question(connection: sa.Connection, run_id: int, position: int, question: Question) -> None:
    """Move one run to an edited version of a question. Grades of the old version stay, unused."""
    row, placing = _placing(question)
    insert_rows(connection, [row])
    connection.execute(run_questions.update().filter_by(run_id=run_id, position=position).values(placing))


def evaluators_used(connection: sa.Connection, run_id: int) -> dict[int, Spec]:
    """By id, those that have graded in the run, whether or not they are still on its panel."""
    known = tables.evaluators.c
    has_graded = sa.exists().where(evaluations.c.run_id == run_id, evaluations.c.evaluator_id == known.id)
    return dict(connection.execute(sa.select(known.id, known.spec).where(has_graded)).all())


def swap_grades(
    connection: sa.Connection,
    run_id: int,
    position: int,
    evaluator_id: int,
    old: tuple[int, int],
    new: tuple[int, int],
) -> None:
    """For an evaluator that reads more of an edited question than its version covers.

    `old` and `new` each hold the question's version, and one that covers all that the evaluator reads.
    A grade counts while it is kept under the first, and waits under the second in case the edit is undone.
    """
    key = {"run_id": run_id, "position": position, "evaluator_id": evaluator_id}
    for source, target in (old, new[::-1]):
        for table in (evaluations, tables.scores):
            moved = sa.literal(target, sa.BigInteger)
            columns = [moved if column.name == "question_version" else column for column in table.c]
            rows = sa.select(*columns).select_from(table).filter_by(**key, question_version=source)
            connection.execute(table.insert().from_select(list(table.c), rows))
        connection.execute(evaluations.delete().filter_by(**key, question_version=source))


def evaluator_row(evaluator: RunEvaluator) -> Row:
    return tables.evaluators, {
        "id": evaluator.id,
        "kind": evaluator.spec["kind"],
        "name": evaluator.name,
        "criteria": [dataclasses.asdict(criterion) for criterion in evaluator.criteria],
        "spec": evaluator.spec,
    }


def replace_grades(
    connection: sa.Connection, evaluator: RunEvaluator, grades: Iterable[tuple[Job, int, Grade | None]]
) -> None:
    """Store a person's grades, each for a version of its question, over any earlier. None takes one back."""
    for job, version, grade in grades:
        key = job.answer_key | {"evaluator_id": evaluator.id, "question_version": version}
        connection.execute(evaluations.delete().filter_by(**key))
        if grade:
            insert_rows(connection, [evaluator_row(evaluator), *grade_rows(job, version, grade)])


def set_evaluators(connection: sa.Connection, run_id: int, evaluators: Sequence[RunEvaluator]) -> None:
    """Replace the run's panel. A dropped judge's grades stay, so bringing it back is free."""
    connection.execute(tables.run_evaluators.delete().filter_by(run_id=run_id))
    rows = [evaluator_row(evaluator) for evaluator in evaluators]
    for place, evaluator in enumerate(evaluators):
        member = {"run_id": run_id, "evaluator_id": evaluator.id, "place": place}
        model = evaluator.judge and evaluator.judge.as_json()
        rows.append(
            (tables.run_evaluators, member | {"fills_accuracy": evaluator.fills_accuracy, "model": model})
        )
    insert_rows(connection, rows)


def reopen_rejected(connection: sa.Connection, run_id: int) -> int:
    """Owe again the work that failed for good."""
    return sum(
        connection.execute(
            table.update()
            .filter_by(run_id=run_id, status=Status.REJECTED.value)
            .values(status=Status.FAILED.value)
        ).rowcount
        for table in (answers, evaluations)
    )


def delete_run(db: Database, run: Run) -> None:
    """Its answers, grades and costs go with it. Questions stay, since runs share them."""

    def delete(connection: sa.Connection) -> None:
        spent = connection.scalar(sa.select(COMMITTED).where(costs.c.run_id == run.id))
        update_batch(connection, run.batch.id, deleted_nano=batches.c.deleted_nano + spent)
        connection.execute(runs.delete().where(runs.c.id == run.id))
        is_empty = ~sa.exists().where(runs.c.batch_id == run.batch.id)
        connection.execute(batches.delete().where(batches.c.id == run.batch.id, is_empty))

    db.transact(delete)


def _placing(question: Question) -> tuple[Row, dict[str, Any]]:
    values = question_values(question, question.name)
    has_reference = bool(question.solution or question.final_answer or question.expected)
    placing = {
        "question_id": values["id"],
        "question_version": question.version,
        "has_reference": has_reference,
    }
    return (tables.questions, values), placing
