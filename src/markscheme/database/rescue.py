"""Keep somewhere to store the replies in flight, when a SQLite file is lost or its disk fills.

An open file outlives its name, so SQLite would go on committing to one that nobody can ever open again.
"""

import contextlib
import logging
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from markscheme.core.errors import StorageError
from markscheme.core.files import drafts_of
from markscheme.core.machine import now
from markscheme.database.faults import lost_for_good
from markscheme.database.location import Location
from markscheme.database.read_only import companions

log = logging.getLogger(__name__)

_SETTLING_SECONDS = 0.5
_LOOK_EVERY_SECONDS = 0.05
_SPARE_BYTES = 8 << 20


class Rescue:
    """Carries a database on in a new file, so that the replies in flight are stored like any others."""

    def __init__(self, move_to: Callable[[Location], None]) -> None:
        self._move_to = move_to
        self._lifeline: Lifeline | None = None
        self._next_look = 0.0
        self._lock = threading.Lock()
        self.loss: str | None = None
        """What happened, to tell the user."""
        self.is_saved = True

    def watch(self, path: Path) -> None:
        self._lifeline = Lifeline(path)

    def close(self) -> None:
        lifeline, self._lifeline = self._lifeline, None
        if lifeline:
            lifeline.close()

    def look(self, *, at_once: bool = False) -> None:
        """Other threads wait here during a rescue, so that none buys anything meanwhile."""
        if not self.is_saved or (time.monotonic() < self._next_look and not at_once):
            return
        self._next_look = time.monotonic() + _LOOK_EVERY_SECONDS
        if self._what_happened():
            self._next_look = 0.0
            with self._lock:
                self._save()

    @contextlib.contextmanager
    def held_off(self) -> Iterator[None]:
        """For each transaction, so that none goes to the old file while that is being copied."""
        self.look()
        with self._lock:
            yield

    def refuse_a_successor(self, *_: object) -> None:
        """A new connection goes by the name, so it would make an empty file or open somebody else's."""
        if happened := self._what_happened():
            raise StorageError(f"{happened} while in use. Run the command again.")

    def _what_happened(self) -> str | None:
        return lifeline.loss() if (lifeline := self._lifeline) else None

    def _save(self) -> None:
        if not (self.is_saved and (old := self._lifeline) and (happened := old.loss())):
            return  # Another thread came first.
        if not (path := old.save()):
            self.loss, self.is_saved = lost_for_good(happened), False
            return
        location = Location.parse(path)
        self.loss = f"{happened} while in use. All that it held was saved in {location}."
        log.warning("%s", self.loss)
        self.close()
        self._move_to(location)
        with contextlib.suppress(sqlite3.Error):  # If it cannot be opened, the next write says why.
            self.watch(path)


class Lifeline:
    """A connection that keeps the file and its companions within reach, whatever becomes of their names."""

    def __init__(self, path: Path) -> None:
        self._path = path
        address = f"{path.as_uri()}?mode=rw"
        self._connection = sqlite3.connect(address, uri=True, timeout=60, check_same_thread=False)
        self._connection.executescript("PRAGMA schema_version")
        self._opened = {file: file.stat() for file in (path, *companions(path)) if file.exists()}

    def close(self) -> None:
        self._connection.close()

    def loss(self) -> str | None:
        """What has become of the file, if it is no longer where it was opened."""
        for file in self._opened:
            if not self._is_ours(file):
                return f"{file.name} was {'replaced' if file.exists() else 'deleted or moved'}"
        return None

    def save(self) -> Path | None:
        """Copy all that is committed to a new file, under the old name if that is free; or give None."""
        with contextlib.suppress(sqlite3.Error):  # This makes a file that was moved whole.
            self._connection.execute("PRAGMA wal_checkpoint").fetchall()
        if not self._is_ours(self._path):
            # SQLite would apply our log to whichever file has the name next, and ruin it.
            for file in filter(self._is_ours, self._opened):
                with contextlib.suppress(OSError):
                    file.unlink()
        time.sleep(_SETTLING_SECONDS)  # For `rm -r` to finish, or the file's successor to arrive.
        for target in self._new_homes():
            with contextlib.suppress(OSError, sqlite3.Error):
                if not any(map(os.path.lexists, (target, *companions(target)))):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with drafts_of(target) as [draft], contextlib.closing(sqlite3.connect(draft)) as copy:
                        self._connection.backup(copy)
                    return target
        return None

    def _new_homes(self) -> Iterator[Path]:
        yield self._path
        name = f"{self._path.stem}-rescued-{now():%Y%m%d_%H%M%S}-{os.getpid()}.db"
        yield self._path.with_name(name)
        for folder in (Path.cwd, Path.home, tempfile.gettempdir):
            with contextlib.suppress(OSError, RuntimeError):
                yield Path(folder(), name)

    def _is_ours(self, file: Path) -> bool:
        try:
            return os.path.samestat(file.stat(), self._opened[file])
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)


class DiskReserve:
    """Space held back beside the file, to give up when the disk is full."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self.is_spent = False

    def hold(self, folder: Path) -> None:
        """As much of it as there is room for. The file has no name, so a kill leaves nothing behind."""
        with contextlib.suppress(OSError):
            self._file = self._file or tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
            block = os.urandom(1 << 20)  # Zeros would take no room on a file system that compresses.
            while self._file.tell() < _SPARE_BYTES:
                self._file.write(block)

    def spend(self) -> bool:
        """Give the space back, and say whether there was any."""
        with self._lock:
            file, self._file = self._file, None
            if file:
                self.is_spent = True
                file.close()
            return file is not None
