"""Cache markers: which of a request's constant prefixes get one, and how they are written."""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from markscheme.core.records import Json, Message, Prefix, Request, Usage
from markscheme.core.text import digest
from markscheme.llm.extras import Extra
from markscheme.llm.prices import Price
from markscheme.llm.providers import CacheMarker, Provider

_SHORTEST_BYTES = 4 * 1024  # No provider caches less than 1,024 tokens.
_LOSSES_ALLOWED = 8
_MOST_REMEMBERED = 10_000
_MARKERS = {"cache_control": {"type": "ephemeral"}, "prompt_cache_breakpoint": {"mode": "explicit"}}


def marker_for(provider: Provider, model_id: str, price: Price | None) -> CacheMarker | None:
    """Where writes are free, caching is automatic. Where their price is unknown, no cap could cover them."""
    if not (price and price.cache_write and price.cache_write > price.input):
        return None
    is_openais = provider.routing and model_id.startswith("openai/")
    return "prompt_cache_breakpoint" if is_openais else provider.cache_marker


@dataclasses.dataclass(slots=True)
class Marks:
    """For one attempt. The caller fills in `usage` once a reply to the marked request has come."""

    prefixes: Sequence[Prefix] = ()
    usage: Usage | None = None


class PromptCache(Extra):
    """What this process believes to be in one model's cache, and whether writing there has paid."""

    def __init__(self, model: str) -> None:
        super().__init__(model, "cache markers", r"cache.?control|prompt.?cache")
        self._lock = threading.Lock()
        self._written: dict[str, None] = {}
        self._being_written: set[str] = set()
        self._saved_nano = self._losses = 0

    @contextlib.contextmanager
    def marking(self, request: Request, answers_per_question: int) -> Iterator[Marks]:
        long = [
            (prefix, digest(texts))
            for prefix in request.prefixes
            if len("".join(texts := _texts_in(request, prefix)).encode(errors="replace")) >= _SHORTEST_BYTES
        ]
        with self._lock:
            # The shorter prefixes within one that is marked cost nothing more.
            while long and not self._is_worth_marking(*long[-1], answers_per_question):
                long.pop()
            keys = {key for _, key in long}
            new = {key for key in keys if key not in self._written} - self._being_written
            self._being_written |= new
        marks = Marks([prefix for prefix, _ in long])
        try:
            yield marks
        finally:
            with self._lock:
                self._being_written -= new
                if keys and marks.usage:
                    self._take_in(marks.usage, keys, new)

    def _is_worth_marking(self, prefix: Prefix, key: str, answers_per_question: int) -> bool:
        if key in self._written:
            return True
        is_losing = self._losses >= _LOSSES_ALLOWED and self._saved_nano < 0
        is_alone = prefix.is_once_an_answer and answers_per_question < 2
        # Until the first request is answered, another could only pay to write the same again.
        return not (is_losing or is_alone or key in self._being_written)

    def _take_in(self, usage: Usage, keys: set[str], new: set[str]) -> None:
        saved = usage.cache_saved_nano or 0
        self._saved_nano += saved
        self._losses += saved < 0
        for key in keys - new if saved < 0 and not usage.cached_tokens else ():
            self._written.pop(key, None)
        if len(self._written) > _MOST_REMEMBERED:
            self._written.clear()
        self._written |= dict.fromkeys(new)


def marked_fields(request: Request, prefixes: Sequence[Prefix], marker: CacheMarker) -> Json:
    """Fields of the request's body. The words are the same, in more parts."""
    messages = list(request.messages)
    for place in {prefix.message for prefix in prefixes}:
        rest, *others = _parts(messages[place])
        parts, start = [], 0
        for end in (prefix.length for prefix in prefixes if prefix.message == place):
            parts.append({"type": "text", "text": rest["text"][start:end], marker: _MARKERS[marker]})
            start = end
        parts += [{"type": "text", "text": text} for text in [rest["text"][start:]] if text]
        messages[place] = {**messages[place], "content": parts + others}
    # OpenAI would otherwise also charge for writing the rest, which is never sent again.
    only_these = {"prompt_cache_options": {"mode": "explicit"}} if marker == "prompt_cache_breakpoint" else {}
    return {"messages": messages, **only_these}


def _parts(message: Message) -> list[Any]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _texts_in(request: Request, prefix: Prefix) -> list[str]:
    *whole, last = (_parts(message)[0]["text"] for message in request.messages[: prefix.message + 1])
    return [*whole, last[: prefix.length]]
