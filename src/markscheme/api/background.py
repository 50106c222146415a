"""Start `markscheme run` as a process of its own, which outlives whoever started it."""

import hashlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from markscheme.core.errors import InputError, flag
from markscheme.core.files import write_whole
from markscheme.core.settings import NO_APPLICATIONS
from markscheme.core.text import digest, listed, shorten, storable

_DOUBLE_CLICK_SECONDS = 5
_MAY_HOLD_COMMAS = ("answers", "where", "check")
_LOG_TAIL_BYTES = 8_000
_LONGEST_NAME_BYTES = 200


@dataclass(frozen=True, slots=True)
class Launch:
    process: subprocess.Popen[bytes]
    log: Path
    began: float

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    @property
    def error(self) -> str | None:
        """Why it ended without running, in the command's own words."""
        if self.process.poll() in (None, 0):
            return None
        said = self.log.read_bytes()[-_LOG_TAIL_BYTES:].decode("utf-8", "replace")
        if "Traceback (most recent call last)" in said:
            return f"The run's process failed. {self.log} has the details."
        _, found, error = f"\n{said}".rpartition("\nError: ")
        return error.strip() if found else None


_launched: dict[str, Launch] = {}
_lock = threading.Lock()


def as_arguments(options: Mapping[str, Any]) -> list[str]:
    """What follows `markscheme run`. None is "not given"."""
    arguments = []
    for name, value in options.items():
        if value is True:
            arguments.append(flag(name))
        elif isinstance(value, list):
            items = value if name in _MAY_HOLD_COMMAS else [",".join(listed(value))]
            arguments += [f"{flag(name)}={item}" for item in items]
        elif value is not None:
            arguments.append(f"{flag(name)}={value}")
    return arguments


def launch(options: Mapping[str, Any], db: str, folder: Path) -> Launch:
    """The same options, while they run or just after, start nothing new."""
    arguments = as_arguments(options)
    key = digest([arguments, db])
    with _lock:
        earlier = _launched.get(key)
        is_recent = earlier and time.monotonic() - earlier.began < _DOUBLE_CLICK_SECONDS
        if earlier and (earlier.is_alive or (is_recent and not earlier.error)):
            return earlier
        log = folder / f"{time.strftime('%Y%m%d_%H%M%S', time.gmtime())}_{key[:8]}.log"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with log.open("wb") as output:
                process = subprocess.Popen(  # noqa: S603  # This interpreter, and no shell.
                    [sys.executable, "-P", "-m", "markscheme", "run", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    # A URL may hold a password, and other users can read a command line.
                    env=os.environ | {"MARKSCHEME_DB": db, "PYTHONIOENCODING": "utf-8", NO_APPLICATIONS: "1"},
                    **_detached(),
                )
        except OSError as error:
            raise InputError(f"Cannot start the run, with its log in {folder}: {error.strerror}.") from error
        threading.Thread(target=process.wait, name="reap", daemon=True).start()
        _launched[key] = Launch(process, log, time.monotonic())
        return _launched[key]


def keep_files(files: Sequence[tuple[str, bytes]], folder: Path) -> Path:
    """Save uploads where a run's process can read them. The same files always get the same folder."""
    named: dict[str, bytes] = {}
    for given, content in files:
        name = storable(PureWindowsPath(given).name)  # Drops a folder, whichever way its slashes lean.
        if not name.strip(". ") or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise InputError(f"{shorten(given, 60)!r} cannot be a file's name here. Rename the file.")
        if named.setdefault(name, content) != content:
            raise InputError(f"Two different files are named {name}. Rename one.")
    kept = folder / digest({name: hashlib.sha256(data).hexdigest() for name, data in named.items()})[:12]
    try:
        kept.mkdir(parents=True, exist_ok=True)
        with _lock:
            write_whole({kept / name: data for name, data in named.items() if not _holds(kept / name, data)})
    except OSError as error:
        raise InputError(f"Cannot save the files in {folder}: {error.strerror}.") from error
    return kept


def _holds(path: Path, content: bytes) -> bool:
    return path.exists() and path.stat().st_size == len(content)


def _detached() -> dict[str, Any]:
    """So that Ctrl-C in the app's terminal does not reach the run."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}
