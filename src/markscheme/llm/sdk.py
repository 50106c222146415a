"""The `openai` client, held to one key and a deadline. Slow to import, so it is loaded on first use."""

import contextlib
import functools
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from markscheme.core.errors import SetupError
from markscheme.llm.failures import certificate_advice

_CONNECT_SECONDS, _WATCH_SECONDS = 15, 0.1
_LIMITS = httpx2.Limits(keepalive_expiry=20)
# A model may think in silence for minutes, so only the system can tell that a link has died.
# macOS knows the first option by the second name.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}
_OPTIONS: openai.RequestOptions = {
    "headers": {"x-stainless-retry-count": openai.omit, "x-stainless-read-timeout": openai.omit},
    "idempotency_key": "unused",  # It is never sent, and making one is a system call.
    "max_retries": 0,
    "params": {},  # Given, these two are not deep-copied from the defaults for each call.
    "security": {"bearer_auth": True},
}
_lock = threading.Lock()
_deadlines: dict["Client", float] = {}


class Client(openai.OpenAI):
    """For one call at a time."""

    def __init__(self, base_url: str, key: str, headers: Mapping[str, str]) -> None:
        self._own_headers = {"Content-Type": "application/json", "User-Agent": "markscheme", **headers}
        self._link: socket.socket | None = None
        address = urlsplit(base_url)
        with _lock:
            _start_watching()
            shared = _shared_context(address.scheme == "https")
        try:
            http = httpx2.Client(
                verify=shared or httpx2.create_ssl_context(),
                limits=_LIMITS,
                # A proxy has no business with this machine's own servers.
                trust_env=address.hostname not in ("localhost", "127.0.0.1", "::1"),
                event_hooks={"request": [self._before], "response": [self._after]},
            )
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise SetupError(
                "The proxy in HTTPS_PROXY or ALL_PROXY cannot be used. Give an http:// one, "
                "or for SOCKS: pip install socksio"
            ) from error
        http.headers.clear()  # None is needed, and each is copied and checked several times a call.
        super().__init__(api_key=key, base_url=base_url, http_client=http)

    @property
    def default_headers(self) -> dict[str, Any]:
        """The SDK's own would add those in OPENAI_* variables, for any host, and one overrides the key."""
        return self._own_headers

    @contextlib.contextmanager
    def reply_to(
        self, url: str, body: bytes | None, deadline: float, refusal: Callable[[httpx2.Response], Exception]
    ) -> Iterator[httpx2.Response]:
        """POST the body, or GET. The reply is left unread; an error status raises its `refusal`."""
        seconds = max(deadline - time.monotonic(), 0.001)
        # A socket with a timeout is polled before each use. Only on Windows does hanging up not wake it.
        each_use = seconds if os.name == "nt" else None
        options = _OPTIONS | {"timeout": httpx2.Timeout(each_use, connect=min(seconds, _CONNECT_SECONDS))}
        send: Any = self.get if body is None else functools.partial(self.post, content=body)
        self._refusal = refusal
        with _lock:
            _deadlines[self] = deadline
        try:
            with contextlib.closing(
                send(url, cast_to=httpx2.Response, options=options, stream=True)
            ) as reply:
                yield reply
        finally:
            with _lock:
                del _deadlines[self], self._refusal

    def hang_up(self) -> None:
        """Wake the thread that is waiting on the connection."""
        if self._link:
            with contextlib.suppress(OSError):
                # An SSLSocket's own method would also switch off decryption under that thread.
                socket.socket.shutdown(self._link, socket.SHUT_RDWR)

    def _before(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = self._note_link

    def _after(self, response: httpx2.Response) -> None:
        if not response.is_success:
            raise self._refusal(response)  # Left to the SDK, all of it would be read, however long.

    def _note_link(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._link = link = details["return_value"].get_extra_info("socket")
            with contextlib.suppress(OSError):
                link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                for name in filter(functools.partial(hasattr, socket), _KEEP_ALIVE):
                    link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEP_ALIVE[name])


@functools.cache
def _start_watching() -> None:
    """The library's timeout is for each read, so a reply that drips would outlast it."""

    def watch() -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with _lock:
                now = time.monotonic()
                for client, deadline in _deadlines.items():
                    if deadline <= now:
                        client.hang_up()

    threading.Thread(target=watch, name="deadlines", daemon=True).start()


@functools.cache
def _shared_context(is_secure: bool) -> ssl.SSLContext | None:
    """Loading the certificates costs as much as thirty calls."""
    try:
        context = httpx2.create_ssl_context() if is_secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    except OSError as error:
        raise SetupError(
            f"The trusted certificates cannot be loaded: {error}.{certificate_advice()}"
        ) from None
    # The context of macOS and Windows has nothing to load, and shakes hands with one server at a time.
    return context if type(context) is ssl.SSLContext else None
