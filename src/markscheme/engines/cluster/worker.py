"""A worker: does the jobs that DBOS hands it, beats its heart, and leaves without losing a reply."""

import contextlib
import dataclasses
import logging
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer
from dbos import error as dbos_errors

from markscheme.core.errors import StorageError
from markscheme.core.records import Job, Json
from markscheme.database import Database
from markscheme.database.cluster import beat, forget_the_long_gone
from markscheme.engines import Lane
from markscheme.engines.cluster import messages
from markscheme.engines.cluster.served_batch import ServedBatch
from markscheme.work.unit import Halt, Outcome

log = logging.getLogger(__name__)

_CHECK_IN_SECONDS = 0.5
# Calls have deadlines of their own, which end the wait first.
_LONGEST_DRAIN_SECONDS = 604_800


class Worker:
    def __init__(
        self, db: Database, *, heartbeat_seconds: float, allows_unsafe: bool, may_run_code: bool = False
    ) -> None:
        self._db, self._heartbeat_seconds, self._allows_unsafe = db, heartbeat_seconds, allows_unsafe
        self._may_run_code = may_run_code
        # Containers repeat both host names and process ids.
        self.name = f"{socket.gethostname()}-{os.getpid()}-{os.urandom(2).hex()}"
        self._lock = threading.Lock()
        self._served_batches: dict[str, ServedBatch] = {}
        self._takes_jobs = self._is_leaving = False
        self._gone = threading.Event()

    def serve(self, is_told_to_leave: Callable[[], bool]) -> None:
        """Work until told to leave, then store the replies in flight."""
        forget_the_long_gone(self._db)
        self._beat()  # Before the first claim: the jobs of a worker that nobody knows are never rescued.
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        engine = self._db.location.engine(writing=True)
        try:
            self._launch(engine)
            self._takes_jobs = True
            self._beat()
            log.info("Worker %s is taking jobs from %s. Ctrl-C ends it.", self.name, self._db.location)
            while not is_told_to_leave():
                self._gone.wait(_CHECK_IN_SECONDS)
                with contextlib.suppress(StorageError):  # A worker outlasts any outage.
                    self._end_what_is_over()
            log.info("Waiting for calls already sent, then leaving. Ctrl-C again leaves at once.")
        finally:
            self._leave()
            engine.dispose()

    def _launch(self, engine: sa.Engine) -> None:
        config: DBOSConfig = {
            "name": messages.APPLICATION,
            "application_version": messages.VERSION,
            "executor_id": self.name,
            "system_database_engine": engine,  # Given an engine, DBOS has no password to log.
            "serializer": DBOSPortableJSONSerializer(),  # The default would unpickle what it reads.
            "enable_otlp": False,
            "use_listen_notify": False,
            "log_level": "ERROR",
        }
        DBOS(config=config)
        DBOS.logger.addFilter(_is_a_fault)

        @DBOS.workflow(name=messages.WORKFLOW)
        def do_job(order: list[Any]) -> Json:
            return messages.pack_outcome(self._do(*messages.unpack_job(order)))

        try:
            DBOS.launch()
        except sa.exc.DBAPIError as error:
            raise StorageError(
                f"Cannot set up the queues in {self._db.location}: {str(error.orig).strip()}. "
                "The user needs the right to create a schema, dbos, in that database."
            ) from error

    def _do(self, terms: messages.Terms, job: Job, lane: Lane) -> Outcome:
        with self._lock:
            if self._is_leaving:
                return Outcome(job, halt=Halt.STOPPING)
            if terms.prefix not in self._served_batches:
                self._served_batches[terms.prefix] = ServedBatch(
                    self._db,
                    terms,
                    self._queues,
                    allows_unsafe=self._allows_unsafe,
                    may_run_code=self._may_run_code,
                )
            served = self._served_batches[terms.prefix]
        outcome = served.do(job, lane)
        if outcome.halt and outcome.message:
            log.warning("%s", outcome.message)
            return dataclasses.replace(outcome, message=f"On worker {self.name}: {outcome.message}")
        return outcome

    def _queues(self) -> list[str]:
        return [queue.name for queue in self._db.patiently(DBOS.list_queues)]

    def _end_what_is_over(self) -> None:
        with self._lock:
            served_batches = dict(self._served_batches)
        for prefix, served in served_batches.items():
            if served.is_over(messages.BEATS_UNTIL_DEAD * self._heartbeat_seconds):
                served.stop()
                with self._lock:
                    del self._served_batches[prefix]

    def _leave(self) -> None:
        with self._lock:
            self._takes_jobs, self._is_leaving = False, True
            for served in self._served_batches.values():
                served.stop()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=_LONGEST_DRAIN_SECONDS)
        self._gone.set()
        with contextlib.suppress(StorageError):
            self._beat()

    def _keep_beating(self) -> None:
        while not self._gone.wait(self._heartbeat_seconds):
            with contextlib.suppress(StorageError):
                self._beat()

    def _beat(self) -> None:
        beat(self._db, self.name, messages.VERSION, self._heartbeat_seconds, takes_jobs=self._takes_jobs)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """It is none when a job was taken back while we did it, by a rescue or a resume: its reply is stored."""
    return not (record.exc_info and isinstance(record.exc_info[1], dbos_errors.DBOSNonExistentWorkflowError))
