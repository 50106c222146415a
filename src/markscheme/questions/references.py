"""A row's references: one text, or a list of which any is right."""

import re
from collections.abc import Mapping
from typing import Any

from markscheme.questions.cells import agreed, list_in, text_of
from markscheme.questions.columns import Columns, plain_name, role_name

_FLAG = "--solution-field"
_TEXT_KEYS = ("value", "text", "answer", "aliases")
_LIST_OF_TEXTS = re.compile(r"""\[\s*['"]""")


def references_in(row: Mapping[str, Any], columns: Columns, turn: int | None) -> tuple[list[str], list[str]]:
    """The worked solutions and the short answers. With `turn`, a list has one for each turn."""

    def read(value: Any, column: str) -> list[str]:
        if turn is not None and isinstance(value, str) and value.startswith(('["', "['")):
            value = list_in(value) or value
        if turn is not None and isinstance(value, list):
            value = value[turn] if turn < len(value) else None
        return _texts(value, column)

    worked = agreed(row, columns.worked, _FLAG, read) or []
    is_scored = bool(columns.options) and columns.answer == columns.options
    answers = [] if is_scored else agreed(row, columns.answer, _FLAG, read) or []
    if len(worked) > 1 and (answers or is_scored or _is_steps(columns.worked[0])):
        worked = ["\n\n".join(worked)]
    return worked, answers


def references_by_turn(row: Mapping[str, Any], columns: Columns, count: int) -> list[str]:
    """Empty unless an earlier turn has one of its own. A single text is the last turn's."""
    found = (references_in(row, columns, turn) for turn in range(count))
    texts = ["\n\nFinal answer: ".join(each[0] for each in pair if each) for pair in found]
    values = (row.get(column) for column in (*columns.worked, *columns.answer))
    is_listed = any(isinstance(list_in(v) if isinstance(v, str) else v, list) for v in values)
    return texts if is_listed and any(texts[:-1]) else []


def _is_steps(column: str) -> bool:
    """Of a list of steps only the last is the result, so they are no alternatives."""
    return role_name(column) in ("rationale", "explanation", "working", "reasoning", "steps")


def _texts(value: Any, column: str) -> list[str]:
    if isinstance(value, str):
        # Under a singular name, such a text may be the answer to "what does this program print?".
        if not (_LIST_OF_TEXTS.match(value) and plain_name(column).endswith("s") and list_in(value)):
            return [text] if (text := text_of(value, column)) else []
        value = list_in(value)
    items = _within(value) if isinstance(value, dict) else value if isinstance(value, list) else [value]
    inner = (each for item in items for each in (_within(item) if isinstance(item, dict) else [item]))
    return list(dict.fromkeys(filter(None, (text_of(each, column, _FLAG) for each in inner))))


def _within(answer: dict[str, Any]) -> list[Any]:
    """SQuAD's `text`, and TriviaQA's `value` with its `aliases`."""
    fields = {plain_name(str(key)): value for key, value in answer.items()}
    found = [fields[key] for key in _TEXT_KEYS if key in fields]
    if not found or "unit" in fields or "units" in fields:
        return [answer]
    return [item for value in found for item in (value if isinstance(value, list) else [value])]
