"""What a row asks: its question, with the text on which that depends."""

import json
import re
from collections.abc import Mapping
from typing import Any

from markscheme.questions.cells import agreed, json_safe, list_in, text_of
from markscheme.questions.columns import Columns, is_empty
from markscheme.questions.messages import is_chat, text_of_chat

_ASKED_OF_A_PREMISE = {"cause": "What was the cause?", "effect": "What was the effect?"}
"""COPA and its translations give only the word."""
_TURNS = re.compile(r"turns(?:\.([0-9]{1,4}))?", re.IGNORECASE)


def turn_asked(columns: Columns) -> int | None:
    """Which of a list of `turns` is the question, from 0."""
    match = _TURNS.fullmatch(columns.question[0])
    return int(match[1] or 0) if match else None


def question_in(row: Mapping[str, Any], columns: Columns) -> str:
    text = agreed(row, columns.question, "--question-field", _question) or ""
    for column in columns.material:
        other = _passage(row.get(column), column)
        text = text if other.split() == text.split() else f"{text}\n\n{other}".strip()
    return text


def with_context(text: str, row: Mapping[str, Any], columns: Columns) -> str:
    passages = dict.fromkeys(_passage(row.get(column), column) for column in columns.context)
    # Some sets give the whole question in one column, and its parts again in others.
    new = [one for one in passages if not (text.startswith(one) or (len(one) > 20 and one in text))]
    return "\n\n".join([*new, _ASKED_OF_A_PREMISE.get(text, text)]) if new else text


def _question(value: Any, column: str) -> str:
    if isinstance(value, list) and value:
        if is_chat(value):
            return text_of_chat(value, column)
        if _TURNS.fullmatch(column):
            first = value[0].get("content", value[0]) if isinstance(value[0], dict) else value[0]
            return text_of_chat(first, column) if is_chat(first) else text_of(first, column)
    return text_of(value, column, "--question-field")


def _passage(value: Any, column: str) -> str:
    """A list of texts is so many paragraphs. Anything more intricate is sent whole, as JSON."""
    if isinstance(value, str) and value.startswith(("['", '["')):
        value = list_in(value) or value
    if is_empty(value) or not isinstance(value, list | dict):
        return "" if is_empty(value) else text_of(value, column)
    if is_chat(value):
        return text_of_chat(list(value), column)
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "\n\n".join(filter(None, (text_of(item, column) for item in value)))
    return json.dumps(json_safe(value), ensure_ascii=False)
