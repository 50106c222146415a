"""A person's marks for single points, stored beside the judges' awards as a grade of the person's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from markscheme.core.errors import InputError
from markscheme.core.records import Grade, Job, Json
from markscheme.core.text import digest, numeric_digest
from markscheme.database import Database, changes
from markscheme.database.batches import RunEvaluator
from markscheme.database.transcripts import grades_at
from markscheme.features.schemes.awards import Award
from markscheme.features.schemes.scheme import Scheme
from markscheme.features.schemes.written_points import every_point, label_of

_SPEC = {"kind": "overruling"}
# On no run's panel, so it is never owed and enters no score.
_OVERRULER = RunEvaluator(id=numeric_digest(_SPEC), name="overruling", spec=_SPEC, criteria=[])


def stored_at(db: Database, run_id: int, positions: Sequence[int]) -> dict[tuple[int, int], Json]:
    """By position and repeat, for `marks_in`. Those made under another version of a question are left out."""
    rows = grades_at(db, run_id, _OVERRULER.id, positions, "position", "repeat", "detail")
    return {(row.position, row.repeat): row.detail for row in rows}


def marks_in(stored: Json | None, answer: str) -> dict[str, float]:
    """By point. None of them holds for an answer that has since been asked for again."""
    return dict(stored["points"]) if stored and stored["answer"] == digest(answer) else {}


def store(db: Database, job: Job, version: int, answer: str, point: str, marks: float | None) -> None:
    stored = stored_at(db, job.run_id, [job.position]).get((job.position, job.repeat))
    points = {
        name: given
        for name, given in (marks_in(stored, answer) | {point: marks}).items()
        if given is not None
    }
    grade = Grade(detail={"answer": digest(answer), "points": points}) if points else None
    own = Job(job.run_id, job.position, job.repeat, _OVERRULER.id)
    db.transact(lambda connection: changes.replace_grades(connection, _OVERRULER, [(own, version, grade)]))


def open_to_overruling(scheme: Scheme, awards: Sequence[Award]) -> dict[str, Award]:
    """By the name that each is overruled under: the judge's awards, then the points that it left out."""
    if scheme.points:
        return {award.point: award for award in awards}
    named: dict[str, Award] = {}
    labels = [label_of(award.point, scheme) for award in awards]
    for place, (label, award) in enumerate(zip(labels, awards, strict=True)):
        earlier = labels[:place].count(label)
        named[f"{label} ({earlier + 1})" if earlier else label] = award
    return named | {label: Award(point=label, marks=0) for label in every_point(scheme) if label not in named}


def require_allowed(scheme: Scheme, point: str, marks: float) -> None:
    if not scheme.points:
        if not 0 <= marks <= scheme.marks:
            raise InputError(f"The question is out of {scheme.marks:g}. Give from 0 to that.")
    elif marks not in (0, worth := scheme.points[int(point) - 1].marks):
        raise InputError(f"Point {point} is earned whole or not at all. Give {worth:g} or 0.")


def applied(scheme: Scheme, awards: Sequence[Award], given: Mapping[str, float]) -> dict[str, Award]:
    """The awards that stand. A point that needs an overruled one follows it, unless it is overruled too."""
    standing = {
        name: _overruled(award, given[name]) if name in given else award
        for place, (name, award) in enumerate(open_to_overruling(scheme, awards).items())
        if place < len(awards) or name in given
    }
    points = dict(enumerate(scheme.points if given else (), 1))
    for number in TopologicalSorter({number: point.needs for number, point in points.items()}).static_order():
        award = standing[str(number)]
        if str(number) not in given and (award.marks or award.lacks):
            lacks = [needed for needed in points[number].needs if not standing[str(needed)].marks]
            without = replace(_overruled(award, 0.0), lacks=lacks)
            standing[str(number)] = without if lacks else replace(award, marks=points[number].marks, lacks=())
    return standing


def _overruled(award: Award, marks: float) -> Award:
    return replace(award, marks=marks, lacks=(), evidence_found=None, spans=award.spans if marks else ())
