"""Make columns of what records hold further in: dotted paths, `question.stem`, a passage's questions."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.questions.cells import list_in
from markscheme.questions.columns import HOLDERS, LAST_REPLY, named, names_a_question, question_columns
from markscheme.questions.limits import check_rows
from markscheme.questions.messages import split_off_reply
from markscheme.questions.spool import Spool, like

_Row = tuple[str, dict[str, Any]]
Table = list[_Row] | Spool[_Row]
_GROUPS = ("paragraphs", "qas", "qa_pairs", "questions")
_MOST_GROUPS_DEEP = 3


def is_record(value: Any, options: QuestionOptions) -> bool:
    """Whether it holds a question, or several."""
    if not isinstance(value, dict):
        return False
    held = (value.get(holder) for holder in HOLDERS)
    return (
        names_a_question(value, options)
        or _group_in(value) is not None
        or any(isinstance(inner, dict) and "question" in inner for inner in held)
    )


def flattened(rows: Table, options: QuestionOptions) -> Table:
    """Rows that need no change are not copied."""
    if any(_group_in(row) or _side_by_side(row) for _, row in rows[:100]):
        grouped, rows = rows, like(rows, ())
        for place, row in grouped:
            for one in _ungrouped(place, row, _MOST_GROUPS_DEEP):
                rows.append(one)
            check_rows(len(rows))
    fields = [options.question_field, options.solution_field, *options.context_field, *options.options_field]
    for path in filter(None, [*fields, *options.answer_field, options.model_field]):
        if "." in path and not named(names_in(rows), path):
            rows = like(rows, ((place, _with_path(row, path)) for place, row in rows))
    asked = question_columns(names_in(rows), options)
    if not asked or "." in asked[0] or any(isinstance(row.get(asked[0]), dict) for _, row in rows):
        rows = like(rows, ((place, _opened(row)) for place, row in rows))
        asked = question_columns(names_in(rows), options)
    for index, (place, row) in enumerate(rows if asked else ()):
        value = row.get(asked[0])
        if isinstance(value, str) and value.startswith("[{"):  # A table holds messages as text.
            value = list_in(value)
        if isinstance(value, list) and (parts := split_off_reply(value)):
            rows[index] = place, {**row, asked[0]: parts[0]} | ({LAST_REPLY: parts[1]} if parts[1] else {})
    return rows


def names_in(rows: Iterable[_Row]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(row for _, row in rows)))


def _group_in(record: dict[str, Any]) -> str | None:
    for key in _GROUPS:
        items = record.get(key)
        if isinstance(items, list) and items and isinstance(items[0], dict) and "question" not in record:
            return key if {"question", *_GROUPS} & {str(name).casefold() for name in items[0]} else None
    return None


def _ungrouped(place: str, record: dict[str, Any], levels: int) -> Iterator[_Row]:
    """Each question of a passage, with the passage's own columns."""
    key = _group_in(record) if levels else None
    if key is None:
        split = enumerate(_side_by_side(record), 1)
        yield from [(f"{place} question {number}", one) for number, one in split] or [(place, record)]
        return
    shared = {name: value for name, value in record.items() if name != key}
    for number, item in enumerate(record[key], 1):
        own = item if isinstance(item, dict) else {}
        yield from _ungrouped(f"{place} {key} {number}", shared | own, levels - 1)


def _side_by_side(record: dict[str, Any]) -> list[dict[str, Any]]:
    """RACE gives a passage's questions, their options and their answers as lists of one length."""
    questions = record.get("questions")
    if not isinstance(questions, list) or "question" in record:
        return []
    lists = {name: v for name, v in record.items() if isinstance(v, list) and len(v) == len(questions)}
    own = {name: v for name, v in lists.items() if name in ("questions", "options", "choices", "answers")}
    count = len(questions) if "answers" in own else 0
    return [record | {name: value[place] for name, value in own.items()} for place in range(count)]


def _opened(record: dict[str, Any]) -> dict[str, Any]:
    opened: dict[str, Any] = {}
    for name, value in record.items():
        is_holder = isinstance(value, dict) and name.casefold() in HOLDERS
        opened |= {f"{name}.{key}": inner for key, inner in value.items()} if is_holder else {name: value}
    return opened


def _with_path(record: dict[str, Any], path: str) -> dict[str, Any]:
    value: Any = record
    for step in path.split("."):
        value = _step(list_in(value) if isinstance(value, str) else value, step)
    return record if value is None else {**record, path: value}


def _step(value: Any, step: str) -> Any:
    """A key of an object; a position in a list, from 0; or a key of each object in a list."""
    if isinstance(value, dict):
        return next((value[key] for key in named([k for k in value if isinstance(k, str)], step)), None)
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        return value[int(step)] if len(step) < 9 and int(step) < len(value) else None
    found = [_step(item, step) for item in value if isinstance(item, dict)]
    return found if any(item is not None for item in found) else None
