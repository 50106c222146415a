"""How much a set of questions may hold. docs/questions.md states the same figures."""

from markscheme.suites.findings import Unreadable

MEGABYTE = 2**20
MOST_FILE_BYTES = 256 * MEGABYTE
"""After decompression."""
MOST_FILES = 100_000
MOST_QUESTIONS = 1_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 20_000_000
MOST_DEPTH = 50
MOST_ALIAS_GROWTH = 20
"""YAML aliases may stand for this many times the file's own size, plus a megabyte."""
MOST_IMAGE_BYTES = 5 * MEGABYTE
MOST_BYTES_OF_IMAGES = 512 * MEGABYTE


def check_size(size: int) -> None:
    if size > MOST_FILE_BYTES:
        raise Unreadable(f"holds more than {MOST_FILE_BYTES // MEGABYTE} MB. Use a part of it, or split it.")


def check_rows(count: int) -> None:
    if count > MOST_QUESTIONS:
        raise Unreadable(f"has more than {MOST_QUESTIONS:,} rows. Use a part of it.")


def too_deep(place: str = "") -> Unreadable:
    return Unreadable(f"is nested more than {MOST_DEPTH} levels deep. Flatten it.", place)
