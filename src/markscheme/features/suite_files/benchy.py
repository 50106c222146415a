"""BENCHY's benchmark files: one prompt with {{variables}}, its rows, its models and one evaluator."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Question, Spec, Suite
from markscheme.core.text import shorten, storable
from markscheme.features.code.suites import how_programs_run, sandbox_notices
from markscheme.questions.entries import (
    Fault,
    by_tier_and_problem,
    check_prompt_size,
    is_model_name,
    read_each,
    refuse_flags,
    text_at,
)

_RUN = {"kind": "program_output", "benchy": True}
_EVALUATORS: dict[str, Spec] = {
    "execute_python_code_with_num_output": {**_RUN, "compare": "number"},
    "execute_python_code_with_string_output": {**_RUN, "compare": "text"},
    "python_print_execution_with_num_output": {**_RUN, "compare": "number", "expression": True},
    "raw_string_evaluator": {"kind": "exact_text"},
    "json_validator_eval": {"kind": "json"},
}
_PROVIDERS = ("ollama", "openai", "anthropic", "gemini", "deepseek", "fireworks")


def recognises(document: Any) -> bool:
    return (
        isinstance(document, dict) and len({"benchmark_name", "base_prompt", "prompts"} & document.keys()) > 1
    )


def read(document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
    refuse_flags(options, source_file, "a BENCHY file", "tier", "mode", "skill_md", "fix_attempts")
    try:
        template = storable(text_at(document, "base_prompt"))
        evaluator = _evaluator(text_at(document, "evaluator"), options)
        models = [_model(name) for name in _list_at(document, "models")]
        if not (rows := _list_at(document, "prompts")):
            raise Fault("give it 'prompts', a list of at least one row.")
    except Fault as fault:
        raise InputError(f"{source_file}: {fault}") from fault
    questions = read_each(rows, partial(_question, template, source_file), f"{source_file}, prompt")
    return Suite(
        kind="BENCHY",
        questions=by_tier_and_problem(questions, options),
        tasks={"prompt": {"kind": "prompt"}},
        evaluators=[evaluator],
        models=list(dict.fromkeys(models)),
        notices=sandbox_notices(options) if "language" in evaluator else (),
    )


def _list_at(document: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(items := document.get(key) or [], list):
        raise Fault(f"its {key!r} must be a list.")
    return items


def _evaluator(name: str, options: QuestionOptions) -> Spec:
    if name not in _EVALUATORS:
        raise Fault(f"there is no evaluator {shorten(name, 60)!r}. Choose from: {', '.join(_EVALUATORS)}.")
    if _EVALUATORS[name]["kind"] != _RUN["kind"]:
        return _EVALUATORS[name]
    from markscheme.sandbox.language import Language

    return {**_EVALUATORS[name], **how_programs_run(Language.declared("python").spec(), options)}


def _model(written: Any) -> str:
    """`openai~o3-mini:low` is our `openai:o3-mini@low`. With no provider, it is Ollama's."""
    provider, tilde, name = str(written).strip().partition("~")
    if not tilde:
        provider, name = "ollama", provider
    if provider not in _PROVIDERS or not isinstance(written, str) or not is_model_name(name):
        raise Fault(
            f"{shorten(str(written), 60)!r} is not a model. "
            f"Write provider~name, where the provider is one of: {', '.join(_PROVIDERS)}."
        )
    if provider == "openai":
        name = re.sub(r":(low|medium|high)$", r"@\1", name)
    return f"{provider}:{name}"


def _question(template: str, source_file: str, row: Any) -> Question:
    if not isinstance(row, dict) or row.get("expectation") is None:
        raise Fault("give it an 'expectation'.")
    if not isinstance(variables := row.get("dynamic_variables") or {}, dict):
        raise Fault("its 'dynamic_variables' must be a mapping of names to values.")
    # One name after another, as BENCHY does, so that a value may hold a later placeholder.
    prompt = template
    for name, value in variables.items():
        placeholder, text = "{{" + name + "}}", str(value)
        check_prompt_size(len(prompt) + prompt.count(placeholder) * len(text))
        prompt = prompt.replace(placeholder, text)
    expectation = row["expectation"]
    is_structured = isinstance(expectation, dict | list | bool)
    wanted = json.dumps(expectation, ensure_ascii=False, default=str) if is_structured else str(expectation)
    return Question(text=prompt, solution=wanted, expected={"value": wanted}, source_file=source_file)
