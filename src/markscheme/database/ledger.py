"""Money: a row for every attempt, and the reservations that keep a batch under its cap."""

import itertools
import os
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from markscheme.core.machine import now
from markscheme.core.records import Job, Usage
from markscheme.database.batches import Batch
from markscheme.database.core import Database
from markscheme.database.owed import drop_old_answer
from markscheme.database.tables import batches, costs, runs
from markscheme.database.writer import Row, insert_rows, upsert


class CostState(StrEnum):
    RESERVED = "reserved"  # In flight under a cap.
    SETTLED = "settled"  # A reply came.
    FORFEITED = "forfeited"  # No reply came, and it may have been billed.
    REFUSED = "refused"  # The provider did no work; or an application failed, at an unknown cost.
    ELSEWHERE = "elsewhere"  # What an answer cost when it was made, which was not in this run.
    REPORTED = "reported"  # A reply came from the user's application, whose cost no cap covers.


IS_SPENT_HERE = costs.c.state != CostState.ELSEWHERE.value
GOT_A_REPLY = costs.c.state.in_(
    [CostState.SETTLED.value, CostState.ELSEWHERE.value, CostState.REPORTED.value]
)
_IS_COVERED = IS_SPENT_HERE & (costs.c.state != CostState.REPORTED.value)
_COUNTED = sa.case((_IS_COVERED, sa.func.coalesce(costs.c.cost_nano, costs.c.worst_nano)))
COMMITTED = sa.cast(sa.func.coalesce(sa.func.sum(_COUNTED), 0), sa.BigInteger)
"""What rows of `costs` count for against a cap: their cost, or while that is unknown, their worst."""


class Reservation(StrEnum):
    GRANTED = "granted"
    WAIT = "wait"  # Calls in flight may yet leave room.
    NO_ROOM = "no room"
    STALE = "stale"  # The batch has been resumed since this worker joined it.


_THIS_PROCESS, _attempts = os.urandom(4).hex(), itertools.count()


def _new_attempt_id() -> str:
    """Unique across machines, and rising, so that rows are appended rather than scattered."""
    return f"{time.time_ns():016x}{_THIS_PROCESS}{next(_attempts):x}"


@dataclass(frozen=True, slots=True)
class Charge:
    """One attempt, before its outcome is known."""

    job: Job
    model: str
    worst_nano: int | None
    attempt: str = field(default_factory=_new_attempt_id)
    started_at: datetime = field(default_factory=now)

    def values(
        self, state: CostState, usage: Usage, *, seconds: float | None = None, cause: str | None = None
    ) -> dict[str, Any]:
        return self.job.answer_key | {
            "evaluator_id": self.job.evaluator_id,
            "role": self.job.role,
            "model": self.model,
            "worst_nano": self.worst_nano,
            "attempt": self.attempt,
            "started_at": self.started_at,
            "state": state.value,
            "cause": cause,
            "seconds": seconds,
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
            "cached_tokens": usage.cached_tokens,
            "reasoning_tokens": usage.reasoning_tokens,
            "cost_nano": usage.cost_nano,
            "flex_saved_nano": usage.flex_saved_nano,
            "cache_saved_nano": usage.cache_saved_nano,
        }


_THIS_ATTEMPT = (costs.c.run_id == sa.bindparam("run")) & (costs.c.attempt == sa.bindparam("id"))
_COMMIT = (
    batches.update()
    .where(batches.c.id == sa.bindparam("batch"))
    .values(committed_nano=batches.c.committed_nano + sa.bindparam("amount", type_=sa.BigInteger))
)
_RESERVE = _COMMIT.where(
    batches.c.epoch == sa.bindparam("in_epoch"),
    batches.c.committed_nano + sa.bindparam("amount", type_=sa.BigInteger) <= batches.c.cap_nano,
)
_SETTLE = costs.update().where(_THIS_ATTEMPT, costs.c.seconds.is_(None))
_FORFEIT = (
    costs.update()
    .filter_by(state=CostState.RESERVED.value)
    .values(state=CostState.FORFEITED.value, cause="process ended")
)
_IS_RECORDED = sa.select(costs.c.state).where(_THIS_ATTEMPT)


def try_to_reserve(db: Database, batch: Batch, charge: Charge, timeout: float) -> Reservation:
    live_since = now() - timedelta(seconds=timeout)
    return Reservation(
        db.write([], lambda writing: reserve(writing, batch.id, batch.epoch, charge, live_since))
    )


def record(
    db: Database, batch: Batch, rows: Sequence[Row], cost: dict[str, Any], replacing: Job | None = None
) -> None:
    """An attempt's cost with the rows made of its reply, which may replace an answer that was cut off."""
    is_reserved = batch.cap_nano is not None
    rows = rows if is_reserved else [*rows, (costs, cost)]

    def store(connection: sa.Connection) -> None:
        if replacing:
            drop_old_answer(connection, replacing)
            insert_rows(connection, rows)
        if is_reserved:
            settle(connection, batch.id, cost)

    db.write([] if replacing else rows, store)


def reserve(
    connection: sa.Connection, batch_id: int, epoch: int, charge: Charge, live_since: datetime
) -> Reservation:
    """Set aside the attempt's worst cost if it fits. Older reservations than `live_since` are dead."""
    # A commit whose acknowledgement was lost is made again, and must not count twice.
    if connection.scalar(_IS_RECORDED, {"run": charge.job.run_id, "id": charge.attempt}):
        return Reservation.GRANTED
    if connection.execute(
        _RESERVE, {"batch": batch_id, "in_epoch": epoch, "amount": charge.worst_nano}
    ).rowcount:
        connection.execute(upsert(costs, connection.dialect.name), charge.values(CostState.RESERVED, Usage()))
        return Reservation.GRANTED
    in_flight = sa.select(COMMITTED).where(
        _of_batch(batch_id), costs.c.state == CostState.RESERVED.value, costs.c.started_at >= live_since
    )
    room = batches.c.cap_nano - batches.c.committed_nano + in_flight.scalar_subquery()
    batch = connection.execute(sa.select(batches.c.epoch, room.label("room")).filter_by(id=batch_id)).one()
    if batch.epoch != epoch:
        return Reservation.STALE
    return Reservation.WAIT if charge.worst_nano <= batch.room else Reservation.NO_ROOM


def settle(connection: sa.Connection, batch_id: int, values: dict[str, Any]) -> None:
    """Replace a reservation with what the attempt cost. An unknown cost keeps the whole reservation."""
    outcome = {name: value for name, value in values.items() if name not in costs.primary_key.columns}
    is_first = connection.execute(
        _SETTLE, outcome | {"run": values["run_id"], "id": values["attempt"]}
    ).rowcount
    if is_first and values["cost_nano"] is not None:
        connection.execute(_COMMIT, {"batch": batch_id, "amount": values["cost_nano"] - values["worst_nano"]})


def open_epoch(connection: sa.Connection, batch_id: int) -> None:
    """Start an invocation: stale workers can spend no more, and their reservations count as spent."""
    this_batch = batches.update().where(batches.c.id == batch_id)
    connection.execute(this_batch.values(epoch=batches.c.epoch + 1, stop_reason=None))
    if connection.scalar(sa.select(batches.c.cap_nano).filter_by(id=batch_id)) is None:
        return
    connection.execute(_FORFEIT.where(_of_batch(batch_id)))
    spent = sa.select(COMMITTED).where(_of_batch(batch_id)).scalar_subquery()
    connection.execute(this_batch.values(committed_nano=batches.c.deleted_nano + spent))


def seal(connection: sa.Connection, batch_ids: Collection[int], kind: str) -> int:
    """Let those batches reserve no more, and return the most that they can have spent under their caps."""
    chosen = batches.update().where(batches.c.id.in_(batch_ids), batches.c.kind == kind)
    sealed = chosen.values(epoch=batches.c.epoch + 1).returning(batches.c.committed_nano)
    return sum(connection.scalars(sealed))


def forfeit(db: Database, jobs: Sequence[Job]) -> None:
    """Stop waiting for a dead worker's calls to settle. Should one settle after all, that still counts."""
    db.execute(*(_FORFEIT.filter_by(**job.answer_key, evaluator_id=job.evaluator_id) for job in jobs))


def committed_nano(db: Database, batch_id: int) -> int:
    """Spent and reserved so far, for a batch under a cap."""
    return int(db.read(sa.select(batches.c.committed_nano).filter_by(id=batch_id))[0][0])


def has_forfeits(db: Database, batch_id: int) -> bool:
    lost = sa.select(costs.c.attempt).where(_of_batch(batch_id), costs.c.state == CostState.FORFEITED.value)
    return bool(db.read(lost.limit(1)))


def has_ever_replied(db: Database, run_id: int, model: str, role: str) -> bool:
    replied = sa.select(costs.c.attempt).filter_by(
        run_id=run_id, model=model, role=role, state=CostState.SETTLED.value
    )
    return bool(db.read(replied.limit(1)))


def _of_batch(batch_id: int) -> sa.ColumnElement[bool]:
    return costs.c.run_id.in_(sa.select(runs.c.id).where(runs.c.batch_id == batch_id))
