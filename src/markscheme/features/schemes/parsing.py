"""From a cell of a question file to a scheme. What is not plainly a list of points is a written scheme."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from markscheme.core.text import shorten
from markscheme.features.schemes.scheme import MOST_MARKS, ROUNDING, Point, Scheme, total
from markscheme.questions.cells import list_in, text_of
from markscheme.questions.columns import plain_name
from markscheme.questions.findings import Unreadable

MOST_POINTS = 200

_NUMBER = r"\d{1,7}(?:[.,]\d{1,4})?"
_SIGNED = rf"[-+−–]{_NUMBER}"
_UNIT = r"(?: ?(?:marks?|points?|pts?))?"
# A spreadsheet needs an apostrophe before a cell that starts with a sign.
_BULLET = r"'?(?:[-*•] +|\d{1,3}[.)] +)?"
_LEADING = re.compile(
    rf"{_BULLET}(?:\[ ?({_SIGNED}|{_NUMBER}){_UNIT} ?\]|\(({_SIGNED}){_UNIT}\)|({_SIGNED}){_UNIT}(?=[\s:]))"
    r"[\s:]*(\S.*)",
    re.IGNORECASE,
)
_TRAILING = re.compile(
    rf"(.*\S) *(?:\[({_SIGNED}|{_NUMBER}){_UNIT}\]|\(({_SIGNED}|{_NUMBER}){_UNIT}\))\.?", re.I
)
_NEEDS = re.compile(
    r" ?[(\[](?:needs|requires|dep(?:ends|endent)?\.?(?: on)?) (?:points? )?"
    r"(\d{1,3}(?:(?:, ?| and )\d{1,3})*)[)\]]",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"^\W*(?:(?:level|band) \d|or\b|any (?:\d+|one|two|three|four|five|six) (?:of|from)\b)"
    r"|\bmax(?:imum)?\.? \d+ ?(?:\)|marks?)",
    re.IGNORECASE,
)
# "[1] Each gas (max 2)" is no point that is earned once, whole or not at all.
_CEILING = re.compile(
    r"[(\[](?:to a |up to a )?(?:max(?:imum)?[.:]?(?: of)?|up to) ?\d\d?(?: marks?)?[)\]]"
    r"|\b(?:max(?:imum)?[.:]?(?: of)?|up to) ?\d\d? (?:marks?|points?)\b|[(\[]\d\d?(?: marks?)? max\.?[)\]]",
    re.IGNORECASE,
)
_OWN_MARKS = re.compile(r"\b\d+ marks?\b|\s[(\[]\d{1,2}[)\]](?!\w)|^\W*[MABCP][2-9] for\b")
_MOST_IN_BRACKETS = 100
"""A larger figure at the end of a line is more likely a year."""
_AVAILABLE = re.compile(rf"[(\[/ ]*(?:out of )?({_NUMBER}){_UNIT}[)\] ]*", re.IGNORECASE)
_TEXT_KEYS = ("criterion", "point", "text", "description", "requirement", "criteria")
_WEIGHT_KEYS = ("points", "marks", "weight", "mark", "score")
_NEEDS_KEYS = ("needs", "dependson", "requires")


def read_scheme(cell: Any, column: str, marks: float | None, usual_marks: float | None) -> Scheme:
    """`marks` is from the question's own column, and `usual_marks` from --marks. Raises Unreadable."""
    items = _items_in(cell, column)
    if items and any(isinstance(item, dict) for item in items):
        return _listed(_from_objects(items, column), column, marks)
    # Text copied from a page or a Word file has no-break spaces, which would hide a '(needs 1)'.
    texts = [text_of(item, column).replace("\xa0", " ").replace("\r\n", "\n") for item in items or [cell]]
    text = "\n".join(texts)
    lines = texts if items else _lines_in(text)
    if not text.strip():
        raise Unreadable(f"has no mark scheme in '{column}'. Write one, or remove the row.")
    if ceiling := _CEILING.search(text):
        if available := marks or usual_marks or _stated_total(_stated_on_every_line(lines)):
            return Scheme(text=text, marks=available)
        raise Unreadable(
            f"'{column}' says {ceiling[0]!r}, so its lines do not show how many marks it is out of. "
            "Add a 'marks' column, or --marks N for all."
        )
    if (points := _from_lines(lines)) and not _are_levels(points, marks or usual_marks):
        return _listed(points, column, marks)
    stated = _stated_on_every_line(lines)
    if items and not (points or stated) and marks in (None, len(lines)) and _are_a_mark_each(lines):
        return _listed([point_in(line) or _point(line, 1) for line in lines], column, marks)
    if available := marks or usual_marks or _added_up(stated):
        return Scheme(text=text, marks=available)
    raise Unreadable(
        f"does not say how many marks '{column}' is out of. Add a 'marks' column, or --marks N for all; "
        "or start every line of the scheme with its marks, as in '[2] Names the cause'."
    )


def read_available(cell: Any, column: str) -> float:
    found = _AVAILABLE.fullmatch(text_of(cell, column))
    if not found or not 0 < number_in(found[1]) <= MOST_MARKS:
        raise Unreadable(
            f"'{column}' is {shorten(str(cell), 20)!r}. Give the marks available, as a number above 0."
        )
    return number_in(found[1])


def point_in(line: str) -> Point | None:
    """Of a line that starts with its marks: '[2] Names the cause', '-1 Gives a dose (needs 1)'."""
    found = _LEADING.fullmatch(line.strip())
    return _point(found[4], number_in(found[1] or found[2] or found[3])) if found else None


def number_in(text: str) -> float:
    return float(re.sub("[−–]", "-", text).replace(",", "."))


def _items_in(cell: Any, column: str) -> list[Any]:
    if isinstance(cell, str) and re.match(r"""\[\s*(?:\{\s*)?["']""", cell):
        parsed = list_in(cell)
        if parsed is None and "{" in cell[:20]:
            raise Unreadable(f"'{column}' starts like a list of points, but is not JSON. Correct it.")
        cell = parsed
    return [item for item in cell if item not in (None, "")] if isinstance(cell, list) else []


def _lines_in(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _from_lines(lines: Sequence[str]) -> list[Point]:
    points = list(filter(None, map(point_in, lines)))
    # A single line that starts with a sign or an interval is more likely the answer: '-3 and 4', '[0,1]'.
    if len(points) == len(lines) and (len(lines) > 1 or re.match(r"\[[^,\]]*\]", lines[0])):
        weights = [point.marks for point in points]
        is_signed = any(re.match(rf"{_BULLET}[(\[]? ?{_SIGNED}", line) for line in lines)
        # Such as [1], [2], [3], which number the lines; or [2], [1], [0], which are levels to choose from.
        is_numbering = len(weights) > 2 and weights == list(range(1, len(weights) + 1))
        return [] if 0 in weights or (is_numbering and not is_signed) else points
    stated = _stated_on_every_line(lines)
    return stated if any(point.marks < 0 or point.needs for point in stated) else []


def _are_levels(points: Sequence[Point], available: float | None) -> bool:
    """Such as [3], [2], [1] in a question that is out of 3."""
    weights = [point.marks for point in points]
    is_falling = len(weights) > 2 and weights == sorted(set(weights), reverse=True)
    return is_falling and weights[0] == available and weights[-1] > 0


def _are_a_mark_each(lines: Sequence[str]) -> bool:
    """Of the items of a list, apart from those that start with their marks."""
    return not any(_CHOICE.search(line) or _OWN_MARKS.search(line) for line in lines if not point_in(line))


def _stated_total(stated: Sequence[Point]) -> float:
    is_total = stated and re.fullmatch(r"\W*total(?: marks)?\W*", stated[-1].text, re.IGNORECASE)
    return stated[-1].marks if is_total else 0


def _added_up(stated: Sequence[Point]) -> float:
    """0 where the sum of the lines' marks may not be what the question is out of."""
    if whole := _stated_total(stated):
        return whole
    is_in_doubt = any(
        point.marks > _MOST_IN_BRACKETS or _CHOICE.search(point.text) or _OWN_MARKS.search(point.text)
        for point in stated
    )
    return 0 if is_in_doubt else total(point.marks for point in stated)


def _stated_on_every_line(lines: Sequence[str]) -> list[Point]:
    """Lines that end in their marks, as in 'Explains why (2 marks)', where a part of them can be earned."""
    points = []
    for line in lines:
        needs = _NEEDS.search(line[-80:])
        if not (found := _TRAILING.fullmatch(line.replace(needs[0], "") if needs else line)):
            return []
        points.append(_point(found[1] + (needs[0] if needs else ""), number_in(found[2] or found[3])))
    return points


def _point(text: str, marks: float) -> Point:
    needs = [int(number) for found in _NEEDS.findall(text) for number in re.findall(r"\d+", found)]
    return Point(text=_NEEDS.sub("", text).strip(), marks=float(marks), needs=needs)


def _from_objects(items: Sequence[Any], column: str) -> list[Point]:
    rows = [
        {plain_name(str(key)): value for key, value in item.items()}
        if isinstance(item, dict)
        else {"text": item}
        for item in items
    ]
    numbers = {
        str(row["id"]).removesuffix(".0"): number
        for number, row in enumerate(rows, 1)
        if row.get("id") is not None
    }
    points = []
    for number, row in enumerate(rows, 1):
        where = f"point {number} of '{column}'"
        text, weight, needs = (
            next((row[key] for key in keys if row.get(key) is not None), None)
            for keys in (_TEXT_KEYS, _WEIGHT_KEYS, _NEEDS_KEYS)
        )
        if not isinstance(text, str) or not text.strip():
            raise Unreadable(f"{where} has no wording. Give it a 'criterion'.")
        if not re.fullmatch(r"[-+−–]?\d{1,7}(?:[.,]\d+)?", str(weight)):
            raise Unreadable(f"{where} has no number of marks. Give it 'points', negative for a penalty.")
        needed = [] if needs is None else needs if isinstance(needs, list) else [needs]
        names = [str(each).removesuffix(".0") for each in needed]
        points.append(
            Point(
                text=text.strip(),
                marks=number_in(str(weight)),
                needs=[numbers.get(name, int(name[:9]) if name.isdecimal() else 0) for name in names],
                omission=str(row.get("omission")).casefold() in ("true", "yes", "1"),
            )
        )
    return points


def _listed(points: Sequence[Point], column: str, marks: float | None) -> Scheme:
    if len(points) > MOST_POINTS:
        raise Unreadable(f"'{column}' has more than {MOST_POINTS} points. Split the question.")
    needs = {number: point.needs for number, point in enumerate(points, 1)}
    for number, needed in needs.items():
        if not set(needed) <= needs.keys():
            raise Unreadable(
                f"point {number} of '{column}' needs a point that is not there. "
                f"Give a number from 1 to {len(points)}."
            )
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as circle:
        raise Unreadable(
            f"point {circle.args[1][0]} of '{column}' needs itself, directly or through others. "
            "Remove one of those needs."
        ) from None
    scheme = Scheme.listing(points)
    if scheme.marks <= 0:
        raise Unreadable(f"'{column}' has no marks to earn. Add a point that is not a penalty.")
    if marks is not None and abs(marks - scheme.marks) > ROUNDING:
        raise Unreadable(
            f"the points of '{column}' add up to {scheme.marks:g}, but it is out of {marks:g}. "
            "Correct one; or for a choice of points, start the scheme with a line such as 'Any two of:'."
        )
    return scheme
