"""Multiple choice: the options that a question offers, and the letters that an answer picks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from markscheme.core.records import Question
from markscheme.evaluators.final_answer.finding import LONGEST_ANSWER, WINDOW
from markscheme.evaluators.final_answer.notation import normalise

_LABEL = re.compile(
    r"(?:\\(?:text|mathrm)\w{0,2} ?\{ ?\(?([A-Z])[).:] ?\\? ?\}|(?<![^\s&,;$\\])\(?([A-Z])\)"
    r"|^[ \t]{0,9}([A-Z])[.:]|(?<= )([A-Z])[.:](?= )|(?<!\S)\(?([a-z])\))",
    re.MULTILINE,
)
_OPTION_ENDS = re.compile(r"\n[ \t]*\n|\\end\{align|\\item")
_LEAD = re.compile(r"^.*\b(?:is|are|be|choose|select)\b:? ?|^(?:answer:? )", re.IGNORECASE)
_FIRST = re.compile(
    r"(?:(?i:option|choice)s? )?"
    r"(?:\(([A-Za-z])\)|([A-Z])(?:[).:]|(?= ?$|,| and | or | - | \(| is\b))|([a-z])(?:\)|$))"
)
_FURTHER = re.compile(r"(?:,|\band|\bor) ?(?:\(?([A-Z])\)|([A-Z])(?= ?$|,| and | or ))")
_LAST = re.compile(r"(?:\b(?i:option|choice) \(?([A-Z])\b|\(([A-Z])\)$)")


@dataclass(frozen=True, slots=True)
class Choice:
    letters: frozenset[str]
    value: str = ""
    """What follows the letter: the 31 m of '(C) 31 m'."""


def options_of(question: Question) -> Mapping[str, str]:
    """By capital letter, from the file's own column or else from the question's text."""
    if given := question.expected.get("options"):
        return {str(letter).upper(): str(text)[:LONGEST_ANSWER] for letter, text in given.items()}
    text = question.text[-WINDOW:]
    run: list[re.Match[str]] = []
    best: list[re.Match[str]] = []
    for label in _LABEL.finditer(text):
        letter = _letter(label)
        if letter == "A":
            run = [label]
        elif run and ord(letter) == ord("A") + len(run):
            best = run = [*run, label]
    ends = [label.start() for label in best[1:]] + [len(text)]
    return {_letter(label): _tidy(text[label.end() : end]) for label, end in zip(best, ends, strict=False)}


def _letter(match: re.Match[str]) -> str:
    return match[match.lastindex or 0].upper()


def _tidy(option: str) -> str:
    option = _OPTION_ENDS.split(option[:LONGEST_ANSWER].strip())[0]
    return option.lstrip("& \t").removeprefix("\\ ").rstrip("\\& \t\n").lstrip("& \t")


def choice_in(answer: str) -> Choice:
    """What an answer picks: 'C', '(C) 31 m', 'the answer is option C', 'B and C', 'BC'."""
    text = normalise(answer)
    if re.fullmatch("[A-Z]{2,6}", text) and list(text) == sorted(set(text)):
        return Choice(frozenset(text))
    for candidate in (text, _LEAD.sub("", text)):
        if first := _FIRST.match(candidate):
            letters = frozenset(map(_letter, [first, *_FURTHER.finditer(candidate, first.end())]))
            return Choice(letters, candidate[first.end() :].lstrip(" :.") if first[0][-1] in ").:" else "")
    if re.search(r"\bnot\b|incorrect", text):
        return Choice(frozenset())
    return Choice(frozenset(map(_letter, _LAST.finditer(text))))
