"""MBPP, whole or sanitised: a sentence that asks for a Python function, and assertions that it must pass."""

import ast
import builtins
from pathlib import Path
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Question, Suite
from markscheme.features.code.suites import python_suite
from markscheme.questions.entries import Fault, first_row, text_at
from markscheme.sandbox.fences import fenced
from markscheme.sandbox.python_source import names_bound, names_needed, parse

_INSTRUCTION = "Reply with Python in one fenced code block."


def recognises(document: Any) -> bool:
    row = first_row(document)
    return "test_list" in row and ("prompt" in row or "text" in row)


def read(document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
    return python_suite("MBPP", document, _question, source_file, options)


def _question(row: Any) -> Question:
    task = text_at(row, "text" if isinstance(row, dict) and "text" in row else "prompt")
    assertions, setup = _lines(row, "test_list"), _lines(row, "test_setup_code")
    code = "\n".join(_lines(row, "code"))
    reference = parse(code) or ast.Module([], [])
    # The assertions count on the reference's imports, such as `math`, which a student need not share.
    imported = [ast.unparse(node) for node in reference.body if isinstance(node, ast.Import | ast.ImportFrom)]
    imports = "\n".join([*_lines(row, "test_imports"), *imported])
    tests = parse("\n".join([imports, *setup, *assertions]))
    if not assertions or tests is None:
        raise Fault("its test_list must be a list of Python assertions, and its test_imports valid Python.")
    # A few problems ask for a function with a built-in's name, such as `sum`.
    names = [
        name for name in names_needed(tests) if name in names_bound(reference) or not hasattr(builtins, name)
    ]
    if not names:
        raise Fault("its assertions call no function that the student could write.")
    # The assertions are shown, as they were to the models in MBPP's paper: only they name the function.
    shown = fenced("\n".join([*setup, *assertions]), "python")
    reply = fenced(code, "python") if code else None
    plan = {"names": names, "imports": imports, "tests": ["\n".join([*setup, line]) for line in assertions]}
    return Question(
        text=f"{task}\n\nYour code must pass these tests:\n\n{shown}\n\n{_INSTRUCTION}",
        solution=reply,
        inputs={"entry_point": names[0]},
        expected={"python_tests": plan},
    )


def _lines(row: dict[str, Any], key: str) -> list[str]:
    value = row.get(key) or []
    lines = [value] if isinstance(value, str) else value
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise Fault(f"its {key} must be text, or a list of texts.")
    return [line.replace("\r\n", "\n") for line in lines]
