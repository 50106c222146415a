"""Build a suite from a tool-call file, refusing any case that no model could get right."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import ValidationError

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Json, Question, Spec, Suite
from markscheme.core.text import shorten, storable_json
from markscheme.features.chains.evaluator import schema_errors
from markscheme.features.chains.schema import Case, ChainFile, ExpectedCall, Tool
from markscheme.features.chains.tool_calls import TECHNIQUES, Call
from markscheme.questions.entries import Fault, by_tier_and_problem, faults_in, read_each, refuse_flags
from markscheme.questions.findings import some
from markscheme.questions.limits import MOST_FILE_BYTES

_MANUAL = "docs/tool-calls.md"
_MORE_PROPERTIES = ("additionalProperties", "allOf", "anyOf", "oneOf", "$ref")


def build_suite(document: dict[str, Any], source_file: str, options: QuestionOptions) -> Suite:
    refuse_flags(options, source_file, "a tool-call suite", "tier", "mode", "skill_md", "fix_attempts")
    try:
        file = ChainFile.model_validate(storable_json(document))
        json.dumps(document, allow_nan=False, default=str, skipkeys=True)
    except ValidationError as error:
        raise InputError(
            "\n".join(f"{source_file}: {fault}" for fault in faults_in(error, _MANUAL))
        ) from error
    except ValueError as error:
        raise InputError(
            f"{source_file} holds NaN or infinity, which JSON lacks. Put it in quotes."
        ) from error
    if twice := [name for name, count in Counter(tool.name for tool in file.tools).items() if count > 1]:
        raise InputError(f"{source_file} declares the tool {twice[0]} twice. Rename or remove one.")
    if len(file.model_dump_json(include={"system", "tools"})) * len(file.cases) > MOST_FILE_BYTES:
        raise InputError(
            f"{source_file}: with the tools in each, its cases hold over 256 MB. Split the file."
        )
    offered = [
        {"type": "function", "function": tool.model_dump(exclude={"result"}, exclude_none=True)}
        for tool in file.tools
    ]
    cases = read_each(file.cases, partial(_question, file, offered, source_file), f"{source_file}, case")
    questions = by_tier_and_problem(cases, options)
    return Suite(
        kind="tool-call",
        uses_tools=True,
        questions=questions,
        tasks=_tasks(options, questions, source_file),
        evaluators=[{"kind": "tool_chain"}],
        models=file.models,
        max_tokens=file.max_tokens,
    )


def _tasks(options: QuestionOptions, questions: Sequence[Question], source_file: str) -> dict[str, Spec]:
    names = [name.lower() for name in options.technique or TECHNIQUES]
    if unknown := [name for name in names if name not in TECHNIQUES]:
        raise InputError(
            f"There is no technique {shorten(unknown[0], 40)!r}. Choose from: {', '.join(TECHNIQUES)}."
        )
    tasks: dict[str, Spec] = {name: {"kind": TECHNIQUES[name]} for name in names}
    if options.max_turns is None:
        return tasks
    if "loop" not in tasks:
        raise InputError("--max-turns is for the loop technique. Add loop to --technique, or leave it out.")
    longest = max((question.inputs["length"] for question in questions), default=0)
    if options.max_turns <= longest:
        raise InputError(
            f"{source_file} has a chain of {longest} calls, which no model could finish within "
            f"--max-turns {options.max_turns}. Give at least {longest + 1}, or leave it out."
        )
    return tasks | {"loop": {**tasks["loop"], "max_turns": options.max_turns}}


def _question(file: ChainFile, offered: Sequence[Json], source_file: str, entry: Any) -> Question:
    try:
        case = Case.model_validate(entry)
    except ValidationError as error:
        raise Fault(" ".join(faults_in(error, _MANUAL))) from error
    tools = {tool.name: tool for tool in file.tools}
    results: dict[str, list[str]] = {name: [] for name in tools}
    for number, call in enumerate(case.calls, 1):
        if fault := _fault_of(call, tools, is_first=number == 1):
            raise Fault(f"call {number} {fault}")
        is_scripted = "result" in call.model_fields_set
        results[call.tool].append(_as_text(call.result if is_scripted else tools[call.tool].result))
    whole = [Call(call.tool, call.arguments | call.from_results) for call in case.calls]
    reference = [{"tool": call.tool, "arguments": call.arguments} for call in whole]
    is_whole = all(_is_whole(call, tools[call.tool].parameters) for call in case.calls)
    return Question(
        text=case.request,
        solution="\n".join(f"{number}. {call}" for number, call in enumerate(whole, 1)),
        inputs={
            "system": file.system.strip(),
            "tools": offered,
            "length": len(case.calls),
            "results": {name: [*script, _as_text(tools[name].result)] for name, script in results.items()},
        },
        expected={
            "calls": [call.model_dump(exclude={"result"}) for call in case.calls],
            **({"reference_reply": reference} if is_whole else {}),
        },
        source_file=source_file,
        metadata={**case.metadata, **({"id": case.id} if case.id else {}), "length": len(case.calls)},
    )


def _fault_of(call: ExpectedCall, tools: Mapping[str, Tool], *, is_first: bool) -> str | None:
    if call.tool not in tools:
        return (
            f"is to {shorten(call.tool, 70)!r}, which is not declared. The tools are {some(list(tools), 12)}."
        )
    if both := call.arguments.keys() & call.from_results.keys():
        return f"has {min(both)!r} in both arguments and from_results. Keep one."
    if is_first and call.from_results:
        return "has from_results, but no result comes before it. Move those to arguments."
    schema: Json = tools[call.tool].parameters
    given = {name: value for name, value in (call.arguments | call.from_results).items() if value is not None}
    is_open = not schema["properties"] or any(map(schema.get, _MORE_PROPERTIES))
    if not is_open and (unknown := given.keys() - schema["properties"].keys()):
        return f"has the argument {shorten(min(unknown), 40)!r}, which {call.tool} lacks. Correct the name."
    try:
        # An error with no path is about the arguments as a whole, and a case need not give them all.
        error = next((error for error in schema_errors(schema, given) if error.path), None)
    except RecursionError:
        return f"is to {call.tool}, whose schema refers to itself without end. Correct its $ref."
    if error is None:
        return None
    return f"breaks {call.tool}'s schema at {error.path[0]}: {shorten(error.message, 200)}. Correct either."


def _is_whole(call: ExpectedCall, schema: Json) -> bool:
    return {*schema.get("required", ())} <= {*call.arguments, *call.from_results}


def _as_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
