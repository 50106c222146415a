"""Recognise our database, refuse any other untouched, and migrate an older one."""

import contextlib
import functools
import sqlite3
from typing import TYPE_CHECKING

import sqlalchemy as sa
from filelock import FileLock

from markscheme.core.errors import InputError
from markscheme.core.resources import bundled
from markscheme.database.location import Location, allow_pauses
from markscheme.database.tables import metadata

if TYPE_CHECKING:
    from alembic.config import Config

REVISION = "0002"
"""The newest migration. Knowing it saves importing Alembic to open a database that is up to date."""

_MIGRATION_LOCK = 0x6D61726B
_OUR_MARKS = {"alembic_version", "batches", "run_questions", "student_answers"}


def bring_up_to_date(location: Location, engine: sa.Engine, *, create: bool) -> None:
    """Safe when several processes open one new database at once."""
    if location.path is None:
        with engine.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if _needs_migrating(location, connection, create):
                _require_unicode(location, connection)
                allow_pauses(connection)
                _upgrade(connection)
        return
    if is_ready(location, create=create):
        return
    location.lock_folder.mkdir(parents=True, exist_ok=True)
    with FileLock(location.lock_folder / "migration.lock"):
        if _file_needs_migrating(location, create):
            with contextlib.closing(sqlite3.connect(location.path, timeout=60)) as plain:
                plain.execute("PRAGMA journal_mode=WAL")
            with engine.begin() as connection:
                _upgrade(connection)


def is_ready(location: Location, *, create: bool) -> bool:
    """Whether a file can be read as it is."""
    with contextlib.suppress(sa.exc.OperationalError):  # Such as busy: another process is setting it up.
        return not _file_needs_migrating(location, create)
    return False


def migrate(connection: sa.Connection) -> None:
    from alembic import command

    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, "head")


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    return config


def _file_needs_migrating(location: Location, create: bool) -> bool:
    path = location.path
    if path is None or not path.exists():
        if not create:
            raise _nothing_at(location)
        return True
    in_place = functools.partial(sqlite3.connect, f"{path.as_uri()}?mode=ro", uri=True, timeout=60)
    connect = location.read_only.connect if location.read_only else in_place
    looking = sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)
    try:
        with looking.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            return _needs_migrating(location, connection, create)
    except sa.exc.OperationalError:
        raise
    except sa.exc.DatabaseError:
        raise _not_ours(location) from None


def _needs_migrating(location: Location, connection: sa.Connection, create: bool) -> bool:
    tables = set(sa.inspect(connection).get_table_names())
    if not tables >= _OUR_MARKS:
        # A server's database may hold other things, so long as their names are not ours.
        if tables if location.path else tables & {"alembic_version", *metadata.tables}:
            raise _not_ours(location)
        if not create:
            raise _nothing_at(location)
        return True
    revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if revision == REVISION:
        return False
    from alembic.script import ScriptDirectory

    if revision not in {
        script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()
    }:
        raise InputError(
            f"{location} was written by a newer markscheme (format {revision}; "
            f"this one knows up to {REVISION}) and was left untouched. "
            "Upgrade markscheme, or name another database with --db."
        )
    return True


def _require_unicode(location: Location, connection: sa.Connection) -> None:
    """Any other encoding would refuse some reply after it had been paid for."""
    encoding = connection.scalar(sa.text("SHOW server_encoding"))
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise InputError(
            f"{location} is in {encoding}, which cannot hold every reply. "
            "Make a database with `createdb --encoding UTF8 --template template0 NAME`."
        )


def _upgrade(connection: sa.Connection) -> None:
    if sa.inspect(connection).has_table("alembic_version"):
        migrate(connection)
        return
    # A test shows these to be the tables that the migrations build, and Alembic is slow to import.
    metadata.create_all(connection, checkfirst=False)
    version = sa.Column("version_num", sa.String(32), primary_key=True)
    stamp = sa.Table("alembic_version", sa.MetaData(), version)
    stamp.create(connection)
    connection.execute(stamp.insert().values(version_num=REVISION))


def _nothing_at(location: Location) -> InputError:
    return InputError(
        f"There are no runs in {location}. Start one with `markscheme run`, or name another --db."
    )


def _not_ours(location: Location) -> InputError:
    return InputError(
        f"{location} is not a markscheme database, or is damaged, and was left untouched. "
        "Name another with --db."
    )
