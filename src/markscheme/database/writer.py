"""One thread that commits many threads' rows together, so that they share each sync to disk."""

import functools
import importlib
import queue
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from markscheme.core.records import FINAL, Status
from markscheme.database import tables

Row = tuple[sa.Table, Mapping[str, Any]]
Step = Callable[[sa.Connection], Any]

_LARGEST_BATCH = 512
_ROWS_A_STATEMENT = 32
_PARENTS_FIRST = tables.metadata.sorted_tables


@functools.cache
def upsert(table: sa.Table, dialect: str) -> sa.Insert:
    """Insert, and where the row is there already, replace it only if it is not final."""
    statement: Any = importlib.import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    is_open: sa.ColumnElement[bool]
    if table in (tables.student_answers, tables.evaluations):
        is_open = table.c.status.in_(
            [sa.literal_column(f"'{status}'") for status in Status if status not in FINAL]
        )
    elif table is tables.turns:
        is_open = table.c.observation.is_(None)
    else:
        return statement.on_conflict_do_nothing()  # type: ignore[no-any-return]
    changes = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(  # type: ignore[no-any-return]
        index_elements=list(table.primary_key), set_=changes, where=is_open
    )


def insert_rows(connection: sa.Connection, rows: Sequence[Row]) -> None:
    by_table = defaultdict(list)
    for table, values in rows:
        by_table[table].append(values)
    for table in sorted(by_table, key=_PARENTS_FIRST.index):
        if connection.dialect.name == "sqlite":
            _insert_together(connection, table, by_table[table])
        else:
            connection.execute(upsert(table, connection.dialect.name), by_table[table])


def insert_returning_id(connection: sa.Connection, table: sa.Table, values: Mapping[str, Any]) -> int:
    return int(connection.execute(table.insert().returning(table.c.id), values).scalar_one())


def _insert_together(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Many rows a statement. `executemany` gives up the GIL for each row, and then queues for it."""
    names = tuple(column.name for column in table.c if column.name in rows[0])
    head, tail, encoders = _sqlite_upsert(table, names)
    marks = f"({', '.join('?' * len(names))})"
    while rows:
        # Powers of two keep the distinct statements few, so that they stay prepared.
        count = min(1 << (len(rows).bit_length() - 1), _ROWS_A_STATEMENT)
        values = [
            encode(row[name]) if encode else row[name] for row in rows[:count] for name, encode in encoders
        ]
        connection.exec_driver_sql(f"{head} VALUES {', '.join([marks] * count)} {tail}", tuple(values))
        rows = rows[count:]


@functools.cache
def _sqlite_upsert(table: sa.Table, names: tuple[str, ...]) -> tuple[str, str, list[tuple[str, Any]]]:
    """The statement's text before and after its values, and how to encode each column."""
    dialect = sqlite.dialect()
    text = str(upsert(table, "sqlite").compile(dialect=dialect, column_keys=list(names)))
    head, _, rest = text.partition(" VALUES ")
    encoders = [(name, table.c[name].type.dialect_impl(dialect).bind_processor(dialect)) for name in names]
    return head, rest.partition(")")[2], encoders


@dataclass(slots=True)
class _Write:
    rows: Sequence[Row]
    step: Step | None
    result: Any = None
    error: Exception | None = None
    # A bare lock is the cheapest way for one thread to wait for another.
    done: threading.Lock = field(default_factory=threading.Lock)


class Writer:
    def __init__(self, transact: Callable[[Step], Any]) -> None:
        self._transact = transact
        self._waiting: queue.SimpleQueue[_Write | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._commit_batches, name="database writer", daemon=True)
        self._thread.start()

    def write(self, rows: Sequence[Row], step: Step | None) -> Any:
        write = _Write(rows, step)
        write.done.acquire()
        self._waiting.put(write)
        write.done.acquire()
        if write.error:
            raise write.error
        return write.result

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _commit_batches(self) -> None:
        while True:
            batch = [self._waiting.get()]
            while len(batch) < _LARGEST_BATCH and not self._waiting.empty():
                batch.append(self._waiting.get())
            if writes := [write for write in batch if write]:
                self._commit(writes)
            if len(writes) < len(batch):
                return

    def _commit(self, writes: list[_Write]) -> None:
        def apply(connection: sa.Connection) -> None:
            insert_rows(connection, [row for write in writes for row in write.rows])
            for write in writes:
                write.result = write.step(connection) if write.step else None

        try:
            self._transact(apply)
        except Exception as error:
            if len(writes) > 1:
                # One bad row must not take the other paid replies with it.
                for write in writes:
                    self._commit([write])
                return
            writes[0].error = error
        for write in writes:
            write.done.release()
