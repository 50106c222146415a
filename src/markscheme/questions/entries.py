"""What the readers of suites share: reading its entries, and the flags that choose among them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Json, Question
from markscheme.core.text import shorten, storable_json
from markscheme.questions.limits import MOST_FILE_BYTES

_MOST_FAULTS = 20
_MOST_PROMPT_CHARACTERS = 20_000_000
_MODEL_NAME = re.compile(r"~?\w[\w.:/@+#-]{0,300}", re.ASCII)
_NOT_A_MODEL = re.compile(r":/|\.\.|\.gguf\b")


class Fault(Exception):
    """Something wrong with one entry of a file. `read_each` adds the file and the place."""


def read_each(entries: Sequence[Any], read: Callable[[Any], Question], place: str) -> list[Question]:
    """`place` is such as 'suite.yaml, case'."""
    questions, faults, size = [], [], 0
    for number, entry in enumerate(entries, 1):
        try:
            question = read(storable_json(entry))
            questions.append(replace(question, metadata={"id": str(number), **question.metadata}))
            size += len(question.text)
        except Fault as fault:
            faults.append(f"{place} {number}: {fault}")
        if size > MOST_FILE_BYTES:
            raise InputError(f"{place} {number}: the prompts so far hold more than 256 MB. Split the file.")
        if len(faults) == _MOST_FAULTS and number < len(entries):
            faults.append("The rest of the file was not read.")
            break
    if faults:
        raise InputError("\n".join(faults))
    return questions


def first_row(document: Any) -> Json:
    """Of a list of rows, or of a JSON Lines file so short that it was read as one object."""
    row = document[0] if isinstance(document, list) and document else document
    return row if isinstance(row, dict) else {}


def check_prompt_size(characters: int) -> None:
    """Call this before filling a template: a small file can describe a huge prompt."""
    if characters > _MOST_PROMPT_CHARACTERS:
        raise Fault(f"its prompt would be longer than {_MOST_PROMPT_CHARACTERS:,} characters. Shorten it.")


def is_model_name(name: Any) -> bool:
    """A file may choose a model, but never where a request goes or which file on this machine is loaded."""
    return isinstance(name, str) and bool(_MODEL_NAME.fullmatch(name)) and not _NOT_A_MODEL.search(name)


def text_at(row: Any, key: str) -> str:
    if not isinstance(row, dict):
        raise Fault("it must be a mapping of keys to values.")
    if not isinstance(value := row.get(key), str) or not value.strip():
        raise Fault(f"give it {key!r}, as text that is not empty.")
    return value.replace("\r\n", "\n")


def refuse_flags(options: QuestionOptions, source_file: str, kind: str, *fields: str) -> None:
    """A flag that would do nothing is an error, lest a result be taken for what it is not."""
    if flag := options.first_given(*fields):
        raise InputError(f"{source_file} is {kind}, which has no use for {flag}. Leave that flag out.")


def by_tier_and_problem(questions: Sequence[Question], options: QuestionOptions) -> list[Question]:
    wanted = {_plain(name) for name in options.problem}
    return [
        question
        for question in questions
        if not options.tier or question.metadata.get("tier") in options.tier
        # HumanEval/12 is also known as 12.
        if not wanted or wanted & {(name := _plain(question.metadata["id"])), name.rpartition("/")[2]}
    ]


def refuse_unmatched(questions: Sequence[Question], options: QuestionOptions) -> None:
    """A mistyped id among good ones would otherwise be passed over. `questions` are all that were chosen."""
    if options.tier and options.problem:
        return  # Each may rightly leave out what the other names.
    for flag in ("tier", "problem"):
        for value in getattr(options, flag):
            if not by_tier_and_problem(questions, QuestionOptions(**{flag: value})):
                raise InputError(
                    f"--{flag} {value} matches none of the problems chosen. Correct it, or leave it out."
                )


def _plain(name: Any) -> str:
    return str(name).strip().casefold().replace("_", "-")


def faults_in(error: ValidationError, manual: str = "docs/suites.md") -> list[str]:
    """Each as 'tests.2.args: what is wrong', counting from 1 as a person does."""
    faults = []
    for fault in error.errors()[:20]:
        place = ".".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"])
        match fault["type"]:
            case "extra_forbidden":
                said = f"there is no such key; {manual} lists them"
            case "missing":
                said = "this key is needed"
            case "string_type" | "invalid-json-value":
                said = "this must be text; put it in quotes"
            case "model_type" | "model_attributes_type":
                said = "this must be a mapping of keys to values"
            case _:
                said = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{shorten(place, 100)}: {shorten(said, 300)}.".removeprefix(": "))
    return faults
