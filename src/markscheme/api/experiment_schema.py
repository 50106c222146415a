"""The JSON Schema of an experiment file, for editors."""

import json
from typing import Any

from markscheme.api.experiment_file import ALIASES, KEYS
from markscheme.core.experiment import Experiment, takes_a_list

_TYPES = {bool: "boolean", int: "integer", float: "number"}


def schema_text() -> str:
    properties = {name: _property(ALIASES.get(name, name)) for name in (*KEYS, *ALIASES)}
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A markscheme experiment",
        "type": "object",
        "properties": {"$schema": {"type": "string"}, **properties},
        "additionalProperties": False,
    }
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def _property(name: str) -> dict[str, Any]:
    field, types = Experiment.model_fields[name], Experiment.types_of(name)
    described: dict[str, Any] = {"description": field.description}
    if len(types) > 1:
        return described | {"enum": types}
    if takes_a_list(name):
        one = ["string", "number", "object"]
        return described | {"type": [*one, "array"], "items": {"type": one}}
    ends = (("ge", "minimum"), ("le", "maximum"))
    limits = {
        word: getattr(limit, end) for limit in field.metadata for end, word in ends if hasattr(limit, end)
    }
    return described | {"type": _TYPES.get(types[0], ["string", "number"])} | limits
