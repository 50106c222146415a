"""How much a set of questions may hold. docs/questions.md states the same figures."""

import re

from markscheme.questions.findings import Unreadable

MEGABYTE = 2**20
MOST_FILE_BYTES = 256 * MEGABYTE
"""After decompression."""
MOST_FILES = 100_000
MOST_QUESTIONS = 1_000_000
MOST_RECORDED = 5_000_000
"""Recorded answers in one command, missing ones included."""
MOST_SHEETS = 2_000
MOST_COLUMNS = 20_000
MOST_VALUES = 20_000_000
"""In one file. Each takes far more room in memory than the two or three bytes that can describe it."""
CONTAINER = 5
"""How many values a list or an object counts as."""
MOST_METADATA_TEXT = 20 * MEGABYTE
MOST_DEPTH = 50
MOST_TURNS = 100
MOST_ALIAS_GROWTH = 20
"""YAML aliases may stand for this many times the file's own size, plus a megabyte."""
MOST_IMAGE_BYTES = 5 * MEGABYTE
MOST_BYTES_OF_IMAGES = 512 * MEGABYTE

JSON_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_JSON_PIECE = re.compile(rf'(?:[^"]++|{JSON_STRING}){{1,10000}}+', re.DOTALL)


def check_size(size: int) -> None:
    if size > MOST_FILE_BYTES:
        raise Unreadable(f"holds more than {MOST_FILE_BYTES // MEGABYTE} MB. Use a part of it, or split it.")


def check_rows(count: int) -> None:
    if count > MOST_QUESTIONS:
        raise Unreadable(f"has more than {MOST_QUESTIONS:,} rows. Use a part of it.")


def check_values(count: int) -> None:
    if count > MOST_VALUES:
        raise Unreadable(
            f"has too many cells or values: a file may hold {MOST_VALUES:,}. "
            "Remove empty columns and bulky metadata, or split the file."
        )


class JsonBudget:
    """Counts the values in JSON texts before they are parsed."""

    def __init__(self) -> None:
        self._count = 0

    def spend(self, text: str) -> None:
        if self._count + (at_most := _marks(text)) <= MOST_VALUES // 2:
            self._count += at_most
            return
        for piece in _JSON_PIECE.finditer(text):  # Slower, but a brace within a string is no object.
            self._count += _marks(re.sub(JSON_STRING, "", piece[0], flags=re.DOTALL))
            check_values(self._count)


def _marks(text: str) -> int:
    return text.count(",") + (CONTAINER - 1) * (text.count("[") + text.count("{"))


def too_deep(place: str = "") -> Unreadable:
    return Unreadable(f"is nested more than {MOST_DEPTH} levels deep. Flatten it.", place)
