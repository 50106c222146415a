"""One model at one provider: makes single attempts, and remembers the settings that it refused."""

import contextlib
import dataclasses
import json
import logging
import re
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markscheme.core.protocols import OnDelta, Sleep
from markscheme.core.records import ModelSettings, Reply, Request
from markscheme.llm.catalogue import Listing, fetch_hosts
from markscheme.llm.connection import LARGEST_REPLY_BYTES, LONGEST_STREAM_BYTES, Connection
from markscheme.llm.failures import OF_THE_ANSWER, CallFailure, Cause
from markscheme.llm.pace import Gate
from markscheme.llm.providers import OLLAMA_PROVIDER, JsonMode, Provider
from markscheme.llm.replies import ReplyBuilder
from markscheme.llm.request_body import request_body
from markscheme.llm.token_limits import room_left, stated_limit, was_prompt_cut, within_context

log = logging.getLogger(__name__)

_LONGEST_PROMPT_BYTES = 20_000_000
_TOKENS_AROUND_A_MESSAGE = 32
_TOKENS_AROUND_A_REQUEST = 64
_TOKENS_AROUND_TOOLS = 1_000  # Providers add a system prompt of their own to explain them.
_BYTES_A_TOKEN, _ORDINARY_REPLY_TOKENS = 4, 500
_MOST_TOKENS_FOR_AN_IMAGE = 50_000
_LEAST_ROOM = 200  # With less for its reply, a cut-off would say nothing of the model.
_REFUSALS = (Cause.BAD_REQUEST, Cause.MODEL_REFUSED, Cause.TOO_LONG)
# Each setting, and its names among a catalogue's parameters.
_PARAMETERS = {
    "max_tokens": {"max_tokens", "max_completion_tokens"},
    "temperature": {"temperature"},
    "reasoning_effort": {"reasoning", "reasoning_effort"},
}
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
    has_own_price: bool = False
    """Whether the price is the user's, which holds at every host."""

    def __post_init__(self) -> None:
        self._json_mode = self.provider.structured_output
        self._has_taken_json_mode = False
        self._by_hosts: dict[tuple[str, ...], Listing] = {(): self.listing}
        context = self.listing.context_tokens
        bounds = (self.listing.max_output_tokens, context and within_context(context))
        self.most_output = min(filter(None, bounds), default=None)

    @contextlib.contextmanager
    def turn(self, sleep: Sleep) -> Iterator[None]:
        shared = self.provider_gate.turn(sleep) if self.provider_gate else contextlib.nullcontext()
        with self.gate.turn(sleep), shared:  # In this order, a paused model holds no shared place.
            yield

    def ignored_settings(self, settings: ModelSettings) -> list[str]:
        """The names of those settings that are given, and are known to have no effect."""
        known = self._listing_for(settings).parameters
        return [
            name
            for name, spellings in _PARAMETERS.items()
            if getattr(settings, name) is not None
            and (name in self.provider.ignores or (known and not known & spellings))
        ]

    @property
    def plainer_json_mode(self) -> JsonMode | None:
        """How a reply's schema is asked for, where that is less than the provider's usual way."""
        mode, known = self._json_mode, self.listing.parameters
        if known and not known & {"response_format", "structured_outputs"}:
            mode = "none"
        return None if mode == self.provider.structured_output else mode

    def default_limit(self, wanted: int) -> int:
        """A default token limit, cut to leave half the context for the prompt."""
        context = self.listing.context_tokens
        return min(filter(None, (wanted, self.most_output, context and context // 2)))

    def output_limit(self, settings: ModelSettings) -> int | None:
        return min(filter(None, (settings.max_tokens, self.most_output))) if settings.max_tokens else None

    def worst_cost_nano(self, settings: ModelSettings, request: Request, extra_tokens: int = 0) -> int | None:
        """The most that one attempt can cost, or None without a price or an output limit."""
        price, limit = self._listing_for(settings).price, self.output_limit(settings)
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
        if (price := self._listing_for(settings).price) is None:
            return None
        tokens = _measure(request)[0] // _BYTES_A_TOKEN + min(extra_tokens, _ORDINARY_REPLY_TOKENS)
        reply = min(self.output_limit(settings) or _ORDINARY_REPLY_TOKENS, _ORDINARY_REPLY_TOKENS)
        return price.worst_nano(tokens, reply)

    def check(self, request: Request) -> None:
        """Raise CallFailure for a request that is not worth sending."""
        size, images = _measure(request)
        if images and self.listing.sees_images is False:
            raise CallFailure(Cause.CANNOT_SEE, f"{self.name} cannot see the question's image.")
        if request.tools and self.listing.takes_tools is False:
            raise CallFailure(
                Cause.MODEL_REFUSED,
                f"{self.name} would never see the tools: its server or chat template drops them. "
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
        cut_off_after: int | None = None,
    ) -> Reply:
        """Buy one reply. Raises CallFailure.

        A limit that is refused only beside this prompt is lowered, but not to `cut_off_after`.
        """
        json_mode: JsonMode = self._json_mode if request.response_schema else "none"
        limit, price = self.output_limit(settings), self._listing_for(settings).price

        def send(request: Request, limit: int | None, on_delta: OnDelta | None = None) -> Reply:
            body = request_body(
                *(self.provider, self.model_id, settings, request),
                max_tokens=limit,
                json_mode=json_mode,
                price_limit=price if hold_price else None,
            )
            self.connection.open()
            return self._exchange(body, ReplyBuilder(price, on_delta), deadline)

        while True:
            try:
                reply = send(request, limit, on_delta)
                break
            except CallFailure as failure:
                if failure.cause is Cause.CANNOT_SEE and not _measure(request)[1]:
                    failure.cause = Cause.BAD_REQUEST
                if self._adjust(failure, json_mode, limit):
                    failure.cause = Cause.ADJUSTED
                is_free = failure.cause in _REFUSALS and not (failure.may_be_billed or failure.usage)
                room = room_left(str(failure), limit) if limit and is_free else None
                if not (limit and room and max(_LEAST_ROOM, cut_off_after or 0) < room < limit):
                    raise
                log.info("%s: this prompt leaves room for only %d tokens.", self.name, room)
                limit = room
        if self.provider.name == OLLAMA_PROVIDER and was_prompt_cut(
            request, _measure(request)[0], reply.usage, lambda longer: send(longer, 1)
        ):
            raise CallFailure(
                Cause.TOO_LONG,
                f"Ollama read only {reply.usage.prompt_tokens:,} tokens of the prompt. Restart it with a "
                "higher OLLAMA_CONTEXT_LENGTH, then use --resume --retry-rejected.",
                status=200,
                usage=reply.usage,
            )
        self._has_taken_json_mode |= json_mode != "none"
        return reply

    def _exchange(self, body: dict[str, Any], builder: ReplyBuilder, deadline: float) -> Reply:
        most_bytes = LONGEST_STREAM_BYTES if body.get("stream") else LARGEST_REPLY_BYTES
        chunks = self.connection.exchange(
            "/chat/completions", json.dumps(body).encode(), deadline, most_bytes
        )
        try:
            with contextlib.closing(chunks):
                if body.get("stream"):
                    return builder.read_stream(chunks, self.connection.parse)
                return builder.read_plain(self.connection.parse(b"".join(chunks)))
        except CallFailure as failure:
            if failure.cause in OF_THE_ANSWER:
                return builder.read_mistake(failure)
            # A failure outlives its call, and its frames would keep all that was read.
            traceback.clear_frames(failure.__traceback__)
            del builder
            raise

    def _listing_for(self, settings: ModelSettings) -> Listing:
        hosts = tuple(settings.hosts or ()) if self.provider.routing else ()
        if hosts not in self._by_hosts:
            theirs = fetch_hosts(self.connection, self.model_id, hosts)
            listing = dataclasses.replace(
                self.listing,
                price=theirs.price if theirs.price and not self.has_own_price else self.listing.price,
                parameters=theirs.parameters or self.listing.parameters,
            )
            self._by_hosts.setdefault(hosts, listing)
        return self._by_hosts[hosts]

    def _adjust(self, failure: CallFailure, json_mode: JsonMode, limit: int | None) -> bool:
        """Narrow later requests if the provider refused something that we can do without."""
        if failure.cause not in _REFUSALS:
            return False
        said = str(failure).partition(": ")[2]
        if limit and (most := stated_limit(said)) and most < limit:
            if self.most_output != most:
                log.warning("%s refused a limit of %d tokens, and now gets %d.", self.name, limit, most)
            self.most_output = most
            return True
        if failure.cause is Cause.TOO_LONG or room_left(said, limit or 0) is not None:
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
