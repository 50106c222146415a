"""One model at one provider: makes single attempts, and remembers the settings that it refused."""

import contextlib
import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markscheme.llm.catalogue import Listing
from markscheme.llm.connection import Connection
from markscheme.llm.failures import CallFailure, Cause
from markscheme.llm.limits import stated_limit, within_context
from markscheme.llm.pace import Gate, Sleep
from markscheme.llm.providers import JsonMode, Provider
from markscheme.llm.replies import OnDelta, ReplyBuilder
from markscheme.llm.request_body import request_body
from markscheme.records import ModelSettings, Reply, Request

log = logging.getLogger(__name__)

_LONGEST_PROMPT_BYTES = 20_000_000
_TOKENS_AROUND_A_MESSAGE = 32
_TOKENS_AROUND_A_REQUEST = 64
_TOKENS_AROUND_TOOLS = 1_000  # Providers add a system prompt of their own to explain them.
_BYTES_A_TOKEN, _ORDINARY_REPLY_TOKENS = 4, 500
_MOST_TOKENS_FOR_AN_IMAGE = 50_000
_WEAKER: dict[JsonMode, JsonMode] = {"json_schema": "json_object", "json_object": "none"}
_ABOUT_JSON = re.compile(
    r"response.format|json|schema|structured|grammar|requested parameters", re.IGNORECASE
)


@dataclass(eq=False, kw_only=True)
class Model:
    """Shared by threads. What it learns only ever narrows a request, so a race does no harm."""

    name: str
    model_id: str
    provider: Provider
    listing: Listing
    connection: Connection
    gate: Gate
    provider_gate: Gate | None = None

    def __post_init__(self) -> None:
        self._json_mode = self.provider.structured_output
        self._has_taken_json_mode = False
        context = self.listing.context_tokens
        bounds = (self.listing.max_output_tokens, context and within_context(context))
        self.most_output = min(filter(None, bounds), default=None)

    @contextlib.contextmanager
    def turn(self, sleep: Sleep) -> Iterator[None]:
        shared = self.provider_gate.turn(sleep) if self.provider_gate else contextlib.nullcontext()
        with self.gate.turn(sleep), shared:  # In this order, a paused model holds no shared place.
            yield

    def default_limit(self, wanted: int) -> int:
        """A default token limit, cut to leave half the context for the prompt."""
        context = self.listing.context_tokens
        return min(filter(None, (wanted, self.most_output, context and context // 2)))

    def output_limit(self, settings: ModelSettings) -> int | None:
        return min(filter(None, (settings.max_tokens, self.most_output))) if settings.max_tokens else None

    def worst_cost_nano(self, settings: ModelSettings, request: Request, extra_tokens: int = 0) -> int | None:
        """The most that one attempt can cost, or None without a price or an output limit."""
        price, limit = self.listing.price, self.output_limit(settings)
        if price is None or limit is None:
            return None
        size, images = _measure(request)
        # No tokeniser makes more than one token of a byte.
        tokens = size + extra_tokens + images * _MOST_TOKENS_FOR_AN_IMAGE + _TOKENS_AROUND_A_REQUEST
        tokens += (
            len(request.messages) * _TOKENS_AROUND_A_MESSAGE + bool(request.tools) * _TOKENS_AROUND_TOOLS
        )
        predicted = len((request.prediction or "").encode())
        return price.worst_nano(min(tokens, self.listing.context_tokens or tokens), limit + predicted)

    def likely_cost_nano(
        self, settings: ModelSettings, request: Request, extra_tokens: int = 0
    ) -> int | None:
        """A rough guess at one attempt's cost, with prompts and replies of the ordinary sort."""
        if self.listing.price is None:
            return None
        tokens = _measure(request)[0] // _BYTES_A_TOKEN + min(extra_tokens, _ORDINARY_REPLY_TOKENS)
        reply = min(self.output_limit(settings) or _ORDINARY_REPLY_TOKENS, _ORDINARY_REPLY_TOKENS)
        return self.listing.price.worst_nano(tokens, reply)

    def check(self, request: Request) -> None:
        """Raise CallFailure for a request that is not worth sending."""
        size, images = _measure(request)
        if images and self.listing.sees_images is False:
            raise CallFailure(Cause.CANNOT_SEE, f"{self.name} cannot see the question's image.")
        if request.tools and self.listing.takes_tools is False:
            raise CallFailure(
                Cause.MODEL_REFUSED,
                f"{self.name} would never see the tools: its chat template has no place for them. "
                "Use --technique json.",
            )
        if size > _LONGEST_PROMPT_BYTES:
            raise CallFailure(Cause.TOO_LONG, "The prompt is over the limit of 20 MB.")

    def attempt(
        self,
        settings: ModelSettings,
        request: Request,
        deadline: float,
        *,
        hold_price: bool = False,
        on_delta: OnDelta | None = None,
    ) -> Reply:
        """Send the request once. Raises CallFailure."""
        json_mode: JsonMode = self._json_mode if request.response_schema else "none"
        limit = self.output_limit(settings)
        body = request_body(
            *(self.provider, self.model_id, settings, request),
            max_tokens=limit,
            json_mode=json_mode,
            price_limit=self.listing.price if hold_price else None,
        )
        self.connection.open()
        builder = ReplyBuilder(self.listing.price, on_delta)
        exchange = self.connection.exchange("/chat/completions", json.dumps(body).encode(), deadline)
        try:
            with contextlib.closing(exchange):
                if settings.stream:
                    reply = builder.read_stream(exchange, self.connection.parse)
                else:
                    reply = builder.read_plain(self.connection.parse(b"".join(exchange)))
        except CallFailure as failure:
            if failure.cause is Cause.CANNOT_SEE and not _measure(request)[1]:
                failure.cause = Cause.BAD_REQUEST
            if self._adjust(failure, json_mode, limit):
                failure.cause = Cause.ADJUSTED
            raise
        self._has_taken_json_mode |= json_mode != "none"
        return reply

    def _adjust(self, failure: CallFailure, json_mode: JsonMode, limit: int | None) -> bool:
        """Narrow later requests if the provider refused something that we can do without."""
        if failure.cause not in (Cause.BAD_REQUEST, Cause.MODEL_REFUSED, Cause.TOO_LONG):
            return False
        said = str(failure).partition(": ")[2]
        if limit and (most := stated_limit(said)) and most < limit:
            if self.most_output != most:
                log.warning("%s refused a limit of %d tokens, and now gets %d.", self.name, limit, most)
            self.most_output = most
            return True
        if failure.cause is Cause.TOO_LONG:
            return False
        is_suspect = failure.cause is Cause.BAD_REQUEST and not self._has_taken_json_mode
        if json_mode != "none" and (is_suspect or _ABOUT_JSON.search(said)):
            if self._json_mode == json_mode:
                self._json_mode = _WEAKER[json_mode]
            return True
        return False


def _measure(request: Request) -> tuple[int, int]:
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
