"""Turn a provider's reply, whole or streamed, into a Reply."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from markscheme.core.finishes import BROKEN_FINISH, FILTERED_FINISH, USUAL_FINISHES
from markscheme.core.protocols import OnDelta
from markscheme.core.records import Reply, Usage
from markscheme.core.text import split_reasoning, storable, storable_json
from markscheme.llm.connection import LARGEST_REPLY_BYTES, too_large
from markscheme.llm.failures import MALFORMED_CALL, OF_THE_ANSWER, CallFailure, Cause, classify
from markscheme.llm.prices import Price, Tier, read_usage

# A reply may be empty for these reasons and still be the model's own doing.
_ORDINARY_FINISHES = ("stop", "length", "tool_calls", "refusal")
_MALFORMED_TOOL = "[malformed]"  # No tool can have this name, so the call is always wrong.
_BYTES_AROUND_A_PIECE = 20


class ReplyBuilder:
    """Gathers a reply from its parts. A plain reply is one part, with `message` in place of `delta`."""

    def __init__(
        self, price: Price | None, on_delta: OnDelta | None = None, flex_share: float | None = None
    ) -> None:
        self._price, self._on_delta, self._flex_share = price, on_delta, flex_share
        self._started = time.monotonic()
        self._first_token: float | None = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._reasoning_field: str | None = None
        self._details: list[dict[str, Any]] = []
        self._calls: dict[Any, dict[str, Any]] = {}
        self._finish: str | None = None
        self._host: str | None = None
        self._usage: Mapping[str, Any] = {}
        self.tier: str | None = None
        self._has_message = self._has_ended_badly = False
        self._kept_bytes = 0

    def read_plain(self, body: Any) -> Reply:
        self._add(body)
        return self._reply()

    def read_stream(self, chunks: Iterable[bytes], parse: Callable[[bytes], Any]) -> Reply:
        other, is_done = [], False
        try:
            for line in _lines(chunks):
                if not line.startswith(b"data:"):
                    if line and not line.startswith((b":", b"event:", b"id:", b"retry:")):
                        self._count(len(line))
                        other.append(line)
                elif (data := line[5:].strip()) == b"[DONE]":
                    is_done = True
                elif data:
                    self._add(parse(data))
        except CallFailure:
            # A break after the last word loses at most the usage; the answer is paid for and whole.
            if not (is_done or self._finish):
                raise
        if not self._has_message and any(other):
            return self.read_plain(parse(b"\n".join(other)))  # The server ignored `stream`.
        if not (is_done or self._finish):
            raise self._broken("The stream ended before the reply did.")
        return self._reply()

    def read_mistake(self, failure: CallFailure) -> Reply:
        """The answer that an error status stands for. Its cost is unknown, so a cap keeps it reserved."""
        self._end_badly(failure.cause, str(failure).partition(": ")[2])
        return self._reply()

    def _end_badly(self, cause: Cause, written: str) -> None:
        """Left out or asked again, the model's own mistakes would raise its score."""
        if self._has_ended_badly:
            return
        self._has_message = self._has_ended_badly = True
        self._finish = "malformed_tool_call" if cause is Cause.MALFORMED_CALL else "length"
        if cause is Cause.MALFORMED_CALL:
            self._add_call({"function": {"name": _MALFORMED_TOOL, "arguments": written}}, streamed=False)

    def _count(self, size: int) -> None:
        """Of a stream, only what is kept counts: most of its bytes are wrapping."""
        self._kept_bytes += size + _BYTES_AROUND_A_PIECE
        if self._kept_bytes > LARGEST_REPLY_BYTES:
            raise too_large()

    def _add(self, part: Any) -> None:
        if isinstance(part, list) and part and isinstance(part[0], dict) and "error" in part[0]:
            part = part[0]
        if not isinstance(part, dict):
            raise self._broken(f"The reply is not a JSON object: {str(part)[:100]!r}")
        for holder in _objects([part.get("x_groq"), part]):
            if isinstance(holder.get("usage"), dict):
                self._usage = holder["usage"]
        self.tier = _text_of(part.get("service_tier")) or self.tier
        if isinstance(part.get("provider"), str):
            self._host = storable(part["provider"])[:100]
        choices = part.get("choices")
        choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
        for key in ("delta", "message"):
            if isinstance(choice.get(key), dict):
                self._add_message(choice[key], streamed=key == "delta")
                break
        self._add_finish(choice, part.get("error") or choice.get("error"))

    def _add_finish(self, choice: Mapping[str, Any], error: Any) -> None:
        finish, native = (_text_of(choice.get(f"{kind}finish_reason")).lower() for kind in ("", "native_"))
        if (finish or native) and re.search(MALFORMED_CALL, f"{finish} {native}"):
            self._end_badly(Cause.MALFORMED_CALL, native or finish)
        elif error:
            failure = classify(200, {"error": error}, {})
            has_written = bool(self._text or self._reasoning or self._calls)
            # A context that fills up while the model writes cuts it off like any other limit.
            if not (failure.cause in OF_THE_ANSWER or (failure.cause is Cause.TOO_LONG and has_written)):
                failure.may_be_billed, failure.usage = has_written, self._billed()
                raise failure
            self._end_badly(failure.cause, str(failure).partition(": ")[2])
        elif finish and not self._has_ended_badly:
            finish = storable(finish)[:40]
            if BROKEN_FINISH.match(finish):
                raise self._broken(f"The provider gave up on the reply ({finish}).")
            self._finish = USUAL_FINISHES.get(finish, finish)

    def _add_message(self, message: Mapping[str, Any], *, streamed: bool) -> None:
        self._has_message = True
        text = _text_of(message.get("content")) or _text_of(message.get("refusal"))
        details = _objects(message.get("reasoning_details"))
        field = next((key for key in ("reasoning_content", "reasoning") if message.get(key)), None)
        self._reasoning_field = self._reasoning_field or field
        reasoning = _text_of(message[field]) if field else "".join(map(_detail_text, details))
        if isinstance(message.get("content"), list):  # Mistral's reasoning is a part of the content.
            reasoning += "".join(_text_of(part.get("thinking")) for part in _objects(message["content"]))
        self._count(len(text) + len(reasoning))
        self._text += [text] if text else []
        self._reasoning += [reasoning] if reasoning else []
        for detail in details:
            self._add_detail(detail, streamed)
        calls = _objects(message.get("tool_calls"))
        for call in calls:
            self._count(len(str(call)))
            self._add_call(call, streamed)
        if streamed and self._first_token is None and (text or reasoning or calls):
            self._first_token = time.monotonic() - self._started
        if self._on_delta and (text or reasoning):
            self._on_delta(storable(text), storable(reasoning))

    def _add_detail(self, detail: dict[str, Any], streamed: bool) -> None:
        """Streamed pieces of one block are joined, since its signature covers the whole."""
        last = self._details[-1] if self._details and streamed else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(detail.get("type")))
        if key and all(last.get(name) == detail.get(name) for name in ("type", "index")):
            self._count(len(_detail_text(detail)))
            joined = _text_of(last.get(key)) + _text_of(detail.get(key))
            last.update({name: value for name, value in detail.items() if value}, **{key: joined})
        else:
            self._count(len(str(detail)))
            self._details.append(dict(detail))

    def _add_call(self, piece: Mapping[str, Any], streamed: bool) -> None:
        function = piece["function"] if isinstance(piece.get("function"), dict) else {}
        index = piece.get("index") if streamed and isinstance(piece.get("index"), int) else None
        # Gemini omits the index, and Ollama has repeated it: there, a name opens a new call.
        latest = next((key for key in reversed(self._calls) if index is None or key[0] == index), None)
        known = self._calls.get(latest)
        is_same = known and streamed and (not function.get("name") or _continues(known, piece, index))
        if not (known and is_same):
            known = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
            self._calls[index, len(self._calls)] = known
        known["id"] = known["id"] or _text_of(piece.get("id"))
        known["function"]["name"] = known["function"]["name"] or _text_of(function.get("name"))
        known["function"]["arguments"] += _arguments_text(function.get("arguments"))
        if piece.get("extra_content"):
            known["extra_content"] = piece["extra_content"]

    def _reply(self) -> Reply:
        if FILTERED_FINISH.match(self._finish or ""):
            message = f"The provider's filter withheld the reply ({self._finish})."
            raise CallFailure(Cause.MODERATED, message, status=200, may_be_billed=True, usage=self._billed())
        is_blank = not (self._text or self._reasoning or self._calls)
        if is_blank and not (self._has_message and self._finish in _ORDINARY_FINISHES):
            raise self._broken("The reply holds no message.")
        tagged, text = split_reasoning(_joined(self._text))
        reasoning = _joined(self._reasoning)
        calls = [call | {"id": call["id"] or f"call_{number}"} for (_, number), call in self._calls.items()]
        carry: dict[str, Any] = {"reasoning_details": self._details} if self._details else {}
        if calls and self._reasoning_field == "reasoning_content":
            carry["reasoning_content"] = reasoning
        return Reply(
            text=text,
            reasoning="\n\n".join(filter(None, (reasoning, tagged))),
            finish_reason=self._finish,
            tool_calls=storable_json(calls),
            carry=storable_json(carry),
            host=self._host,
            usage=self._used(),
            latency_seconds=time.monotonic() - self._started,
            first_token_seconds=self._first_token,
        )

    def _used(self) -> Usage:
        return read_usage(self._usage, self._price, Tier(served=self.tier, flex_share=self._flex_share))

    def _billed(self) -> Usage | None:
        return self._used() if self._usage else None

    def _broken(self, message: str) -> CallFailure:
        return CallFailure(
            Cause.PROVIDER_ERROR, message, status=200, may_be_billed=True, usage=self._billed()
        )


def _continues(known: Mapping[str, Any], piece: Mapping[str, Any], index: int | None) -> bool:
    """Whether a piece that names its function belongs to the call before it."""
    if piece.get("id") and known["id"]:
        return bool(piece["id"] == known["id"])
    return index is not None and not known["function"]["arguments"].rstrip().endswith("}")


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished = bytearray()
    for chunk in chunks:
        *whole, rest = chunk.split(b"\n")
        for line in whole:
            yield bytes(unfinished + line).strip()
            unfinished.clear()
        unfinished += rest
        if len(unfinished) > LARGEST_REPLY_BYTES:
            raise too_large()
    yield bytes(unfinished).strip()


def _joined(pieces: list[str]) -> str:
    text = "".join(pieces)
    if len(pieces) > 1 and not text.isascii():
        # A stream can split a surrogate pair between two pieces.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return storable(text)


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text_of(part.get("text")) for part in _objects(content))
    return content if isinstance(content, str) else ""


def _detail_text(detail: Mapping[str, Any]) -> str:
    return _text_of(detail.get("text") or detail.get("summary"))


def _arguments_text(arguments: Any) -> str:
    return json.dumps(arguments) if isinstance(arguments, dict | list) else _text_of(arguments)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
