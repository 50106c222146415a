"""YAML. Scalars stay as typed: `007` is not 7, `no` is not false and `1:30` is not 90."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import Contents, Row, latex
from markscheme.questions.formats.decoding import read_text
from markscheme.questions.formats.documents import REPEATED, rows_of_document
from markscheme.questions.limits import (
    CONTAINER,
    MEGABYTE,
    MOST_ALIAS_GROWTH,
    MOST_DEPTH,
    MOST_QUESTIONS,
    check_values,
    too_deep,
)

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {"": None, "~": None, "null": None, ".nan": None, ".NaN": None, "true": True, "false": False}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_MAY_HIDE_LATEX = re.compile(r"\\[bftrnaveLP][a-z]")


def read(source: Source) -> Contents:
    text = read_text(source)
    builder = _Builder(text)
    outline = builder.build()

    def rows() -> list[list[Row]]:
        for place in builder.cut_by_comments:
            source.notice(
                "has a text that ends at ' #', which starts a comment. If it goes on, quote it.", place
            )
        has_escapes = '"' in text and _MAY_HIDE_LATEX.search(text)
        return [rows_of_document(_Builder(text, source).build() if has_escapes else outline, source)]

    def document() -> Any:
        try:
            return _joined(list(yaml.load_all(text, _LOADER)))
        except (yaml.YAMLError, ValueError) as error:
            raise _explained(error, text) from error

    return Contents(rows, outline, document)


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not been reached."""

    anchor: str | None
    size_before: int
    values_before: int
    items: list[Any] = field(default_factory=list)


class _Builder:
    """Works from the parser's events, so the limits apply before anything is nested or expanded."""

    def __init__(self, text: str, restoring: Source | None = None) -> None:
        self._text, self._restoring = text, restoring
        self._open = [_Open(None, 0, 0)]
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = self._values = 0
        self._lines = re.split("[\n\x85\u2028\u2029]", text) if " #" in text else []
        self.cut_by_comments: list[str] = []

    def build(self) -> Any:
        try:
            for event in yaml.parse(self._text, _LOADER):
                self._take(event)
                check_values(self._values)
        except yaml.YAMLError as error:
            raise _explained(error, self._text) from error
        return _joined(self._open[0].items)

    def _take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value) + 1
            self._values += 1
            self._add(self._scalar(event), event.anchor, len(event.value) + 1, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._open.append(_Open(event.anchor, self._size, self._values))
            self._size += 1
            self._values += CONTAINER
            if len(self._open) > MOST_DEPTH + 1:
                raise too_deep(_line(event))
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self._open.pop()
            value = _mapping(done.items) if isinstance(event, yaml.MappingEndEvent) else done.items
            self._add(value, done.anchor, self._size - done.size_before, self._values - done.values_before)
        elif isinstance(event, yaml.AliasEvent):
            self._alias(event)

    def _add(self, value: Any, anchor: str | None, size: int, values: int) -> None:
        self._open[-1].items.append(value)
        if len(self._open[-1].items) > MOST_QUESTIONS:  # YAML is slow to parse, so stop early.
            raise Unreadable(f"has a list or mapping of more than {MOST_QUESTIONS:,} items. Shorten it.")
        if anchor:
            self._anchors[anchor] = value, size, values

    def _scalar(self, event: Any) -> Any:
        typed = event.value
        if event.style == '"' and self._restoring:
            return latex.restore(typed, self._restoring, _line(event), yaml=True)
        if event.style or event.tag:
            return typed
        if self._lines and " " in typed and typed[-1] not in ".?!":
            end = event.end_mark
            if self._lines[end.line].startswith(" #", end.column):
                self.cut_by_comments.append(_line(event))
        return int(typed) if _WHOLE_NUMBER.fullmatch(typed) else _CONSTANTS.get(typed, typed)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise Unreadable(
                "has an alias to nothing above it. Quote a text that starts with *.", _line(event)
            )
        value, size, values = self._anchors[event.anchor]
        self._values += values
        self._size += size
        if self._size > MOST_ALIAS_GROWTH * len(self._text) + MEGABYTE:
            raise Unreadable(
                f"has aliases that make it over {MOST_ALIAS_GROWTH} times larger. Use fewer.", _line(event)
            )
        self._open[-1].items.append(value)


def _mapping(items: list[Any]) -> dict[str, Any]:
    made: dict[str, Any] = {}
    inherited: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        name = "?" if isinstance(key, list | dict) else str(key)
        if name == "<<":
            for parent in value if isinstance(value, list) else [value]:
                inherited = parent | inherited if isinstance(parent, dict) else inherited
        elif name in made:
            made[REPEATED] = name
        else:
            made[name] = value
    return inherited | made if inherited else made


def _joined(documents: list[Any]) -> Any:
    """Several documents in one file read as one list."""
    documents = [document for document in documents if document is not None]
    if len(documents) == 1:
        return documents[0]
    return [item for one in documents for item in (one if isinstance(one, list) else [one])]


def _line(event: Any) -> str:
    return f"line {event.start_mark.line + 1}"


def _explained(error: Exception, text: str) -> Unreadable:
    mark = getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    if "nesting depth" in problem:  # The scanner looks ahead, and may meet a limit of its own first.
        return too_deep()
    if "escape" in problem or "hex" in problem:
        remedy = "Put LaTeX in single quotes, or double its backslashes."
    elif re.search(r"(?m)(^|[:-]) ?\xa0", text):
        remedy = "Replace no-break spaces, which come with text from a web page, with ordinary ones."
    else:
        remedy = "Indent with spaces, not tabs, and put a text that holds ': ' or a bracket in single quotes."
    return Unreadable(f"is not valid YAML ({problem}). {remedy}", f"line {mark.line + 1}" if mark else "")
