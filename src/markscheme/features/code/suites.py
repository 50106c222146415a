"""What the readers of code suites share: the task that they name, and how its programs run."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Json, Question, Spec, Suite
from markscheme.core.text import read_stream
from markscheme.questions.entries import by_tier_and_problem, read_each, refuse_flags

_MOST_GUIDE_BYTES = 4 << 20
_SANDBOX_FLAGS = {
    "unsafe_no_sandbox": (
        "--unsafe-no-sandbox: the model's code runs with your own rights, files and network."
    ),
    "keep_temps": "Each program, its commands and their output are kept in markscheme-temps/.",
}


def how_programs_run(language: Json, options: QuestionOptions) -> dict[str, Any]:
    """The keys of a specification that say how programs run. Only a flag, never a file, can be unsafe."""
    return {"language": language} | {name: True for name in _SANDBOX_FLAGS if getattr(options, name)}


def sandbox_notices(options: QuestionOptions) -> list[str]:
    return [notice for name, notice in _SANDBOX_FLAGS.items() if getattr(options, name)]


def code_task(
    language: Json, options: QuestionOptions, *, fixes: int, system: str = "", guide: str = ""
) -> Spec:
    """`fixes` and `guide` are the suite's own, which --fix-attempts and --skill-md replace."""
    fixes = fixes if options.fix_attempts is None else options.fix_attempts
    guide, content = _read_guide(options.skill_md) if options.skill_md else (guide, guide.encode())
    task = {"kind": "code", "fix_attempts": fixes, "system": system, **how_programs_run(language, options)}
    if content:
        task["guide"] = {"text": guide, "sha256": hashlib.sha256(content).hexdigest()}
    return task


def _read_guide(path: str) -> tuple[str, bytes]:
    """Its text, and the bytes by whose hash published results name it."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(_MOST_GUIDE_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"--skill-md {path} cannot be read ({error.strerror}). Give the path of a file on this machine."
        ) from error
    text = read_stream(io.BytesIO(content), f"--skill-md {path}")
    if not text.strip():
        raise InputError(f"--skill-md {path} is empty. Give the language's reference, or leave the flag out.")
    return text, content


def python_suite(
    kind: str, document: Any, read_row: Callable[[Any], Question], source_file: str, options: QuestionOptions
) -> Suite:
    """A public set of Python functions. Its published pass@k allows no fix, so neither does the default."""
    from markscheme.sandbox.language import Language

    def read(row: Any) -> Question:
        question = read_row(row)
        reply = {"reference_reply": question.solution} if question.solution else {}
        labels = {"id": str(row["task_id"])} if "task_id" in row else {}
        return replace(
            question, expected={**question.expected, **reply}, source_file=source_file, metadata=labels
        )

    questions = read_each(
        document if isinstance(document, list) else [document], read, f"{source_file}, problem"
    )
    refuse_flags(options, source_file, f"a {kind} file", "tier", "mode")
    language = Language.declared("python").spec()
    return Suite(
        kind=kind,
        questions=by_tier_and_problem(questions, options),
        tasks={"code": code_task(language, options, fixes=0)},
        evaluators=[{"kind": "program_tests", **how_programs_run(language, options)}],
        notices=sandbox_notices(options),
    )
