"""HTTP to one provider through the `openai` SDK: its own key only, and a deadline on the whole reply."""

import contextlib
import functools
import json
import socket
import ssl
import threading
import time
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from markscheme.errors import SetupError
from markscheme.llm.failures import CallFailure, Cause, classify

if TYPE_CHECKING:
    import openai

LARGEST_REPLY_BYTES = 200_000_000
_CONNECT_SECONDS = 15
_SHORTEST_SECRET = 12  # A placeholder key such as "none" is also an ordinary word.
# A model may think in silence for minutes, so only the system can tell that a link has died.
_KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in (("TCP_KEEPIDLE", 30), ("TCP_KEEPINTVL", 10), ("TCP_KEEPCNT", 6))
    if hasattr(socket, name)
]
_context_lock = threading.Lock()


@functools.cache
def _tls_context(secure: bool) -> ssl.SSLContext:
    """Shared, because loading the certificates costs as much as thirty calls."""
    import httpx2

    return httpx2.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Connection:
    def __init__(self, base_url: str, key: str | None) -> None:
        self._base_url = base_url.rstrip("/")
        self._key = key or "none"  # The SDK refuses an empty key.
        # A client for each call in flight: one shared pool is scanned on every call, at half as much again.
        self._idle_clients: list[openai.OpenAI] = []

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

        client, url = self._take_client(), self._base_url + path
        seconds = max(deadline - time.monotonic(), 0.001)
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        options: Any = {"timeout": timeout}
        try:
            if body is None:
                response = client.get(url, cast_to=httpx2.Response, options=options, stream=True)
            else:
                response = client.post(
                    url, cast_to=httpx2.Response, content=body, options=options, stream=True
                )
            with contextlib.closing(response):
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
            if isinstance(broke, httpx2.TimeoutException) and time.monotonic() >= deadline - 1:
                raise _timed_out() from None
            raise CallFailure(
                Cause.PROVIDER_ERROR, f"The connection broke: {detail}", may_be_billed=True
            ) from None
        finally:
            self._idle_clients.append(client)

    def open(self) -> None:
        """Have a client ready, to keep its set-up out of a call's timings."""
        self._idle_clients.append(self._take_client())

    def _take_client(self) -> "openai.OpenAI":
        try:
            return self._idle_clients.pop()
        except IndexError:
            return self._new_client()

    def _new_client(self) -> "openai.OpenAI":
        import httpx2
        import openai

        address = urlsplit(self._base_url)
        with _context_lock:
            context = _tls_context(address.scheme == "https")
        headers = {
            "Accept": "application/json",
            "Authorization": f"Bearer {self._key}",
            "Content-Type": "application/json",
            "User-Agent": "markscheme",
        }

        class Client(openai.OpenAI):
            # The SDK adds headers from OPENAI_* variables, for any host; one of them overrides the key.
            def _build_headers(self, options: Any, *, retries_taken: int = 0) -> httpx2.Headers:
                return httpx2.Headers(headers)

        # A proxy has no business with this machine's own servers.
        is_proxied = address.hostname not in ("localhost", "127.0.0.1", "::1") and bool(getproxies())
        direct = None if is_proxied else httpx2.HTTPTransport(verify=context, socket_options=_KEEP_ALIVE)
        try:
            http = httpx2.Client(verify=context, transport=direct, follow_redirects=False)
        except (ImportError, ValueError) as error:
            raise SetupError(
                "The proxy in HTTPS_PROXY or ALL_PROXY cannot be used. Give an http:// one, "
                "or for SOCKS: pip install socksio"
            ) from error
        return Client(api_key=self._key, base_url=self._base_url, max_retries=0, http_client=http)


def _bounded(chunks: Iterator[bytes], deadline: float) -> Iterator[bytes]:
    """The SDK's timeout is for each read, so a reply that drips would outlast it."""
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
