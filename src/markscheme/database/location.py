"""Where a database is, and how to connect to it."""

import contextlib
import re
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from markscheme.core.errors import InputError, SetupError
from markscheme.database.read_only import ReadOnlyFile

READERS = 4
_BUSY_MILLISECONDS = 120_000
# Taken for a file's name, these would put a password on the screen and on the disk.
_MEANT_FOR_A_SERVER = re.compile(r"://|^\W*postgres[\w+]*:|^[^/\\]+:[^/\\].*@|\b(password|dbname)\s*=", re.I)
# A cut link would otherwise leave a query waiting for a quarter of an hour.
_CLIENT_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}
# And the server would keep a vanished or frozen client's locks for hours.
_SERVER_PATIENCE = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; "
    "SET idle_in_transaction_session_timeout = '30s'"
)


@dataclass(frozen=True, slots=True)
class Location:
    url: sa.URL
    path: Path | None
    """None for a server."""
    read_only: ReadOnlyFile | None = field(default=None, compare=False)
    """Set on opening, for a file that this user may not write."""

    @classmethod
    def parse(cls, given: str | Path) -> "Location":
        text = str(given)
        if _MEANT_FOR_A_SERVER.search(text) and not text.startswith("sqlite:///"):
            return cls(_server_url(text), None)
        try:
            path = Path(text.removeprefix("sqlite:///")).expanduser().resolve()
            is_folder = path.is_dir()
        except OSError as error:
            raise InputError(f"Cannot reach {given}: {error.strerror}. Check --db.") from error
        if is_folder or text == ":memory:":
            raise InputError(
                f"{given} cannot hold a database. Give --db a file's name, such as benchmarking.db."
            )
        return cls(sa.URL.create("sqlite", database=str(path)), path)

    def __str__(self) -> str:
        """Safe to print: no password, in the address or among its options."""
        if self.path:
            with contextlib.suppress(ValueError, OSError):  # It is elsewhere, or the working folder has gone.
                return str(self.path.relative_to(Path.cwd()))
            return str(self.path)
        secrets = [name for name in self.url.query if re.search("pass|pwd|secret|key", name, re.I)]
        public = self.url.set(drivername="postgresql").difference_update_query(secrets)
        return public.render_as_string(hide_password=True)

    __repr__ = __str__

    @property
    def lock_folder(self) -> Path:
        return self.read_only.scratch if self.read_only else Path(f"{self.path}.locks")

    def engine(self, *, writing: bool) -> sa.Engine:
        if self.read_only:
            return sa.create_engine(
                self.url, creator=self.read_only.connect, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT"
            )
        size = 1 if writing and self.path else READERS
        options: dict[str, Any] = {"pool_size": size, "max_overflow": 0, "pool_timeout": 600}
        if not writing:
            # Each read is one statement, and needs no transaction around it.
            options |= {"isolation_level": "AUTOCOMMIT", "skip_autocommit_rollback": True}
        if not self.path:
            return self._server_engine(options)
        # Each length of an IN list is a statement of its own, and the usual 128 of them add up.
        few = {"cached_statements": 48 if writing else 16}
        engine = sa.create_engine(self.url, hide_parameters=True, connect_args=few, **options)
        sa.event.listen(engine, "connect", _configure_sqlite)
        if writing:
            # A plain BEGIN that later needs to write fails at once with "locked", whatever the timeout.
            sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        return engine

    def _server_engine(self, options: dict[str, Any]) -> sa.Engine:
        unset = {name: value for name, value in _CLIENT_PATIENCE.items() if name not in self.url.query}
        try:
            engine = sa.create_engine(
                self.url, hide_parameters=True, connect_args=unset | {"client_encoding": "utf8"}, **options
            )
        except ImportError as error:
            raise SetupError(
                'PostgreSQL needs an extra. In the checkout: pip install ".[postgres]"'
            ) from error
        except (sa.exc.ArgumentError, ValueError):
            raise InputError(f"The options of {self} cannot be read. Check what follows the ?.") from None
        sa.event.listen(engine, "connect", _configure_server)
        return engine


def allow_pauses(connection: sa.Connection) -> None:
    """Tell a server that this transaction may lie idle for long, without its client being dead."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def _server_url(text: str) -> sa.URL:
    remedy = "Give a file, or postgresql://USER@HOST/NAME. In a password, write @ as %40 and % as %25."
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The database URL cannot be read. {remedy}") from None
    # An unescaped @ leaves part of the password in the host or the name, and those get printed.
    is_misread = text.count("@") > (url.username is not None)
    if url.get_backend_name() not in ("postgresql", "postgres") or is_misread:
        raise InputError(f"The database URL is not a PostgreSQL address. {remedy}")
    return url.set(drivername="postgresql+psycopg")


def _configure_server(connection: Any, _record: object) -> None:
    connection.execute(_SERVER_PATIENCE)
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    # FULL makes a paid reply survive a power cut; the writer's batches share the cost of each sync.
    # The system caches the file anyway, so each connection's own cache can be small.
    for pragma in (
        f"busy_timeout={_BUSY_MILLISECONDS}",
        "synchronous=FULL",
        "foreign_keys=ON",
        "cache_size=-512",
    ):
        connection.execute(f"PRAGMA {pragma}")
