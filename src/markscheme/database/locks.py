"""One process at a time on a batch, by a lock that the system frees when that process dies."""

import contextlib
import threading
from typing import Self

import sqlalchemy as sa
from filelock import FileLock, Timeout

from markscheme.core.errors import InputError
from markscheme.database.core import Database
from markscheme.database.tables import batches

_LOCK_CLASS = 0x6D6B7363
# Long enough to outlast another process's glance at the lock, or a server noticing a killed client.
_WAIT_SECONDS = 2
_LOCK_NOT_AVAILABLE = "55P03"
_glancing = threading.Lock()
"""Or one thread's glance at a lock could look, to another thread, like a process at work."""
_IS_HELD = sa.text(
    "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = :class AND objid = :batch "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


class BatchLock:
    def __init__(self, db: Database, batch_id: int) -> None:
        self._db, self._batch_id = db, batch_id
        self._held = contextlib.ExitStack()

    def __enter__(self) -> Self:
        # A request to stop an earlier process lapses before we can be seen, so that one meant for us is kept.
        requested = sa.select(batches.c.id).filter_by(id=self._batch_id, stop_requested=True)
        if self._db.read(requested) and not is_running(self._db, self._batch_id):
            _set_stop_requested(self._db, self._batch_id, False)
        if not self._acquire():
            raise InputError(
                "Another process is already working on this run. Wait for it, "
                "or end it with `markscheme runs stop`."
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._release()

    def renew(self) -> bool:
        """A server's restart drops the lock. Take it again, and say whether it is ours."""
        if self._db.location.path or is_running(self._db, self._batch_id):
            return True
        self._release()
        return self._acquire()

    def _acquire(self) -> bool:
        if not self._db.location.path:
            return self._db.patiently(self._acquire_on_server)
        try:
            self._held.enter_context(_file_lock(self._db, self._batch_id).acquire(timeout=_WAIT_SECONDS))
        except Timeout:
            return False
        return True

    def _acquire_on_server(self) -> bool:
        engine = self._db.location.engine(writing=False)
        self._held.callback(engine.dispose)
        try:
            connection = self._held.enter_context(engine.connect())
            connection.exec_driver_sql(f"SET lock_timeout = '{_WAIT_SECONDS}s'")
            connection.execute(sa.select(sa.func.pg_advisory_lock(_LOCK_CLASS, self._batch_id)))
        except sa.exc.DBAPIError as error:
            self._release()
            if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                raise
            return False
        return True

    def _release(self) -> None:
        with contextlib.suppress(sa.exc.DBAPIError):
            self._held.close()


def is_running(db: Database, batch_id: int) -> bool:
    if not db.location.path:
        return bool(db.read(_IS_HELD, {"class": _LOCK_CLASS, "batch": batch_id}))
    try:
        # Two glances can meet, so one refusal is not enough.
        with _glancing, _file_lock(db, batch_id).acquire(timeout=0.01, poll_interval=0.005):
            return False
    except Timeout:
        return True
    except OSError:  # A read-only folder, in which nothing can be running.
        return False


def request_stop(db: Database, batch_id: int) -> None:
    """Ask whichever process is running the batch to store its replies in flight and stop."""
    _set_stop_requested(db, batch_id, True)


def _set_stop_requested(db: Database, batch_id: int, is_so: bool) -> None:
    db.execute(batches.update().filter_by(id=batch_id, stop_requested=not is_so).values(stop_requested=is_so))


def should_stop(db: Database, batch_id: int, epoch: int) -> bool:
    """Whether a stop has been asked for, or a later invocation has taken the batch over."""
    return not db.read(sa.select(batches.c.id).filter_by(id=batch_id, epoch=epoch, stop_requested=False))


def _file_lock(db: Database, batch_id: int) -> FileLock:
    return FileLock(db.location.lock_folder / f"batch-{batch_id}.lock", thread_local=False)
