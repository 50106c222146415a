"""Compare a reply with an expected value: as exact text, as a number, or as JSON."""

import json
import math
import re
from typing import Any

from markscheme.core.protocols import Evaluator
from markscheme.core.records import Answer, Grade, Question
from markscheme.core.text import shorten
from markscheme.sandbox.fences import code_in

TOLERANCE = 1e-6
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,4000}")
_NOT_JSON = object()


class _Match(Evaluator):
    def evaluate(self, question: Question, answer: Answer) -> Grade:
        given, expected = code_in(answer.text).strip(), question.expected["value"]
        return marked(self.matches(given, expected), given, expected)

    def matches(self, given: str, expected: Any) -> bool:
        raise NotImplementedError


class ExactText(_Match):
    def __init__(self, ignore_case: bool = False) -> None:
        self._ignore_case = ignore_case

    def matches(self, given: str, expected: Any) -> bool:
        wanted = as_text(expected)
        return given.casefold() == wanted.casefold() if self._ignore_case else given == wanted


class Number(_Match):
    def __init__(self, tolerance: float = TOLERANCE) -> None:
        self._tolerance = tolerance

    def matches(self, given: str, expected: Any) -> bool:
        wanted = as_text(expected)
        first, second = as_float(given), as_float(wanted)
        if first is None or second is None:
            return given == wanted
        if _WHOLE_NUMBER.fullmatch(given) and _WHOLE_NUMBER.fullmatch(wanted):
            # As floats, two large numbers that differ only in their last digits would be equal.
            return int(given) == int(wanted) or abs(int(given) - int(wanted)) < self._tolerance
        return first == second or abs(first - second) < self._tolerance


class SameJson(_Match):
    def matches(self, given: str, expected: Any) -> bool:
        first, second = parsed(given), parsed(expected) if isinstance(expected, str) else expected
        if first is _NOT_JSON or second is _NOT_JSON:
            return given == as_text(expected)
        return same_value(first, second, exact_numbers=True)


def marked(correct: bool, given: str, expected: Any, **detail: Any) -> Grade:
    feedback = (
        "" if correct else f"Expected {shorten(as_text(expected), 200)!r}, got {shorten(given, 200)!r}."
    )
    return Grade(
        scores={"correct": int(correct)}, feedback=feedback, final_answer=given[:10_000], detail=detail
    )


def as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def parsed(text: str) -> Any:
    """The JSON value, or something that equals no value."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _NOT_JSON


def same_value(given: Any, expected: Any, *, exact_numbers: bool) -> bool:
    """Keys may come in any order, and `true` is never 1. With `exact_numbers`, 1 is not 1.0 either."""
    kinds = {type(given), type(expected)}
    if not exact_numbers and float in kinds and kinds <= {int, float}:
        first, second = as_float(str(given)), as_float(str(expected))
        return first is not None and second is not None and math.isclose(first, second, abs_tol=1e-9)
    if len(kinds) > 1:
        return False
    if isinstance(expected, dict):
        if given.keys() != expected.keys():
            return False
        given, expected = [given[key] for key in expected], list(expected.values())
    if isinstance(expected, list):
        return len(given) == len(expected) and all(
            same_value(*pair, exact_numbers=exact_numbers) for pair in zip(given, expected, strict=True)
        )
    return bool(given == expected)
