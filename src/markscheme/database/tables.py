"""The schema. A change here needs a revision in `migrations/`, and a new `schema.REVISION`.

Rows of work are keyed by where they belong (run, position, repeat), not by a serial number, so
that any number of them can be written in bulk with no id read back. Long text comes last in each
table, because SQLite reads a row from its start. Times are in UTC.

A success replaces a failed row, and nothing replaces a final one. Only an `ok` evaluation has `scores`.
`costs` has a row for each attempt, in whole nano-dollars, where NULL is unknown.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, DateTime, Double, Integer, Table, Text

metadata = sa.MetaData()


def _required(name: str, kind: Any, *constraints: Any) -> Column[Any]:
    return Column(name, kind, *constraints, nullable=False)


def _key(name: str, kind: Any = Integer, *constraints: Any) -> Column[Any]:
    return Column(name, kind, *constraints, primary_key=True, autoincrement=False)


def _belongs_to(parent: str, *names: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(names, [f"{parent}.{name}" for name in names], ondelete="CASCADE")


def _of_a_run() -> sa.ForeignKey:
    return sa.ForeignKey("runs.id", ondelete="CASCADE")


questions = Table(
    "questions",
    metadata,
    _key("id", BigInteger),  # A hash of all the rest, so an edit is a new row.
    _required("name", Text),
    _required("source_file", Text),
    _required("metadata", JSON),
    _required("text", Text),
    Column("solution", Text),
    Column("final_answer", Text),
    _required("inputs", JSON),
    _required("expected", JSON),
    Column("image", Text),
    Column("columns", JSON(none_as_null=True)),  # These two are NULL where there are none.
    Column("reference_columns", JSON(none_as_null=True)),
)

batches = Table(
    "batches",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("kind", Text),
    _required("created_at", DateTime),
    _required("fingerprint", Text),
    _required("seed", BigInteger),
    _required("repeats", Integer),
    Column("horizon", Integer),
    Column("cap_nano", BigInteger),
    _required("committed_nano", BigInteger),  # Kept up to date only under a cap.
    _required("deleted_nano", BigInteger),  # What its deleted runs had spent, which still counts.
    _required("epoch", Integer),
    _required("stop_requested", Boolean),
    Column("stop_reason", Text),
    _required("settings", JSON),
    sqlite_autoincrement=True,
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("batch_id", Integer, sa.ForeignKey("batches.id")),
    _required("label", Text),
    _required("student_model", Text),
    _required("timestamp", DateTime),
    _required("question_count", Integer),
    Column("horizon", Integer),
    Column("folder", Text),
    _required("student", JSON),
    _required("task", JSON),
    Column("notes", JSON(none_as_null=True)),  # What is known of it that shapes no request.
    sqlite_autoincrement=True,
)

run_questions = Table(
    "run_questions",
    metadata,
    _key("run_id", Integer, _of_a_run()),
    _key("position"),
    _required("file_order", Integer),
    _required("question_id", BigInteger, sa.ForeignKey("questions.id")),
    _required("question_version", BigInteger),
    _required("has_reference", Boolean),
    sqlite_with_rowid=False,
)

sa.Index("by_version", run_questions.c.question_version)  # To find a grade that another run holds.

evaluators = Table(
    "evaluators",
    metadata,
    _key("id", BigInteger),  # A hash of the specification.
    _required("kind", Text),
    _required("name", Text),
    _required("criteria", JSON),
    _required("spec", JSON),
)

run_evaluators = Table(
    "run_evaluators",
    metadata,
    _key("run_id", Integer, _of_a_run()),
    _key("evaluator_id", BigInteger, sa.ForeignKey("evaluators.id")),
    _required("place", Integer),
    _required("fills_accuracy", Boolean),
    Column("model", JSON(none_as_null=True)),  # A judge's request settings; NULL for a free evaluator.
)

student_answers = Table(
    "student_answers",
    metadata,
    _key("run_id"),
    _key("position"),
    _key("repeat"),
    _required("status", Text),
    Column("cause", Text),
    _required("stored_at", DateTime),
    # Cut off under a lower limit: it still counts, and is owed again.
    Column("is_to_redo", Boolean, nullable=False, server_default=sa.false()),
    _required("turn_count", Integer),
    Column("finish_reason", Text),
    Column("host", Text),
    Column("latency_seconds", Double),
    Column("first_token_seconds", Double),
    Column("prompt_tokens", Integer),
    Column("completion_tokens", Integer),
    Column("error", Text),
    Column("text", Text),
    Column("reasoning", Text),
    Column("columns", JSON(none_as_null=True)),
    _belongs_to("run_questions", "run_id", "position"),
)

turns = Table(
    "turns",
    metadata,
    _key("run_id"),
    _key("position"),
    _key("repeat"),
    _key("number"),
    _required("stored_at", DateTime),
    Column("finish_reason", Text),
    Column("observation", JSON(none_as_null=True)),
    _required("sent", JSON),
    _required("reply", JSON),
    _belongs_to("student_answers", "run_id", "position", "repeat"),
)

evaluations = Table(
    "evaluations",
    metadata,
    _key("run_id"),
    _key("position"),
    _key("repeat"),
    _key("evaluator_id", BigInteger, sa.ForeignKey("evaluators.id")),
    _key("question_version", BigInteger),
    _required("status", Text),
    Column("cause", Text),
    _required("stored_at", DateTime),
    Column("final_answer", Text),
    _required("feedback", Text),
    _required("detail", JSON),
    _required("raw_replies", JSON),
    _belongs_to("student_answers", "run_id", "position", "repeat"),
)

EVALUATION_KEY = ("run_id", "position", "repeat", "evaluator_id", "question_version")

scores = Table(
    "scores",
    metadata,
    _key("run_id"),
    _key("position"),
    _key("repeat"),
    _key("evaluator_id", BigInteger),
    _key("question_version", BigInteger),
    _key("name", Text),
    _required("value", Double),
    _belongs_to("evaluations", *EVALUATION_KEY),
    sqlite_with_rowid=False,
)

costs = Table(
    "costs",
    metadata,
    _key("run_id", Integer, _of_a_run()),
    _key("attempt", Text),
    _required("position", Integer),
    _required("model", Text),
    _required("role", Text),
    _required("state", Text),
    Column("cause", Text),
    _required("started_at", DateTime),
    Column("seconds", Double),
    Column("prompt_tokens", Integer),
    Column("completion_tokens", Integer),
    Column("total_tokens", Integer),
    Column("cached_tokens", Integer),
    Column("reasoning_tokens", Integer),
    Column("cost_nano", BigInteger),  # NULL is unknown, never 0.
    Column("worst_nano", BigInteger),  # The most it could cost: what counts while the cost is unknown.
    Column("repeat", Integer),
    Column("evaluator_id", BigInteger),  # These two are NULL in rows from format 0001.
    Column("flex_saved_nano", BigInteger),
    Column("cache_saved_nano", BigInteger),  # Negative where a write cost extra. In both, NULL is unknown.
    sqlite_with_rowid=False,
)


@sa.event.listens_for(sa.Index("reservations", costs.c.run_id, costs.c.state), "before_create")
def _only_calls_in_flight(index: sa.Index, connection: sa.Connection, **_: Any) -> None:
    """Set here, since naming PostgreSQL's option would load its dialect for every command."""
    index.dialect_kwargs[f"{connection.dialect.name}_where"] = costs.c.state == "reserved"


gate_results = Table(
    "gate_results",
    metadata,
    _key("run_id", Integer, _of_a_run()),
    _key("gate", Text),
    _key("terms", Text),  # Its threshold or baseline. Only the same check again replaces a result.
    _required("passed", Boolean),
    _required("checked_at", DateTime),
    _required("reason", Text),
)

workers = Table(
    "workers",
    metadata,
    _key("name", Text),
    _required("version", Text),
    _required("takes_jobs", Boolean),
    _required("heartbeat_seconds", Double),
    _required("seen_at", Double),  # In seconds by the server's clock, like `next_start`.
)

paces = Table(
    "paces",
    metadata,
    _key("name", Text),
    _required("next_start", Double),
)

OF_THE_MOMENT = (workers, paces)
"""What a cluster needs while it works, and which is no part of the history."""


def same(first: Any, second: Any, *names: str) -> sa.ColumnElement[bool]:
    """The condition that two tables agree on these columns."""
    return sa.and_(*(first.c[name] == second.c[name] for name in names))


def keyed(table: Table, *names: str) -> sa.ColumnElement[bool]:
    """The condition that these columns equal the parameters of the same names."""
    return sa.and_(*(table.c[name] == sa.bindparam(name) for name in names))


ANSWER_KEY = ("run_id", "position", "repeat")

asked = run_questions.join(questions, questions.c.id == run_questions.c.question_id)
"""A run's questions, each in the version that the run uses."""
IS_ITS_ANSWER = same(student_answers, run_questions, "run_id", "position")
IS_CURRENT_GRADE = same(evaluations, run_questions, "run_id", "position", "question_version")
"""Leaves out the grades given against a version of the question that the run no longer uses."""


def score_named(name: str) -> sa.ScalarSelect[float]:
    """A column for a query of `evaluations`."""
    of_the_grade = sa.select(scores.c.value).where(same(scores, evaluations, *EVALUATION_KEY))
    return of_the_grade.where(scores.c.name == name).scalar_subquery()


def grades_this_answer(evaluator_id: Any) -> sa.ColumnElement[bool]:
    """Joins `evaluations` to an answer and its `run_questions` row, leaving out outdated grades."""
    return sa.and_(
        same(evaluations, student_answers, *ANSWER_KEY),
        evaluations.c.evaluator_id == evaluator_id,
        same(evaluations, run_questions, "question_version"),
    )
