"""HTTP to one provider through the `openai` SDK: its own key only, and a deadline on the whole reply."""

import contextlib
import json
import time
import weakref
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from markscheme.llm.failures import CallFailure, Cause, certificate_advice, classify
from markscheme.llm.outage import Outage

if TYPE_CHECKING:
    from httpx2 import Response

    from markscheme.llm.sdk import Client

LARGEST_REPLY_BYTES = 60_000_000
LONGEST_STREAM_BYTES = 200_000_000  # Each token comes in its own wrapping, which is not kept.
_PROBE, _PROBE_SECONDS = "/models", 5
_LOOK_UP_SECONDS = 15
_SHORTEST_SECRET = 12  # A placeholder key such as "none" is also an ordinary word.


class Connection:
    def __init__(self, base_url: str, key: str | None, headers: Mapping[str, str] | None = None) -> None:
        self._base_url, self._headers = base_url.rstrip("/"), headers or {}
        self._key = key or "none"  # The SDK refuses an empty key.
        # A client for each call in flight: one shared pool is scanned on every call, at half as much again.
        self._idle_clients: list[Client] = []
        self._has_served: set[str] = set()
        self.outage = Outage(urlsplit(base_url).netloc, self.is_down)

    def without_key(self, text: str) -> str:
        """Providers quote a refused key back, and what they say is stored."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

    def parse(self, raw: bytes) -> Any:
        """JSON, or else the text itself."""
        text = self.without_key(raw.decode("utf-8-sig", "replace"))
        try:
            return json.loads(text, strict=False)
        except (ValueError, RecursionError):
            return text

    def exchange(
        self, path: str, body: bytes | None, deadline: float, most_bytes: int = LARGEST_REPLY_BYTES
    ) -> Generator[bytes]:
        """POST the body (or GET), and yield the reply's bytes as they come. Raises CallFailure."""

        def refusal(reply: "Response") -> CallFailure:
            return classify(reply.status_code, self.parse(b"".join(_read(reply, deadline))), reply.headers)

        with self._reply_to(path, body, deadline, refusal) as reply:
            yield from _read(reply, deadline, most_bytes)

    def look_up(self, path: str) -> Any:
        """What a GET gives, or None where it fails: the first real call will say why."""
        self.open()  # On a busy machine, importing the SDK can take longer than the deadline allows.
        try:
            return self.parse(b"".join(self.exchange(path, None, time.monotonic() + _LOOK_UP_SECONDS)))
        except CallFailure:
            return None

    def is_down(self) -> bool:
        """By one free request. A wrong address is not an outage, nor is a route that has never worked."""

        def refusal(reply: "Response") -> CallFailure:
            return classify(reply.status_code, None, {})

        try:
            with self._reply_to(_PROBE, None, time.monotonic() + _PROBE_SECONDS, refusal):
                return False
        except CallFailure as failure:
            if failure.status is None:
                return bool(self._has_served) or failure.cause is Cause.PROVIDER_ERROR
            return failure.status >= 500 and _PROBE in self._has_served

    def open(self) -> None:
        """Have a client ready, to keep its set-up out of a call's timings."""
        self._idle_clients.append(self._take_client())

    @contextlib.contextmanager
    def _reply_to(
        self, path: str, body: bytes | None, deadline: float, refusal: Callable[["Response"], CallFailure]
    ) -> Iterator["Response"]:
        import httpx2
        import openai

        client, status = self._take_client(), None
        try:
            with client.reply_to(self._base_url + path, body, deadline, refusal) as reply:
                status = reply.status_code
                self._has_served.add(path.partition("?")[0])
                yield reply
        except (openai.APIConnectionError, httpx2.HTTPError, httpx2.StreamError, OSError) as error:
            broke = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            detail = self.without_key(str(broke or error))
            if isinstance(broke, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                host = urlsplit(self._base_url).netloc
                advice = certificate_advice() if "certificate" in detail else ""
                raise CallFailure(Cause.UNREACHABLE, f"Cannot connect to {host}: {detail}{advice}") from None
            # By the clock, since the system's verdict on a dead link is called a timeout too.
            if time.monotonic() >= deadline:
                raise _timed_out(status) from None
            message = f"The connection broke: {detail}"
            raise CallFailure(Cause.PROVIDER_ERROR, message, status=status, may_be_billed=True) from None
        finally:
            self._idle_clients.append(client)

    def _take_client(self) -> "Client":
        try:
            return self._idle_clients.pop()
        except IndexError:
            from markscheme.llm.sdk import Client

            client = Client(self._base_url, self._key, self._headers)
            weakref.finalize(self, client.close).atexit = False  # Calls may be in flight at exit.
            return client


def too_large() -> CallFailure:
    return CallFailure(Cause.TOO_LONG, "The reply is over the limit of 60 MB.", may_be_billed=True)


def _read(reply: "Response", deadline: float, most_bytes: int = LARGEST_REPLY_BYTES) -> Iterator[bytes]:
    size = 0
    for chunk in reply.iter_bytes():
        size += len(chunk)
        if size > most_bytes:
            raise too_large()
        yield chunk
    # A reply with no stated length ends alike whether it is whole or we hung up on it.
    if time.monotonic() >= deadline:
        raise _timed_out(reply.status_code)


def _timed_out(status: int | None) -> CallFailure:
    message = "No whole reply came in time; --timeout allows longer."
    return CallFailure(Cause.TIMED_OUT, message, status=status, may_be_billed=True)
