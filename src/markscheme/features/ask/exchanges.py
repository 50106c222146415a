"""Stored exchanges: one prompt and each model's reply, the user's marks, and each model's totals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.records import CORRECT, NANO, Grade, Job, ResponderSpec
from markscheme.core.text import numeric_digest
from markscheme.database import Database, changes
from markscheme.database.batches import RunEvaluator
from markscheme.database.exchanges import ASK, exchange_rows, newest_exchanges, replied_version
from markscheme.database.rows import turn_from

_MARK = {"kind": "user_mark"}
# On no run's panel, so a mark is never owed.
_USER = RunEvaluator(id=numeric_digest(_MARK), name="user", spec=_MARK, criteria=[CORRECT])


class State(StrEnum):
    WAITING = "waiting"
    THINKING = "thinking"
    ANSWERING = "answering"
    DONE = "done"
    FAILED = "failed"
    UNFINISHED = "unfinished"  # Nothing is stored: its process has died, or is still at work.


@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    """One model's part in an exchange. None is unknown."""

    run_id: int
    label: str
    model: str
    predicted: bool
    """Whether this request carried the prediction."""
    state: State
    text: str = ""
    reasoning: str = ""
    error: str | None = None
    is_sent: bool = True
    """False where it failed without a request: it was stopped first, or was over the cap."""
    cut_off: bool = False
    first_token_seconds: float | None = None
    seconds: float | None = None
    """While the reply streams, the time so far."""
    completion_tokens: int | None = None
    tokens_per_second: float | None = None
    accepted_prediction_tokens: int | None = None
    rejected_prediction_tokens: int | None = None
    cost_usd: float | None = None
    cost_ratio: float | None = None
    """Against the cheapest reply that cost anything, which has 1."""
    is_right: bool | None = None
    """The user's own mark."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    id: int
    asked_at: datetime
    prompt: str
    system: str
    prediction: str | None
    students: Sequence[ResponderSpec]
    """Each model, with the settings that it was asked with."""
    columns: Sequence[Column]


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelTotals:
    """A failed request is in no time and no share; whatever it cost is in the total.

    One that was never sent is no failure.
    """

    label: str
    replies: int
    failures: int
    last_seconds: float | None
    total_seconds: float
    last_cost_usd: float | None
    total_cost_usd: float | None
    cost_ratio: float | None
    """Its mean cost a reply, against the lowest that is not nothing."""
    marked: int
    right: int

    @property
    def share_right(self) -> float | None:
        return self.right / self.marked if self.marked else None


def history(db: Database, purpose: str = ASK, *, limit: int | None = None) -> list[Exchange]:
    """Newest first."""
    return _exchanges(exchange_rows(db, newest_exchanges(purpose, limit), _USER.id))


def find_exchange(db: Database, exchange_id: int) -> Exchange:
    if not (found := _exchanges(exchange_rows(db, [exchange_id], _USER.id))):
        raise InputError(
            f"{db.location} has no exchange {exchange_id}. `markscheme ask --history` lists them."
        )
    return found[0]


def mark(db: Database, run_id: int, is_right: bool | None) -> None:
    """Store the user's verdict on a column's reply, in place of any earlier one. None takes it back."""
    if (version := replied_version(db, run_id)) is None:
        raise InputError("Only a finished reply can be marked. Wait for it, or ask again.")
    job = Job(run_id, 0, 0, _USER.id)
    grade = None if is_right is None else Grade(scores={CORRECT.name: is_right})
    db.transact(lambda connection: changes.replace_grades(connection, _USER, [(job, version, grade)]))


def totals(exchanges: Iterable[Exchange]) -> list[ModelTotals]:
    """For each model, with and without a prediction, in the order in which they were first asked."""
    by_label = defaultdict(list)
    for exchange in sorted(exchanges, key=lambda exchange: exchange.id):
        for column in exchange.columns:
            by_label[column.label].append(column)
    rows = [_totals(label, columns) for label, columns in by_label.items()]
    means = [
        row.total_cost_usd / row.replies if row.replies and row.total_cost_usd is not None else None
        for row in rows
    ]
    return [replace(row, cost_ratio=ratio) for row, ratio in zip(rows, _ratios(means), strict=True)]


def total_cost(columns: Sequence[Column]) -> float | None:
    amounts = [column.cost_usd for column in columns]
    return None if None in amounts else round(sum(filter(None, amounts)), 9)


def with_cost_ratios(columns: Sequence[Column]) -> list[Column]:
    ratios = _ratios([column.cost_usd if column.state is State.DONE else None for column in columns])
    return [replace(column, cost_ratio=ratio) for column, ratio in zip(columns, ratios, strict=True)]


def _ratios(amounts: Sequence[float | None]) -> list[float | None]:
    cheapest = min(filter(None, amounts), default=None)
    return [None if amount is None or cheapest is None else amount / cheapest for amount in amounts]


def _totals(label: str, columns: Sequence[Column]) -> ModelTotals:
    done = [column for column in columns if column.state is State.DONE]
    failed = [column for column in columns if column.state is State.FAILED and column.is_sent]
    marks = [column.is_right for column in done if column.is_right is not None]
    return ModelTotals(
        label=label,
        replies=len(done),
        failures=len(failed),
        last_seconds=done[-1].seconds if done else None,
        total_seconds=sum(column.seconds or 0 for column in done),
        last_cost_usd=done[-1].cost_usd if done else None,
        total_cost_usd=total_cost([*done, *failed]),
        cost_ratio=None,
        marked=len(marks),
        right=sum(marks),
    )


def _exchanges(stored: Iterable[Any]) -> list[Exchange]:
    by_batch = defaultdict(list)
    for row in stored:
        by_batch[row.batch_id].append(row)
    return [
        Exchange(
            id=batch_id,
            asked_at=rows[0].created_at,
            prompt=rows[0].text,
            system=rows[0].system,
            prediction=rows[0].prediction,
            students=[ResponderSpec.from_json(row.student) for row in rows if not row.task["predicts"]],
            columns=with_cost_ratios([_column(row) for row in rows]),
        )
        for batch_id, rows in by_batch.items()
    ]


def _column(row: Any) -> Column:
    column = Column(
        run_id=row.id,
        label=row.label,
        model=row.student_model,
        predicted=row.task["predicts"],
        state=State.FAILED if row.status else State.UNFINISHED,
        error=row.error,
        is_sent=bool(not row.status or row.cause or row.has_attempts),
        cost_usd=None if row.is_unpriced or not row.status else int(row.cost_nano or 0) / NANO,
    )
    if row.reply is None:
        return column
    reply = turn_from(row).reply
    tokens, seconds = reply.usage.completion_tokens, reply.latency_seconds
    return replace(
        column,
        state=State.DONE,
        text=reply.text,
        reasoning=reply.reasoning,
        cut_off=reply.cut_off,
        first_token_seconds=reply.first_token_seconds,
        seconds=seconds,
        completion_tokens=tokens,
        tokens_per_second=tokens / seconds if tokens is not None and seconds else None,
        accepted_prediction_tokens=reply.usage.accepted_prediction_tokens,
        rejected_prediction_tokens=reply.usage.rejected_prediction_tokens,
        is_right=None if row.mark is None else bool(row.mark),
    )
