"""From the values in a row to text and metadata that can be stored."""

import json
import math
import unicodedata
from collections.abc import Mapping
from sys import intern
from typing import Any

from markscheme.core.text import shorten, storable
from markscheme.questions.columns import plain_name
from markscheme.questions.findings import Unreadable
from markscheme.questions.formats import Misread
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


def text_of(value: Any, column: str) -> str:
    """Empty where the value is missing."""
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
        return text_of(value[0], column)
    if isinstance(value, list | dict | tuple):
        raise Unreadable(f"'{column}' holds several values, not one text. Write it as one text, in quotes.")
    if isinstance(value, bytes):
        return text_of(value.decode(errors="replace"), column)
    return str(value).lower() if isinstance(value, bool) else str(value)


def agreed_text(row: Mapping[str, Any], columns: list[str], flag: str) -> str:
    """The text in these columns, which all have the same role."""
    text = chosen = ""
    for column in columns:
        other = text_of(row.get(column), column)
        if text and other and other.split() != text.split():
            raise Unreadable(f"'{chosen}' and '{column}' differ. Choose one with {flag}.")
        if not text:
            text, chosen = other, column
    return text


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
