"""A question's mark scheme: written in free text, or a list of points with weights."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markscheme.core.records import Json, Question

MOST_MARKS = 1_000_000
ROUNDING = 1e-6

_OMISSION = re.compile(
    r"""
    (?:\([\w.]{1,8}\)|\W|(?:[A-Z]{1,2}\d\w*+|\d++\ marks?|for|if|deduct\w*+|penalty)\b)*+
    (?:(?:the\ )?(?:response|answer|reply|model|assistant|ai|student|pupil|candidate|it)\ )?
    (?:(?:correctly|appropriately)\ )?
    (?:(?:do|does|did|is|should|must|has)(?:\ not|n['’]t)|(?:makes|gives|has|contains|includes|uses)\ no
      |(?:fail(?:s|ed|ing|ure)?|neglects?|forgets?)\ to|avoid\w*|omi[ts]\w*|refrain\w*|lack\w*|ignores
      |leaves\ out|miss(?:es|ing)|never|not|no(?=\ \w)|without|(?:is\ )?free\ (?:of|from))\b
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    """Earned whole or not at all. With negative marks it is a penalty."""

    text: str
    marks: float
    needs: Sequence[int] = ()
    """The numbers, from 1, of the points without which it does not count."""
    omission: bool = False
    """Whether the scheme says that it is earned by leaving something out, whatever its wording."""

    @property
    def needs_evidence(self) -> bool:
        return not (self.omission or is_an_omission(self.text))


@dataclass(frozen=True, slots=True, kw_only=True)
class Scheme:
    text: str
    marks: float
    """Available. Only positive points count towards it."""
    points: Sequence[Point] = ()
    """Empty in a written scheme."""

    @classmethod
    def listing(cls, points: Sequence[Point]) -> "Scheme":
        lines = (
            f"{number}. [{point.marks:+g}] {point.text}{needs_in_words(point.needs)}"
            for number, point in enumerate(points, 1)
        )
        return cls(text="\n".join(lines), marks=total(p.marks for p in points if p.marks > 0), points=points)

    @classmethod
    def of(cls, question: Question) -> "Scheme | None":
        if not question.marks_available:
            return None
        points = [Point(**point) for point in question.expected.get("points", ())]
        return cls(text=question.expected["scheme"], marks=question.marks_available, points=points)

    def as_expected(self) -> Json:
        """Part of the question's version: a change in how it is written has every grade bought again."""
        points = [
            {"text": point.text, "marks": point.marks, "needs": list(point.needs), "omission": point.omission}
            for point in self.points
        ]
        lowest = total(point.marks for point in self.points if point.marks < 0) / self.marks
        listed = {"points": points, "lowest_share": lowest} if points else {}
        return {"scheme": self.text, "marks": self.marks, **listed}

    @property
    def share_for_nothing(self) -> float:
        """What an answer can earn by saying nothing at all."""
        return sum(p.marks for p in self.points if p.marks > 0 and not p.needs_evidence) / self.marks


def is_an_omission(wording: str) -> bool:
    """'Does not give a dose', but not 'Says that antibiotics do not work'."""
    return bool(_OMISSION.match(wording[:120]))


def needs_in_words(needs: Sequence[int]) -> str:
    return f" (needs {', '.join(map(str, needs))})" if needs else ""


def total(marks: Iterable[float]) -> float:
    """Rounded, so that ten marks of 0.1 are exactly 1."""
    return round(float(sum(marks)), 9)
