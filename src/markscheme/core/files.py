"""Write files whole or not at all, so that an interruption or a full disk leaves the last good ones."""

import contextlib
import glob
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from markscheme.core.errors import InputError


@contextlib.contextmanager
def drafts_of(*paths: Path) -> Iterator[list[Path]]:
    """A hidden file to write for each path. They take the paths' places only once all are written."""
    drafts: list[Path] = []
    moves: dict[Path, Path] = {}
    try:
        for path in paths:
            target = Path(os.path.realpath(path))
            if target.is_file() or target.is_dir():
                # Now, and not with half of the set replaced, if it is read-only or a spreadsheet holds it.
                path.open("ab").close()
            elif path.exists():  # A device or a pipe must stay one.
                drafts.append(path)
                continue
            drafts.append(draft := _draft_beside(target, len(drafts)))
            moves[draft] = target
            draft.write_bytes(b"")
        yield drafts
        for draft, target in moves.items():
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            with contextlib.suppress(OSError):
                shutil.copymode(target, draft)
        for draft, target in moves.items():
            draft.replace(target)
    except OSError as error:
        error.filename = dict(zip(map(str, drafts), paths, strict=False)).get(error.filename, error.filename)
        raise
    finally:
        for draft in moves:
            with contextlib.suppress(OSError):
                draft.unlink()


def write_whole(contents: Mapping[Path, str | bytes]) -> None:
    """Text is written as UTF-8."""
    with drafts_of(*contents) as drafts:
        for draft, content in zip(drafts, contents.values(), strict=True):
            draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


@contextlib.contextmanager
def writing_in(folder: Path, remedy: str) -> Iterator[None]:
    """Make the folder, and turn a failure to write in it into an InputError that ends with the remedy."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}. {remedy}") from error


def _draft_beside(target: Path, number: int) -> Path:
    """A name for this process's draft. Those that a killed process left are removed."""
    stem = f".{target.name[:50]}"
    for left in target.parent.glob(f"{glob.escape(stem)}.*-*.part"):
        with contextlib.suppress(OSError, ValueError, OverflowError):
            if _has_ended(int(left.suffixes[-2][1:].partition("-")[0])):
                left.unlink()
    return target.with_name(f"{stem}.{os.getpid()}-{number}.part")


def _has_ended(process_id: int) -> bool:
    if os.name != "posix":  # On Windows, signal 0 is Ctrl-C.
        return process_id != os.getpid()
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return True
    return False
