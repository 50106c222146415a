"""Where a database is, and how to connect to it."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from markscheme.errors import InputError, SetupError

_BUSY_MILLISECONDS = 120_000


@dataclass(frozen=True, slots=True)
class Location:
    url: sa.URL
    path: Path | None
    """None for a server."""

    @classmethod
    def parse(cls, given: str | Path) -> "Location":
        text = str(given)
        if "://" in text and not text.startswith("sqlite:///"):
            return cls(_server_url(text), None)
        path = Path(text.removeprefix("sqlite:///")).expanduser().resolve()
        if path.is_dir() or text == ":memory:":
            raise InputError(
                f"{given} cannot hold a database. Give --db a file's name, such as benchmarking.db."
            )
        return cls(sa.URL.create("sqlite", database=str(path)), path)

    def __str__(self) -> str:
        """Safe to print: no password, in the address or among its options."""
        if self.path:
            return str(
                self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path
            )
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    __repr__ = __str__

    @property
    def lock_folder(self) -> Path:
        return Path(f"{self.path}.locks")

    def engine(self, *, writing: bool) -> sa.Engine:
        size = 1 if writing and self.path else 4
        options: dict[str, Any] = {"pool_size": size, "max_overflow": 0, "pool_timeout": 600}
        if not writing:
            # Each read is one statement, and needs no transaction around it.
            options |= {"isolation_level": "AUTOCOMMIT", "skip_autocommit_rollback": True}
        if not self.path:
            return self._server_engine(options)
        engine = sa.create_engine(self.url, hide_parameters=True, **options)
        sa.event.listen(engine, "connect", _configure_sqlite)
        if writing:
            # A plain BEGIN that later needs to write fails at once with "locked", whatever the timeout.
            sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        return engine

    def _server_engine(self, options: dict[str, Any]) -> sa.Engine:
        # A cut link would otherwise leave a query waiting for a quarter of an hour.
        patience = {
            "connect_timeout": 10,
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "tcp_user_timeout": 30_000,
        }
        unset = {name: value for name, value in patience.items() if name not in self.url.query}
        try:
            return sa.create_engine(
                self.url, hide_parameters=True, connect_args=unset | {"client_encoding": "utf8"}, **options
            )
        except ImportError as error:
            raise SetupError(
                'PostgreSQL needs an extra. In the checkout: pip install ".[postgres]"'
            ) from error


def _server_url(text: str) -> sa.URL:
    remedy = "Give --db a file, or postgresql://USER:PASSWORD@HOST/NAME with any @, / or % in the password escaped."
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The database URL cannot be read. {remedy}") from None
    # An unescaped @ leaves part of the password in the host or the name, and those get printed.
    if url.get_backend_name() not in ("postgresql", "postgres") or "@" in f"{url.host}{url.database}":
        raise InputError(f"The database URL is not a PostgreSQL address. {remedy}")
    return url.set(drivername="postgresql+psycopg")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    # FULL makes a paid reply survive a power cut; the writer's batches share the cost of each sync.
    for pragma in (f"busy_timeout={_BUSY_MILLISECONDS}", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
