"""The answers in the results that promptfoo wrote as JSON, JSON Lines or YAML.

A result is one test, put to one provider with one prompt. A provider and a prompt make a run.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.core.text import shorten
from markscheme.questions.columns import find_columns, named, plain_name
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import Row, read_contents, suffix_of
from markscheme.questions.formats.decoding import read_text
from markscheme.questions.limits import JsonBudget, check_rows
from markscheme.questions.messages import is_chat, without_a_begun_reply
from markscheme.questions.pieces import opening_of

_JSON = rb'\A\s*\{\s*(?:"evalId":[^,]*,\s*)?"results":\s*\{\s*"version":\s*\d,\s*"timestamp":'
_YAML = rb"\A(?:evalId:.*\s+)?results:\s+version: \d\s+timestamp:"
_SIGNS = {
    ".json": _JSON,
    ".jsonl": rb'\A\s*+(?=.*"namedScores":)(?=.*"(?:gradingResult|promptIdx)":)',
    ".yaml": _YAML,
    ".yml": _YAML,
    ".csv": rb",Status,Score,Named Scores,Grader Reason,",
}
_QUESTION_VARIABLES = ("question", "problem", "query")
_WHOLE_ANSWER = ("equals", "factuality", "model-graded-factuality", "similar")
_PART_OF_ANSWER = ("contains", "icontains", "contains-any", "icontains-any")
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_UNRESOLVED = re.compile(r"\A(?:file://|package:)|\{\{\s*[\w'\"(].*\}\}|\{%")
_WRONG_SHAPE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
_EXPORT = "Write it again with `promptfoo export eval ID -o results.json` (ID may be `latest`)."


@dataclass(frozen=True, slots=True, order=True)
class _Column:
    """A provider and a prompt, as in promptfoo's table."""

    position: int
    provider: str
    prompt: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Result:
    place: str
    column: _Column
    test_key: str
    test: dict[str, Any]
    prompt: str
    """As it was sent."""
    rendered: dict[str, Any]
    """What the assertions' templates and files came to."""
    answer: dict[str, Any]


def recognises(source: Source) -> bool:
    if (sign := _SIGNS.get(suffix_of(source.path))) is None:
        return False
    # A whole prompt or response may come before the sign.
    return re.search(sign, opening_of(source, 65536)) is not None


def rows(source: Source) -> Iterator[Row]:
    tests: dict[str, list[_Result]] = defaultdict(list)
    for place, record in _records(source):
        try:
            result = _result(record, source, place)
        except _WRONG_SHAPE:
            source.bad_row(f"is not one of promptfoo's results. {_EXPORT}", place)
            continue
        tests[result.test_key].append(result)
    labels = _run_labels({result.column for results in tests.values() for result in results})
    for results in tests.values():
        results.sort(key=lambda result: result.column)  # They are written as they finish.
        try:
            question = _question(results, source)
        except _WRONG_SHAPE:
            source.bad_row(f"does not hold one of promptfoo's tests. {_EXPORT}", results[0].place)
            continue
        for result in results:
            yield result.place, question | result.answer | {"model": labels[result.column]}


def _records(source: Source) -> Iterator[tuple[str, Any]]:
    suffix = suffix_of(source.path)
    if suffix == ".csv":
        raise Unreadable(f"is promptfoo's table, which lacks the prompts, assertions and costs. {_EXPORT}")
    if suffix == ".jsonl":
        yield from _lines(source)
        return
    contents = read_contents(source)
    document = contents.document() if contents.document else contents.outline
    summary = document.get("results") if isinstance(document, dict) else None
    if not isinstance(summary, dict) or not isinstance(found := summary.get("results"), list) or not found:
        raise Unreadable(f"holds no results. {_EXPORT}")
    if "stats" not in summary:  # They follow the results, and the start of a YAML file is valid YAML.
        raise Unreadable(f"was cut short. {_EXPORT}")
    check_rows(len(found))
    yield from ((f"result {number}", record) for number, record in enumerate(found, 1))


def _lines(source: Source) -> Iterator[tuple[str, Any]]:
    budget = JsonBudget()
    for number, line in enumerate(re.finditer("(?m)^.*$", read_text(source)), 1):
        if not line[0].strip():
            continue
        check_rows(number)
        budget.spend(line[0])
        try:
            yield f"line {number}", json.loads(line[0])
        except (ValueError, RecursionError):
            source.bad_row(f"is not valid JSON. {_EXPORT}", f"line {number}")


def _result(record: dict[str, Any], source: Source, place: str) -> _Result:
    provider, prompt, test = record["provider"], record["prompt"], record["testCase"]
    checks = (record.get("gradingResult") or {}).get("componentResults") or ()
    return _Result(
        place=place,
        column=_Column(
            int(record["promptIdx"]), str(provider.get("label") or provider["id"]), str(prompt["label"])
        ),
        test_key=json.dumps([record["testIdx"], test.get("vars")]),
        test=test,
        prompt=_as_text(prompt.get("raw") or ""),
        rendered={
            str(check["assertion"].get("value")): check["metadata"]["renderedAssertionValue"]
            for check in checks
            if check.get("assertion") and "renderedAssertionValue" in (check.get("metadata") or {})
        },
        answer=_answer(record, source, place),
    )


def _answer(record: dict[str, Any], source: Source, place: str) -> dict[str, Any]:
    response = record.get("response") or {}
    output = response.get("output")
    if output == "[output stripped]":
        raise Unreadable(f"has had its responses removed. Unset PROMPTFOO_STRIP_RESPONSE_OUTPUT. {_EXPORT}")
    # The result's own `error` also tells of a failed assertion, whose response is an answer like any other.
    if response.get("error") or output is None:
        error = response.get("error") or record.get("error") or "The results hold no reply."
        return {"response": None, "error": _as_text(error)}
    if (response.get("guardrails") or {}).get("flaggedInput"):  # The provider's rejection is then the output.
        return {"response": None, "error": _as_text(output)}
    if isinstance(output, str) and output.startswith("Thinking: "):
        source.notice(
            "starts with the model's reasoning, which promptfoo does not mark off from the answer. "
            "To grade the answer alone, give the provider `showThinking: false`.",
            place,
        )
    usage = response.get("tokenUsage") or {}
    # promptfoo writes 0 for an unknown price and for a cached reply, which did cost something once.
    is_cached = response.get("cached")
    milliseconds = response.get("latencyMs") if is_cached else record.get("latencyMs")
    figures = {
        "cost": (response.get("cost") or None) if is_cached else response.get("cost"),
        "seconds": None if milliseconds is None else milliseconds / 1000,
        "prompt tokens": usage.get("prompt") or None,
        "completion tokens": usage.get("completion") if usage.get("prompt") else None,
        "finish reason": response.get("finishReason"),
    }
    return {"response": _as_text(output)} | _known(figures)


def _run_labels(columns: set[_Column]) -> dict[_Column, str]:
    has_prompts = len({column.prompt for column in columns}) > 1
    labels, seen = {}, Counter[str]()
    for column in sorted(columns):
        label = f"{column.provider} ({shorten(column.prompt, 30)})" if has_prompts else column.provider
        seen[label] += 1  # One model may be there twice, with other settings.
        labels[column] = label if seen[label] == 1 else f"{label} #{seen[label]}"
    return labels


def _question(results: list[_Result], source: Source) -> dict[str, Any]:
    """What all of one test's results share."""
    test, options = results[0].test, source.options
    variables = dict(test.get("vars") or {})
    metadata = dict(test.get("metadata") or {})
    own_id = variables.pop("id", metadata.pop("id", None))
    context = variables.pop("context", None)
    references = [variables.pop(name) for name in _reference_variables(variables, results, options)[:1]]
    reference = _reference(references, results, source)
    prompt = _messages_or_text(next((result.prompt for result in results if result.prompt), ""))
    name = _question_variable(variables, prompt, options)
    if name is None and prompt == "[prompt stripped]":
        raise Unreadable(f"has had its prompts removed. Unset PROMPTFOO_STRIP_PROMPT_TEXT. {_EXPORT}")
    question = prompt if name is None else _as_text(variables.pop(name))
    passages = context if isinstance(context, list) else [context]
    others = _known({"description": test.get("description")}) | variables | metadata
    return _known(
        {
            "id": own_id,
            "question": question,
            "reference": reference,
            "retrieved context": "\n\n".join(_as_text(one) for one in passages if _is_written_out(one)),
            "metadata": {key: value for key, value in others.items() if not _names_a_file(value)},
        }
    )


def _reference_variables(
    variables: dict[str, Any], results: list[_Result], options: QuestionOptions
) -> list[str]:
    if options.solution_field:
        return named(list(variables), options.solution_field)
    # In 'Translate into {{target}}' the variable is no reference. A prompt's label is usually its template.
    sent = {name for result in results for name in _VARIABLE.findall(result.column.prompt)}
    columns = find_columns([name for name in variables if name not in sent], QuestionOptions())
    return [*columns.answer, *columns.worked]


def _question_variable(variables: dict[str, Any], prompt: Any, options: QuestionOptions) -> str | None:
    """The variable that is the whole question: one that went into the prompt, where no other did."""
    if options.question_field and (chosen := named(list(variables), options.question_field)):
        return chosen[0]
    name = next((name for name in variables if plain_name(name) in _QUESTION_VARIABLES), None)
    sent = prompt if isinstance(prompt, str) else "\n".join(message["content"] for message in prompt)
    if name is None or not isinstance(asked := variables[name], str) or asked.strip() not in sent:
        return None
    template = sent.replace(asked.strip(), "\n")
    others = _texts_in([value for other, value in variables.items() if other != name])
    return None if any(_names_a_file(text) or _has_words(template, text) for text in others) else name


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif text := _as_text(value).strip():
        yield text


def _has_words(text: str, words: str) -> bool:
    """The 'a' in 'Say' does not count."""
    if len(words) > 20:
        return words in text
    return re.search(rf"(?<![a-zA-Z0-9]){re.escape(words)}(?![a-zA-Z0-9])", text) is not None


def _messages_or_text(prompt: str) -> str | list[dict[str, str]]:
    try:
        parsed = json.loads(prompt) if prompt.lstrip().startswith("[") else None
    except ValueError:
        return prompt
    if not parsed or not is_chat(parsed):
        return prompt
    messages = []
    for message in parsed:
        content = message.get("content") or ""
        parts = [part.get("text") for part in content] if isinstance(content, list) else [content]
        messages.append({"role": message["role"], "content": "\n".join(map(_as_text, filter(None, parts)))})
    return without_a_begun_reply(messages)


def _reference(in_variables: list[Any], results: list[_Result], source: Source) -> str | list[str] | None:
    """From an assertion such as `equals`, else a variable such as `expected`, else a lone `contains`."""
    # With a transform, an assertion is about some part of the response.
    assertions = [one for one in results[0].test.get("assert") or () if not one.get("transform")]
    whole = [one for kind in _WHOLE_ANSWER for one in assertions if one["type"] == kind]
    asserted = [_value(one, results) for one in whole]
    for value in in_variables if source.options.solution_field else [*asserted, *in_variables]:
        if _is_written_out(value):
            return _alternatives(value)
    parts = [one for one in assertions if one["type"] in _PART_OF_ANSWER]
    if (
        source.options.solution_field
        or len(parts) != 1
        or not _is_written_out(value := _value(parts[0], results))
    ):
        return None
    source.notice("has no reference, so its `contains` assertion was taken as one.", results[0].place)
    if parts[0]["type"].endswith("-any") and isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return _alternatives(value)


def _value(assertion: dict[str, Any], results: list[_Result]) -> Any:
    """None if it is a template or a file that the results do not spell out."""
    value, variables = assertion.get("value"), results[0].test.get("vars") or {}
    if isinstance(value, list):
        items = [_value({"value": item}, results) for item in value]
        return None if None in items else _as_text(items) if assertion.get("type") == "equals" else items
    if not isinstance(value, str):
        return value
    for result in results:
        if value in result.rendered:
            return result.rendered[value]
    # No assertion was run where every provider failed.
    filled = _VARIABLE.sub(lambda name: _as_text(variables.get(name[1], name[0])), value)
    return None if _UNRESOLVED.search(filled) else filled


def _alternatives(value: Any) -> str | list[str]:
    return [_as_text(item) for item in value] if isinstance(value, list) else _as_text(value)


def _names_a_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("file://")


def _is_written_out(value: Any) -> bool:
    return value not in (None, "", []) and not _names_a_file(value)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _known(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, "", {})}
