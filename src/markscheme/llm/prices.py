"""What a call used and cost, and the most that it could cost."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from markscheme.core.records import NANO, Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_MILLION = 10**6


@dataclass(frozen=True, slots=True, kw_only=True)
class Price:
    """Dollars a million tokens. The `top` rates are the dearest that any call can meet."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None
    top_input: float = 0
    top_output: float = 0
    per_request: float = 0
    listed_as: tuple[str, str] | None = None
    """Provider and model in genai-prices, which knows tiers and times of day."""

    @property
    def top_rates(self) -> tuple[float, float]:
        return max(self.input, self.top_input), max(self.output, self.top_output)

    def worst_nano(self, input_tokens: int, output_tokens: int) -> int:
        top_input, top_output = self.top_rates
        return self._nano(input_tokens * top_input + output_tokens * top_output)

    def cost_nano(self, usage: Usage, cache_writes: int = 0, tier: str | None = None) -> int | None:
        if self.top_rates == (0, 0):
            return self._nano(0)
        if usage.prompt_tokens is None or usage.completion_tokens is None:
            return None
        cached = min(usage.cached_tokens or 0, usage.prompt_tokens)
        written = min(cache_writes, usage.prompt_tokens - cached)
        if self.listed_as:
            listed = _listed(
                *(self.listed_as, tier, datetime.now(UTC)),
                input_tokens=usage.prompt_tokens,
                output_tokens=usage.completion_tokens,
                cache_read_tokens=cached,
                cache_write_tokens=written,
            )
            return round(listed.total_price * NANO)
        cached_rate = self.input if self.cached_input is None else self.cached_input
        fresh = usage.prompt_tokens - cached - written
        reading = fresh * self.input + cached * cached_rate + written * max(self.cache_write or 0, self.input)
        return self._nano(reading + usage.completion_tokens * self.output)

    def at_tier(self, usage: Usage, cache_writes: int, tier: "Tier") -> int | None:
        """The list's price for the tier served; or where it has none for flex, the provider's share."""
        cost = self.cost_nano(usage, cache_writes, tier.served)
        if cost and tier.served == "flex" and tier.flex_share and cost == self.cost_nano(usage, cache_writes):
            fee = self._nano(0)
            return fee + math.ceil((cost - fee) * tier.flex_share)
        return cost

    def _nano(self, micro_dollars: float) -> int:
        # Rounding first keeps binary fractions from adding a nano-dollar.
        return math.ceil(round(micro_dollars * (NANO // _MILLION) + self.per_request * NANO, 3))


@dataclass(frozen=True, slots=True, kw_only=True)
class Tier:
    served: str | None = None
    """As the reply names it."""
    flex_share: float | None = None
    """Of the standard price, where flex was asked for."""


def dearest(prices: Sequence[Price]) -> Price:
    """The price to count on where any of these may apply."""
    return dataclasses.replace(
        max(prices, key=lambda price: price.output),
        top_input=max(price.top_rates[0] for price in prices),
        top_output=max(price.top_rates[1] for price in prices),
        per_request=max(price.per_request for price in prices),
    )


def listed_price(price_list: str, model_id: str) -> Price | None:
    """The price in genai-prices' bundled list, which needs no network."""
    listed_as, now = (price_list, model_id), datetime.now(UTC)

    def rates(prompt: int, tier: str | None = None, at: datetime = now) -> tuple[float, float, float]:
        """For input, cache writes and output."""
        read, cached, answered = (
            _listed(listed_as, tier, at, input_tokens=prompt, **more).total_price * _MILLION
            for more in ({}, {"cache_write_tokens": prompt}, {"output_tokens": 1000})
        )
        return float(read / prompt), float(cached / prompt), float((answered - read) / 1000)

    try:
        model = _listed(listed_as, None, now, input_tokens=1).model
    except LookupError:
        return None
    hours = range(25 if isinstance(model.prices, list) else 1)
    # An account can be set to the priority tier, with nothing in the request to show it.
    tiers = (None, "priority") if model.price_variants else (None,)
    # A very long prompt finds the rates for long contexts.
    tops = [rates(2 * _MILLION, tier, now + timedelta(hours=hour)) for hour in hours for tier in tiers]
    usual_input, usual_write, usual_output = rates(1000)
    return Price(
        input=usual_input,
        output=usual_output,
        cache_write=usual_write if usual_write > usual_input else None,
        top_input=max(max(top[:2]) for top in tops),
        top_output=max(top[2] for top in tops),
        listed_as=listed_as,
    )


def _listed(listed_as: tuple[str, str], tier: str | None, at: datetime, **tokens: int) -> "PriceCalculation":
    import genai_prices

    return genai_prices.calc_price(
        genai_prices.Usage(**tokens),
        listed_as[1],
        provider_id=listed_as[0],
        genai_request_timestamp=at,
        price_context={"service_tier": tier} if tier else None,
    )


def read_usage(usage: Mapping[str, Any], price: Price | None, tier: Tier) -> Usage:
    """Any part may be absent. The cost is the provider's own, else the known price's, else unknown."""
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
    writes = _count(usage.get("prompt_tokens_details"), "cache_write_tokens") or 0
    cost = price.at_tier(counted, writes, tier) if price and counted.cost_nano is None else counted.cost_nano
    return dataclasses.replace(
        counted,
        cost_nano=cost,
        flex_saved_nano=_flex_saving(counted, writes, price, tier, cost),
        cache_saved_nano=_cache_saving(counted, writes, price, tier),
    )


def _flex_saving(usage: Usage, writes: int, price: Price | None, tier: Tier, cost: int | None) -> int | None:
    """Against the standard tier with no caching, less what caching saved."""
    if tier.served != "flex":
        return None if tier.flex_share and not tier.served else 0
    full = price.cost_nano(dataclasses.replace(usage, cached_tokens=0)) if price else None
    by_cache = _cache_saving(usage, writes, price, tier)
    if full is None or cost is None or (by_cache is None and usage.cost_nano is not None):
        return None
    # A reported cost above the full price shows that we have the wrong price.
    return saved if (saved := full - cost - (by_cache or 0)) >= 0 else None


def _cache_saving(usage: Usage, writes: int, price: Price | None, tier: Tier) -> int | None:
    """At the tier that was served."""
    if not (usage.cached_tokens or writes):
        return None if usage.prompt_tokens is None else 0
    if not price or not (price.listed_as or price.cached_input is not None):
        return None
    cached = price.at_tier(usage, writes, tier)
    uncached = price.at_tier(dataclasses.replace(usage, cached_tokens=0), 0, tier)
    return None if cached is None or uncached is None else uncached - cached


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
