"""From the values in a row to text and metadata that can be stored."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from sys import intern
from typing import Any, TypeVar

from markscheme.core.text import shorten, storable
from markscheme.questions.columns import plain_name
from markscheme.questions.findings import Unreadable
from markscheme.questions.limits import MEGABYTE, MOST_DEPTH, MOST_METADATA_TEXT, JsonBudget, too_deep

_SPREADSHEET_ERRORS = {
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#ERROR!",
}
_ANALYSED = {
    "topic": ("topic", "subject", "category", "chapter", "domain", "type"),
    "difficulty": ("difficulty", "difficultylevel", "level"),
}
_PYTHON_TEXT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_TEXTS = re.compile(rf"\[(?:(?:{_PYTHON_TEXT})\s*+)++\]")
_Read = TypeVar("_Read", str, list[str])


class Misread(str):
    """A cell that a spreadsheet has changed: good enough for metadata, but not to ask or to mark by."""

    __slots__ = ("why",)
    why: str

    def __new__(cls, text: str, why: str = "") -> "Misread":
        cell = super().__new__(cls, text)
        cell.why = why
        return cell


def text_of(value: Any, column: str, flag: str = "") -> str:
    """Empty where the value is missing. `flag` could name a part of the column instead."""
    if type(value) is str:
        text = storable(value.rstrip("\0").strip())  # Fixed-width exports pad with NUL.
        if len(text) < 8 and text in _SPREADSHEET_ERRORS:
            raise Unreadable(f"'{column}' holds the spreadsheet error {text}. Correct the cell.")
        return text
    if isinstance(value, Misread):
        raise Unreadable(f"'{column}' {value.why}")
    if value is None or value == [] or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list):
        return text_of(value[0], column, flag)
    if isinstance(value, list | dict | tuple):
        part = next(iter(value), "") if isinstance(value, dict) else 0
        naming = f", or name a part of it, such as {flag} {column}.{shorten(str(part), 40)}" if flag else ""
        raise Unreadable(f"'{column}' holds several values. Write it as one text, in quotes{naming}.")
    if isinstance(value, bytes):
        return text_of(value.decode(errors="replace"), column)
    return str(value).lower() if isinstance(value, bool) else str(value)


def agreed(
    row: Mapping[str, Any], columns: list[str], flag: str, read: Callable[[Any, str], _Read]
) -> _Read | None:
    """What these columns hold, which all have the same role."""
    held, chosen = None, ""
    for column in columns:
        other = read(row.get(column), column)
        if held and other and _words(other) != _words(held):
            raise Unreadable(f"'{chosen}' and '{column}' differ. Choose one with {flag}.")
        if not held:
            held, chosen = other, column
    return held


def _words(held: str | list[str]) -> list[str]:
    return (held if isinstance(held, str) else " ".join(held)).split()


def list_in(cell: str) -> Any:
    """The list or object that JSON, pandas or NumPy wrote in a cell. None if it holds neither."""
    if not cell.startswith(("[", "{")) or len(cell) > 100_000:
        return None
    try:
        return json.loads(cell, parse_float=str)
    except (ValueError, RecursionError):
        pass
    # NumPy prints no commas, and Python would join the neighbours into one.
    if _NUMPY_TEXTS.fullmatch(cell):
        cell = f"[{', '.join(re.findall(_PYTHON_TEXT, cell))}]"
    elif re.search(r"""['"]\s+['"]""", cell):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def metadata_of(row: Mapping[str, Any], used: frozenset[str], budget: JsonBudget) -> dict[str, Any]:
    """The other columns, with those of a nested `metadata`, and `topic` and `difficulty` as text."""
    metadata: dict[str, Any] = {}
    for column, value in row.items():
        if column in used:
            continue
        nested = _nested(value, budget) if plain_name(column) == "metadata" else None
        for key, item in nested.items() if nested is not None else [(column, value)]:
            if (safe := json_safe(item)) not in (None, ""):
                metadata[intern(storable(key.strip().removeprefix("metadata.")))] = safe
    for key, synonyms in _ANALYSED.items():
        if type(metadata.get(key)) is not str:
            _fill(metadata, key, synonyms)
    return metadata


def _fill(metadata: dict[str, Any], key: str, synonyms: tuple[str, ...]) -> None:
    names = {plain_name(name): name for name in metadata}
    if name := next((names[synonym] for synonym in synonyms if synonym in names), None):
        value = metadata.pop(name) if plain_name(name) == key else metadata[name]
        metadata[key] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _nested(value: Any, budget: JsonBudget) -> dict[str, Any] | None:
    if isinstance(value, str) and value.startswith("{"):  # A table holds it as JSON in a cell.
        budget.spend(value)
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def json_safe(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        if len(value) > MOST_METADATA_TEXT:
            raise Unreadable(f"has a value of more than {MOST_METADATA_TEXT // MEGABYTE} MB. Remove it.")
        text = storable(str(value).strip())
        # Labels repeat, and must be equal however their accents were typed.
        return intern(unicodedata.normalize("NFC", text)) if len(text) < 100 else text
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth >= MOST_DEPTH:
        raise too_deep()
    if isinstance(value, dict):
        return {storable(str(key)): json_safe(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item, depth + 1) for item in value]
    return None if isinstance(value, bytes) else shorten(str(value), 100)
