"""One invocation's queues in DBOS, as its coordinator uses them."""

import contextlib
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus

from markscheme.core.errors import StorageError
from markscheme.core.records import Job
from markscheme.database import Database, Transaction, cluster
from markscheme.engines import Lane
from markscheme.engines.cluster.messages import (
    APPLICATION,
    VERSION,
    WORKFLOW,
    Terms,
    aside,
    batch_and_epoch,
    pack_job,
)

# A worker's free places are filled only when it polls.
_POLL_SECONDS = 0.1
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Queues:
    """Each method waits out a server's restart, and raises StorageError if that takes too long."""

    def __init__(self, db: Database, terms: Terms) -> None:
        self._db, self._terms = db, terms
        self._engine = db.location.engine(writing=True)
        # Given an engine, DBOS has no password to log.
        self._client = DBOSClient(
            system_database_engine=self._engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )
        self._names: set[str] = set()

    def open(self, name: str, *, in_all: int | None, on_a_worker: int) -> None:
        """Make a queue, or change how many of its jobs may be under way."""
        self._names.add(self._terms.prefix + name)
        self._db.patiently(
            lambda: self._client.register_queue(
                self._terms.prefix + name,
                global_concurrency=in_all,
                worker_concurrency=on_a_worker,
                polling_interval_sec=_POLL_SECONDS,
            )
        )

    def put(self, jobs: Mapping[str, tuple[str, Job, Lane]]) -> None:
        """By id, each job with its queue and lane. Putting one id twice does no harm."""

        def put_all(connection: Transaction) -> None:
            for job_id, (queue, job, lane) in jobs.items():
                options: EnqueueOptions = {
                    "workflow_id": job_id,
                    "workflow_name": WORKFLOW,
                    "queue_name": self._terms.prefix + queue,
                    "app_version": VERSION,
                    # In question order, so that a dead worker's job goes back to the front.
                    "priority": job.position + 1,
                }
                self._client.enqueue_in_transaction(connection, options, pack_job((self._terms, job, lane)))

        self._db.transact(put_all)

    def ended(self) -> list[WorkflowStatus]:
        return self._list(self._terms.prefix, status=_ENDED, load_output=True)

    def held_by(self, workers: list[str]) -> list[WorkflowStatus]:
        return self._list(self._terms.prefix, status="PENDING", executor_id=workers) if workers else []

    def remove(self, jobs: Sequence[WorkflowStatus]) -> None:
        if jobs:
            self._db.patiently(lambda: self._client.delete_workflows([job.workflow_id for job in jobs]))

    def set_aside(self, lane: Lane) -> None:
        """Lanes can share a queue, so an empty one is the word to send no more requests for just this one."""
        if self._terms.prefix + aside(lane) not in self._names:
            self.open(aside(lane), in_all=None, on_a_worker=1)

    def shut(self) -> None:
        """Workers claim no more jobs, and take the queues' absence as the word to send no more requests."""
        self._delete(self._names)
        self._names.clear()

    def clear_up_after_others(self) -> None:
        """Remove what killed coordinators left, of batches that have since been resumed or deleted."""
        queues = self._db.patiently(self._client.list_queues)
        current = cluster.current_epochs(self._db)
        for queue in queues:
            if (owner := batch_and_epoch(queue.name)) and owner not in current:
                self.remove(self._list(None, queue_name=queue.name))
                self._delete([queue.name])

    def close(self, *, tidily: bool) -> None:
        if tidily:
            with contextlib.suppress(StorageError):
                self.shut()
                self.remove(self._list(self._terms.prefix))
        self._client.destroy()
        self._engine.dispose()

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            self._db.patiently(functools.partial(self._client.delete_queue, name))

    def _list(self, prefix: str | None, *, load_output: bool = False, **filters: Any) -> list[WorkflowStatus]:
        return self._db.patiently(
            lambda: self._client.list_workflows(
                workflow_id_prefix=prefix, load_input=False, load_output=load_output, **filters
            )
        )
