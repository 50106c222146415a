"""What a question's reference gives as its final answer, if that is something a program can check."""

import re

from markscheme.core.records import Question
from markscheme.evaluators.final_answer.finding import LONGEST_ANSWER, Found, find_answer
from markscheme.evaluators.final_answer.notation import with_lost_backslashes
from markscheme.evaluators.final_answer.options import choice_in
from markscheme.evaluators.final_answer.parsing import read
from markscheme.evaluators.final_answer.prose import words
from markscheme.evaluators.final_answer.quantities import is_plain_integer
from markscheme.evaluators.final_answer.values import Scalar, Words, entries, leaves, parts_of

MOST_WORDS = 4
"""A longer phrase can be put in too many ways for a comparison of words to be fair."""

_ASKS_FOR_AN_ARGUMENT = re.compile(
    r"(?:^|[.:,)$]\s|\n)\s{0,9}(?:prove|show that|construct|explain|describe)\b"
)
_ASKS_FOR_A_RESULT = re.compile(
    r"\b(?:find|determine|compute|calculate|evaluate|solve|simplify|state|give|write|obtain|disprove"
    r"|what|how|which)\b|\?"
)
_NOT_AN_ANSWER = re.compile(
    r"(?i)\b(?:pro(?:of|ved|ven)|q\.?e\.?d|shown|see|as required|vary|varies|all|any|every|if)\b"
)
_A_STEP = re.compile(r"\d[-+*/\d. ]*[a-z]?")
_PART = re.compile(r"(?<!\S)\((?:[a-h]|[ivx]{1,4})\)")


def reference_answer(question: Question) -> str | None:
    """The checkable final answer of the question's reference, as written there; None if there is none."""
    source = with_lost_backslashes(question.final_answer or question.solution or "").strip()
    if is_plain_integer(source):
        return source
    found = find_answer(source)
    if found is None:
        return None
    if question.final_answer:
        found = found if found.stated else Found(source)
    elif _is_the_end_of_a_proof(question.text.lower(), found):
        return None
    answer = found.text
    if found.earlier and len(found.earlier) + 1 == len(set(_PART.findall(question.text))):
        parts = zip("abcdefgh", (*found.earlier, answer), strict=False)
        answer = ", ".join(f"({label}) {part}" for label, part in parts)
    if is_plain_integer(answer) or (
        len(answer) <= LONGEST_ANSWER and _is_checkable(answer, stated=found.stated)
    ):
        return answer
    return None


def _is_the_end_of_a_proof(question: str, found: Found) -> bool:
    """A proof's last line is what the question gave, and copying it proves nothing."""
    if not any(verb in question for verb in ("prove", "show that", "construct", "explain", "describe")):
        return False
    return bool(_ASKS_FOR_AN_ARGUMENT.search(question)) and not (
        found.stated and _ASKS_FOR_A_RESULT.search(question)
    )


def _is_checkable(answer: str, *, stated: bool) -> bool:
    value = read(answer)
    if any(isinstance(entry, Scalar) and _A_STEP.fullmatch(entry.name) for entry in entries(value)[:-1]):
        return False  # "2x = 8, x = 4" is working, and not a list of two results.
    if (
        len(entries(value)) > 1
        and not parts_of(value)
        and "=" in answer
        and len(words(answer)) > 2 * MOST_WORDS
    ):
        return False  # So is a story with a sum in it.
    phrases = [leaf.text for leaf in leaves(value) if isinstance(leaf, Words)]
    if any(_NOT_AN_ANSWER.search(phrase) or not re.search(r"\w", phrase) for phrase in phrases):
        return False
    if isinstance(value, Words) and value.text not in ("yes", "no") and len(answer.split()) > 2 * MOST_WORDS:
        phrases = [answer]  # A sentence is not checkable by its last few words.
    longest = max((len(phrase.split()) for phrase in phrases), default=0)
    return longest <= (MOST_WORDS if stated else 0) or bool(choice_in(answer).letters)
