"""Multiple choice: a row's options, however they are written."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from markscheme.core.text import digest
from markscheme.questions.cells import list_in, text_of
from markscheme.questions.columns import Columns, is_empty, is_scores, mark_of, role_name
from markscheme.questions.findings import Unreadable

Options = dict[str, str]
"""Each option's text, by its letter."""

LABELLED = re.compile(r"\(?([A-Za-z]) ?(?:\)|[.:](?=\s))\s*(.*)", re.DOTALL)
_TEXT_KEYS = ("text", "choices", "answer", "option", "content", "value")
_UNREADABLE = (
    "'{}' cannot be read as options. Give a list of 2 to 26, one option a line, or columns A, B, C…; "
    "name other columns with --options-field, or send no options with --options-field none."
)


@dataclass(frozen=True, slots=True)
class Offer:
    options: Options
    right: str = ""
    """The letters, where the way in which the options are written settles them."""
    is_scored: bool = False


def offer_in(row: Mapping[str, Any], columns: Columns, question: str, keys: list[str]) -> Offer:
    """`keys` are the row's references. `question` fixes the order of options that must be shuffled."""
    if columns.one_option_each:
        texts = [text_of(row.get(column), column) for column in columns.one_option_each]
        return Offer(_lettered(ascii_uppercase, texts))
    if columns.wrong_answers:
        wrong = [text for column in columns.wrong_answers for text in _wrong_answers(row.get(column), column)]
        if len({*keys, *wrong}) > len(ascii_uppercase):
            raise Unreadable(_UNREADABLE.format(columns.wrong_answers[0]))
        return _shuffled([*keys, *wrong], keys, question) if keys and wrong else Offer({})
    column = next((column for column in columns.options if row.get(column)), None)
    if column is None:
        return Offer({})
    labels, items, marks = _parts(row[column], column)
    if not isinstance(items, list) or not 2 <= len(items) <= len(ascii_uppercase):
        raise Unreadable(_UNREADABLE.format(column))
    texts = [text_of(item, column) for item in items]
    letters = [label.upper() for label in labels if _is_letter(label)]
    has_letters = len(set(letters)) == len(letters) == len(texts)
    order = letters if has_letters else list(ascii_uppercase)
    options = _lettered(order, texts)
    if columns.answer == columns.options:
        best = _best_scored(marks, len(texts), column)
        if role_name(column) == "mc1targets":  # Its right option always comes first.
            return _shuffled(texts, [texts[place] for place in best], question)
        return Offer(options, ", ".join(order[place] for place in best), is_scored=True)
    pairs = zip([] if has_letters else labels, order, strict=False)
    by_label = {str(label): letter for label, letter in pairs if label is not None}
    is_labelled = all(by_label.get(key) in options for key in keys)
    return Offer(options, ", ".join(sorted(by_label[key] for key in keys)) if is_labelled else "")


def with_options(text: str, options: Options) -> str:
    return "\n".join([text, "", *(f"{letter}) {option}" for letter, option in options.items())])


def _parts(value: Any, column: str) -> tuple[list[Any], Any, Any]:
    """The options' own labels, their texts, and their scores."""
    value = _from_cell(value) if isinstance(value, str) else value
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        key = next((key for key in _TEXT_KEYS if all(key in item for item in value)), None)
        labels = [item.get("label", item.get("key")) for item in value]
        return labels, key and [item[key] for item in value], [mark_of(item) for item in value]
    if not isinstance(value, dict):
        return [], value, None
    if key := next((key for key in _TEXT_KEYS if isinstance(value.get(key), list)), None):
        own = value.get("label")
        return own if isinstance(own, list) else [], value[key], value.get("labels")
    if is_scores(column):
        return [], list(value), list(value.values())
    return list(value), list(value.values()), None


def _best_scored(marks: Any, count: int, column: str) -> list[int]:
    words = {"true": 1, "false": 0, "none": 0}
    try:
        scores = [float(words.get(str(mark).lower(), mark)) for mark in marks]
    except (TypeError, ValueError):
        scores = []
    if len(scores) != count or not max(scores) > 0:
        raise Unreadable(f"'{column}' marks no option as right. Give the right one a score of 1.")
    return [place for place, score in enumerate(scores) if score == max(scores)]


def _shuffled(texts: list[str], right: list[str], question: str) -> Offer:
    """Ranked by a hash, so that a question keeps its order on any machine, in any file, with any seed."""
    ranked = sorted(set(texts), key=lambda text: digest([question, text]))
    options = dict(zip(ascii_uppercase, ranked, strict=False))
    return Offer(options, ", ".join(letter for letter, text in options.items() if text in right))


def _wrong_answers(value: Any, column: str) -> list[str]:
    if isinstance(value, str) and role_name(column).endswith("s"):
        value = _from_cell(value) or value
    items = value if isinstance(value, list) else [value]
    return [text_of(item, column) for item in items if not is_empty(item)]


def _is_letter(label: Any) -> bool:
    return isinstance(label, str) and len(label) == 1 and label.upper() in list(ascii_uppercase)


def _from_cell(cell: str) -> Any:
    """A list as JSON or pandas writes it in a cell, or options on lines or between bars or semicolons."""
    cell = cell.strip()
    if cell.startswith(("[", "{")) and len(cell) < 100_000:
        return list_in(cell)
    by_label = re.split(r"(?<![,;|\s])(?:\s?[,;|])?\s+(?=\(?[B-Zb-z] ?\))", cell)
    if LABELLED.match(cell) and len(by_label) > 1 and "\n" not in cell:
        return by_label
    separator = next((mark for mark in "\n|;" if mark in cell), "\n")
    parts = [part for part in cell.split(separator) if part.strip()]
    return re.split(r",?\s+(?=[B-Z][.:]\s)", cell) if len(parts) == 1 and LABELLED.match(cell) else parts


def _lettered(letters: Sequence[str], texts: list[str]) -> Options:
    options = {letter: text for letter, text in zip(letters, texts, strict=False) if text}
    for _ in range(2):  # Some sets label twice: 'A)A)59'.
        labelled = {letter: LABELLED.fullmatch(text) for letter, text in options.items()}
        if all(match and match[1].upper() == letter and match[2] for letter, match in labelled.items()):
            options = {letter: match[2] for letter, match in labelled.items() if match}
    return options
