"""vera-bench: a folder of JSON files, each one problem in the Vera language."""

import re
from pathlib import Path
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Json, Question, Suite
from markscheme.core.text import storable_json
from markscheme.features.code.suites import code_task, how_programs_run, sandbox_notices
from markscheme.questions.entries import Fault, by_tier_and_problem, text_at

_ROLE = "You are an expert in the Vera programming language."
_MAX_TOKENS = 4096
_SCALARS = {"Int", "Nat", "Bool", "Byte", "Float64", "String"}
_PRIMER_NOTICE = (
    "Without --skill-md, the student gets a short primer on Vera, so rates will not match published ones. "
    "For those, save SKILL.md from the Vera project (veralang.dev) and pass --skill-md SKILL.md."
)
_UNCALLABLE_NOTICE = (
    "Some problems have tests that `vera run` cannot call (lists, data types, printed output). "
    "They are checked and verified, and left out of the share solved."
)


def recognises(document: Any) -> bool:
    keys = document.keys() if isinstance(document, dict) else set()
    return len(keys & {"signature", "contracts", "entry_point", "test_cases", "tier"}) >= 3


def read(document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
    from markscheme.sandbox.language import Language

    mode = options.mode or "full-spec"
    try:
        questions = by_tier_and_problem([_question(storable_json(document), mode, source_file)], options)
    except Fault as fault:
        raise InputError(f"{source_file} is a vera-bench problem, but {fault}") from fault
    vera = Language.declared("vera")
    notices = sandbox_notices(options) + ([] if options.skill_md else [_PRIMER_NOTICE])
    if questions and document.get("test_cases") and "tests" not in questions[0].expected:
        notices.append(_UNCALLABLE_NOTICE)
    return Suite(
        kind="vera-bench",
        questions=questions,
        tasks={mode: code_task(vera.spec(), options, fixes=1, system=_ROLE, guide=vera.guide)},
        evaluators=[{"kind": "program_tests", **how_programs_run(vera.spec(), options)}],
        max_tokens=_MAX_TOKENS,
        notices=notices,
    )


def _question(problem: Json, mode: str, source_file: str) -> Question:
    name, description, signature, entry_point = (
        text_at(problem, key) for key in ("id", "description", "signature", "entry_point")
    )
    if not re.fullmatch(r"\w+", entry_point):
        raise Fault("its entry_point must be the name of a function.")
    if type(problem.get("tier")) is not int:
        raise Fault("its tier must be a whole number.")
    contracts = _contracts(problem.get("contracts"))
    if mode == "full-spec":
        about_contracts = "It must have exactly these contracts:\n\n" + "\n".join(contracts)
    else:
        about_contracts = "Write its requires, ensures and effects clauses yourself, to fit the description."
    parts = [
        description,
        f"The function's signature is:\n\n{signature}",
        about_contracts,
        "Write the complete Vera function, with any types and helpers it needs. Reply with the code alone.",
    ]
    # `true` promises nothing, so a student who replaces it with something stronger has dropped nothing.
    binding = [clause for clause in contracts if not clause.endswith("(true)") and mode == "full-spec"]
    expected = {"tests": _tests(problem.get("test_cases") or [], signature), "contracts": binding}
    return Question(
        text="\n\n".join(parts),
        inputs={"entry_point": entry_point},
        expected={key: value for key, value in expected.items() if value},
        source_file=source_file,
        metadata={"id": name, "tier": problem["tier"], "mode": mode},
    )


def _contracts(contracts: Any) -> list[str]:
    if not isinstance(contracts, dict):
        raise Fault("its contracts must be a mapping with requires, ensures and effects.")
    clauses = []
    for keyword, default in (("requires", "true"), ("ensures", "true"), ("effects", "pure")):
        given = contracts.get(keyword) or default
        conditions = given if isinstance(given, list) else [given]
        if not all(isinstance(condition, str) for condition in conditions):
            raise Fault(f"its contracts.{keyword} must be text, or a list of texts.")
        clauses += [f"{keyword}({condition})" for condition in conditions]
    return clauses


def _tests(cases: Any, signature: str) -> list[Json]:
    """None at all if any is beyond a command line: passing the easy ones would not be a solution."""
    if not isinstance(cases, list) or not all(
        isinstance(case, dict) and isinstance(case.get("args", []), list) for case in cases
    ):
        raise Fault('its test_cases must be a list of such as {"args": [7, 2], "expected": 5}.')
    parameters, result = (set(re.findall(r"@(\w+)", side)) for side in signature.rpartition("->")[::2])
    values = [value for case in cases for value in (*case.get("args", []), case.get("expected"))]
    is_plain = all(isinstance(value, int | float | str) for value in values)
    if not (is_plain and parameters <= _SCALARS | {"Unit"} and result <= _SCALARS):
        return []
    words = {"true": True, "false": False} if result == {"Bool"} else {}
    return [
        {"args": case.get("args", []), "expected": words.get(case["expected"], case["expected"])}
        for case in cases
    ]
