"""The open database: reads, transactions, and errors as sentences."""

import contextlib
import dataclasses
import logging
import operator
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import sqlalchemy as sa

from markscheme.core.errors import InputError, StorageError
from markscheme.core.records import DEFAULT_DATABASE, Question, ResponderSpec
from markscheme.core.text import storable, storable_json
from markscheme.database import faults, tables
from markscheme.database.location import READERS, Location, allow_pauses
from markscheme.database.read_only import ReadOnlyFile
from markscheme.database.rescue import DiskReserve, Rescue
from markscheme.database.rows import batch_values, question_values, run_values
from markscheme.database.schema import bring_up_to_date, is_ready
from markscheme.database.writer import Row, Step, Writer, insert_returning_id, insert_rows

Result = TypeVar("Result")
log = logging.getLogger(__name__)

_SERVER_PATIENCE_SECONDS = 120
_SILENT_SECONDS = 2
_RUN_LOCK = 0x72756E73


class Database:
    """A SQLite file or a PostgreSQL URL, migrated on opening. Safe to share between threads.

    `save_question`, `get_or_create_run` and `close` are public. The rest is for this package.
    """

    def __init__(self, path: str | Path = DEFAULT_DATABASE, *, create: bool = True) -> None:
        self.location = Location.parse(path)
        self._open = contextlib.ExitStack()
        self._writer: Writer | None = None
        self._writer_lock = threading.Lock()
        self._rehearsing: sa.Connection | None = None
        self._gone_since: float | None = None
        self._warned_of: float | None = None
        self._reserve = DiskReserve()
        self._rescue = Rescue(self._move_to)
        self._must_report_loss = False
        self._copy: Path | None = None
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            try:
                self._prepare(create)
            except (sa.exc.DBAPIError, sqlite3.Error, OSError) as error:
                raise InputError(faults.explain(self.location, error, opening=True)) from None
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with contextlib.closing(self):
            # A run whose file went after its last paid call has not been stopped by that.
            if self._must_report_loss:
                self._rescue.look(at_once=True)
                if self._rescue.loss and not failure:
                    raise StorageError(self._rescue.loss)

    def close(self) -> None:
        self._reserve.spend()
        if self._writer:
            self._writer.close()
            self._writer = None
        self._rescue.close()
        self._open.close()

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
            batch_id = insert_returning_id(connection, tables.batches, batch_values(when))
            values = run_values(batch_id, student_model, ResponderSpec(name=student_model), {}, when)
            return insert_returning_id(connection, runs, values)

        return self.transact(get_or_create)

    def read(self, statement: sa.Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        return self.look(lambda connection: connection.execute(statement, parameters).all())

    def look(self, step: Callable[[sa.Connection], Result]) -> Result:
        """Run a step that only reads. It is run again if a server drops the connection."""
        return self._persistently(self._reading.connect, step)

    def at_once(self, readings: Sequence[Callable[[], Any]]) -> list[Any]:
        """Their results. A long query is the database's work, which several cores can share."""
        if self._rehearsing:
            return [reading() for reading in readings]
        with ThreadPoolExecutor(READERS) as pool:
            return list(pool.map(operator.call, readings))

    def transact(self, step: Callable[[sa.Connection], Result]) -> Result:
        """Run a step in a transaction of its own. It is run again if a server drops the connection."""
        if self._rehearsing:
            return step(self._rehearsing)
        if read_only := self.location.read_only:
            raise InputError(
                f"This needs to write to {self.location}, but {read_only.obstacle} is read-only. "
                "Make that writable, or work on a copy made with `markscheme db copy`."
            )
        with self._rescue.held_off() if self.location.path else contextlib.nullcontext():
            return self._persistently(self._writing.begin, step)

    def execute(self, *statements: sa.Executable) -> None:
        """In one transaction."""
        self.transact(lambda connection: [connection.execute(statement) for statement in statements])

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
        if self.location.read_only and not self._copy:
            try:
                self._use_a_copy(self.location.read_only)
            except (sa.exc.DBAPIError, OSError) as error:
                raise StorageError(faults.explain(self.location, error)) from error
        with self._writing.connect() as connection:
            allow_pauses(connection)
            self._rehearsing = connection
            try:
                yield
            finally:
                self._rehearsing = None
                connection.rollback()

    def prepare_for_a_run(self) -> None:
        """Its replies in flight must be stored if the disk fills or the file goes."""
        if not self.location.path:
            return
        self._must_report_loss = True
        self._rescue.look(at_once=True)
        self._reserve.hold(self.location.path.parent)
        with contextlib.suppress(sa.exc.DBAPIError), contextlib.ExitStack() as all_at_once:
            for _ in range(READERS):  # None can be opened once the file has gone.
                all_at_once.enter_context(self._reading.connect()).exec_driver_sql("PRAGMA schema_version")

    def check_can_store(self) -> None:
        """Raise StorageError if nothing more should be bought: the file was lost, or its disk is full."""
        self._rescue.look()
        if self._rescue.loss:
            self._must_report_loss = False
            raise StorageError(self._rescue.loss)
        if self._reserve.is_spent:  # It is for replies already paid for.
            raise StorageError(faults.disk_is_full(self.location))

    def saved_in(self) -> Location:
        """Where all that has been stored now is. Raises StorageError if it is nowhere."""
        self._rescue.look(at_once=True)
        if not self._rescue.is_saved:
            raise StorageError(self._rescue.loss)
        return self.location

    def _prepare(self, create: bool) -> None:
        if read_only := self.location.path and ReadOnlyFile.at(self.location.path):
            self._open.callback(read_only.close)
            self.location = dataclasses.replace(self.location, read_only=read_only)
            self._connect(self.location)
            if not is_ready(self.location, create=False):
                self._use_a_copy(read_only)
        else:
            self._connect(self.location)
            bring_up_to_date(self.location, self._writing, create=create)
            if self.location.path:
                self._rescue.watch(self.location.path)

    def _connect(self, location: Location) -> None:
        self._reading, self._writing = location.engine(writing=False), location.engine(writing=True)
        for engine in (self._reading, self._writing):
            self._open.callback(engine.dispose)
            sa.event.listen(engine, "do_connect", self._rescue.refuse_a_successor)

    def _use_a_copy(self, read_only: ReadOnlyFile) -> None:
        self._copy = read_only.copy()
        self._connect(copied := Location.parse(self._copy))
        bring_up_to_date(copied, self._writing, create=False)

    def _move_to(self, location: Location) -> None:
        self.location = location
        self._connect(location)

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
        if faults.sqlite_code(error) in faults.OF_THE_DISK and self._reserve.spend():
            return
        if not self.location.path and faults.may_pass(error):
            since = self._gone_since = self._gone_since or time.monotonic()
            if (waited := time.monotonic() - since) < _SERVER_PATIENCE_SECONDS:
                if waited > _SILENT_SECONDS and self._warned_of != since:
                    self._warned_of = since
                    log.warning("%s is out of reach. Waiting up to two minutes for it.", self.location)
                time.sleep(0.5)
                return
        raise StorageError(faults.explain(self.location, error)) from error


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
