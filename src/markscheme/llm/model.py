"""One model at one provider: makes single attempts, and remembers the settings that it refused."""

import contextlib
import dataclasses
import json
import logging
import re
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from markscheme.core.protocols import CallContext, OnDelta, Sleep
from markscheme.core.records import Json, ModelSettings, Reply, Request
from markscheme.llm.catalogue import Listing, fetch_hosts
from markscheme.llm.connection import LARGEST_REPLY_BYTES, LONGEST_STREAM_BYTES, Connection
from markscheme.llm.extras import Extra, suspect_among
from markscheme.llm.failures import OF_THE_ANSWER, CallFailure, Cause
from markscheme.llm.flex import FLEX, Flex
from markscheme.llm.pace import Gate
from markscheme.llm.prices import Price
from markscheme.llm.prompt_cache import PromptCache, marked_fields, marker_for
from markscheme.llm.providers import OLLAMA_PROVIDER, JsonMode, Provider
from markscheme.llm.replies import ReplyBuilder
from markscheme.llm.request_body import measure, request_body
from markscheme.llm.token_limits import room_left, stated_limit, was_prompt_cut, within_context

log = logging.getLogger(__name__)

_LEAST_ROOM = 200  # With less for its reply, a cut-off would say nothing of the model.
_REFUSALS = (Cause.BAD_REQUEST, Cause.MODEL_REFUSED, Cause.TOO_LONG)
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
    flex: Flex | None = None
    """Where that tier is wanted, and the provider has it."""

    def __post_init__(self) -> None:
        self._json_mode = self.provider.structured_output
        self._has_taken_json_mode = False
        self._cache = PromptCache(self.name)
        self._by_hosts: dict[tuple[str, ...], Listing] = {(): self.listing}
        context = self.listing.context_tokens
        bounds = (self.listing.max_output_tokens, context and within_context(context))
        self.most_output = min(filter(None, bounds), default=None)

    @contextlib.contextmanager
    def turn(self, sleep: Sleep) -> Iterator[None]:
        shared = self.provider_gate.turn(sleep) if self.provider_gate else contextlib.nullcontext()
        with self.gate.turn(sleep), shared:  # In this order, a paused model holds no shared place.
            yield

    @property
    def asks_for_flex(self) -> bool:
        return self.flex is not None and not self.flex.is_refused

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

    def attempt(self, settings: ModelSettings, request: Request, context: CallContext) -> Reply:
        """Buy one reply. Raises CallFailure."""
        extras: dict[Extra, Json] = {}
        if self.flex and self.asks_for_flex:
            extras[self.flex] = {"service_tier": FLEX}
        marker = marker_for(self.provider, self.model_id, self.listing_for(settings).price)
        if not (marker and request.prefixes) or self._cache.is_refused:
            return self._attempt(settings, request, context, extras)
        with self._cache.marking(request, context.answers_per_question) as marks:
            if marks.prefixes:
                extras[self._cache] = marked_fields(request, marks.prefixes, marker)
            reply = self._attempt(settings, request, context, extras)
            marks.usage = reply.usage
        return reply

    def _attempt(
        self, settings: ModelSettings, request: Request, context: CallContext, extras: Mapping[Extra, Json]
    ) -> Reply:
        """A limit that is refused only beside this prompt is lowered, but not to `cut_off_after`."""
        json_mode: JsonMode = self._json_mode if request.response_schema else "none"
        limit, price = self.output_limit(settings), self.listing_for(settings).price

        def send(request: Request, limit: int | None, on_delta: OnDelta | None = None) -> Reply:
            body = request_body(
                *(self.provider, self.model_id, settings, request),
                max_tokens=limit,
                json_mode=json_mode,
                price_limit=price if context.is_capped else None,
            )
            return self._send(body, extras, price, on_delta, context.deadline)

        while True:
            try:
                reply = send(request, limit, context.on_delta)
                break
            except CallFailure as failure:
                if failure.cause is Cause.CANNOT_SEE and not measure(request)[1]:
                    failure.cause = Cause.BAD_REQUEST
                if self._adjust(failure, json_mode, limit):
                    failure.cause = Cause.ADJUSTED
                is_free = failure.cause in _REFUSALS and not (failure.may_be_billed or failure.usage)
                room = room_left(str(failure), limit) if limit and is_free else None
                if not (limit and room and max(_LEAST_ROOM, context.cut_off_after or 0) < room < limit):
                    raise
                log.info("%s: this prompt leaves room for only %d tokens.", self.name, room)
                limit = room
        if self.provider.name == OLLAMA_PROVIDER and was_prompt_cut(
            request, measure(request)[0], reply.usage, lambda longer: send(longer, 1)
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

    def _send(
        self,
        body: dict[str, Any],
        extras: Mapping[Extra, Json],
        price: Price | None,
        on_delta: OnDelta | None,
        deadline: float,
    ) -> Reply:
        """A refusal is blamed on an extra only once the same request has been taken without it."""
        sent = [extra for extra in extras if not extra.is_refused]
        left_out: tuple[Extra, str] | None = None
        while True:
            flex = self.flex if self.flex in sent else None
            whole = body | {name: value for extra in sent for name, value in extras[extra].items()}
            self.connection.open()
            builder = ReplyBuilder(price, on_delta, self.provider.flex_share if flex else None)
            try:
                reply = self._exchange(whole, builder, deadline)
                break
            except CallFailure as failure:
                del builder  # As in `_exchange`.
                if flex:
                    flex.explain(failure)
                if not (suspect := suspect_among(sent, failure)):
                    raise
                sent.remove(suspect)
                left_out = suspect, str(failure)
        if left_out:
            left_out[0].give_up(left_out[1])
        for extra in sent:
            extra.has_been_taken = True
        if flex:
            flex.note_served(builder.tier)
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

    def listing_for(self, settings: ModelSettings) -> Listing:
        """At the hosts that the settings pin, if any."""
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
