"""Multiple choice: which of the options a row's answer names."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from markscheme.core.records import Question
from markscheme.questions.choices import LABELLED, Options
from markscheme.questions.findings import Unreadable

Reading = Callable[[str, Options], str | None]
"""A way to take an answer as naming an option. Gives the letter."""

_LETTER = re.compile(r"(?:option[ _]?|choice[ _]?)?\(?([A-Z])[).]?", re.IGNORECASE)
_BETWEEN = re.compile(r"(?:[\s,;|&、，]|\band\b)+")
_LETTERS = re.compile(r"\(?[A-Ja-e][).]?|[A-J](?:, ?[A-J])+")
_A_THEN_B = [
    (re.compile(r"(?<![A-Z])[AＡ](?![A-Za-z])"), re.compile(r"(?<![A-Z])[BＢ](?![A-Za-z])")),
    (re.compile(r"\ba ?[).:]"), re.compile(r"\bb ?[).:]")),
]
_UNCLEAR = "gives the correct options as numbers that could {}. Say which with --answer-numbers {}."


def _by_letter(answer: str, options: Options) -> str | None:
    if match := _LETTER.fullmatch(answer):
        return match[1].upper() if match[1].upper() in options else None
    match = LABELLED.fullmatch(answer)
    return match[1].upper() if match and options.get(match[1].upper()) == match[2] else None


def _by_text(answer: str, options: Options) -> str | None:
    same = [letter for letter, text in options.items() if text == answer]
    alike = same or [letter for letter, text in options.items() if text.casefold() == answer.casefold()]
    return alike[0] if len(alike) == 1 else None


def _by_position(first: int) -> Reading:
    by_number = {str(number): letter for number, letter in enumerate(ascii_uppercase, first)}

    def read(answer: str, options: Options) -> str | None:
        letter = by_number.get(answer.removesuffix(".0"))  # pandas writes 2.0 in a column with a gap.
        return letter if letter in options else None

    return read


_POSITIONS = {"from-0": _by_position(0), "from-1": _by_position(1)}


def letter_or_text(answer: str, options: Options) -> str | None:
    return _by_letter(answer, options) or _by_text(answer, options)


def _letter_or(position: Reading) -> Reading:
    return lambda answer, options: _by_letter(answer, options) or position(answer, options)


def choose_reading(
    answered: Sequence[tuple[str, Options]], stated: str | None, *, counts_from_0: bool
) -> Reading:
    """The one way of naming options that fits a whole file: '2' may be a text, or count from 0 or 1."""
    if stated:
        return _letter_or(_POSITIONS[stated]) if stated in _POSITIONS else letter_or_text
    # An answer that fits no way at all is its own row's fault, and says nothing of the others.
    ways = (_by_text, *_POSITIONS.values())
    others = [pair for pair in answered if not _by_letter(*pair) and any(way(*pair) for way in ways)]
    if not others:
        return _by_letter
    positions = [way for way in _POSITIONS.values() if all(way(*pair) for pair in others)]
    if all(_by_text(*pair) for pair in others):
        if any(way(*pair) != _by_text(*pair) for way in positions for pair in others):
            raise Unreadable(_UNCLEAR.format("be their texts or their positions", "text|from-0|from-1"))
        return _by_text if all(_by_text(*pair) for pair in answered) else letter_or_text
    if len(positions) > 1 and not counts_from_0:
        raise Unreadable(_UNCLEAR.format("count from 0 or from 1", "from-0|from-1"))
    return _letter_or(positions[0]) if positions else letter_or_text


def parts(keys: list[str], options: Options) -> list[str]:
    """Several right options may be written as one text: 'A, C', 'AC', '1|3'."""
    if len(keys) != 1 or len(keys[0]) > 100 or letter_or_text(keys[0], options):
        return keys
    key = keys[0].strip("[]")
    is_run_together = key.isupper() and list(key) == sorted(options.keys() & set(key))
    split = list(key) if is_run_together else [part.strip("'\"") for part in _BETWEEN.split(key) if part]
    return split if split and all(_LETTER.fullmatch(one) or one.isdecimal() for one in split) else keys


def letters(keys: list[str], options: Options, reading: Reading) -> str:
    """Such as 'B' or 'A, C'. Empty unless every key names an option."""
    found = {reading(key, options) or "" for key in parts(keys, options)}
    return "" if "" in found else ", ".join(sorted(found))


def as_letters(keys: list[str]) -> str:
    """The same for a list of letters whose options are in the question's own text."""
    found = {key.strip("().").upper() if _LETTERS.fullmatch(key) else "" for key in keys}
    return "" if "" in found else ", ".join(sorted(found))


def is_lettered(question: Question) -> bool:
    return bool(_LETTERS.fullmatch(question.final_answer or question.solution or ""))


def are_shown(question: Question) -> bool:
    """Whether a student could tell what a letter stands for."""
    if question.image or "options" in question.expected:
        return True
    text = question.text
    return any((first := a.search(text)) and b.search(text, first.end()) for a, b in _A_THEN_B)
