"""Turn one case of a suite file into a question."""

import builtins
import json
import re
from typing import Any

from pydantic import ValidationError

from markscheme.core.records import Json, Question
from markscheme.evaluators.matching import as_float, as_text
from markscheme.features.suite_files.schema import Case, Marker, SuiteFile
from markscheme.questions.entries import Fault, check_prompt_size, faults_in
from markscheme.sandbox.fences import fenced
from markscheme.sandbox.language import Language
from markscheme.sandbox.python_source import names_needed, parse, syntax_error

_PLACEHOLDER = re.compile(r"\{\{ *([\w-]+) *\}\}")
_MOST_ARGUMENT_CHARACTERS = 20_000


def question_of(file: SuiteFile, language: Language, source_file: str, entry: Any) -> Question:
    try:
        case = Case.model_validate(entry)
    except ValidationError as error:
        raise Fault(" ".join(faults_in(error))) from error
    kinds = {marker.kind for marker in file.evaluators}
    expected: dict[str, Any] = {}
    for marker in file.evaluators:
        if marker.kind == "program_tests":
            expected |= _tests(case, language)
        elif marker.kind != "rubric":
            expected["value"] = _expected_value(case, marker)
    if (case.tests or case.test_code) and "program_tests" not in kinds:
        raise Fault("it has tests, which only the evaluator program_tests runs. Add that to 'evaluators'.")
    short_answer = None if case.expected is None else as_text(case.expected)
    is_code = not kinds.isdisjoint({"program_tests", "program_output"})
    reference = case.reference and (fenced(case.reference, language.name) if is_code else case.reference)
    if reference:
        expected["reference_reply"] = reference
    labels = {"id": case.id, "tier": case.tier}
    return Question(
        text=_prompt(file.prompt, case),
        solution=reference or short_answer,
        final_answer=short_answer if reference else None,
        inputs={"entry_point": case.entry_point} if case.entry_point else {},
        expected=expected,
        source_file=source_file,
        metadata=case.metadata | {name: value for name, value in labels.items() if value is not None},
    )


def _prompt(template: str, case: Case) -> str:
    """In one pass, so that braces in a value stay as they are."""
    values = ({"entry_point": case.entry_point} if case.entry_point else {}) | case.vars
    names = _PLACEHOLDER.findall(template)
    if missing := [name for name in names if name not in values]:
        raise Fault(f"the prompt uses {{{{{missing[0]}}}}}, so give {missing[0]!r} a value under 'vars'.")
    check_prompt_size(len(template) + sum(len(values[name]) for name in names))
    prompt = _PLACEHOLDER.sub(lambda found: values[found[1]], template).strip()
    if not prompt:
        raise Fault("its prompt is empty.")
    return prompt


def _expected_value(case: Case, marker: Marker) -> Any:
    if "expected" not in case.model_fields_set:
        raise Fault(f"give it 'expected', which {marker.kind} compares the reply with.")
    value, rule = case.expected, getattr(marker, "compare", marker.kind)
    if rule == "number" and (isinstance(value, bool) or as_float(as_text(value)) is None):
        raise Fault("its 'expected' must be a number.")
    if rule in ("text", "exact_text") and type(value) not in (str, int):
        raise Fault(f"YAML reads its 'expected' as {json.dumps(value)[:40]}, not as text. Put it in quotes.")
    if rule == "final_answer" and type(value) not in (str, int, float):
        raise Fault("its 'expected' must be a number, or text in quotes.")
    return value


def _tests(case: Case, language: Language) -> Json:
    tests = [
        {"input": test.input, "output": test.output}
        if test.args is None
        else {"args": test.args, "expected": test.expected}
        for test in case.tests
    ]
    calls = [test for test in case.tests if test.args is not None]
    if (calls or case.test_code) and not case.entry_point:
        raise Fault("give it an 'entry_point', the name of the function that its tests call.")
    if calls and not language.call:
        raise Fault(
            f"its tests call a function, so declare how {language.shown_name} does that, under 'call'."
        )
    if language.values == "words":
        words = [value for test in calls for value in (*(test.args or ()), test.expected)]
        if not all(
            isinstance(word, str | int | float) and len(str(word)) <= _MOST_ARGUMENT_CHARACTERS
            for word in words
        ):
            raise Fault(
                f"a {language.shown_name} test takes and gives only numbers, booleans and short texts."
            )
    plan = _python_tests(case.test_code, case.entry_point or "", language) if case.test_code else None
    return {key: value for key, value in (("tests", tests), ("python_tests", plan)) if value}


def _python_tests(source: str, entry_point: str, language: Language) -> Json:
    if not language.is_python:
        raise Fault("'test_code' is only for Python. Use 'tests'.")
    if (tree := parse(source)) is None:
        raise Fault(f"its 'test_code' is not valid Python ({syntax_error(source)}).")
    needed = names_needed(tree)
    if entry_point not in needed:
        raise Fault(f"its 'test_code' never uses {entry_point}, so any program would pass.")
    names = [name for name in needed if name == entry_point or not hasattr(builtins, name)]
    return {"names": names, "imports": "", "tests": [source]}
