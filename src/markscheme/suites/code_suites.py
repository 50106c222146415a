"""What the readers of code suites share: the flags that they obey, and the task and evaluator they name."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from markscheme.errors import InputError
from markscheme.records import Json, Question, Spec, Suite
from markscheme.suites.limits import MOST_FILE_BYTES
from markscheme.suites.options import SuiteOptions
from markscheme.text import storable, storable_json

_MOST_GUIDE_BYTES = 4 << 20
_MOST_FAULTS = 20
_MOST_FIXES = 20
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


def refuse_flags(options: SuiteOptions, source_file: str, kind: str, *fields: str) -> None:
    """A flag that would do nothing is an error, lest a result be taken for what it is not."""
    for field in fields:
        if getattr(options, field) not in (None, (), []):
            flag = "--" + field.replace("_", "-")
            raise InputError(f"{source_file} is {kind}, which has no use for {flag}. Leave that flag out.")


def chosen(questions: Sequence[Question], options: SuiteOptions) -> list[Question]:
    """Those that --tier and --problem select."""
    wanted = {_plain(name) for name in options.problem}
    return [
        question
        for question in questions
        if not options.tier or question.metadata.get("tier") in options.tier
        # HumanEval/12 is also known as 12.
        if not wanted or wanted & {(name := _plain(question.metadata["id"])), name.rpartition("/")[2]}
    ]


def refuse_unmatched(questions: Sequence[Question], options: SuiteOptions) -> None:
    """A mistyped id among good ones would otherwise be passed over. `questions` are all that were chosen."""
    if options.tier and options.problem:
        return  # Each may rightly leave out what the other names.
    for flag in ("tier", "problem"):
        for value in getattr(options, flag):
            if not chosen(questions, SuiteOptions.from_flags({flag: value})):
                raise InputError(
                    f"--{flag} {value} matches none of the problems chosen. Correct it, or leave it out."
                )


def _plain(name: Any) -> str:
    return str(name).strip().casefold().replace("_", "-")


def running(language: Json, options: SuiteOptions) -> dict[str, Any]:
    """The keys of a specification that say how programs run. Only a flag, never a file, can be unsafe."""
    flags = {"unsafe_no_sandbox": options.unsafe_no_sandbox, "keep_temps": options.keep_temps}
    return {"language": language} | {name: True for name, given in flags.items() if given}


def notices_for(options: SuiteOptions) -> list[str]:
    notices = {
        "--unsafe-no-sandbox: the model's code runs with your own rights, files and network.": (
            options.unsafe_no_sandbox
        ),
        "Each program, its commands and their output are kept in markscheme-temps/.": options.keep_temps,
    }
    return [notice for notice, applies in notices.items() if applies]


def code_task(
    language: Json, options: SuiteOptions, *, fixes: int, system: str = "", guide: str = ""
) -> Spec:
    """`fixes` and `guide` are the suite's own, which --fix-attempts and --skill-md replace."""
    fixes = fixes if options.fix_attempts is None else options.fix_attempts
    if not 0 <= fixes <= _MOST_FIXES:
        raise InputError(f"--fix-attempts must be from 0 to {_MOST_FIXES}, not {fixes}.")
    content = _read_guide(options.skill_md) if options.skill_md else guide.encode()
    task = {"kind": "code", "fix_attempts": fixes, "system": system, **running(language, options)}
    if content:
        encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        text = storable(content.decode(encoding, errors="replace")).replace("\r\n", "\n")
        task["guide"] = {"text": text, "sha256": hashlib.sha256(content).hexdigest()}
    return task


def _read_guide(path: str) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(_MOST_GUIDE_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"--skill-md {path} cannot be read ({error.strerror}). Give the path of a file on this machine."
        ) from error
    if not content.strip() or len(content) > _MOST_GUIDE_BYTES:
        raise InputError(f"--skill-md {path} must hold some text, and no more than 4 MB of it.")
    return content


def python_suite(kind: str, questions: Sequence[Question], source_file: str, options: SuiteOptions) -> Suite:
    """A public set of Python functions. Its published pass@k allows no fix, so neither does the default."""
    from markscheme.languages.declaration import Language

    refuse_flags(options, source_file, f"a {kind} file", "tier", "mode")
    language = Language.declared("python").spec()
    return Suite(
        kind=kind,
        questions=chosen(questions, options),
        tasks={"code": code_task(language, options, fixes=0)},
        evaluators=[{"kind": "program_tests", **running(language, options)}],
        notices=notices_for(options),
    )


def fenced(code: str, tag: str = "") -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}{tag}\n{code.rstrip().lstrip(chr(10))}\n{fence}"


def first_row(document: Any) -> Json:
    """Of a list of rows, or of a JSON Lines file so short that it was read as one object."""
    row = document[0] if isinstance(document, list) and document else document
    return row if isinstance(row, dict) else {}
