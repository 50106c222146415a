"""Multiple choice: a row's options, and which of them its answer names."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from markscheme.questions.cells import text_of
from markscheme.questions.columns import Columns
from markscheme.questions.findings import Unreadable

Options = dict[str, str]
"""Each option's text, by its letter."""
Reading = Callable[[str, Options], str | None]
"""A way to take an answer as naming an option. Gives the letter."""

_LABELLED = re.compile(r"\(?([A-Za-z]) ?(?:\)|[.:](?=\s))\s*(.*)", re.DOTALL)
_LETTER = re.compile(r"(?:option |choice )?\(?([A-Z])[).]?", re.IGNORECASE)
_UNCLEAR = "gives the correct options as numbers that could {}. Give their letters."
_UNREADABLE = "'{}' cannot be read as options. Give a list, one option a line, or columns A, B, C…"


def options_of(row: Mapping[str, Any], columns: Columns) -> Options:
    if columns.one_option_each:
        texts = [text_of(row.get(column), column) for column in columns.one_option_each]
        return _lettered(ascii_uppercase, texts)
    column = next((column for column in columns.options if row.get(column)), None)
    if column is None:
        return {}
    value = _from_cell(row[column]) if isinstance(row[column], str) else row[column]
    if isinstance(value, list) and all(isinstance(item, dict) and "text" in item for item in value):
        value = {"label": [item.get("label") for item in value], "text": [item["text"] for item in value]}
    labels: Any = []
    if isinstance(value, dict):
        has_lists = isinstance(value.get("text"), list)
        labels, value = (
            (value.get("label"), value["text"]) if has_lists else (list(value), list(value.values()))
        )
    if not isinstance(value, list) or not 2 <= len(value) <= len(ascii_uppercase):
        raise Unreadable(_UNREADABLE.format(column))
    letters = [label.upper() for label in labels if _is_letter(label)] if isinstance(labels, list) else []
    has_letters = len(set(letters)) == len(letters) == len(value)
    return _lettered(letters if has_letters else ascii_uppercase, [text_of(item, column) for item in value])


def _is_letter(label: Any) -> bool:
    return isinstance(label, str) and len(label) == 1 and label.upper() in list(ascii_uppercase)


def _from_cell(cell: str) -> Any:
    """A list as JSON or pandas writes it in a cell, or options on lines or between bars or semicolons."""
    cell = cell.strip()
    if cell.startswith(("[", "{")) and len(cell) < 100_000:
        try:
            return json.loads(cell, parse_float=str)
        except (ValueError, RecursionError):
            return _from_python(cell)
    by_label = re.split(r"(?<![,;|\s])[,;|]?\s+(?=\(?[B-Zb-z] ?\))", cell)
    if _LABELLED.match(cell) and len(by_label) > 1 and "\n" not in cell:
        return by_label
    separator = next((mark for mark in "\n|;" if mark in cell), "\n")
    return [part for part in cell.split(separator) if part.strip()]


def _from_python(cell: str) -> Any:
    if re.search(r"""['"]\s+['"]""", cell):
        return None  # NumPy prints no commas, and Python would join the neighbours into one.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _lettered(letters: Sequence[str], texts: list[str]) -> Options:
    options = {letter: text for letter, text in zip(letters, texts, strict=False) if text}
    for _ in range(2):  # Some sets label twice: 'A)A)59'.
        labelled = {letter: _LABELLED.fullmatch(text) for letter, text in options.items()}
        if all(match and match[1].upper() == letter and match[2] for letter, match in labelled.items()):
            options = {letter: match[2] for letter, match in labelled.items() if match}
    return options


def with_options(text: str, options: Options) -> str:
    return "\n".join([text, "", *(f"{letter}) {option}" for letter, option in options.items())])


def _by_letter(answer: str, options: Options) -> str | None:
    if match := _LETTER.fullmatch(answer):
        return match[1].upper() if match[1].upper() in options else None
    match = _LABELLED.fullmatch(answer)
    return match[1].upper() if match and options.get(match[1].upper()) == match[2] else None


def _by_text(answer: str, options: Options) -> str | None:
    same = [letter for letter, text in options.items() if text == answer]
    alike = same or [letter for letter, text in options.items() if text.casefold() == answer.casefold()]
    return alike[0] if len(alike) == 1 else None


def _by_position(first: int) -> Reading:
    letters = {str(number): letter for number, letter in enumerate(ascii_uppercase, first)}
    return lambda answer, options: letters[answer] if letters.get(answer) in options else None


def letter_or_text(answer: str, options: Options) -> str | None:
    return _by_letter(answer, options) or _by_text(answer, options)


def choose_reading(answered: Sequence[tuple[str, Options]]) -> Reading:
    """The one way of naming options that fits a whole file: '2' may be a text, or count from 0 or 1."""
    others = [(answer, options) for answer, options in answered if not _by_letter(answer, options)]
    if not others:
        return _by_letter
    positions = [way for way in map(_by_position, (0, 1)) if all(way(*pair) for pair in others)]
    if all(_by_text(*pair) for pair in others):
        if any(way(*pair) != _by_text(*pair) for way in positions for pair in others):
            raise Unreadable(_UNCLEAR.format("be their texts or their positions"))
        return _by_text if all(_by_text(*pair) for pair in answered) else letter_or_text
    if len(positions) > 1:
        raise Unreadable(_UNCLEAR.format("count from 0 or from 1"))
    if not positions:
        return letter_or_text
    return lambda answer, options: _by_letter(answer, options) or positions[0](answer, options)
