"""Read a SQLite file that this user may not write, and leave nothing beside it."""

import functools
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path


def companions(path: Path) -> tuple[Path, Path]:
    """SQLite's log of the latest commits, and its index."""
    return Path(f"{path}-wal"), Path(f"{path}-shm")


class ReadOnlyFile:
    def __init__(self, path: Path, obstacle: Path) -> None:
        self._path, self.obstacle = path, obstacle

    @classmethod
    def at(cls, path: Path) -> "ReadOnlyFile | None":
        """None if it can be written, or is not there."""
        needed = (path.parent, path, *companions(path)) if path.exists() else ()
        obstacle = next((each for each in needed if each.exists() and not os.access(each, os.W_OK)), None)
        return cls(path, obstacle) if obstacle else None

    def connect(self) -> sqlite3.Connection:
        """For one read: its owner may start or stop writing before the next."""
        wal, shm = companions(self._path)
        if wal.exists() and not shm.exists():
            raise sqlite3.OperationalError("its -wal file cannot be read in place")
        # Unless told that the file cannot change, SQLite insists on making both companions.
        how = "mode=ro" if wal.exists() else "immutable=1"
        return sqlite3.connect(f"{self._path.as_uri()}?{how}", uri=True, timeout=60)

    def copy(self) -> Path:
        """A copy that can be written, and lasts until `close`."""
        copied = self.scratch / "copy.db"
        shutil.copyfile(self._path, copied)
        if (wal := companions(self._path)[0]).exists():
            shutil.copyfile(wal, companions(copied)[0])
        return copied

    @property
    def scratch(self) -> Path:
        return Path(self._temporary.name)

    def close(self) -> None:
        if temporary := vars(self).pop("_temporary", None):
            temporary.cleanup()

    @functools.cached_property
    def _temporary(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="markscheme-", ignore_cleanup_errors=True)
