"""The keys of a tool-call suite."""

from collections.abc import Iterator
from typing import Annotated, Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from pydantic import AfterValidator, BeforeValidator, Field, JsonValue
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from markscheme.features.suite_files.schema import Models, Text
from markscheme.sandbox.language import Strict

MOST_TOOLS = 128
MOST_CALLS = 500
_NO_FORMATS = FormatChecker(())  # Python would refuse some patterns that are good JavaScript.


def _usable_schema(schema: dict[str, Any]) -> dict[str, Any]:
    try:
        Draft202012Validator.check_schema(schema, format_checker=_NO_FORMATS)
    except SchemaError as error:
        raise ValueError(f"this is not a JSON Schema at {error.json_path}: {error.message}") from error
    if schema.get("type", "object") != "object":
        raise ValueError("a tool's arguments are an object, so write type: object")
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for part in _mappings(schema):
        for reference in (part[key] for key in ("$ref", "$dynamicRef") if isinstance(part.get(key), str)):
            try:
                Draft202012Validator.check_schema(
                    resolver.lookup(reference).contents, format_checker=_NO_FORMATS
                )
            except (Unresolvable, SchemaError, ValueError, TypeError) as error:
                raise ValueError(f"$ref {reference!r} must point to a part of this same schema") from error
        if "patternProperties" in part:
            raise ValueError("patternProperties cannot be checked here; use additionalProperties")
    return {"type": "object", "properties": {}} | schema


def _mappings(part: Any) -> Iterator[dict[str, Any]]:
    if isinstance(part, dict):
        yield part
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from _mappings(inner)


def _unwrapped(tool: Any) -> Any:
    """A tool may be pasted as an OpenAI request has it."""
    if not (isinstance(tool, dict) and isinstance(tool.get("function"), dict)):
        return tool
    beside = {key: value for key, value in tool.items() if key not in ("type", "function")}
    return tool["function"] | beside


def _named(call: Any) -> Any:
    return {"tool": call} if isinstance(call, str) else call


class Tool(Strict):
    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str = ""
    parameters: Annotated[dict[str, JsonValue], AfterValidator(_usable_schema)] = Field(
        default={}, validate_default=True
    )
    strict: bool | None = None
    result: JsonValue = "ok"


class ExpectedCall(Strict):
    tool: str
    arguments: dict[str, JsonValue] = Field(default={})
    from_results: dict[str, JsonValue] = Field(default={})
    result: JsonValue = None


class Case(Strict):
    id: Text | None = None
    request: str = Field(pattern=r"\S")
    calls: list[Annotated[ExpectedCall, BeforeValidator(_named)]] = Field(min_length=1, max_length=MOST_CALLS)
    metadata: dict[str, JsonValue] = Field(default={})


class ChainFile(Strict):
    suite: Text = ""
    description: str = ""
    system: str = ""
    models: Models = Field(default=[])
    max_tokens: int = Field(default=8192, ge=1, le=10_000_000)
    tools: list[Annotated[Tool, BeforeValidator(_unwrapped)]] = Field(min_length=1, max_length=MOST_TOOLS)
    cases: list[Any] = Field(min_length=1)
