"""HTTP to one provider through the `openai` SDK: its own key only, and a deadline on the whole reply."""

import contextlib
import json
import time
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from markscheme.llm.failures import CallFailure, Cause, classify

if TYPE_CHECKING:
    from markscheme.llm.sdk import Client

LARGEST_REPLY_BYTES = 200_000_000
_SHORTEST_SECRET = 12  # A placeholder key such as "none" is also an ordinary word.


class Connection:
    def __init__(self, base_url: str, key: str | None) -> None:
        self._base_url = base_url.rstrip("/")
        self._key = key or "none"  # The SDK refuses an empty key.
        # A client for each call in flight: one shared pool is scanned on every call, at half as much again.
        self._idle_clients: list[Client] = []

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

    def exchange(self, path: str, body: bytes | None, deadline: float) -> Generator[bytes]:
        """POST the body (or GET), and yield the reply's bytes as they come. Raises CallFailure."""
        import httpx2
        import openai

        client, seconds = self._take_client(), max(deadline - time.monotonic(), 0.001)
        try:
            with contextlib.closing(client.send(self._base_url + path, body, seconds)) as response:
                yield from _bounded(response.iter_bytes(), deadline)
        except openai.APIStatusError as error:
            refusal = error.response
            raise classify(refusal.status_code, self.parse(refusal.content), refusal.headers) from None
        except (openai.APIConnectionError, httpx2.HTTPError, httpx2.StreamError, OSError) as error:
            broke = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            detail = self.without_key(str(broke or error))
            if isinstance(broke, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                host = urlsplit(self._base_url).netloc
                raise CallFailure(Cause.UNREACHABLE, f"Cannot connect to {host}: {detail}") from None
            if isinstance(broke, httpx2.TimeoutException):
                raise _timed_out() from None
            raise CallFailure(
                Cause.PROVIDER_ERROR, f"The connection broke: {detail}", may_be_billed=True
            ) from None
        finally:
            self._idle_clients.append(client)

    def open(self) -> None:
        """Have a client ready, to keep its set-up out of a call's timings."""
        self._idle_clients.append(self._take_client())

    def _take_client(self) -> "Client":
        try:
            return self._idle_clients.pop()
        except IndexError:
            from markscheme.llm.sdk import Client

            return Client(self._base_url, self._key)


def _bounded(chunks: Iterator[bytes], deadline: float) -> Iterator[bytes]:
    """Behind a proxy the timeout is for each read, so a reply that drips would outlast it."""
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > LARGEST_REPLY_BYTES:
            raise CallFailure(Cause.TOO_LONG, "The reply is over the limit of 200 MB.", may_be_billed=True)
        yield chunk
        if time.monotonic() > deadline:
            raise _timed_out()


def _timed_out() -> CallFailure:
    message = "No whole reply came in time; --timeout allows longer."
    return CallFailure(Cause.TIMED_OUT, message, may_be_billed=True)
