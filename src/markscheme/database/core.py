"""The open database: reads, transactions, and errors as sentences."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import sqlalchemy as sa

from markscheme.database import tables
from markscheme.database.location import Location, allow_pauses
from markscheme.database.rows import batch_values, question_values, run_values
from markscheme.database.schema import bring_up_to_date
from markscheme.database.spare import SpareSpace
from markscheme.database.writer import Row, Step, Writer, insert_rows
from markscheme.errors import InputError, StorageError
from markscheme.records import ModelSettings, Question
from markscheme.text import shorten, storable, storable_json

Result = TypeVar("Result")
log = logging.getLogger(__name__)

DEFAULT_DATABASE = "benchmarking.db"
_SERVER_PATIENCE_SECONDS = 120
_SILENT_SECONDS = 2
_RUN_LOCK = 0x72756E73


class Database:
    """A SQLite file or a PostgreSQL URL, migrated on opening. Safe to share between threads.

    `save_question`, `get_or_create_run` and `close` are public. The rest is for this package.
    """

    def __init__(self, path: str | Path = DEFAULT_DATABASE, *, create: bool = True) -> None:
        self.location = Location.parse(path)
        self._reading = self.location.engine(writing=False)
        self._writing = self.location.engine(writing=True)
        self._writer: Writer | None = None
        self._writer_lock = threading.Lock()
        self._rehearsing: sa.Connection | None = None
        self._gone_since: float | None = None
        self._warned_of: float | None = None
        self._spare = SpareSpace()
        try:
            bring_up_to_date(self.location, self._writing, create=create)
        except (sa.exc.DBAPIError, sqlite3.Error, OSError) as error:
            self.close()
            raise InputError(f"Cannot open {self.location}: {_reason(error)}. Check --db.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._spare.spend()
        if self._writer:
            self._writer.close()
            self._writer = None
        self._reading.dispose()
        self._writing.dispose()

    def save_question(
        self,
        question_id: str,
        question_text: str,
        solution: str | None,
        source_file: str = "",
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        """Store a question. Saving the same one again changes nothing; an edited one is a new row."""
        question = Question(
            text=storable(question_text),
            solution=None if solution is None else storable(str(solution)),
            source_file=storable(str(source_file)),
            metadata=storable_json(dict(metadata or {})),
        )
        row = (tables.questions, question_values(question, storable(str(question_id))))
        self.transact(lambda connection: insert_rows(connection, [row]))

    def get_or_create_run(self, student_model: str, timestamp: datetime | str) -> int:
        """The id of that model's run at that time: a datetime, `20260102_030405` or ISO 8601."""
        when, runs = _moment(timestamp), tables.runs

        def get_or_create(connection: sa.Connection) -> int:
            if not self.location.path:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_RUN_LOCK)))
            found = sa.select(sa.func.min(runs.c.id)).filter_by(student_model=student_model, timestamp=when)
            if run_id := connection.scalar(found):
                return int(run_id)
            batch_id = connection.scalar(
                tables.batches.insert().returning(tables.batches.c.id), batch_values(when)
            )
            values = run_values(batch_id, student_model, ModelSettings(name=student_model), {}, when, 0)
            return int(connection.execute(runs.insert().returning(runs.c.id), values).scalar_one())

        return self.transact(get_or_create)

    def read(self, statement: sa.Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        return self.look(lambda connection: connection.execute(statement, parameters).all())

    def look(self, step: Callable[[sa.Connection], Result]) -> Result:
        """Run a step that only reads. It is run again if a server drops the connection."""
        return self._persistently(self._reading.connect, step)

    def transact(self, step: Callable[[sa.Connection], Result]) -> Result:
        """Run a step in a transaction of its own. It is run again if a server drops the connection."""
        return self._persistently(self._writing.begin, step)

    def patiently(self, action: Callable[[], Result]) -> Result:
        """Run something that uses this database, again and again while a server is out of reach."""
        while True:
            try:
                result = action()
            except (sa.exc.DBAPIError, sqlite3.Error) as error:
                self._wait_out(error)
            else:
                self._gone_since = None
                return result

    def write(self, rows: Sequence[Row], step: Step | None = None) -> Any:
        """Upsert the rows and run the step, all or nothing, and return its result once they are on disk."""
        with self._writer_lock:
            writer = self._writer = self._writer or Writer(self.transact)
        return writer.write(rows, step)

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """A connection that reads the database as it stood at one moment, and holds up no writer."""
        with (self._reading if self.location.path else self._writing).connect() as connection:
            if self.location.path:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                allow_pauses(connection)
            try:
                yield connection
            finally:
                if self.location.path:
                    connection.exec_driver_sql("ROLLBACK")

    @contextlib.contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Inside, on one thread, reads see the changes made; on leaving, they are all undone."""
        with self._writing.connect() as connection:
            allow_pauses(connection)
            self._rehearsing = connection
            try:
                yield
            finally:
                self._rehearsing = None
                connection.rollback()

    def hold_spare_space(self) -> None:
        if self.location.path:
            self._spare.hold(self.location.path.parent)

    def check_space(self) -> None:
        """Raise StorageError once the spare space is in use: it is for replies already paid for."""
        if self._spare.is_spent:
            raise StorageError(f"The disk that holds {self.location} is full. Free some space.")

    def _persistently(
        self,
        connect: Callable[[], contextlib.AbstractContextManager[sa.Connection]],
        step: Callable[[sa.Connection], Result],
    ) -> Result:
        if self._rehearsing:
            return step(self._rehearsing)

        def attempt() -> Result:
            with connect() as connection:
                return step(connection)

        return self.patiently(attempt)

    def _wait_out(self, error: Exception) -> None:
        """Replies in hand are paid for, so they wait out a server's restart. Or raise StorageError."""
        if isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError):
            raise StorageError(f"{self.location} refused a change: {_reason(error)}.") from error
        code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) and self._spare.spend():
            return
        if not self.location.path and _may_pass(error):
            since = self._gone_since = self._gone_since or time.monotonic()
            if (waited := time.monotonic() - since) < _SERVER_PATIENCE_SECONDS:
                if waited > _SILENT_SECONDS and self._warned_of != since:
                    self._warned_of = since
                    log.warning("%s is out of reach. Waiting up to two minutes for it.", self.location)
                time.sleep(0.5)
                return
        remedy = "Check its disk for space" if self.location.path else "Check the server and its disk"
        if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT):
            remedy = "It is damaged or has been altered: restore a copy, or name another --db"
        raise StorageError(f"Cannot use {self.location}: {_reason(error)}. {remedy}.") from error


def _may_pass(error: Exception) -> bool:
    """Whether it is a lost connection, a restart or a deadlock."""
    state = getattr(getattr(error, "orig", None), "sqlstate", None)
    is_operational = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
    is_dropped = getattr(error, "connection_invalidated", False)
    return is_dropped or (is_operational and (state is None or state[:2] in ("08", "40", "57")))


def _reason(error: Exception) -> str:
    cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
    return shorten(str(cause), 200).rstrip(".")


def _moment(timestamp: datetime | str) -> datetime:
    try:
        when = (
            datetime.fromisoformat(timestamp.replace("_", "T")) if isinstance(timestamp, str) else timestamp
        )
    except ValueError:
        raise InputError(
            f"{timestamp!r} is not a time. Give a datetime, or text like 20260102_030405."
        ) from None
    return when.astimezone(UTC).replace(tzinfo=None) if when.tzinfo else when
