"""From what an application returned, to a reply that can be stored."""

import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from markscheme.core.columns import CONTEXT
from markscheme.core.records import NANO, Json, Reply, Usage
from markscheme.core.text import storable, storable_json
from markscheme.llm.failures import CallFailure, Cause

LARGEST_REPLY = 10_000_000
# Above these a figure is a mistake, and a sum of them could overflow its column.
_MOST_DOLLARS, _MOST_TOKENS = 1_000, 10_000_000
_TOKEN_NAMES = {
    "prompt_tokens": ("prompt", "input"),
    "completion_tokens": ("completion", "output"),
    "total_tokens": ("total",),
}


def reply_from(returned: object, warn: Callable[[str], None]) -> Reply:
    """Raises CallFailure. An unusable cost or count is only unknown, since the answer is paid for."""
    parts: Mapping[Any, Any] = returned if isinstance(returned, Mapping) else {"answer": returned}
    if "answer" not in parts:
        raise _unusable('a mapping with no "answer"')
    if not isinstance(answer := parts["answer"], str):
        raise _unusable(f"{'None' if answer is None else type(answer).__name__} as its answer")
    if len(answer) > LARGEST_REPLY:
        raise too_large()
    cost, tokens = _figure(parts.get("cost"), _MOST_DOLLARS), _tokens(parts.get("tokens"))
    if cost is None and parts.get("cost") is not None:
        warn(f"returned a cost that is not a number from 0 to {_MOST_DOLLARS:,}, so it is unknown.")
    if not tokens and parts.get("tokens") is not None:
        warn("returned tokens that are neither a count nor counts of input and output, so they are unknown.")
    usage = Usage(cost_nano=None if cost is None else round(cost * NANO), **tokens)
    return Reply(text=storable(str(answer)), usage=usage, columns=_context(parts.get(CONTEXT)))


def too_large() -> CallFailure:
    return CallFailure(Cause.APP_UNUSABLE, "Its reply is over the limit of 10 MB.")


def _unusable(what: str) -> CallFailure:
    return CallFailure(
        Cause.APP_UNUSABLE, f'It returned {what}. Return text, or a mapping with text under "answer".'
    )


def _context(context: object) -> Json:
    if context is None:
        return {}
    try:
        # A retriever's own objects, and NaN, become their text.
        written = json.dumps(context, default=str, ensure_ascii=False, skipkeys=True)
    except (ValueError, RecursionError):
        written = json.dumps(str(context))
    if len(written) > LARGEST_REPLY:
        raise too_large()
    return {CONTEXT: storable_json(json.loads(written, parse_constant=str))}


def _tokens(given: object) -> dict[str, int]:
    stated: Mapping[Any, Any] = given if isinstance(given, Mapping) else {"total": given}
    counts = {
        field: int(count)
        for field, names in _TOKEN_NAMES.items()
        for name in names
        if (count := _figure(stated.get(name, stated.get(f"{name}_tokens")), _MOST_TOKENS)) is not None
    }
    if len(counts) == 2 and "total_tokens" not in counts:
        counts["total_tokens"] = sum(counts.values())
    return counts


def _figure(value: Any, most: int) -> float | None:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return None
    try:
        number = float(value)
    except (OverflowError, ValueError):
        return None
    return number if 0 <= number <= most else None
