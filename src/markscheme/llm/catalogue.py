"""A provider's own list of its models, with their prices and limits where it gives them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from markscheme.core.text import printable
from markscheme.llm.connection import Connection
from markscheme.llm.prices import Price, dearest

# In dollars a million tokens. Some gateways list by the million, which reads as a million times too much.
_DEAREST_PLAUSIBLE = 2_000
# Suffixes that choose how OpenRouter routes a model, and Ollama's default tag.
_VARIANT = re.compile(r":(nitro|floor|online|exacto|latest)$|@preset/.*")


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    """None is unknown."""

    price: Price | None = None
    has_implausible_price: bool = False
    max_output_tokens: int | None = None
    context_tokens: int | None = None
    sees_images: bool | None = None
    takes_tools: bool | None = None
    """Known only for a server that would drop tools without a word. Others refuse them."""
    parameters: frozenset[str] | None = None
    """The request fields that reach the model. OpenRouter drops the others without a word."""


Catalogue = Mapping[str, Listing]


def fetch_catalogue(connection: Connection) -> Catalogue:
    """Empty where the provider has none, or cannot be asked."""
    body = connection.look_up("/models")
    entries = body.get("data") if isinstance(body, dict) else body
    return {
        printable(entry["id"]).removeprefix("models/"): _listing(entry)
        for entry in (entries if isinstance(entries, list) else [])
        if isinstance(entry, dict) and isinstance(entry.get("id"), str)
    }


def fetch_hosts(connection: Connection, model_id: str, hosts: Sequence[str]) -> Listing:
    """The price and parameters at some of OpenRouter's hosts. Its catalogue has only the top host's price."""
    body = connection.look_up(f"/models/{quote(_VARIANT.sub('', model_id), safe='/:')}/endpoints")
    entries, wanted = _table(body, "data").get("endpoints"), {host.lower() for host in hosts}
    listings = []
    for entry in entries if isinstance(entries, list) else []:
        tag, name = (
            str(entry.get(key)).lower() if isinstance(entry, dict) else "" for key in ("tag", "provider_name")
        )
        if tag and wanted & {tag, tag.partition("/")[0], name}:
            listings.append(_listing(entry))
    prices = [listing.price for listing in listings if listing.price]
    return Listing(
        price=dearest(prices) if prices else None,
        parameters=frozenset(name for listing in listings for name in listing.parameters or ()) or None,
    )


def find_listing(catalogue: Catalogue, model_id: str) -> Listing | None:
    bare = _VARIANT.sub("", model_id.removeprefix("models/"))
    return next((catalogue[name] for name in (model_id, bare, f"{bare}:latest") if name in catalogue), None)


def _listing(entry: Mapping[str, Any]) -> Listing:
    host, served = _table(entry, "top_provider"), _table(entry, "meta")
    contexts = (host.get("context_length"), entry.get("context_length"), entry.get("max_model_len"))
    modalities = _table(entry, "architecture").get("input_modalities")
    price, listed = _price(_table(entry, "pricing")), entry.get("supported_parameters")
    is_implausible = price is not None and max(price.top_rates) > _DEAREST_PLAUSIBLE
    parameters = frozenset(map(str, listed)) if listed and isinstance(listed, list) else None
    return Listing(
        price=None if is_implausible else price,
        has_implausible_price=is_implausible,
        parameters=parameters,
        takes_tools="tools" in parameters if parameters else None,
        max_output_tokens=_count(host.get("max_completion_tokens")),
        context_tokens=next(filter(None, map(_count, (*contexts, served.get("n_ctx")))), None),
        sees_images="image" in modalities if isinstance(modalities, list) else None,
    )


def _price(pricing: Mapping[str, Any]) -> Price | None:
    prompt, completion = _rate(pricing.get("prompt")), _rate(pricing.get("completion"))
    if prompt is None or completion is None:
        return None
    overrides = pricing["overrides"] if isinstance(pricing.get("overrides"), list) else []
    tables = [pricing, *(table for table in overrides if isinstance(table, dict))]

    def top(*names: str) -> float:
        return max(_rate(table.get(name)) or 0 for table in tables for name in names)

    return Price(
        input=prompt,
        output=completion,
        cached_input=_rate(pricing.get("input_cache_read")),
        cache_write=_rate(pricing.get("input_cache_write")),
        top_input=top("prompt", "input_cache_write"),
        top_output=top("completion", "internal_reasoning"),
        per_request=top("request") / 1e6,
    )


def _rate(per_token: Any) -> float | None:
    """Dollars a million tokens. Routers give -1 for a price that they cannot know."""
    try:
        rate = round(float(per_token) * 1e6, 9)
    except (TypeError, ValueError):
        return None
    return rate if 0 <= rate < math.inf else None


def _table(entry: Any, key: str) -> Mapping[str, Any]:
    value = entry.get(key) if isinstance(entry, dict) else None
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
