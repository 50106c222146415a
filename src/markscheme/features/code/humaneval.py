"""HumanEval: the start of a Python file, which the student completes, and a `check` function."""

from pathlib import Path
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Question, Suite
from markscheme.features.code.suites import python_suite
from markscheme.questions.entries import Fault, first_row, text_at
from markscheme.sandbox.fences import fenced
from markscheme.sandbox.python_source import syntax_error

_INSTRUCTION = "Complete this Python function. Reply with the whole function in one fenced code block."


def recognises(document: Any) -> bool:
    row = first_row(document)
    return {"prompt", "entry_point"} <= row.keys() and ("test" in row or "canonical_solution" in row)


def read(document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
    return python_suite("HumanEval", document, _question, source_file, options)


def _question(row: Any) -> Question:
    starter, name, test = (text_at(row, key) for key in ("prompt", "entry_point", "test"))
    if not name.isidentifier():
        raise Fault(f"its entry_point, {name[:80]!r}, must be the name of a Python function.")
    for key, source in (("prompt", starter), ("test", test)):
        if error := syntax_error(source):
            raise Fault(f"its {key} must be valid Python by itself ({error}).")
    body = row.get("canonical_solution")
    reference = fenced(starter + body, "python") if isinstance(body, str) else None
    # Some tests call a helper from the prompt. They get the file's own, not the student's copy of it.
    tests = {"names": [name], "imports": starter, "tests": [f"{test}\ncheck({name})"]}
    return Question(
        text=f"{_INSTRUCTION}\n\n{fenced(starter, 'python')}",
        solution=reference,
        inputs={"entry_point": name, "starter": starter},
        expected={"python_tests": tests},
    )
