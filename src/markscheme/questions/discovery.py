"""Which files under a folder hold questions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from markscheme.core.errors import InputError
from markscheme.questions.limits import MOST_FILES

_CLUTTER = re.compile(
    r"""
    \..* | ~\$.* | .*~ | \#.*\# | .*\.(swp|lock)                  # hidden, or an editor's
    | __MACOSX | __pycache__ | Thumbs\.db | desktop\.ini          # the system's
    | markscheme(\.toml|-temps) | .*\.db(-wal|-shm|-journal|\.locks)?  # ours
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_RUN_FILES = {"answers.jsonl", "evaluations.jsonl", "summary.md"}
_EXPORT_COLUMNS = {b"student_model", b"question_id", b"role", b"label"}


def files_under(folder: Path) -> list[Path]:
    """In natural order, without hidden files, lock files or markscheme's own outputs."""
    found = []
    for path in _walk(folder):
        found.append(path)
        if len(found) > MOST_FILES:
            raise InputError(f"{folder} holds more than {MOST_FILES:,} files. Name a folder inside it.")
    return sorted(found, key=lambda path: [_natural(part) for part in path.relative_to(folder).parts])


def _walk(top: Path) -> Iterator[Path]:
    visited = set()
    for name, folders, files in os.walk(top, onerror=_refuse, followlinks=True):
        folder = Path(name)
        real = folder.resolve()
        if real in visited or ("settings.json" in files and _RUN_FILES.intersection(files)):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(inner for inner in folders if not _CLUTTER.fullmatch(inner))
        paths = (folder / file for file in files if not _CLUTTER.fullmatch(file))
        yield from (path for path in paths if not _is_export(path))


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be opened: {error.strerror}.") from error


def _is_export(path: Path) -> bool:
    if path.suffix != ".csv" or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            header = file.readline(2000).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return False  # Reading it as questions will say why.
    first, *others = (name.strip(b'"\r\n') for name in header.split(b","))
    return first == b"run" and not _EXPORT_COLUMNS.isdisjoint(others)


def _natural(name: str) -> tuple[list[int | str], str]:
    """Class 9 sorts before Class 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
