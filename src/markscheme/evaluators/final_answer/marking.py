"""Mark a found answer against a reference: by letter where there are options, else by value."""

from markscheme.evaluators.final_answer.comparing import Comparison, Verdict
from markscheme.evaluators.final_answer.finding import LONGEST_ANSWER, Found, last_result
from markscheme.evaluators.final_answer.options import letters_in, options_of
from markscheme.evaluators.final_answer.quantities import is_plain_integer
from markscheme.evaluators.final_answer.reading import read
from markscheme.evaluators.final_answer.tolerance import Tolerance
from markscheme.evaluators.final_answer.values import PARTS, Ordered, Unordered, Value, Words, entries
from markscheme.records import Question


def mark(question: Question, reference: str, found: Found) -> tuple[Verdict, str]:
    """The verdict, and the text that it was given on. Raises OutOfTime."""
    answer = found.text
    if is_plain_integer(reference) and is_plain_integer(answer):
        return int(reference) == int(answer), answer
    comparison = Comparison(Tolerance(question.text))
    expected, given = read(reference), read(answer)
    right, picked = letters_in(reference), letters_in(answer)
    if (right or picked) and not _has_parts(expected):
        options = options_of(question)
        # With no options in sight, only a lone capital is taken for a letter and not for algebra.
        if right and (right <= options.keys() or len(reference.strip("()$. ")) == 1 and reference.isupper()):
            if picked and (not options or picked <= options.keys()):
                return picked == right, answer
            if len(right) == 1 and options.get(min(right)):
                expected = read(options[min(right)])
        elif len(picked) == 1 and picked <= options.keys() and not comparison.same(expected, given):
            given = read(options[min(picked)])
    verdict = comparison.same(expected, given)
    if not verdict and (wider := _with_earlier_boxes(found, expected, given)):
        return comparison.same(expected, wider[0]), wider[1]
    if not verdict and _is_prose(given) and not _is_prose(expected) and (result := last_result(answer)):
        return comparison.same(expected, read(result)), result
    return verdict, answer


def _has_parts(value: Value) -> bool:
    return isinstance(value, Ordered) and value.brackets == PARTS


def _is_prose(value: Value) -> bool:
    return any(isinstance(entry, Words) for entry in entries(value))


def _with_earlier_boxes(found: Found, expected: Value, given: Value) -> tuple[Value, str] | None:
    """One box for each part: take boxes from the end until there are as many results as the reference has.

    Only the count decides how many are taken, so trying several answers in several boxes gains nothing.
    """
    wanted = len(entries(expected))
    parts = len(expected.items) if isinstance(expected, Ordered) and _has_parts(expected) else 0
    texts, values = [found.text], [given]
    if _has_parts(given) or not found.earlier:
        return None
    for box in reversed(found.earlier):
        enough = sum(len(entries(value)) for value in values) >= wanted and len(values) >= parts
        if enough or len(box) > LONGEST_ANSWER:
            break
        texts.insert(0, box)
        values.insert(0, read(box, part=True))
    if len(values) == 1:
        return None
    values[-1] = read(found.text, part=True)
    results = tuple(entry for value in values for entry in entries(value))
    return Ordered(tuple(values), PARTS) if parts else Unordered(results), "; ".join(texts)
