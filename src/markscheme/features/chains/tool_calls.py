"""A chain of tool calls as an answer's text: a JSON list, whichever way the model made the calls."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from markscheme.core.records import Json

TECHNIQUES = {"native": "tools_native", "json": "tools_json", "loop": "tools_loop"}
"""Each way to ask for calls, and its kind of task."""

_NAME_KEYS = ("tool", "tool_name", "name")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "input")
_LIST_OPENS = re.compile(r"\[\s*\{")
_MOST_LISTS_TRIED = 200
_DEEPEST_ARGUMENTS = 50


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    arguments: Json | str
    """The text as it was written, where that is not a JSON object."""

    def __str__(self) -> str:
        if isinstance(self.arguments, str):
            return f"{self.tool}({self.arguments})"
        pairs = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in self.arguments.items())
        return f"{self.tool}({', '.join(pairs)})"


def native_call(call: Json) -> Call:
    """From an entry of a reply's `tool_calls`."""
    return Call(call["function"]["name"], _arguments(call["function"]["arguments"]))


def place_in_chain(number: int, length: int) -> str:
    return f"{number} of {length}" if number <= length else f"{number}, after the {length} expected"


def written(calls: Iterable[Call]) -> str:
    lines = [
        json.dumps({"tool": call.tool, "arguments": call.arguments}, ensure_ascii=False) for call in calls
    ]
    return "[\n" + ",\n".join(lines) + "\n]" if lines else "[]"


def calls_in(text: str) -> list[Call]:
    """The last whole list of calls, among any prose, fences or drafts. Empty if there is none."""
    found: list[Call] = []
    decoder, searched = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_LISTS_TRIED):
        if not (opening := _LIST_OPENS.search(text, searched)):
            break
        searched = opening.end()
        try:
            items, searched = decoder.raw_decode(text, opening.start())
            calls = [_listed_call(item) for item in items]
        except (ValueError, RecursionError):
            continue
        if any(call.tool for call in calls):
            found = calls
    return found


def _listed_call(item: Any) -> Call:
    if not isinstance(item, dict):
        return Call("", json.dumps(item))
    item = item["function"] if isinstance(item.get("function"), dict) else item
    name_key = next((key for key in _NAME_KEYS if isinstance(item.get(key), str)), "")
    beside = {key: value for key, value in item.items() if key != name_key}
    given = next((beside[key] for key in _ARGUMENT_KEYS if key in beside), beside)
    text = given if isinstance(given, str) else "" if given is None else json.dumps(given)
    return Call(item[name_key] if name_key else "", _arguments(text))


def _arguments(text: str) -> Json | str:
    try:
        # Several providers send nothing at all for a call that has no arguments.
        value = json.loads(text.strip() or "{}")
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, dict) and _is_shallow(value, _DEEPEST_ARGUMENTS) else text


def _is_shallow(value: Any, levels: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return all(levels > 0 and _is_shallow(part, levels - 1) for part in parts)
