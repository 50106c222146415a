"""Whether two answers that have been read are the same, shape by shape."""

import re
from collections.abc import Iterable, Sequence

from markscheme.evaluators.final_answer import moments
from markscheme.evaluators.final_answer.notation import squeezed
from markscheme.evaluators.final_answer.prose import same_words
from markscheme.evaluators.final_answer.scalars import ScalarComparison
from markscheme.evaluators.final_answer.values import (
    RATIO,
    Moment,
    Ordered,
    Relation,
    Scalar,
    Unordered,
    Value,
    Verdict,
    Words,
    entries,
    parts_of,
)


class Comparison:
    """One answer against one reference. Raises OutOfTime."""

    def __init__(self, question: str) -> None:
        self.question = question
        self._scalars = ScalarComparison(question)

    def same(self, expected: Value, given: Value) -> Verdict:
        match expected, given:
            case _ if expected == given:
                return True
            case Scalar(), Scalar():
                return self._scalars.same(expected, given)
            case Words(), Words():
                return same_words(expected.text, given.text)
            case Relation(), Relation():
                return expected.sign == given.sign and self._scalars.related(
                    "equation" if expected.sign == r"\ne" else "inequality",
                    (expected.left, expected.right),
                    (given.left, given.right),
                )
            case _ if parts_of(expected) or parts_of(given):
                return self._parts(expected, given)
            case (Unordered(), _) | (_, Unordered()):
                return self._lists(expected, given)
            case (Moment(), _) | (_, Moment()):
                return self._moments(expected, given)
            case _ if _is_ratio(expected) or _is_ratio(given):
                return self._in_order(_quotients(expected), _quotients(given))
            case (Ordered(), Scalar()) | (Scalar(), Ordered()):
                first, second = _in_unit_vectors(expected), _in_unit_vectors(given)
                return bool(first and second and self._scalars.same(first, second))
            case Ordered(), Ordered():
                # Only with two entries can the brackets be an interval's, and so mean something.
                intervals = len(expected.items) == 2 and expected.brackets and given.brackets
                if intervals and _open_at_infinity(expected) != _open_at_infinity(given):
                    return False
                return self._in_order(expected.items, given.items)
        return _spelling(expected) == _spelling(given) != ""

    def _moments(self, expected: Value, given: Value) -> Verdict:
        as_ratios = _as_ratio(expected), _as_ratio(given)
        is_ratio = moments.may_be_a_ratio(
            expected.text if isinstance(expected, Moment) else "", self.question
        )
        if is_ratio is not False and not any(isinstance(value, Moment) for value in as_ratios):
            verdict = self.same(*as_ratios)
            # With no hint either way, 6:20 may be the ratio 3:10 or another time.
            return None if verdict and not is_ratio and isinstance(given, Moment) else verdict
        match expected, given:
            case Moment(), Moment():
                return moments.same_moment(expected, given, self.question)
            case (Moment() as moment, Scalar() as amount) | (Scalar() as amount, Moment() as moment):
                return moments.same_as_amount(moment, amount, is_expected=moment is expected)
        return False

    def _in_order(self, expected: Sequence[Value], given: Sequence[Value]) -> Verdict:
        return len(expected) == len(given) > 0 and _every(map(self.same, expected, given))

    def _parts(self, expected: Value, given: Value) -> Verdict:
        """Parts keep their order. Where the two are divided differently, one is cut to the other's sizes."""
        ours, theirs = parts_of(expected), parts_of(given)
        if len(ours) == len(theirs):
            return self._in_order(ours, theirs)
        if ours:
            return self._in_order(ours, _cut(given, ours))
        return self._in_order(_cut(expected, theirs), theirs)

    def _lists(self, expected: Value, given: Value) -> Verdict:
        ours, theirs = _listed(expected, given), _listed(given, expected)
        if isinstance(expected, Ordered) and not isinstance(theirs[0], Ordered):
            return _stands_for(theirs, expected) and self._in_order(expected.items, _by_name(theirs))
        if isinstance(given, Ordered) and not isinstance(ours[0], Ordered):
            return _stands_for(ours, given) and self._in_order(_by_name(ours), given.items)
        if 1 in (len(ours), len(theirs)):  # One value, and several forms of it: "1/2 or 0.5".
            return _every(self.same(first, second) for first in ours for second in theirs)
        if len(ours) != len(theirs):
            return False
        names = sorted(map(_name, ours))
        named_alike = names == sorted(map(_name, theirs))
        left, verdicts = list(theirs), []
        for item in ours:
            rivals = [other for other in left if not named_alike or _name(other) == _name(item)]
            verdict, partner = self._partner(item, rivals)
            if verdict is False:
                return False
            left.remove(partner)
            verdicts.append(verdict)
        return _every(verdicts)

    def _partner(self, item: Value, rivals: Sequence[Value]) -> tuple[Verdict, Value]:
        best: tuple[Verdict, Value] = (False, item)
        for rival in [item] if item in rivals else rivals:
            verdict = self.same(item, rival)
            if verdict:
                return True, rival
            if verdict is None:
                best = (None, rival)
        return best


def _every(verdicts: Iterable[Verdict]) -> Verdict:
    result: Verdict = True
    for verdict in verdicts:
        if verdict is False:
            return False
        result = result and verdict
    return result


def _cut(value: Value, parts: Sequence[Value]) -> Sequence[Value]:
    results, sizes = list(entries(value)), [len(entries(part)) for part in parts]
    if len(results) > sum(sizes):  # A point may have been given as x = 1, y = 2.
        sizes = [len(part.items) if isinstance(part, Ordered | Unordered) else 1 for part in parts]
    if len(results) != sum(sizes):
        return results if len(results) == len(parts) else ()
    pieces = [tuple(results.pop(0) for _ in range(size)) for size in sizes]
    return [piece[0] if len(piece) == 1 else Unordered(piece) for piece in pieces]


def _listed(value: Value, other: Value) -> Sequence[Value]:
    """Beside a list, 100,200 is two numbers."""
    if isinstance(value, Scalar) and re.fullmatch(r"[-\d,]+", value.text):
        pieces = value.text.split(",")
        if len(pieces) == len(entries(other)) > 1 and not any(piece.startswith("0") for piece in pieces):
            return [Scalar(piece) for piece in pieces]
    return entries(value)


def _stands_for(listed: Sequence[Value], bracketed: Ordered) -> bool:
    """Two loose numbers are not a closed interval or a ratio, but they may be a pair."""
    if bracketed.brackets == RATIO:
        return False
    return len(listed) > 2 or bracketed.brackets in ("()", "") or all(map(_name, listed))


def _name(item: Value) -> str:
    return squeezed(item.name).lower().removeprefix("the") if isinstance(item, Scalar) else ""


def _by_name(items: Sequence[Value]) -> Sequence[Value]:
    """'y = 2, x = 1' is the point (1, 2)."""
    return sorted(items, key=_name) if {*map(_name, items)} <= set("xyz") else items


def _open_at_infinity(interval: Ordered) -> str:
    ends = (interval.items[0], interval.items[-1])
    return "".join(
        round_one if isinstance(end, Scalar) and "infty" in end.text else bracket
        for end, bracket, round_one in zip(ends, interval.brackets, "()", strict=True)
    )


def _in_unit_vectors(value: Value) -> Scalar | None:
    """(2, -1, 3) as 2i - j + 3k. None for what is not a vector in space."""
    if isinstance(value, Scalar):
        return value if re.search(r"(?<![a-z])[jk](?![a-z])", value.text) else None
    items = value.items if isinstance(value, Ordered) else ()
    texts = [item.text for item in items if isinstance(item, Scalar)]
    return Scalar("({})*i+({})*j+({})*k".format(*texts)) if len(texts) == len(items) == 3 else None


def _is_ratio(value: Value) -> bool:
    return isinstance(value, Ordered) and value.brackets == RATIO


def _as_ratio(value: Value) -> Value:
    if isinstance(value, Moment) and re.fullmatch(r"\d+(?::[1-9]\d)+", value.text):
        return Ordered(tuple(map(Scalar, value.text.split(":"))), RATIO)
    return value


def _quotients(value: Value) -> list[Value]:
    """Each term of a ratio over its last one. A lone number is its own ratio to 1."""
    if not isinstance(value, Ordered) or not _is_ratio(value):
        return [value] if isinstance(value, Scalar) else []
    texts = [item.text for item in value.items if isinstance(item, Scalar)]
    if len(texts) < len(value.items):
        return []
    return [Scalar(rf"\frac{{{text}}}{{{texts[-1]}}}") for text in texts[:-1]]


def _spelling(value: Value) -> str:
    if value == Words("infinitely many"):
        return r"\infty"
    if isinstance(value, Scalar):
        return squeezed(value.text + value.unit).lower()
    return squeezed(value.text).lower() if isinstance(value, Words) else ""
