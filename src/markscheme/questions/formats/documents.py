"""Where the questions are in a JSON or YAML document."""

from collections.abc import Callable, Iterable
from typing import Any

from markscheme.core.text import shorten
from markscheme.questions import nesting
from markscheme.questions.columns import names_a_question, role_name
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import Contents, Row
from markscheme.questions.formats.decoding import read_text
from markscheme.questions.formats.tables import rows_of_table
from markscheme.questions.limits import check_rows
from markscheme.questions.messages import is_chat

REPEATED = "\0repeated"
"""Under this key, a parser notes a key that an object has twice: one of the values would be lost."""


class NotQuestions(Unreadable):
    """A sound document that is about something else, such as a tool's settings."""


def parsed_by(parse: Callable[[str], Any], source: Source) -> Contents:
    try:
        document = parse(read_text(source))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"cannot be read: {shorten(str(error), 200)}. Correct it.") from error
    return Contents(lambda: [rows_of_document(document, source)], document, lambda: document)


def rows_of_document(document: Any, source: Source) -> list[Row]:
    if isinstance(document, list):
        if document and all(isinstance(item, list) for item in document):
            return rows_of_table(list(enumerate(document, 1)), source, unit="item")
        return rows_of_items(_numbered(document, before=source.rows_before), source)
    if isinstance(document, dict) and (items := _items_of_object(document, source)):
        if REPEATED in document:
            raise Unreadable(repeated_key(document))
        return rows_of_items(items, source)
    raise NotQuestions(
        'holds no list of questions. Write [{"question": …, "solution": …}], '
        "or name the keys with --question-field and --solution-field."
    )


def rows_of_items(items: Iterable[tuple[str, Any]], source: Source) -> list[Row]:
    rows = []
    for place, item in items:
        if isinstance(item, dict) and REPEATED in item:
            source.bad_row(repeated_key(item), place)
        elif isinstance(item, dict) and item:
            rows.append((place, item))
        elif item not in (None, {}):
            source.bad_row('is not a record. Write it as {"question": …, "solution": …}.', place)
    return rows


def repeated_key(item: dict[str, Any]) -> str:
    return f"has the key '{shorten(item[REPEATED], 40)}' twice. Remove one, or start a new record."


def _numbered(items: list[Any], prefix: str = "", before: int = 0) -> list[tuple[str, Any]]:
    check_rows(len(items))
    return [(f"{prefix}item {number}", item) for number, item in enumerate(items, before + 1)]


def _items_of_object(document: dict[str, Any], source: Source) -> list[tuple[str, Any]]:
    def is_record(value: Any) -> bool:
        return nesting.is_record(value, source.options)

    lists = {key: v for key, v in document.items() if isinstance(v, list) and any(map(is_record, v))}
    if names_a_question(document, source.options):  # One question's options have a `text` too.
        lists = {
            key: v for key, v in lists.items() if role_name(key) not in ("choices", "options", "answers")
        }
    if lists:
        items = []
        # What the document says once for all its questions: a passage, or BIG-bench's instruction.
        shared = {key: document[key] for key in ("passage", "context", "task_prefix") if key in document}
        for key, records in lists.items():
            group = {"group": key} if len(lists) > 1 else {}
            grouped = [shared | group | record if is_record(record) else record for record in records]
            items += _numbered(grouped, f"{shorten(key, 30)} " if group else "")
        return items
    if names_a_question(document, source.options):
        return _numbered(_transposed(document) or [document])
    if any(map(is_record, document.values())):
        return [(f"'{shorten(key, 30)}'", v) for key, v in document.items() if isinstance(v, dict)]
    if is_record(document):
        return _numbered([document])
    # Records under 'questions' whose keys are unusual are still meant as questions.
    return _numbered(document["questions"]) if isinstance(document.get("questions"), list) else []


def _transposed(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table that is stored column by column, as pandas does unless told otherwise."""
    if not all(isinstance(column, list | dict) for column in columns.values()):
        return []
    if "turns" in columns or any(is_chat(column) or "stem" in column for column in columns.values()):
        return []  # One question, all of whose parts are nested.
    if len({len(column) for column in columns.values()}) > 1:
        raise Unreadable("has columns of different lengths. Give each question a record of its own.")
    records: dict[Any, dict[str, Any]] = {}
    for name, column in columns.items():
        for index, value in column.items() if isinstance(column, dict) else enumerate(column):
            records.setdefault(index, {})[name] = value
    return list(records.values())
