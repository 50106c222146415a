"""Which column holds what, going by the names that people and public data sets use."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from markscheme.core.experiment import QuestionOptions
from markscheme.questions.findings import Unreadable
from markscheme.questions.limits import MOST_COLUMNS

# Each string is a rank. The best rank that a file has wins, and columns of one rank must agree.
_QUESTION = ("question problem prompt questiontext problemtext problemstatement", "questions problems",
             "input query instruction", "q task text")  # fmt: skip
_WORKED = ("solution workedsolution", "solutions modelanswer modelsolution markscheme",
           "rationale", "explanation", "working reasoning")  # fmt: skip
_FINAL = ("finalanswer shortanswer",)
_ANSWER = ("correctanswer answerkey", "answer", "answers",
           "target expected expectedanswer expectedoutput referenceanswer groundtruth gold goldanswer ideal",
           "reference", "output")  # fmt: skip
_CORRECT_OPTION = ("correctoption correctchoice correctletter answerletter", "correct")
_OPTION_NUMBER = ("answerindex answeridx correctindex", "label key")
_OPTIONS = ("options choices answerchoices answeroptions",)
_IMAGE = ("image imagefile imagepath imageurl",)
_UNSEEN = ("context passage input instruction system systemprompt",)
_ONE_OPTION = re.compile(r"(?:option|choice|answer|opt?)?([a-z])|(?:option|choice)([0-9]{1,2})")


@dataclass(frozen=True, slots=True, kw_only=True)
class Columns:
    """The file's own names for each role."""

    question: list[str]
    worked: list[str]
    answer: list[str]
    options: list[str]
    """One column that holds them all."""
    one_option_each: list[str]
    image: list[str]
    unseen: list[str]
    """Metadata that the file's author may expect the student to see."""
    used: frozenset[str]

    @property
    def has_reference(self) -> bool:
        return bool(self.worked or self.answer)


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """'Final Answer', 'final_answer' and 'finalAnswer' are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def names_a_question(names: Iterable[str], options: QuestionOptions) -> bool:
    return bool(_question(list(names), options))


def find_columns(all_names: Iterable[str], options: QuestionOptions) -> Columns:
    names = list(all_names)
    if len(names) > MOST_COLUMNS:
        raise Unreadable(f"has more than {MOST_COLUMNS:,} columns. Put each question in a row of its own.")
    question = _question(names, options)
    names = [name for name in names if name not in question]
    chosen = _named(names, options.solution_field) if options.solution_field else []
    names = [name for name in names if name not in chosen]
    together = _best(names, _OPTIONS)
    apart = [] if together else _one_option_each(names)
    worked, answer = _references(names, has_options=bool(together or apart))
    if options.solution_field:
        # A column that merely has a usual name must not overrule the one that the user chose.
        worked, answer = chosen, _best(names, _CORRECT_OPTION) if chosen and (together or apart) else []
    image = _best(names, _IMAGE)
    return Columns(
        question=question,
        worked=worked,
        answer=answer,
        options=together,
        one_option_each=apart,
        image=image,
        unseen=_best(names, _UNSEEN),
        used=frozenset([*question, *worked, *answer, *together, *apart, *image]),
    )


def _question(names: list[str], options: QuestionOptions) -> list[str]:
    return _named(names, options.question_field) if options.question_field else _best(names, _QUESTION)


def _references(names: list[str], *, has_options: bool) -> tuple[list[str], list[str]]:
    worked, final = _best(names, _WORKED), _best(names, _FINAL)
    if has_options:
        return worked, final or _best(names, _CORRECT_OPTION + _ANSWER + _OPTION_NUMBER)
    if final:
        return worked or _best(names, _ANSWER[:2]), final
    is_q_and_a = not worked and not _best(names, _ANSWER) and not _best(names, ("b",))
    return worked, _best(names, ("a",) if is_q_and_a else _ANSWER)


def _named(names: list[str], wanted: str) -> list[str]:
    if wanted in names:
        return [wanted]
    return [name for name in names if plain_name(name) == plain_name(wanted) != ""]


def _best(names: list[str], ranks: tuple[str, ...]) -> list[str]:
    for rank in ranks:
        usual = rank.split()
        if found := [name for name in names if plain_name(name) in usual]:
            return found
    return []


def _one_option_each(names: list[str]) -> list[str]:
    """A, B, C…, or option_1, option_2…, for as long as the series is unbroken."""
    matches = ((name, _ONE_OPTION.fullmatch(plain_name(name))) for name in names)
    by_label = {match[1] or match[2]: name for name, match in matches if match}
    for series in ("abcdefghijklmnopqrstuvwxyz", map(str, range(26)), map(str, range(1, 27))):
        found = []
        for label in series:
            if label not in by_label:
                break
            found.append(by_label[label])
        # Two bare letters are more often a problem's variables than its options.
        if len(found) > 2 or (len(found) == 2 and len(plain_name(found[0])) > 1):
            return found
    return []
