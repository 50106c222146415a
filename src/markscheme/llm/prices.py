"""What a call cost, and the most that it could cost."""

import math
from dataclasses import dataclass
from decimal import Decimal

from markscheme.records import NANO, Usage

_MILLION = 10**6


@dataclass(frozen=True, slots=True, kw_only=True)
class Price:
    """Dollars a million tokens. The `top` rates are the dearest that any call can meet."""

    input: float
    output: float
    cached_input: float | None = None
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

    def cost_nano(self, usage: Usage) -> int | None:
        if self.top_rates == (0, 0):
            return self._nano(0)
        if usage.prompt_tokens is None or usage.completion_tokens is None:
            return None
        cached = min(usage.cached_tokens or 0, usage.prompt_tokens)
        if self.listed_as:
            total = _listed_total(*self.listed_as, usage.prompt_tokens, usage.completion_tokens, cached)
            return round(total * NANO)
        cached_rate = self.input if self.cached_input is None else self.cached_input
        fresh = usage.prompt_tokens - cached
        return self._nano(fresh * self.input + cached * cached_rate + usage.completion_tokens * self.output)

    def _nano(self, micro_dollars: float) -> int:
        # Rounding first keeps binary fractions from adding a nano-dollar.
        return math.ceil(round(micro_dollars * (NANO // _MILLION) + self.per_request * NANO, 3))


def listed_price(price_list: str, model_id: str) -> Price | None:
    """The price in genai-prices' bundled list, which needs no network."""

    def rate(input_tokens: int, output_tokens: int) -> float:
        total = _listed_total(price_list, model_id, input_tokens, output_tokens, 0)
        base = _listed_total(price_list, model_id, input_tokens, 0, 0) if output_tokens else 0
        return float((total - base) * _MILLION / (output_tokens or input_tokens))

    try:
        # A very long prompt finds the rates of the dearest tier.
        return Price(
            input=rate(1000, 0),
            output=rate(1000, 1000),
            top_input=rate(2 * _MILLION, 0),
            top_output=rate(2 * _MILLION, 1000),
            listed_as=(price_list, model_id),
        )
    except LookupError:
        return None


def _listed_total(price_list: str, model_id: str, prompt: int, completion: int, cached: int) -> Decimal:
    import genai_prices

    usage = genai_prices.Usage(input_tokens=prompt, output_tokens=completion, cache_read_tokens=cached)
    return genai_prices.calc_price(usage, model_id, provider_id=price_list).total_price
