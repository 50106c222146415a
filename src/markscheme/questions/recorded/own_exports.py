"""Our own answers.csv and answers.jsonl, whose `final_answer` is the student's and no reference."""

import re
from collections.abc import Collection
from typing import Any

from markscheme.core.records import Status
from markscheme.questions.cells import list_in
from markscheme.questions.formats import Row
from markscheme.questions.messages import is_chat

_OURS = {"run", "student_model", "question_id", "repeat", "question", "answer", "status"}
_LAST_OF_OURS = "overall"
_GUARDED = re.compile(r"'(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_RENAMED = {
    "solution": "solution",
    "reference_answer": "final answer",
    "finish_reason": "finish reason",
    "latency_seconds": "seconds",
    "prompt_tokens": "prompt tokens",
    "completion_tokens": "completion tokens",
    "context": "retrieved context",
    **{name: name for name in ("question_id", "topic", "difficulty", "error")},
}


def is_ours(names: Collection[str]) -> bool:
    return _OURS.issubset(names)


def as_anyones(rows: list[Row], names: list[str]) -> list[list[Row]]:
    """Under the names that any other file would use. Scripted conversations are a table of their own."""
    renamed = [(place, _renamed(row, names)) for place, row in rows]
    tables = ([row for row in renamed if column in row[1]] for column in ("question", "turns"))
    return [table for table in tables if table]


def _renamed(row: dict[str, Any], names: list[str]) -> dict[str, Any]:
    row = {name: _unguarded(value) for name, value in row.items()} | (row.get("columns") or {})
    users_own = names[names.index(_LAST_OF_OURS) + 1 :] if _LAST_OF_OURS in names else []
    plain: dict[str, Any] = {"metadata": {name: row.get(name) for name in users_own if name not in _RENAMED}}
    plain |= {new: row.get(old) for old, new in _RENAMED.items()}
    response = (row.get("answer") or "") if row.get("status") == Status.OK else None
    plain |= {"model": row.get("name") or row.get("student_model"), "response": response}
    messages = list_in(str(row.get("conversation") or ""))
    asked = {"role": "user", "content": row.get("question")}
    if not (is_chat(messages) and asked in messages):
        return plain | {"question": row.get("question")}
    is_scripted = messages[0] == asked and sum(one["role"] == "user" for one in messages) > 1
    if not is_scripted:
        return plain | {"question": messages[:-1] if messages[-1]["role"] == "assistant" else messages}
    turns, replies = (
        [one["content"] for one in messages if one["role"] == role] for role in ("user", "assistant")
    )
    return plain | {"turns": turns, "response": response if response is None else replies}


def _unguarded(value: Any) -> Any:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return value[1:] if isinstance(value, str) and _GUARDED.match(value) else value
