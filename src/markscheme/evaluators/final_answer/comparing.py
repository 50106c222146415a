"""Whether two answers that have been read are the same: True, False, or None for 'cannot say'."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from markscheme.evaluators.final_answer.children import POOL, Kind, Outcome, OutOfTime
from markscheme.evaluators.final_answer.quantities import Number, read_number
from markscheme.evaluators.final_answer.tolerance import Tolerance
from markscheme.evaluators.final_answer.values import (
    PARTS,
    RATIO,
    Ordered,
    Relation,
    Scalar,
    Unordered,
    Value,
    Words,
    entries,
)

CPU_SECONDS = 5.0
"""For all the symbolic work on one answer."""

Verdict = bool | None

_NAME = re.compile(
    r"(?:\\(?:angle|triangle|Delta) ?)?(?:[A-Za-z ']+|\\[a-zA-Z]+(?:\{\w+\})?)(?: ?_ ?(?:\{[^{}]*\}|\w))?"
    r"(?:\^\{-1\}|'+)? ?(?:\([^()]*\))?|\\frac\{d[^{}]*\}\{d[^{}]*\}"
)
_FUNCTION_OF = re.compile(r"[A-Za-z]\(([a-z])\)")
_FILLER = frozenset(["a", "an", "the", "is", "are", "it", "they"])
_NEGATIONS = frozenset(["no", "not", "non", "never", "neither", "nor", "cannot", "t"])


def _every(verdicts: Iterable[Verdict]) -> Verdict:
    result: Verdict = True
    for verdict in verdicts:
        if verdict is False:
            return False
        result = result and verdict
    return result


def _squeezed(text: str) -> str:
    return re.sub(r"\s|(?<=[\^_])\{(\w)\}", lambda match: match[1] or "", text)


class Comparison:
    """One answer against one reference. Raises OutOfTime once its symbolic work has used its allowance."""

    def __init__(self, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self._seconds = CPU_SECONDS

    def same(self, expected: Value, given: Value) -> Verdict:
        match expected, given:
            case _ if expected == given:
                return True
            case Scalar(), Scalar():
                return self._scalars(expected, given)
            case Words(), Words():
                return _same_words(expected.text, given.text)
            case Relation(), Relation():
                kind: Kind = "equation" if expected.sign == r"\ne" else "inequality"
                first, second = (f"({each.left})-({each.right})" for each in (expected, given))
                return expected.sign == given.sign and self._ask(kind, first, second).same
            case (Ordered(brackets="parts"), _) | (_, Ordered(brackets="parts")):
                return self._parts(expected, given)
            case (Ordered(brackets="ratio"), _) | (_, Ordered(brackets="ratio")) if Unordered not in (
                type(expected),
                type(given),
            ):
                return self._in_order(_quotients(expected), _quotients(given))
            case Ordered(), Ordered():
                # Only with two entries can the brackets be an interval's, and so mean something.
                intervals = len(expected.items) == 2 and expected.brackets and given.brackets
                if intervals and _open_at_infinity(expected) != _open_at_infinity(given):
                    return False
                return self._in_order(expected.items, given.items)
            case (Unordered(), _) | (_, Unordered()):
                return self._lists(expected, given)
        return _spelling(expected) == _spelling(given) != ""

    def _in_order(self, expected: Sequence[Value], given: Sequence[Value]) -> Verdict:
        return len(expected) == len(given) > 0 and _every(map(self.same, expected, given))

    def _parts(self, expected: Value, given: Value) -> Verdict:
        """Parts keep their order. Where only one side labels them, the other is cut to the same sizes."""
        ours, theirs = _labelled(expected), _labelled(given)
        if ours and len(ours) == len(theirs):
            return self._in_order(ours, theirs)
        return (
            self._in_order(ours, _cut(given, ours))
            if ours
            else self._in_order(_cut(expected, theirs), theirs)
        )

    def _lists(self, expected: Value, given: Value) -> Verdict:
        ours, theirs = _listed(expected, given), _listed(given, expected)
        if isinstance(expected, Ordered) and not isinstance(theirs[0], Ordered):
            return _is_tuple(expected, theirs) and self._in_order(expected.items, theirs)
        if isinstance(given, Ordered) and not isinstance(ours[0], Ordered):
            return _is_tuple(given, ours) and self._in_order(ours, given.items)
        if 1 in (len(ours), len(theirs)):  # One value, and several forms of it: "1/2 or 0.5".
            return _every(self.same(first, second) for first in ours for second in theirs)
        if len(ours) != len(theirs):
            return False
        by_name = len(set(_names(ours))) > 1 and sorted(_names(ours)) == sorted(_names(theirs))
        left, result = list(theirs), []
        for item in ours:
            rivals = [other for other in left if not by_name or _names([other]) == _names([item])]
            verdict, partner = self._partner(item, rivals)
            if verdict is False:
                return False
            left.remove(partner)
            result.append(verdict)
        return _every(result)

    def _partner(self, item: Value, rivals: Sequence[Value]) -> tuple[Verdict, Value]:
        best: tuple[Verdict, Value] = (False, item)
        for rival in [item] if item in rivals else rivals:
            verdict = self.same(item, rival)
            if verdict:
                return True, rival
            if verdict is None:
                best = (None, rival)
        return best

    def _scalars(self, expected: Scalar, given: Scalar) -> Verdict:
        if _is_equation(expected) or _is_equation(given) or {expected.name, given.name} == {"x", "y"}:
            if all(each.name and not _is_label(each.name) for each in (expected, given)):
                first, second = (f"({each.name})-({each.text})" for each in (expected, given))
                if _is_curve(expected) or expected.name in ("x", "y"):
                    return _squeezed(first) == _squeezed(second) or self._ask("equation", first, second).same
            if _is_curve(expected) or (_is_curve(given) and given.text == "0"):
                return False
        ours, theirs = _FUNCTION_OF.fullmatch(expected.name), _FUNCTION_OF.fullmatch(given.name)
        if ours and theirs and not re.search(rf"(?<![\\a-z]){ours[1]}(?![a-z])", given.text):
            given = replace(given, text=re.sub(rf"(?<![\\a-z]){theirs[1]}(?![a-z])", ours[1], given.text))
        verdict = self._amounts(expected, given)
        if not verdict and expected.rounded and read_number(given.text):
            return self._amounts(Scalar(expected.rounded, expected.unit), given)
        return verdict

    def _amounts(self, expected: Scalar, given: Scalar) -> Verdict:
        if _squeezed(expected.text + expected.unit) == _squeezed(given.text + given.unit):
            return True
        factors = self._tolerance.conversions(expected, given)
        numbers = [read_number(each.text) for each in (expected, given)]
        if not factors:
            return False
        if None in numbers:
            if 1 in factors and _squeezed(expected.text) == _squeezed(given.text):
                return True
            outcome = self._ask("value", expected.text, given.text)
            if outcome.same is None or (outcome.same and 1 in factors):
                return outcome.same
            numbers = [
                number or _computed(text) for number, text in zip(numbers, outcome.decimals, strict=True)
            ]
            # The child has already found them unequal as they stand, to more digits than it sent.
            if (
                not any(number and number.step and number.step != 1 for number in numbers)
                and not expected.unit
            ):
                factors = [factor for factor in factors if factor != 1]
        first, second = numbers
        if first is None or second is None:
            return False
        return any(self._tolerance.accepts(first, second.times(factor), expected.unit) for factor in factors)

    def _ask(self, kind: Kind, first: str, second: str) -> Outcome:
        if self._seconds <= 0:
            raise OutOfTime
        outcome = POOL.compare(kind, _for_algebra(first), _for_algebra(second), self._seconds)
        self._seconds -= outcome.seconds
        # An answer that cannot be read is wrong, but only against a reference that can be.
        return replace(outcome, same=False) if list(outcome.readable) == [True, False] else outcome


def _for_algebra(text: str) -> str:
    if number := read_number(text):
        return rf"\frac{{{number.value.numerator}}}{{{number.value.denominator}}}"
    text = re.sub(r"(?<![\d.])([\d.]+)°", r"(\1*\\pi/180)", text)
    # Unit vectors are written with and without hats; the parser knows neither a bare * nor a bare i.
    return re.sub(r"\\(?:hat|vec) ?\{? ?([ijk]) ?\}?", r" \1", text).replace("*", r" \cdot ")


def _computed(decimal: str | None) -> Number | None:
    """A value from the child, unless its exponent is so large that writing it out would itself hang."""
    return Number(Fraction(decimal)) if decimal and not re.search(r"e[-+]\d{4}", decimal) else None


def _is_label(name: str) -> bool:
    return bool(re.search(r"(?<![\\a-zA-Z])[A-Za-z][a-z]{3}", name))


def _is_equation(scalar: Scalar) -> bool:
    return bool(scalar.name) and not _is_label(scalar.name) and not _NAME.fullmatch(scalar.name)


def _is_curve(scalar: Scalar) -> bool:
    """An equation that is itself the answer, unlike 'a + b = 7', where the 7 is."""
    letters = set(re.findall("[a-zA-Z]", re.sub(r"\\[a-zA-Z]+", "", scalar.name)))
    return _is_equation(scalar) and bool(letters) and bool(letters & set("xyz") or scalar.text == "0")


def _labelled(value: Value) -> Sequence[Value]:
    return value.items if isinstance(value, Ordered) and value.brackets == PARTS else ()


def _cut(value: Value, parts: Sequence[Value]) -> Sequence[Value]:
    results, sizes = list(entries(value)), [len(entries(part)) for part in parts]
    if len(results) != sum(sizes):
        return results if len(results) == len(parts) else ()
    pieces = [tuple(results.pop(0) for _ in range(size)) for size in sizes]
    return [piece[0] if len(piece) == 1 else Unordered(piece) for piece in pieces]


def _listed(value: Value, other: Value) -> Sequence[Value]:
    """Beside a list, 100,200 is two numbers."""
    if isinstance(value, Scalar) and re.fullmatch(r"[-\d,]+", value.text) and len(entries(other)) > 1:
        pieces = value.text.split(",")
        if len(pieces) == len(entries(other)) and not any(piece.startswith("0") for piece in pieces):
            return [Scalar(piece) for piece in pieces]
    return entries(value)


def _is_tuple(bracketed: Ordered, listed: Sequence[Value]) -> bool:
    """Two loose numbers might be the ends of any interval, so they stand for a pair in round brackets only."""
    return bracketed.brackets != RATIO and (
        len(listed) > 2 or bracketed.brackets in ("()", "") or any(_names(listed))
    )


def _names(items: Sequence[Value]) -> list[str]:
    return [_squeezed(item.name) if isinstance(item, Scalar) else "" for item in items]


def _open_at_infinity(interval: Ordered) -> str:
    ends = (interval.items[0], interval.items[-1])
    return "".join(
        round_one if isinstance(end, Scalar) and "infty" in end.text else bracket
        for end, bracket, round_one in zip(ends, interval.brackets, "()", strict=True)
    )


def _quotients(value: Value) -> list[Value]:
    """Each term of a ratio over its last one. A lone number is its own ratio to 1."""
    if not isinstance(value, Ordered) or value.brackets != RATIO:
        return [value] if isinstance(value, Scalar) else []
    texts = [item.text for item in value.items if isinstance(item, Scalar)]
    return [
        Scalar(rf"\frac{{{text}}}{{{texts[-1]}}}") for text in texts[:-1] if len(texts) == len(value.items)
    ]


def _spelling(value: Value) -> str:
    return _squeezed(value.text).lower() if isinstance(value, Scalar | Words) else ""


def _same_words(expected: str, given: str) -> Verdict:
    """Words are compared as words. Where one phrase holds the other, only a reader could say."""
    ours, theirs = (
        [word for word in re.findall(r"\w+|[^\w\s.,;:!'\"()-]", text.lower()) if word not in _FILLER]
        for text in (expected, given)
    )
    if ours == theirs or _squeezed(expected).lower() == _squeezed(given).lower():
        return True
    if not ours or not theirs or (set(ours) ^ set(theirs)) & _NEGATIONS:
        return False
    return None if set(ours) <= set(theirs) or set(theirs) <= set(ours) else False
