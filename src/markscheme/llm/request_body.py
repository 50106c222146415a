"""The JSON that one request sends, in the dialect that the provider's data describes."""

import json
from typing import Any

from markscheme.core.records import ModelSettings, Request
from markscheme.llm.prices import Price
from markscheme.llm.providers import JsonMode, Provider

_BOUNDS = {"minimum", "maximum", "maxLength", "maxItems"}


def request_body(
    provider: Provider,
    model_id: str,
    settings: ModelSettings,
    request: Request,
    *,
    max_tokens: int | None,
    json_mode: JsonMode,
    price_limit: Price | None,
) -> dict[str, Any]:
    """Unset fields are left out, since several providers refuse even their defaults."""
    body: dict[str, Any] = {"model": model_id, "messages": request.messages}
    predicts = request.prediction is not None and provider.predictions
    if predicts:
        body["prediction"] = {"type": "content", "content": request.prediction}
    if max_tokens:
        # OpenAI refuses max_completion_tokens beside a prediction.
        body["max_tokens" if predicts else provider.token_limit_field] = max_tokens
    if settings.temperature is not None:
        body["temperature"] = settings.temperature
    if settings.stream:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if request.tools:
        body["tools"] = request.tools
    if request.tool_choice:
        body["tool_choice"] = request.tool_choice
    if request.response_schema and json_mode != "none":
        body["response_format"] = {"type": json_mode}
        if json_mode == "json_schema":
            schema = (
                request.response_schema if provider.schema_bounds else _unbounded(request.response_schema)
            )
            body["response_format"]["json_schema"] = {"name": "reply", "strict": True, "schema": schema}
    if effort := settings.reasoning_effort:
        body |= {"reasoning": {"effort": effort}} if provider.routing else {"reasoning_effort": effort}
    elif request.wants_reasoning:
        body |= provider.reasoning_request
    if provider.routing:
        body |= _routing(settings, price_limit)
    return body


def _routing(settings: ModelSettings, price_limit: Price | None) -> dict[str, Any]:
    hosts: dict[str, Any] = {"only": list(settings.hosts), "allow_fallbacks": False} if settings.hosts else {}
    if price_limit:
        # The catalogue prices one host. A dearer one would cost more than was reserved.
        hosts["max_price"] = dict(zip(("prompt", "completion"), price_limit.top_rates, strict=True))
    # Small hosts would otherwise cut the middle out of a long prompt, silently.
    fields: dict[str, Any] = {"plugins": [{"id": "context-compression", "enabled": False}]}
    return fields | ({"provider": hosts} if hosts else {})


def _unbounded(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    # A property that happens to be called "maximum" has a schema for its value, not a number.
    return {
        key: _unbounded(part) for key, part in schema.items() if key not in _BOUNDS or isinstance(part, dict)
    }


def measure(request: Request) -> tuple[int, int]:
    """The bytes of text and the number of images in a request."""
    size = images = 0
    others: list[Any] = [*request.tools, request.response_schema or ""]
    for message in request.messages:
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            size += len(part.get("text", "").encode(errors="replace"))
            images += "image_url" in part
        others += [value for key, value in message.items() if key not in ("role", "content")]
    return size + len(json.dumps(others)), images
