"""One answer as a marker would hand it back: its evidence marked in the text, and a line for each point."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from markscheme.analysis.summary import in_marks, out_of
from markscheme.core.text import shorten
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.features.schemes.awards import Award
from markscheme.features.schemes.marked import MarkedAnswer, Marking, marked_answers


@dataclass(frozen=True, slots=True, kw_only=True)
class Stretch:
    """Of an answer, between two places where some evidence starts or ends."""

    text: str
    kind: str
    """`earned`, `penalty`, or empty where it is no evidence."""
    tags: str
    """Those of the points whose evidence ends here."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    tag: str
    kind: str
    """`earned`, `penalty` or `missed`."""
    marks: str
    wording: str
    remark: str


def stretches(text: str, marking: Marking) -> list[Stretch]:
    spans = [(start, end, award) for award in marking.standing.values() for start, end in award.spans]
    endings = defaultdict(list)
    for tag, award in zip(_tags(marking), marking.standing.values(), strict=True):
        for _, end in award.spans[-1:]:
            endings[end].append(tag)
    found = []
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span[:2])})):
        over = [award.marks for first, last, award in spans if first <= start and end <= last]
        found.append(
            Stretch(text=text[start:end], kind=_kind(min(over)) if over else "", tags=",".join(endings[end]))
        )
    return found


def lines(answer: MarkedAnswer, marking: Marking) -> list[Line]:
    """Without the penalties that were not incurred."""
    worth = {str(number): point.marks for number, point in enumerate(answer.scheme.points, 1)}
    return [
        Line(
            tag=tag,
            kind=_kind(award.marks),
            marks=out_of(award.marks, worth[award.point])
            if worth.get(award.point, 0) > 0
            else in_marks(award.marks),
            wording=answer.wording_of(award).removeprefix(f"{tag}. "),
            remark=_overruled(marking, point) if point in marking.overruled else _remark(award),
        )
        for tag, (point, award) in zip(_tags(marking), marking.standing.items(), strict=True)
        if award.marks or point in marking.overruled or worth.get(award.point, 1) > 0
    ]


def marks_in_words(answer: MarkedAnswer, marking: Marking) -> str:
    marks = out_of(marking.awarded, answer.scheme.marks)
    return f"{marks}, overruled to {in_marks(marking.final)}" if marking.overruled else marks


def passages(db: Database, run: Run, position: int, repeat: int) -> list[tuple[str, str]]:
    """For `markscheme runs answer`."""
    found = []
    for answer in (each for each in marked_answers(db, run, [position]) if each.repeat == repeat):
        which = f" {repeat + 1}" if run.batch.repeats > 1 else ""
        for marking in answer.markings:
            marks = marks_in_words(answer, marking)
            points = "\n".join(map(_as_text, lines(answer, marking)))
            found += [
                (f"Answer{which}, with {marking.judge}'s evidence in ⟦ ⟧", _bracketed(answer.text, marking)),
                (f"{marking.judge}: {marks}", f"{points}\n\n{marking.feedback}".strip() or "(no points)"),
            ]
    return found


def _bracketed(text: str, marking: Marking) -> str:
    marked = (
        f"⟦{each.text}⟧{each.tags and f'({each.tags})'}" if each.kind else each.text
        for each in stretches(text, marking)
    )
    return "".join(marked).replace("⟧⟦", "") or "(empty)"


def _as_text(line: Line) -> str:
    sign = "✓" if line.kind == "earned" else "✗"
    return f"{sign} ({line.tag}) {line.wording} [{line.marks}]" + (
        f"\n    {line.remark}" if line.remark else ""
    )


def _tags(marking: Marking) -> list[str]:
    """A listed scheme's points are stored in its order, so these are their numbers."""
    return [str(number) for number in range(1, len(marking.standing) + 1)]


def _kind(marks: float) -> str:
    return "earned" if marks > 0 else "penalty" if marks < 0 else "missed"


def _overruled(marking: Marking, point: str) -> str:
    return f"A person's mark. The judge gave {in_marks(marking.judges_marks(point))}."


def _remark(award: Award) -> str:
    if award.lacks:
        return f"It does not count without point {', '.join(map(str, award.lacks))}."
    if award.evidence_found is not False:
        return ""
    if not award.evidence:
        return "To check: the judge quoted no evidence."
    return f"To check: the judge quoted “{shorten(award.evidence, 200)}”, which is not in the answer."
