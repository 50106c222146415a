"""The `openai` client, held to one address and one key. Slow to import, so it is loaded on first use."""

import functools
import ssl
import threading
from collections.abc import Mapping
from typing import Any
from urllib.request import getproxies

import httpx2
import openai
from openai._models import FinalRequestOptions

from markscheme.errors import SetupError
from markscheme.llm.transport import DirectTransport

_CONNECT_SECONDS = 15
_OPTIONS = {method: FinalRequestOptions.construct(method=method, url="") for method in ("get", "post")}
_context_lock = threading.Lock()
_parsed = functools.cache(httpx2.URL)


class Client(openai.OpenAI):
    """For one call at a time."""

    def __init__(self, base_url: str, key: str) -> None:
        super().__init__(api_key=key, base_url=base_url, max_retries=0, http_client=_http_client(base_url))
        self._own_headers: Mapping[bytes, bytes] = {
            b"Accept": b"application/json",
            b"Authorization": f"Bearer {key}".encode(),
            b"Content-Type": b"application/json",
            b"User-Agent": b"markscheme",
        }

    def send(self, url: str, body: bytes | None, seconds: float) -> httpx2.Response:
        """POST the body, or GET. The reply is left unread; an error status raises APIStatusError."""
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        options = _OPTIONS["get" if body is None else "post"]
        options = options.model_copy(update={"url": url, "content": body, "timeout": timeout})
        response: httpx2.Response = self.request(httpx2.Response, options, stream=True)
        return response

    def _idempotency_key(self) -> str:
        return "unused"  # It is never sent, and making one is a system call.

    def _build_request(self, options: Any, *, retries_taken: int = 0) -> httpx2.Request:
        # The SDK's own would add headers from OPENAI_* variables, for any host, and one overrides the key.
        return httpx2.Request(
            options.method,
            _parsed(options.url),
            headers=self._own_headers,
            content=options.content,
            extensions={"timeout": options.timeout.as_dict()},
        )


def _http_client(base_url: str) -> httpx2.Client:
    url = _parsed(base_url)
    with _context_lock:
        context = _tls_context(url.scheme == "https")
    # A proxy has no business with this machine's own servers.
    is_proxied = url.host not in ("localhost", "127.0.0.1", "::1") and bool(getproxies().keys() - {"no"})
    transport = None if is_proxied else DirectTransport(url, context)
    try:
        return httpx2.Client(verify=context, transport=transport, follow_redirects=False)
    except (ImportError, ValueError) as error:
        raise SetupError(
            "The proxy in HTTPS_PROXY or ALL_PROXY cannot be used. Give an http:// one, "
            "or for SOCKS: pip install socksio"
        ) from error


@functools.cache
def _tls_context(is_secure: bool) -> ssl.SSLContext:
    """Shared, because loading the certificates costs as much as thirty calls."""
    return httpx2.create_ssl_context() if is_secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
