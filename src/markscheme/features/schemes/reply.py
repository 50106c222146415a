"""What a judge's reply says it awards: lenient about the form, and never guessing at a mark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markscheme.core.errors import UnreadableGrade
from markscheme.core.text import shorten, storable
from markscheme.evaluators.judge_reply import MAX_CLAIMS, pieces_of
from markscheme.evaluators.judge_reply.loose_json import Members
from markscheme.evaluators.judge_reply.quotation import StudentText
from markscheme.features.schemes.parsing import number_in
from markscheme.questions.columns import plain_name

_LIST_KEYS = ("points", "awards")
_NAME_KEYS = ("point", "name", "number", "id", "criterion")
# Beside "marks awarded", "marks" is what the point is worth.
_MARKS_KEYS = ("marksawarded", "awardedmarks", "pointsawarded", "marks", "mark", "awarded", "score", "points")
_EARNED_KEYS = ("awarded", "earned", "met", "criteriamet", "criterionmet")
_EVIDENCE_KEYS = ("evidence", "quote", "quotation")
# Under "example" or "draft", the same keys are no grade.
_WRAPPER = re.compile(
    r"(?:final)?(?:evaluation|assessment|result|grade|grading|marking|output|response|json)"
)
_MARKS = re.compile(r"\s*([-+−–]?\d{1,9}(?:\.\d{1,12})?)(?: ?(?:/|out of|of) ?\d{1,9})?(?: marks?)?\s*")
_STRAY_LIST = re.compile(r"""["']points["']\s*:\s*\[\s*[{\]]""")


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    point: str
    marks: float
    evidence: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Claim:
    rows: list[Any]
    feedback: str
    source: str


def read_reply(reply: str, student_answer: str) -> tuple[list[Entry], str]:
    """The judge's own entries and feedback, or UnreadableGrade with the reason."""
    pieces, student = pieces_of(reply), StudentText(student_answer)
    claims = [claim for piece in pieces for claim in _claims(piece.value, piece.text)]
    if not claims:
        raise UnreadableGrade('the reply holds no JSON object with a list of "points"')
    if len(claims) > MAX_CLAIMS:
        raise UnreadableGrade(f"the reply holds more than {MAX_CLAIMS} grades")
    if not (own := [claim for claim in claims if not _is_quoted(claim, student)]):
        raise UnreadableGrade("the only marks in the reply are quoted from the student's answer")
    if any(piece.value is None and _STRAY_LIST.search(piece.text) for piece in pieces):
        raise UnreadableGrade("the reply holds a second list of points, which is too broken to read")
    own = [claim for claim in own if not _is_the_format(claim)] or own
    readings = [[_entry(row) for row in claim.rows] for claim in own]
    if len({tuple(sorted((entry.point, entry.marks) for entry in each)) for each in readings}) > 1:
        raise UnreadableGrade("the reply gives conflicting lists of points")
    return readings[-1], own[-1].feedback


def _claims(value: Any, source: str) -> Iterator[_Claim]:
    if isinstance(value, list):
        if value and all(_values(row, _NAME_KEYS) and _values(row, _MARKS_KEYS) for row in value):
            yield _Claim(rows=value, feedback="", source=source)
        else:
            yield from (
                claim for item in value if isinstance(item, Members) for claim in _claims(item, source)
            )
    elif isinstance(value, Members):
        feedback = " ".join(map(_text, _values(value, ("feedback",))))
        for key, item in value.pairs:
            if plain_name(key) in _LIST_KEYS and isinstance(item, list):
                yield _Claim(rows=item, feedback=feedback, source=source)
            elif _WRAPPER.fullmatch(plain_name(key)):
                yield from _claims(item, source)


def _is_quoted(claim: _Claim, student: StudentText) -> bool:
    """Equal marks do not make a quotation if the judge explains them in words of its own."""
    if claim.rows and student.contains(claim.source):
        return True
    stated = [
        f"{key} {_text(value)}"
        for row in claim.rows
        if isinstance(row, Members)
        for key, value in row.pairs
        if plain_name(key) in (*_NAME_KEYS, *_MARKS_KEYS)
    ]
    return bool(stated) and all(map(student.contains, [claim.feedback, *stated]))


def _is_the_format(claim: _Claim) -> bool:
    """As it was requested, repeated back."""
    return any(_text(marks).startswith("<") for row in claim.rows for marks in _values(row, _MARKS_KEYS))


def _entry(row: Any) -> Entry:
    name = " ".join(_text(next(iter(_values(row, _NAME_KEYS)), "")).split())
    if not name:
        raise UnreadableGrade("an entry among the points does not say which point it is")
    found = [_MARKS.fullmatch(_text(value)) for value in _values(row, _MARKS_KEYS)]
    marks = {number_in(each[1]) if each else None for each in found}
    if len(marks) != 1 or (only := marks.pop()) is None:
        raise UnreadableGrade(f"the marks for point {shorten(name, 40)!r} are not one number")
    if only and any(earned in (False, 0) for earned in _values(row, _EARNED_KEYS)):
        raise UnreadableGrade(f"point {shorten(name, 40)!r} has marks, and is also said to be not earned")
    return Entry(point=name, marks=only + 0.0, evidence=_text(_values(row, _EVIDENCE_KEYS)))


def _values(row: Any, keys: tuple[str, ...]) -> list[Any]:
    """Those under the first of these keys that it has. A key may be there twice."""
    pairs = row.pairs if isinstance(row, Members) else []
    found = ([value for name, value in pairs if plain_name(name) == key] for key in keys)
    return next(filter(None, found), [])


def _text(value: Any, depth: int = 0) -> str:
    if isinstance(value, list) and depth < 2:
        return " … ".join(filter(None, (_text(item, depth + 1) for item in value)))
    if isinstance(value, float):
        return f"{value:.12g}"
    return storable(value).strip() if isinstance(value, str) else ""
