"""Write tool-call suites of any lengths: warehouse jobs, in which each call follows on from the last."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.records import Json
from markscheme.core.text import listed, shorten

LONGEST_CHAIN = 50
MOST_CASES = 200

_SYSTEM = (
    "You run a warehouse with tools. Each job takes exactly one call, and each call returns a receipt. "
    "Where you have seen the receipt of the call just before, pass it as `after`."
)
_CRATE = {"type": "string", "description": "The crate's code, such as K-204."}
_AFTER = {"type": "string", "description": "The receipt of the call just before, if you have seen it."}


@dataclass(frozen=True, slots=True)
class _Job:
    description: str
    wordings: Sequence[str]
    options: dict[str, Sequence[Any]] = field(default_factory=dict)
    """Each argument besides the crate, and the values that it can take."""


_JOBS = {
    "weigh_crate": _Job(
        "Weigh a crate.",
        ("Weigh crate {crate}.", "Find out how heavy {crate} is.", "Put {crate} on the scales."),
    ),
    "inspect_crate": _Job(
        "Check a crate for damage.",
        ("Inspect crate {crate}.", "Look {crate} over for damage.", "See whether {crate} is dented."),
    ),
    "seal_crate": _Job(
        "Close a crate and seal it.",
        ("Seal crate {crate}.", "Close {crate} up for good.", "Tape the lid of {crate} shut."),
    ),
    "move_crate": _Job(
        "Move a crate to a bay of the warehouse.",
        (
            "Move crate {crate} to bay {bay}.",
            "Bay {bay} is where {crate} goes.",
            "Take {crate} to bay {bay}.",
        ),
        {"bay": range(1, 41)},
    ),
    "label_crate": _Job(
        "Put a coloured label on a crate.",
        (
            "Label crate {crate} {colour}.",
            "Give {crate} a {colour} tag.",
            "Stick a {colour} label on {crate}.",
        ),
        {"colour": ("red", "green", "blue", "yellow", "white")},
    ),
    "ship_crate": _Job(
        "Send a crate to another city.",
        ("Ship crate {crate} to {city}.", "Send {crate} off to {city}.", "Dispatch {crate} to {city}."),
        {"city": ("Accra", "Bergen", "Kyoto", "Lima", "Perth", "Pune")},
    ),
}
TOOL_NAMES = tuple(_JOBS)


def generate_suite(lengths: Sequence[int], cases: int = 10, seed: int = 0) -> dict[str, Any]:
    """`cases` of each length. A case depends only on the seed, its length and its number."""
    if not lengths or not all(1 <= length <= LONGEST_CHAIN for length in lengths):
        raise InputError(f"A chain has from 1 to {LONGEST_CHAIN} calls. Give --lengths in that range.")
    if not 1 <= cases <= MOST_CASES:
        raise InputError(f"--cases is {cases}. Give a number from 1 to {MOST_CASES}.")
    return {
        "suite": f"Warehouse chains, seed {seed}",
        "system": _SYSTEM,
        "tools": [_tool(name, job) for name, job in _JOBS.items()],
        "cases": [_case(seed, length, n) for length in sorted(set(lengths)) for n in range(1, cases + 1)],
    }


def suite_calling(tools: Sequence[str]) -> dict[str, Any]:
    """One case, which calls for these of TOOL_NAMES in this order."""
    return generate_suite([len(tools)], 1, 0) | {"cases": [_case(0, len(tools), 1, tools)]}


def parse_lengths(text: str) -> list[int]:
    """From such as '1,5,10-12'."""
    lengths: list[int] = []
    for part in listed(text):
        span = re.fullmatch(r"([0-9]{1,4})(?:\s*[-–]\s*([0-9]{1,4}))?", part)
        if not span or int(span[1]) > int(span[2] or span[1]):
            raise InputError(
                f"--lengths has {shorten(part, 30)!r}. Give numbers and ranges, such as 1,5,10-15."
            )
        lengths += range(int(span[1]), int(span[2] or span[1]) + 1)
    return lengths


def suite_text(suite: Json, *, as_json: bool) -> str:
    if as_json:
        return json.dumps(suite, indent=1) + "\n"
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
            return super().represent_scalar(tag, value, "|" if "\n" in value else style)

        def ignore_aliases(self, data: Any) -> bool:
            return True

    return yaml.dump(dict(suite), Dumper=Dumper, sort_keys=False, default_flow_style=None, width=110)


def _tool(name: str, job: _Job) -> Json:
    options = {
        option: {"type": "integer"} if isinstance(values, range) else {"type": "string", "enum": list(values)}
        for option, values in job.options.items()
    }
    properties = {"crate": _CRATE, **options, "after": _AFTER}
    return {
        "name": name,
        "description": job.description,
        "parameters": {"type": "object", "properties": properties, "required": ["crate", *options]},
        "result": {"error": "No such job is due."},
    }


def _case(seed: int, length: int, number: int, tools: Sequence[str] = ()) -> Json:
    draw = random.Random(f"{seed} {length} {number}")  # noqa: S311
    steps, calls, receipt = [], [], ""
    for step in range(1, length + 1):
        name = tools[step - 1] if tools else draw.choice(list(_JOBS))
        arguments = {"crate": f"{draw.choice('BCDFGHKLMPRT')}-{draw.randrange(100, 1000)}"}
        arguments |= {option: draw.choice(values) for option, values in _JOBS[name].options.items()}
        steps.append(f"{step}. {draw.choice(_JOBS[name].wordings).format(**arguments)}")
        follows = {"from_results": {"after": receipt}} if receipt else {}
        receipt = f"r{draw.getrandbits(24):06x}"
        calls.append({"tool": name, "arguments": arguments, **follows, "result": {"receipt": receipt}})
    request = "\n".join(["Do these jobs, in this order.", *steps])
    return {"id": f"chain-{length}-{number}", "request": request, "calls": calls}
