"""What a question's reference gives as its final answer, if that is something a program can check."""

import re

from markscheme.evaluators.final_answer.finding import LONGEST_ANSWER, find_answer
from markscheme.evaluators.final_answer.options import letters_in
from markscheme.evaluators.final_answer.quantities import is_plain_integer
from markscheme.evaluators.final_answer.reading import read
from markscheme.evaluators.final_answer.values import Words, leaves
from markscheme.records import Question

MOST_WORDS = 4
"""A longer phrase can be put in too many ways for a comparison of words to be fair."""

_ASKS_FOR_AN_ARGUMENT = re.compile(r"(?:^|[.:,)$]\s|\n)\s{0,9}(?:prove|show that|construct)\b", re.IGNORECASE)
_NOT_AN_ANSWER = re.compile(
    r"\b(?:pro(?:of|ved|ven)|q\.?e\.?d|shown|see|as required)\b|\\(?:black)?square", re.IGNORECASE
)
_PART = re.compile(r"(?<!\S)\((?:[a-h]|[ivx]{1,4})\)")


def reference_answer(question: Question) -> str | None:
    """The checkable final answer of the question's reference, as written there; None if there is none."""
    source = (question.final_answer or question.solution or "").strip()
    if is_plain_integer(source):
        return source
    found = find_answer(source)
    if found is None:
        return None
    answer = found.text
    if found.earlier and len(found.earlier) + 1 == len(set(_PART.findall(question.text))):
        parts = zip("abcdefgh", (*found.earlier, answer), strict=False)
        answer = ", ".join(f"({label}) {part}" for label, part in parts)
    elif is_plain_integer(answer) and found.stated:
        return answer
    if question.final_answer and not found.stated:
        answer = source
    elif (
        not question.final_answer and "\\boxed" not in source and _ASKS_FOR_AN_ARGUMENT.search(question.text)
    ):
        return None  # The last line of a proof is what was given, not a result.
    return answer if len(answer) <= LONGEST_ANSWER and _is_checkable(answer, stated=found.stated) else None


def _is_checkable(answer: str, *, stated: bool) -> bool:
    phrases = [leaf.text for leaf in leaves(read(answer)) if isinstance(leaf, Words)]
    if any(_NOT_AN_ANSWER.search(phrase) or not re.search(r"\w", phrase) for phrase in phrases):
        return False
    longest = max((len(phrase.split()) for phrase in phrases), default=0)
    return longest <= (MOST_WORDS if stated else 0) or bool(letters_in(answer))
