"""What a database's error means, and what to do about it."""

import errno
import os
import re
import sqlite3
import tempfile
from pathlib import Path

import sqlalchemy as sa

from markscheme.core.text import shorten
from markscheme.database.location import Location

OF_THE_DISK = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_PROBE_BYTES = 256 << 10
_UNDEFINED_TABLE = "42P01"
# The server gives no code with a refused connection.
_NO_SUCH_DATABASE = re.compile(r'database ".*" does not exist')
_WHAT_IS_LEFT = "Each run's folder keeps the answers and grades that had been copied to it."


def explain(location: Location, error: Exception, *, opening: bool = False) -> str:
    code, number = sqlite_code(error), getattr(error, "errno", None)
    if not opening and _is_dropped(error):
        return lost_for_good(f"{location} was dropped or emptied")
    if isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError) and not opening:
        return f"{location} refused a change: {_reason(error)}."
    remedy = "Check --db" if opening else "Check the server and its disk"
    if location.path and location.read_only and (number in _NO_ROOM or code == sqlite3.SQLITE_FULL):
        return f"The disk for temporary files is full, and {location} needs a copy there. Free some space."
    if location.path:
        may_be_full = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        if (
            code == sqlite3.SQLITE_FULL
            or number in _NO_ROOM
            or (may_be_full and _is_full(location.path.parent))
        ):
            return disk_is_full(location)
        if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            remedy = "It is damaged or has been altered: restore a copy, or name another --db"
        elif (
            code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_BUSY)
            or number == errno.ENOLCK
        ):
            remedy = (
                "Close any program that holds it, and check its disk. "
                "On a network drive SQLite's WAL does not work: give --db a local file, or PostgreSQL"
            )
        else:
            remedy = "Check --db, and the permissions of the file and its folder"
    return f"Cannot {'open' if opening else 'use'} {location}: {_reason(error)}. {remedy}."


def disk_is_full(location: Location) -> str:
    return f"The disk that holds {location} is full. Free some space."


def lost_for_good(what_happened: str) -> str:
    return f"{what_happened} while in use, and cannot be saved. Restore a backup. {_WHAT_IS_LEFT}"


def sqlite_code(error: Exception) -> int:
    return getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF


def may_pass(error: Exception) -> bool:
    """Whether a server's error is a lost connection, a restart or a deadlock."""
    state = _state(error)
    is_operational = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
    is_cut = getattr(error, "connection_invalidated", False)
    is_passing = is_operational and (state is None or state[:2] in ("08", "40", "57"))
    return (is_cut or is_passing) and not _is_dropped(error)


def _is_dropped(error: Exception) -> bool:
    return _state(error) == _UNDEFINED_TABLE or bool(
        _NO_SUCH_DATABASE.search(str(getattr(error, "orig", "")))
    )


def _is_full(folder: Path) -> bool:
    """SQLite often reports a full disk as an I/O error. Trying to write also finds a spent quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return error.errno in _NO_ROOM
    return False


def _state(error: Exception) -> str | None:
    return getattr(getattr(error, "orig", None), "sqlstate", None)


def _reason(error: Exception) -> str:
    cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
    return shorten(str(cause), 200).rstrip(".")
