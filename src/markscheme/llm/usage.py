"""Tokens and cost from a reply's `usage`, any part of which may be absent."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from markscheme.core.records import NANO, Usage
from markscheme.llm.prices import Price


def read_usage(usage: Mapping[str, Any], price: Price | None, tier: str | None = None) -> Usage:
    """The provider's own cost if it gave one, else the known price's, else unknown."""
    prompt, completion, total = (
        _count(usage, f"{part}_tokens") for part in ("prompt", "completion", "total")
    )
    if prompt is not None and total is not None:
        # Gemini counts thinking in the total alone, and bills it as output.
        completion = max(completion or 0, total - prompt)
    if not prompt and not completion:
        prompt = completion = total = None  # Some gateways send zeros for "not counted".
    if prompt is not None and completion is not None:
        total = prompt + completion
    written = usage.get("completion_tokens_details")
    counted = Usage(
        prompt_tokens=prompt,
        completion_tokens=completion,
        total_tokens=total,
        cached_tokens=_count(usage.get("prompt_tokens_details"), "cached_tokens")
        or _count(usage, "prompt_cache_hit_tokens")
        or _count(usage, "num_cached_tokens"),
        reasoning_tokens=_count(written, "reasoning_tokens"),
        accepted_prediction_tokens=_count(written, "accepted_prediction_tokens"),
        rejected_prediction_tokens=_count(written, "rejected_prediction_tokens"),
        cost_nano=_reported_nano(usage),
    )
    if counted.cost_nano is None and price:
        cache_writes = _count(usage.get("prompt_tokens_details"), "cache_write_tokens") or 0
        return dataclasses.replace(counted, cost_nano=price.cost_nano(counted, cache_writes, tier))
    return counted


def _reported_nano(usage: Mapping[str, Any]) -> int | None:
    cost = _number(usage, "cost")
    if cost is None:
        return None
    if usage.get("is_byok"):
        # With the user's own key behind OpenRouter, `cost` is only OpenRouter's fee.
        cost += _number(usage.get("cost_details"), "upstream_inference_cost") or 0
    return round(cost * NANO)


def _number(table: Any, key: str) -> float | None:
    try:
        number = float(table[key])
    except (TypeError, KeyError, ValueError, OverflowError):
        return None
    return number if 0 <= number < 2**30 else None


def _count(table: Any, key: str) -> int | None:
    number = _number(table, key)
    return None if number is None else int(number)
