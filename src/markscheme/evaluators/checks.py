"""Free checks that need no code: an answer contains a text, matches a pattern, or is JSON for a schema."""

import functools
import json
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import regex

from markscheme.core.columns import values_in, whole_row
from markscheme.core.protocols import Evaluator
from markscheme.core.records import CORRECT, Answer, Criterion, Grade, Json, Question, Status
from markscheme.core.text import shorten
from markscheme.sandbox.fences import code_in

KINDS = {
    "contains": "1 if the answer holds every text",
    "matches": "1 if every pattern is found in the answer",
    "json": "1 if the answer is JSON that fits the schema",
}
_PATTERN_SECONDS = 2


class UnusableCheck(ValueError):
    """A pattern or a schema is at fault, whatever the answer."""


class Checks(Evaluator):
    def __init__(self, checks: Sequence[Json]) -> None:
        """Each has a `kind`, and a `value` for every question or the `column` that holds each one's."""
        self._checks = checks
        self.columns = [check["column"] for check in checks if "column" in check]
        used = {check["kind"] for check in checks}
        self.criteria = [
            CORRECT,
            *(Criterion(name=k, description=says) for k, says in KINDS.items() if k in used),
        ]

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        faults: dict[str, list[str | None]] = {}
        for kind, wanted in self.wanted_of(question, answer):
            faults.setdefault(kind, []).append(_fault(kind, wanted, answer.text))
        if not faults:
            return Grade(status=Status.ABSTAINED, feedback="This question has no check.")
        scores = {kind: int(not any(found)) for kind, found in faults.items()}
        feedback = " ".join(fault for found in faults.values() for fault in found if fault)
        return Grade(scores={CORRECT.name: min(scores.values()), **scores}, feedback=feedback)

    def wanted_of(self, question: Question, answer: Answer | None = None) -> list[tuple[str, Any]]:
        """Each kind, with its text, compiled pattern or validator. Raises UnusableCheck."""
        row, wanted = values_in(whole_row(question, answer), self.columns), []
        for check in self._checks:
            kind, value = check["kind"], row[check["column"]] if "column" in check else check["value"]
            items = value if isinstance(value, list) and kind != "json" else [value]
            texts = (item if isinstance(item, str) else json.dumps(item) for item in items)
            wanted += [(kind, _compiled(kind, text)) for text in texts if text]
        return wanted


@functools.lru_cache(maxsize=256)
def _compiled(kind: str, text: str) -> Any:
    if kind == "contains":
        return text
    if kind == "matches":
        try:
            return regex.compile(text)
        except (regex.error, RecursionError, OverflowError) as error:
            raise UnusableCheck(f"{shorten(text, 60)!r} is not a regular expression ({error})") from None
    return _validator(text)


def _validator(text: str) -> Any:
    import jsonschema
    import referencing

    try:
        schema = json.loads(text)
        kind = jsonschema.validators.validator_for(schema if isinstance(schema, dict) else {})
        kind.check_schema(schema)
    except (ValueError, RecursionError, jsonschema.SchemaError) as error:
        reason = shorten(getattr(error, "message", str(error)), 100)
        raise UnusableCheck(f"{shorten(text, 60)!r} is not a JSON Schema ({reason})") from None
    if outside := next((ref for ref in _references(schema) if not ref.startswith("#")), None):
        raise UnusableCheck(
            f"the schema refers to {shorten(outside, 60)}, and must hold all its parts itself"
        )
    return kind(schema, registry=referencing.Registry())  # The default one fetches any $ref's address.


def _references(part: Any) -> Iterator[str]:
    if isinstance(part, dict) and isinstance(part.get("$ref"), str):
        yield part["$ref"]
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from _references(inner)


def _fault(kind: str, wanted: Any, text: str) -> str | None:
    if kind == "contains":
        return None if _folded(wanted) in _folded(text) else f"It lacks {shorten(wanted, 80)!r}."
    if kind == "matches":
        is_found = wanted.search(text, timeout=_PATTERN_SECONDS)
        return None if is_found else f"Nothing in it matches {shorten(wanted.pattern, 80)}."
    try:
        value = json.loads(code_in(text) if text.lstrip().startswith("```") else text, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        return f"It is not JSON: {error}."
    misfit = next(wanted.iter_errors(value), None)
    return f"{misfit.json_path} does not fit the schema: {shorten(misfit.message, 200)}." if misfit else None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")
