"""Disk space held back beside a SQLite file, so that replies in flight can be stored when the disk fills."""

import contextlib
import os
import tempfile
import threading
from pathlib import Path
from typing import IO

_SPARE_BYTES = 8 << 20


class DiskReserve:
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
