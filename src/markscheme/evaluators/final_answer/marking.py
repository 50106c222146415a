"""Mark a found answer against a reference: by letter where there are options, else by value."""

import re
from collections.abc import Mapping

from markscheme.core.records import Question
from markscheme.evaluators.final_answer.comparing import Comparison
from markscheme.evaluators.final_answer.finding import Found, result_in
from markscheme.evaluators.final_answer.options import choice_in, options_of
from markscheme.evaluators.final_answer.parsing import read
from markscheme.evaluators.final_answer.quantities import is_plain_integer
from markscheme.evaluators.final_answer.values import (
    PARTS,
    Ordered,
    Scalar,
    Unordered,
    Value,
    Verdict,
    Words,
    entries,
    parts_of,
)

_YES_OR_NO = (Words("yes"), Words("no"))


def mark(question: Question, reference: str, found: Found) -> tuple[Verdict, str]:
    """The verdict, and the text that it was given on. Raises OutOfTime."""
    answer = found.text
    if is_plain_integer(reference) and is_plain_integer(answer):
        return int(reference) == int(answer), answer
    comparison = Comparison(question.text)
    expected, given = read(reference), read(answer)
    right, picked = choice_in(reference).letters, choice_in(answer).letters
    if (right or picked) and not parts_of(expected):
        options = options_of(question)
        # With no options in sight, only a lone capital is taken for a letter and not for algebra.
        if right and (right <= options.keys() or re.fullmatch(r"[($]*[A-Z][)$.]*", reference)):
            return _choice(comparison, right, options, found), answer
        if len(picked) == 1 and picked <= options.keys() and not comparison.same(expected, given):
            given = read(options[min(picked)])
        elif len(right) == 1 and (value := choice_in(reference).value):
            expected = read(value)  # "(C) 31" where the question has been stripped of its options.
    return _value(comparison, expected, given, found)


def _choice(
    comparison: Comparison, right: frozenset[str], options: Mapping[str, str], found: Found
) -> Verdict:
    choice = choice_in(found.text)
    values = {letter: read(text) for letter, text in options.items() if text}
    expected = values.get(min(right)) if len(right) == 1 else None
    if choice.letters and (not options or choice.letters <= options.keys()):
        quoted = read(choice.value)
        if choice.letters == right and isinstance(expected, Scalar) and isinstance(quoted, Scalar):
            return comparison.same(expected, quoted) or None  # The right letter, beside another value.
        return choice.letters == right
    if expected is None:
        return False
    given = read(found.text)
    if given in values.values():  # Options can differ in form alone, when the task is to simplify.
        return given == expected
    verdict, marked = _value(comparison, expected, given, found)
    others = [value for value in values.values() if value != expected]
    # A number that fits two options, such as the same amount in two units, has not chosen either.
    if verdict and isinstance(expected, Scalar) and expected.unit:
        return not any(comparison.same(other, read(marked)) for other in others)
    return verdict


def _value(comparison: Comparison, expected: Value, given: Value, found: Found) -> tuple[Verdict, str]:
    verdict = comparison.same(expected, given)
    if verdict:
        return True, found.text
    if wider := _with_earlier_boxes(found, expected, given):
        return comparison.same(expected, wider[0]), wider[1]
    if expected in _YES_OR_NO and given not in _YES_OR_NO and found.opening:
        return expected == read(found.opening), found.opening
    if not _is_prose(expected) and _is_prose(given) and not parts_of(given):
        result = result_in(found.text, comparison.question)
        if result and comparison.same(expected, read(result)):
            return True, result
    return verdict, found.text


def _is_prose(value: Value) -> bool:
    return any(isinstance(entry, Words) for entry in entries(value))


def _with_earlier_boxes(found: Found, expected: Value, given: Value) -> tuple[Value, str] | None:
    """One box for each part: take boxes from the end until there are as many results as the reference has.

    Only the count decides how many are taken, so trying several answers in several boxes gains nothing.
    """
    if parts_of(given) or not found.earlier:
        return None
    texts, values = [found.text], [read(found.text, part=True)]
    for box in reversed(found.earlier):
        results = sum(len(entries(value)) for value in values)
        if results >= len(entries(expected)) and len(values) >= len(parts_of(expected)):
            break
        texts.insert(0, box)
        values.insert(0, read(box, part=True))
    if len(values) == 1:
        return None
    together = Unordered(tuple(entry for value in values for entry in entries(value)))
    return Ordered(tuple(values), PARTS) if parts_of(expected) else together, "; ".join(texts)
