"""What a cluster's machines share beside the queues: who is alive, and when a model may next be asked.

Times come from the server's clock, so the machines' own need not agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from markscheme.database.core import Database
from markscheme.database.tables import batches, paces, workers

_NOW = sa.literal_column("date_part('epoch', clock_timestamp())", sa.Double)
_JOBS = sa.table("workflow_status", sa.column("workflow_uuid"), sa.column("status"), schema="dbos")
_KEPT_SECONDS = 86_400


@dataclass(frozen=True, slots=True, kw_only=True)
class Heartbeat:
    name: str
    version: str
    takes_jobs: bool
    heartbeat_seconds: float
    silent_seconds: float


def beat(db: Database, name: str, version: str, heartbeat_seconds: float, *, takes_jobs: bool) -> None:
    state = {"takes_jobs": takes_jobs, "seen_at": _NOW}
    first = insert(workers).values(name=name, version=version, heartbeat_seconds=heartbeat_seconds, **state)
    db.execute(first.on_conflict_do_update(index_elements=["name"], set_=state))


def heartbeats(db: Database) -> list[Heartbeat]:
    """The last of every worker of the past day, living or not."""
    known = [column for column in workers.c if column is not workers.c.seen_at]
    rows = db.read(sa.select(*known, (_NOW - workers.c.seen_at).label("silent_seconds")))
    return [Heartbeat(**row._asdict()) for row in rows]


def forget_the_long_gone(db: Database) -> None:
    db.execute(
        workers.delete().where(workers.c.seen_at < _NOW - _KEPT_SECONDS),
        paces.delete().where(paces.c.next_start < _NOW - _KEPT_SECONDS),
    )


def book_turn(db: Database, name: str, spacing_seconds: float) -> float:
    """Take the next free moment under that name, and return the seconds until it."""
    after_ours = {"next_start": sa.func.greatest(paces.c.next_start, _NOW) + spacing_seconds}
    booking = (
        insert(paces)
        .values(name=name, next_start=_NOW + spacing_seconds)
        .on_conflict_do_update(index_elements=["name"], set_=after_ours)
        .returning(paces.c.next_start - spacing_seconds - _NOW)
    )
    return max(float(db.transact(lambda connection: connection.execute(booking).scalar_one())), 0)


def cancel_unclaimed(db: Database, job_ids: Sequence[str]) -> None:
    """In one statement: DBOS's own cancelling would also hit a job that a worker has just begun."""
    unclaimed = _JOBS.update().where(_JOBS.c.workflow_uuid.in_(job_ids), _JOBS.c.status == "ENQUEUED")
    if job_ids:
        db.execute(unclaimed.values(status="CANCELLED"))


def current_epochs(db: Database) -> set[tuple[int, int]]:
    return {(batch_id, epoch) for batch_id, epoch in db.read(sa.select(batches.c.id, batches.c.epoch))}
