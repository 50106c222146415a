"""Compare the calls that a model made with a case's expected ones."""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from markscheme.core.protocols import Evaluator
from markscheme.core.records import CORRECT, Answer, Criterion, Grade, Json, Question
from markscheme.core.text import shorten
from markscheme.evaluators.matching import same_value
from markscheme.features.chains.tool_calls import Call, calls_in, place_in_chain, written

_LONGEST_CALL_SHOWN = 300
# A schema's patterns are JavaScript's, which Python reads differently and can take for ever to match.
_Validator: Any = validators.extend(Draft202012Validator, {"pattern": lambda *_: None})  # type: ignore[no-untyped-call]


class ToolChain(Evaluator):
    criteria = (
        CORRECT,
        Criterion(name="prefix", description="The share of the chain made before the first wrong call"),
        Criterion(name="tool_order", description="1 if the tools and their order are right, arguments aside"),
        Criterion(name="arguments", description="The share of expected arguments that match"),
    )

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        made, cases = calls_in(answer.text), question.expected["calls"]
        schemas = {
            tool["function"]["name"]: tool["function"]["parameters"] for tool in question.inputs["tools"]
        }
        # Only a loop observes anything, and only there can a model know what comes from a result.
        ending = (answer.turns[-1].observation or {}).get("ended") if answer.turns else None
        wanted = [Call(c["tool"], {**c["arguments"], **(c["from_results"] if ending else {})}) for c in cases]
        unseen = [() if ending else case["from_results"] for case in cases]
        faults = [_fault(*parts, schemas) for parts in zip_longest(made, wanted, unseen)]
        first = next((place for place, fault in enumerate(faults) if fault), None)
        prefix = len(wanted) if first is None else first
        scores: dict[str, float] = {
            "correct": first is None,
            "prefix": prefix / len(wanted),
            "tool_order": [call.tool for call in made] == [call.tool for call in wanted],
        }
        if matches := list(_argument_matches(made, wanted)):
            scores["arguments"] = sum(matches) / len(matches)
        detail = {"length": len(wanted), "calls_made": len(made), "prefix_calls": prefix, "ended": ending}
        if first is None:
            return Grade(scores=scores, detail=detail)
        expected, got = _shown(wanted, first), _shown(made, first)
        if not made and answer.text != written(()):
            faults[0], got = "no readable list of calls", shorten(answer.text, _LONGEST_CALL_SHOWN) or got
        lines = [
            f"Call {place_in_chain(first + 1, len(wanted))}: {faults[first]}.",
            f"Expected: {expected}",
            f"Got:      {got}",
        ]
        lines += ["The loop was stopped at its turn limit."] if ending == "the turn limit" else []
        wrong = {"call": first + 1, "fault": faults[first], "expected": expected, "got": got}
        return Grade(scores=scores, feedback="\n".join(lines), detail=detail | {"first_wrong": wrong})


def schema_errors(schema: Json, arguments: Json) -> Iterator[ValidationError]:
    # With a registry of its own, the validator fetches no `$ref` from the network.
    yield from _Validator(schema, registry=Registry()).iter_errors(arguments)


def _fault(made: Call | None, wanted: Call | None, unseen: Collection[str], schemas: Json) -> str | None:
    if made is None:
        return "missing"
    if wanted is None:
        return "one call too many"
    if made.tool != wanted.tool:
        return "wrong tool" if made.tool in schemas else "unknown tool"
    if isinstance(made.arguments, str):
        return "arguments are not a JSON object"
    if wrong := [name for name in wanted.arguments if not _matches(made, wanted, name)]:
        return f"wrong {shorten(wrong[0], 40)}"
    schema = schemas[made.tool]
    knowable = {name: value for name, value in made.arguments.items() if name not in unseen}
    required = [name for name in schema.get("required", ()) if name not in unseen]
    error = next(schema_errors({**schema, "required": required}, knowable), None)
    return None if error is None else f"against the schema ({shorten(error.message, 100)})"


def _matches(made: Call, wanted: Call, name: str) -> bool:
    """An argument that is left out counts as null."""
    if isinstance(made.arguments, str) or isinstance(wanted.arguments, str):
        return False
    return same_value(made.arguments.get(name), wanted.arguments[name], exact_numbers=False)


def _argument_matches(made: Sequence[Call], wanted: Sequence[Call]) -> Iterator[bool]:
    """Up to the first wrong tool. Past it, calls no longer line up, and a miss would be counted again."""
    for call, expected in zip(made, wanted, strict=False):
        if call.tool != expected.tool:
            return
        yield from (_matches(call, expected, name) for name in expected.arguments)


def _shown(calls: Sequence[Call], place: int) -> str:
    return shorten(str(calls[place]), _LONGEST_CALL_SHOWN) if place < len(calls) else "no call"
