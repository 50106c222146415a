"""From a judge's entries to marks: what the scheme allows, its dependencies, and the evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

from markscheme.core.errors import UnreadableGrade
from markscheme.core.text import shorten
from markscheme.features.schemes.evidence import AnswerText, Span
from markscheme.features.schemes.parsing import MOST_POINTS
from markscheme.features.schemes.reply import Entry
from markscheme.features.schemes.scheme import ROUNDING, Scheme, is_an_omission, total
from markscheme.features.schemes.written_points import which_point

_NUMBERED = re.compile(
    r"(?:point|criterion|no\.?|p|#)? ?[(\[]?(\d{1,4})(?:\.0)?[.:)\]]?(?: .*)?", re.IGNORECASE
)
_TOTAL = re.compile(r"(?:overall |grand )?total(?: marks?| score)?:?", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Award:
    """One point of one answer, as a grade's `detail` stores it."""

    point: str
    """A listed point's number, or what the judge called a written one."""
    marks: float
    """0 where it was not earned; negative for a penalty."""
    evidence: str = ""
    evidence_found: bool | None = None
    """None where none is needed."""
    spans: Sequence[Span] = ()
    """Where the evidence is in the answer."""
    lacks: Sequence[int] = ()
    """The judge would have given it, but it needs these points."""


def awards_for(scheme: Scheme, entries: Sequence[Entry], answer: str) -> list[Award]:
    """Raises UnreadableGrade for marks that the scheme does not allow."""
    text = AnswerText(answer)
    if scheme.points:
        awards = zip(_listed(scheme, entries), scheme.points, strict=True)
        return [_checked(award, text, is_needed=point.needs_evidence) for award, point in awards]
    return [
        _checked(award, text, is_needed=not is_an_omission(award.point))
        for award in _written(scheme, _without_a_total(entries))
    ]


def _without_a_total(entries: Sequence[Entry]) -> Sequence[Entry]:
    """A last row for the sum would count every mark twice. A point that is called so has evidence."""
    if len(entries) < 2 or entries[-1].evidence or not _TOTAL.fullmatch(entries[-1].point):
        return entries
    if not entries[-1].marks:  # It adds nothing, and may be a point that was missed.
        return entries
    if abs(total(entry.marks for entry in entries[:-1]) - entries[-1].marks) > ROUNDING:
        raise UnreadableGrade("the reply's total is not the sum of its points")
    return entries[:-1]


def _written(scheme: Scheme, entries: Sequence[Entry]) -> list[Award]:
    if len(entries) > MOST_POINTS:
        raise UnreadableGrade(f"the reply lists more than {MOST_POINTS} points")
    entries = _each_once(scheme, entries)
    if (earned := total(entry.marks for entry in entries if entry.marks > 0)) > scheme.marks + ROUNDING:
        raise UnreadableGrade(f"the reply awards {earned:g} marks, and there are only {scheme.marks:g}")
    if total(entry.marks for entry in entries) < 0:
        raise UnreadableGrade("the reply takes off more marks than it awards")
    return [Award(point=entry.point, marks=entry.marks, evidence=entry.evidence) for entry in entries]


def _each_once(scheme: Scheme, entries: Sequence[Entry]) -> list[Entry]:
    kept: dict[object, Entry] = {}
    for place, entry in enumerate(entries):
        identity = which_point(entry.point, entry.evidence, scheme) if entry.marks else None
        if kept.setdefault(identity or place, entry).marks != entry.marks:
            raise UnreadableGrade(
                f"the reply marks point {shorten(entry.point, 40)!r} twice, and differently"
            )
    return list(kept.values())


def _listed(scheme: Scheme, entries: Sequence[Entry]) -> list[Award]:
    points, awards = dict(enumerate(scheme.points, 1)), {}
    for entry in entries:
        found = _NUMBERED.fullmatch(entry.point)
        if (number := int(found[1]) if found else 0) not in points:
            raise UnreadableGrade(f"the scheme has no point {shorten(entry.point, 40)!r}")
        if number in awards:
            raise UnreadableGrade(f"the reply marks point {number} twice")
        weight = points[number].marks
        if entry.marks and abs(entry.marks - weight) > ROUNDING:
            raise UnreadableGrade(
                f"point {number} is worth {weight:g} or 0, and the reply gives {entry.marks:g}"
            )
        awards[number] = Award(point=str(number), marks=entry.marks and weight, evidence=entry.evidence)
    if missing := [str(number) for number in points if number not in awards]:
        raise UnreadableGrade(f"the reply does not mark point {shorten(', '.join(missing), 60)}")
    for number in TopologicalSorter({number: point.needs for number, point in points.items()}).static_order():
        lacks = [needed for needed in points[number].needs if not awards[needed].marks]
        if lacks and awards[number].marks:
            awards[number] = replace(awards[number], marks=0.0, lacks=lacks)
    return [awards[number] for number in points]


def _checked(award: Award, answer: AnswerText, *, is_needed: bool) -> Award:
    if not award.marks:
        return award
    spans = answer.spans_of(award.evidence)
    return replace(award, spans=spans, evidence_found=bool(spans) if spans or is_needed else None)
