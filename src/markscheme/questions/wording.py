"""What a row asks: its question, with the text on which that depends."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markscheme.core.records import Message
from markscheme.questions.cells import agreed, json_safe, list_in, text_of
from markscheme.questions.columns import Columns, is_empty
from markscheme.questions.messages import is_chat, split_off_question, text_of_chat, texts_of_turns

_ASKED_OF_A_PREMISE = {"cause": "What was the cause?", "effect": "What was the effect?"}
"""COPA and its translations give only the word."""
_ONE_TURN = re.compile(r"turns\.([0-9]{1,4})", re.IGNORECASE)


class Asked(NamedTuple):
    text: str
    history: Sequence[Message] = ()
    later_turns: Sequence[str] = ()


def is_turns(columns: Columns) -> bool:
    return columns.question[0].casefold() == "turns"


def turn_asked(columns: Columns) -> int | None:
    """Which of a list of `turns` is the question, from 0, where --question-field names just one."""
    match = _ONE_TURN.fullmatch(columns.question[0])
    return int(match[1]) if match else None


def question_in(row: Mapping[str, Any], columns: Columns) -> Asked:
    column = columns.question[0]
    value = row.get(column)
    if isinstance(value, str) and is_turns(columns):  # A table holds a list as text.
        value = list_in(value) or value
    if is_chat(value) and all(
        is_empty(row.get(other)) or row[other] == value for other in columns.question[1:]
    ):
        history, text = split_off_question(value, column)
        return Asked(text, history)
    if isinstance(value, list) and value and is_turns(columns):
        text, *later = texts_of_turns(value, column)
        return Asked(text, later_turns=later)
    return Asked(agreed(row, columns.question, "--question-field", _question) or "")


def with_material(text: str, row: Mapping[str, Any], columns: Columns) -> str:
    for column in columns.material:
        other = passage(row.get(column), column)
        text = text if other.split() == text.split() else f"{text}\n\n{other}".strip()
    return text


def with_context(text: str, row: Mapping[str, Any], columns: Columns) -> str:
    passages = dict.fromkeys(passage(row.get(column), column) for column in columns.context)
    # Some sets give the whole question in one column, and its parts again in others.
    new = [one for one in passages if not (text.startswith(one) or (len(one) > 20 and one in text))]
    return "\n\n".join([*new, _ASKED_OF_A_PREMISE.get(text, text)]) if new else text


def _question(value: Any, column: str) -> str:
    return text_of_chat(value, column) if is_chat(value) else text_of(value, column, "--question-field")


def passage(value: Any, column: str) -> str:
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
