"""JSON and JSON Lines, told apart by what the file holds and not by its name."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markscheme.questions.findings import MOST_LISTED, Source, Unreadable
from markscheme.questions.formats import Contents, Row, latex, suffix_of
from markscheme.questions.formats.decoding import read_text
from markscheme.questions.formats.documents import REPEATED, rows_of_document, rows_of_items
from markscheme.questions.limits import JSON_STRING, JsonBudget, check_rows, too_deep

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_STRING_OR_SURPLUS = re.compile(rf"{JSON_STRING}|{_COMMENT}|,(?=(?:\s|//[^\n]*+)*+[\]}}])", re.DOTALL)
_ESCAPE = re.compile(r'\\(?:(["\\/bfnrt]|u[0-9a-fA-F]{4})|)')
_MAY_HIDE_LATEX = re.compile(r"\\(?<!\\\\)(?:[bftr]|n(?=[aeimopsuclgr])|u000[8c])[a-z]")


def read(source: Source) -> Contents:
    text = read_text(source)
    JsonBudget().spend(text)
    repaired: list[int] = []
    try:
        values = _parse(text, _AS_TYPED)
    except json.JSONDecodeError:
        text = _tidied(text, repaired)
        values = _parse_or_explain(text, source)
    may_hide_latex = _MAY_HIDE_LATEX.search(text) is not None
    is_lines = len(values) != 1 or (suffix_of(source.path) != ".json" and _is_one_line(text, values[0][1]))

    def rows() -> list[list[Row]]:
        for line in repaired:
            source.notice(latex.REPAIRED, f"line {line}")
        if len(values) == 1 and (source.piece is None or isinstance(values[0][1], list)):
            found = rows_of_document(values[0][1], source)
        else:
            items = ((f"line {n}", item) for n, v in values for item in (v if isinstance(v, list) else [v]))
            found = rows_of_items(items, source)
        if may_hide_latex:
            for index, (place, row) in enumerate(found):
                found[index] = place, latex.restore_row(row, source, place, is_damaged=bool(repaired))
        return [found]

    def whole(parsed: list[tuple[int, Any]]) -> Any:
        return [value for _, value in parsed] if is_lines else parsed[0][1]

    def document() -> Any:
        # Reading the file again spares plain questions from holding its text in memory.
        try:
            return whole(_parse(_tidied(read_text(source), []), json.JSONDecoder(strict=False)))
        except ValueError as error:
            raise Unreadable(f"is not valid JSON: {error}.") from error

    return Contents(rows, whole(values), document)


def _is_one_line(text: str, value: Any) -> bool:
    return isinstance(value, dict) and "\n" not in text.strip()


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for _, value in pairs:
        if type(value) is not str or len(value) > 30:
            return _checked(pairs)
    return _shared(tuple(pairs))


def _checked(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) < len(pairs):
        for key, value in pairs:
            if made[key] is not value and made[key] != value:
                made[REPEATED] = key
    return made


_shared = lru_cache(maxsize=256)(_checked)
"""The same few labels recur in every question's metadata, and would take a third of the memory."""


def _float(typed: str) -> float | str:
    """`2.50` says how far an answer is rounded, which a float would forget."""
    return number if repr(number := float(typed)) == typed else typed


_AS_TYPED = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=_float,
    parse_int=lambda typed: int(typed) if len(typed) < 16 else typed,
    parse_constant=lambda name: None if name == "NaN" else name,
    strict=False,
)


def _parse(text: str, decoder: json.JSONDecoder) -> list[tuple[int, Any]]:
    """Each value in the text, with the line on which it starts."""
    values: list[tuple[int, Any]] = []
    line, counted_to, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and (start := gap.end()) < len(text):
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise too_deep(f"line {line}") from None
        values.append((line, value))
        check_rows(len(values))
    return values


def _tidied(text: str, repaired: list[int]) -> str:
    """Blank out comments and trailing commas, and double stray backslashes, noting their lines."""
    line, counted_to = 1, 0

    def tidy(match: re.Match[str]) -> str:
        nonlocal line, counted_to
        token = match[0]
        if not token.startswith('"'):
            return re.sub(r"[^\n]", " ", token)
        if "\\" not in token or all(_ESCAPE.findall(token)):
            return token
        line, counted_to = line + text.count("\n", counted_to, match.start()), match.start()
        repaired.append(line)
        # Whoever typed \end with one backslash meant the \\ between a matrix's rows as it stands.
        as_typed = {None, "\\"} if re.search(r"(?<!\\)\\end\{", token) else {None}
        return _ESCAPE.sub(lambda escape: escape[0] * 2 if escape[1] in as_typed else escape[0], token)

    return _STRING_OR_SURPLUS.sub(tidy, text)


def _parse_or_explain(text: str, source: Source) -> list[tuple[int, Any]]:
    try:
        return _parse(text, _AS_TYPED)
    except json.JSONDecodeError as error:
        fault = error
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    check_rows(len(lines))
    if lines[0][1].startswith("[") or 2 * sum(line.startswith("{") for _, line in lines) <= len(lines):
        raise Unreadable(_advice(fault), f"line {fault.lineno}, column {fault.colno}")
    # One record a line, so each faulty line can be named, and the sound ones checked.
    values, faults = [], 0
    for number, line in lines:
        try:
            values += [(number, value) for _, value in _parse(line, _AS_TYPED)]
        except json.JSONDecodeError as error:
            source.bad_row(_advice(error), f"line {number}")
            if (faults := faults + 1) > 50 * MOST_LISTED:
                raise Unreadable("has too many faulty lines to read on. Save it again.") from None
    return values


def _advice(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    if found and found in "'‘“”":
        remedy = 'Put keys and texts in straight double quotes (").'
    elif not found or error.msg.startswith("Unterminated"):
        remedy = "It looks cut short: close the quote or bracket, or save it again."
    else:
        remedy = r"Look there for a missing comma, or a quote inside a text that should be \"."
    return f"is not valid JSON ({error.msg.removesuffix(' starting at')}). {remedy}"
