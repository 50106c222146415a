"""Mark a found answer against a reference: by letter where there are options, else by value."""

import re
from collections.abc import Mapping
from dataclasses import replace

from markscheme.core.records import Question
from markscheme.evaluators.final_answer.comparing import Comparison
from markscheme.evaluators.final_answer.finding import Found
from markscheme.evaluators.final_answer.notation import squeezed
from markscheme.evaluators.final_answer.options import choice_in, choosing_part, options_of, rival_part
from markscheme.evaluators.final_answer.parsing import read
from markscheme.evaluators.final_answer.prose import changes_the_value, words
from markscheme.evaluators.final_answer.quantities import is_plain_integer
from markscheme.evaluators.final_answer.sentences import results_in, yes_or_no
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
from markscheme.evaluators.final_answer.worded_numbers import as_mixed_number, with_decimal_points

_YES_OR_NO = (Words("yes"), Words("no"))
_MARKS = r"""\s*_"'“”‘’«»„「」『』【】《》()（）\[\],;:!！?¡…—~"""
_PUNCTUATED = re.compile(
    rf"(?:[^\d\\$]*\b(?:is|are|gets?)\b)?[{_MARKS}]*+(-?\$?\d(?:[\d.,/]*\d)?%?)[{_MARKS}.]*+"
)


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
            answer = choosing_part(found, question.text, options)
            verdict = _choice(comparison, right, options, replace(found, text=answer))
            rival = rival_part(found) if answer == found.text and picked else None
            is_unclear = rival is not None and rival in options and ({rival} == right) != verdict
            return None if is_unclear else verdict, answer
        if len(picked) == 1 and picked <= options.keys() and not comparison.same(expected, given):
            given = read(options[min(picked)])
        elif len(right) == 1 and (value := choice_in(reference).value):
            expected = read(value)  # "(C) 31" where the question has been stripped of its options.
    verdict, marked = _value(comparison, expected, given, found)
    if not verdict and _is_another_spelling(comparison, reference, found):
        return True, answer
    return verdict, marked


def _is_another_spelling(comparison: Comparison, reference: str, found: Found) -> bool:
    """2,5 and '7 and 1/4' are lists, and 42! is a factorial, except beside the one number that they spell."""
    answer = found.text
    if not found.is_boxed and not changes_the_value(answer) and (bare := _PUNCTUATED.fullmatch(answer)):
        answer = bare[1]
    respelt = [as_mixed_number(with_decimal_points(text)) for text in (reference, answer)]
    if respelt == [reference, found.text]:
        return False
    expected, given = map(read, respelt)
    return (
        isinstance(expected, Scalar) and isinstance(given, Scalar) and bool(comparison.same(expected, given))
    )


def _choice(
    comparison: Comparison, right: frozenset[str], options: Mapping[str, str], found: Found
) -> Verdict:
    choice = choice_in(found.text)
    values = {letter: read(text) for letter, text in options.items() if text}
    expected = values.get(min(right)) if len(right) == 1 else None
    if choice.letters and (not options or choice.letters <= options.keys()):
        quoted = read(choice.value)
        if choice.letters == right and isinstance(expected, Scalar) and isinstance(quoted, Scalar):
            # The right letter beside another value, or beside the value of something else.
            names = {squeezed(each.name) for each in (expected, quoted)} - {""}
            return (len(names) < 2 and comparison.same(expected, quoted)) or None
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
    if expected in _YES_OR_NO and given not in _YES_OR_NO:
        said = found.opening or yes_or_no(found.text, comparison.question)
        return (expected == read(said), said) if said else (verdict, found.text)
    is_sentence = _is_prose(given) or (
        len(entries(given)) > 1
        and len(words(found.text)) > 2
        and not found.is_boxed
        and " and " not in found.text
    )
    if not _is_prose(expected) and is_sentence and not parts_of(given):
        results = results_in(found.text, comparison.question)
        if any(comparison.same(expected, read(result)) for result in results):
            return (True, results[0]) if len(results) == 1 else (None, found.text)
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
    is_a_point = isinstance(expected, Ordered) and expected.brackets == "()" and isinstance(given, Scalar)
    wanted = len(expected.items if isinstance(expected, Ordered) and is_a_point else entries(expected))
    for box in reversed(found.earlier):
        results = sum(len(entries(value)) for value in values)
        if results >= wanted and len(values) >= len(parts_of(expected)):
            break
        texts.insert(0, box)
        values.insert(0, read(box, part=True))
    if len(values) == 1:
        return None
    together = Unordered(tuple(entry for value in values for entry in entries(value)))
    return Ordered(tuple(values), PARTS) if parts_of(expected) else together, "; ".join(texts)
