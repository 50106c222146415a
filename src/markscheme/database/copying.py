"""Copy a whole history from one database to an empty one, of either kind."""

import sqlalchemy as sa

from markscheme.core.errors import InputError
from markscheme.database import tables
from markscheme.database.batches import list_runs
from markscheme.database.core import Database
from markscheme.database.location import allow_pauses
from markscheme.database.locks import is_running

_HISTORY = [table for table in tables.metadata.sorted_tables if table not in tables.OF_THE_MOMENT]
_NUMBERED = (tables.batches, tables.runs)
_ROWS_AT_ONCE = 500
_SQLITE_SEQUENCE = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def copy_history(source_name: str, target_name: str) -> dict[str, int]:
    """All or nothing, and the source is left as it was. Returns the rows copied, by table."""
    with Database(source_name, create=False) as source:
        for run in list_runs(source, kind=None):
            if is_running(source, run.batch.id):
                raise InputError(
                    f"Run {run.id} is being worked on, and a copy would miss its replies. "
                    f"Wait for it, or end it with `markscheme runs stop {run.id}`."
                )
        with Database(target_name) as target:
            return target.transact(lambda writing: _copy(source, target, writing))


def _copy(source: Database, target: Database, writing: sa.Connection) -> dict[str, int]:
    _claim(target, writing)
    counts = dict.fromkeys((table.name for table in _HISTORY), 0)
    with source.snapshot() as reading:
        for table in _HISTORY:
            rows = reading.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE))
            for page in rows.mappings().partitions():
                writing.execute(table.insert(), [dict(row) for row in page])
                counts[table.name] += len(page)
        for table in _NUMBERED:
            if last := _last_id(reading, table):
                _set_last_id(writing, table, last)
    if not target.location.path:
        writing.exec_driver_sql(f"ANALYZE {', '.join(counts)}")
    return counts


def _claim(target: Database, writing: sa.Connection) -> None:
    """Keep other writers out until the copy is whole. On SQLite, the transaction already does."""
    _refuse_unless_empty(target, writing)  # First, so as not to hold up a run that is using it.
    if not target.location.path:
        allow_pauses(writing)
        writing.exec_driver_sql(f"LOCK {', '.join(table.name for table in _HISTORY)} IN EXCLUSIVE MODE")
        _refuse_unless_empty(target, writing)


def _refuse_unless_empty(target: Database, writing: sa.Connection) -> None:
    if any(writing.scalar(sa.select(sa.exists().select_from(table))) for table in _HISTORY):
        raise InputError(
            f"{target.location} already holds a history, and two cannot be merged. "
            "Nothing was copied. Name a new file or an empty database as the target."
        )


def _last_id(reading: sa.Connection, table: sa.Table) -> int:
    """The last id given out, which may be a deleted run's: that id must not come to name another."""
    if reading.dialect.name == "sqlite":
        return int(reading.scalar(sa.select(_SQLITE_SEQUENCE.c.seq).filter_by(name=table.name)) or 0)
    return int(reading.scalar(sa.select(sa.func.pg_sequence_last_value(_sequence_of(table)))) or 0)


def _set_last_id(writing: sa.Connection, table: sa.Table, last: int) -> None:
    if writing.dialect.name == "sqlite":
        writing.execute(_SQLITE_SEQUENCE.delete().filter_by(name=table.name))
        writing.execute(_SQLITE_SEQUENCE.insert().values(name=table.name, seq=last))
    else:
        writing.execute(sa.select(sa.func.setval(_sequence_of(table), last)))


def _sequence_of(table: sa.Table) -> sa.ColumnElement[str]:
    return sa.func.pg_get_serial_sequence(table.name, "id")
