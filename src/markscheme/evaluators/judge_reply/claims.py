"""What a reply says each score is, before anything is believed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from markscheme.core.records import Criterion
from markscheme.evaluators.judge_reply.loose_json import MAX_DEPTH, Members

NUMBER = r"[-+]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,3})?"
_SCORE = re.compile(rf"[\s*]*+({NUMBER})[\s*]*+(?:(?:/|out of)\s*+({NUMBER})[\s*]*+)?(?:points?)?", re.I)
_SCALE = (
    rf"(?:(?:score|scale|rating)[ ,]*(?:of|from)? *)?(?:{NUMBER} *(?:[-–—]|\.\.|to) *|out of |max\.? *|/ *)"
)
_SCALE_IN_A_LABEL = re.compile(
    rf"(?:[(\[] *{_SCALE}(\d+(?:\.\d+)?)(?: *(?:points|scale))? *[)\]]|{_SCALE}(\d+(?:\.\d+)?))[\s*_]*$", re.I
)
# After a score. One with a figure in it may be another score, or another scale.
_REMARK = re.compile(r"(?<=\d)\** (?:[-–—] |\()(?!out of|or |to |percent)[A-Za-z]\D*+$")
_DECORATION = re.compile(r"[\s_*\\-]+")
_SCORE_KEYS = ("score", "rating", "grade", "value", "points", "mark")
_SCALE_KEYS = ("max", "maxscore", "maximum", "outof")
_NAME_KEYS = ("criterion", "criteria", "name", "metric", "category", "dimension", "aspect")
# Only these are looked into: under "weights", "example" or "draft", the same keys are no grade.
_HOLDS_SCORES = re.compile(r"(?:final|rubric|criteria|criterion)?(?:score|grade|rating|mark)s?")
_HOLDS_GRADE = re.compile(
    r"(?:final)?(?:(?:evaluation|assessment|result|verdict|judge?ment|grading|review|criteria|rubric|metric"
    r"|output|response|answer|data|json|argument|parameter|properties|input)s?){0,2}"
)
_LABELLED_LINE = re.compile(
    r"""^[ \t>*#|"'•-]*+(?:\d[.)])?([^\n:=|"']{1,60}+)["']?[ \t]*+[:=|]([^\n]*+)""", re.MULTILINE
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    written: Sequence[tuple[Criterion, Any]]
    """Each value given for a criterion, whatever it is. A criterion may be missing, or there twice."""
    feedback: str = ""
    source: str
    """The part of the reply that it was read from."""

    @property
    def has_numbers(self) -> bool:
        """False for the requested format repeated back, or for remarks by criterion."""
        return any(
            _SCORE.fullmatch(value) if isinstance(value, str) else number_in(value, criterion) is not None
            for criterion, value in self.written
        )


class ClaimFinder:
    def __init__(self, criteria: Sequence[Criterion]) -> None:
        self._criteria = {_fold(each.name): each for each in criteria} | {
            each.name: each for each in criteria
        }

    def named(self, key: str) -> Criterion | None:
        """A label may repeat the scale, as in `Clarity (0-10)`, but under another scale it is no score."""
        if found := self._criteria.get(key) or self._criteria.get(_fold(key)):
            return found
        scale = _SCALE_IN_A_LABEL.search(key[-40:])
        name = _fold(key.removesuffix(scale[0])) if scale else ""
        found = self._criteria.get(name) or self._criteria.get(
            name.removesuffix("score").removesuffix("rating")
        )
        return found if found and scale and float(scale[1] or scale[2]) == found.high else None

    def in_json(self, value: Any, source: str, feedback: str = "", depth: int = 0) -> Iterator[Claim]:
        if depth > MAX_DEPTH:
            return
        if isinstance(value, list):
            if rows := list(self._rows(value)):
                yield Claim(written=rows, feedback=feedback, source=source)
            for item in value:
                yield from self.in_json(item, source, feedback, depth + 1)
        elif isinstance(value, Members):
            folded = [(_fold(key), item) for key, item in value.pairs]
            feedback = next((_as_text(item) for key, item in folded if key == "feedback"), feedback)
            if written := self._scores(value.pairs):
                yield Claim(written=written, feedback=feedback, source=source)
            nested = [(key, item) for key, item in folded if isinstance(item, Members | list)]
            inner = [item for key, item in nested if _HOLDS_SCORES.fullmatch(key)]
            if not inner and not written:
                inner = [item for key, item in nested if _HOLDS_GRADE.fullmatch(key)]
            for item in inner:
                yield from self.in_json(item, source, feedback, depth + 1)

    def in_lines(self, prose: str) -> Iterator[Claim]:
        """A grade with no braces, a criterion to a line: `**Clarity:** 8/10`, a table's row, YAML."""
        lines = [(label, rest.strip(" \t\r*|,\"'")) for label, rest in _LABELLED_LINE.findall(prose)]
        if written := self._scores([(label, _REMARK.sub("", rest)) for label, rest in lines]):
            feedback = next((rest for label, rest in lines if _fold(label) == "feedback"), prose.strip())
            yield Claim(written=written, feedback=feedback, source=prose)

    def _scores(self, pairs: Sequence[tuple[str, Any]]) -> list[tuple[Criterion, Any]]:
        """`clarity_score` serves as well, unless `clarity` itself holds a number."""
        plain, suffixed = [], []
        for key, value in pairs:
            if criterion := self.named(key):
                plain.append((criterion, value))
            elif criterion := self.named(_fold(key).removesuffix("score").removesuffix("rating")):
                suffixed.append((criterion, value))
        if not suffixed:
            return plain
        numbered = {criterion for criterion, value in plain if number_in(value, criterion) is not None}
        replaced = {criterion for criterion, _ in suffixed} - numbered
        return [pair for pair in plain if pair[0] not in replaced] + [
            pair for pair in suffixed if pair[0] in replaced
        ]

    def _rows(self, items: list[Any]) -> Iterator[tuple[Criterion, Any]]:
        """The form `[{"criterion": "clarity", "score": 8}, …]`."""
        for row in items:
            for key, name in row.pairs if isinstance(row, Members) else ():
                if _fold(key) in _NAME_KEYS and isinstance(name, str) and (criterion := self.named(name)):
                    yield criterion, row


def number_in(value: Any, criterion: Criterion) -> float | None:
    """The one number that a value states on the criterion's scale. It may still be out of range."""
    if isinstance(value, Members):
        scores = {_plain_number(item, criterion) for key, item in value.pairs if _fold(key) in _SCORE_KEYS}
        scales = {_plain_number(item, criterion) for key, item in value.pairs if _fold(key) in _SCALE_KEYS}
        return scores.pop() if len(scores) == 1 and scales <= {criterion.high} else None
    return _plain_number(value, criterion)


def _plain_number(value: Any, criterion: Criterion) -> float | None:
    if isinstance(value, float):
        return value
    score = _SCORE.fullmatch(value) if isinstance(value, str) else None
    if not score or (score[2] and float(score[2]) != criterion.high):
        return None
    return float(score[1])


def _fold(key: str) -> str:
    return _DECORATION.sub("", key).casefold()


def _as_text(feedback: Any, depth: int = 0) -> str:
    """Some judges give feedback as a list of remarks, or as one remark for each criterion."""
    if feedback is None or depth > MAX_DEPTH:
        return ""
    if isinstance(feedback, Members):
        return "\n".join(f"{key}: {_as_text(item, depth + 1)}" for key, item in feedback.pairs)
    if isinstance(feedback, list):
        return "\n".join(_as_text(item, depth + 1) for item in feedback)
    return f"{feedback:g}" if isinstance(feedback, float) else str(feedback)
