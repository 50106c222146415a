"""The SDK's link to a server that needs no proxy: one kept-alive connection of the standard library's.

The SDK's own transport has a pool that one caller does not need, and no deadline for a whole reply.
"""

import contextlib
import http.client
import select
import socket
import ssl
import time
from collections.abc import Iterator
from typing import Any

import httpx2

_LONGEST_IDLE_SECONDS = 20
# A model may think in silence for minutes, so only the system can tell that a link has died.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}


class DirectTransport(httpx2.BaseTransport):
    """For one request at a time. Its read timeout is a deadline for the whole reply."""

    def __init__(self, url: httpx2.URL, context: ssl.SSLContext) -> None:
        host = url.raw_host.decode()
        self._http = (
            http.client.HTTPSConnection(host, url.port or 443, context=context)
            if url.scheme == "https"
            else http.client.HTTPConnection(host, url.port or 80)
        )
        self._reusable_until = 0.0
        # Gathered, so that a request's head and body go in one system call.
        self._outgoing: list[bytes] = []
        self._http.send = self._outgoing.append  # type: ignore[assignment]

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        timeouts = request.extensions["timeout"]
        deadline = time.monotonic() + timeouts["read"]
        sent: Any = dict(request.headers.raw)
        link = self._link(timeouts["connect"])
        self._reusable_until = 0  # Until the reply has been read to its end.
        with _as_httpx_errors():
            _wait_no_later(link, deadline)
            self._outgoing.clear()
            self._http.request(request.method, request.url.raw_path.decode(), request.read(), sent)
            # A server may refuse a long request before reading it all, and its reply says why.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                link.sendall(b"".join(self._outgoing))
            reply = self._http.getresponse()
        headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in reply.getheaders()]
        return httpx2.Response(reply.status, headers=headers, content=self._body(reply, link, deadline))

    def close(self) -> None:
        self._http.close()

    __del__ = close

    def _body(self, reply: http.client.HTTPResponse, link: socket.socket, deadline: float) -> Iterator[bytes]:
        with _as_httpx_errors(), reply:
            while reply.length != 0:
                _wait_no_later(link, deadline)
                if not (chunk := reply.read1(16_384)):
                    break
                yield chunk
            if reply.length:
                raise http.client.IncompleteRead(b"", reply.length)
        self._reusable_until = time.monotonic() + _LONGEST_IDLE_SECONDS

    def _link(self, connect_seconds: float) -> socket.socket:
        if not self._http.sock or time.monotonic() > self._reusable_until or _has_hung_up(self._http.sock):
            self._http.close()
            self._http.timeout = connect_seconds
            try:
                self._http.connect()
            except (OSError, UnicodeError) as error:
                self._http.close()
                raise httpx2.ConnectError(str(error)) from error
            _keep_alive(self._http.sock)
        link: socket.socket = self._http.sock
        return link


def _keep_alive(link: socket.socket) -> None:
    with contextlib.suppress(OSError):
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEP_ALIVE.items():
            if hasattr(socket, name):
                link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def _has_hung_up(link: socket.socket) -> bool:
    """An idle connection with something to read has been closed by the server."""
    if not hasattr(select, "poll"):  # Windows. Elsewhere, `select` fails past 1,024 open files.
        return bool(select.select([link], [], [], 0)[0])
    poller = select.poll()
    poller.register(link, select.POLLIN)
    return bool(poller.poll(0))


def _wait_no_later(link: socket.socket, deadline: float) -> None:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    # Setting it is a system call, which is not worth making for a hundredth of the time.
    if not left * 0.99 <= (link.gettimeout() or 0) <= left * 1.01:
        link.settimeout(left)


@contextlib.contextmanager
def _as_httpx_errors() -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        # With an error number it is the system's verdict on a dead link, not our deadline.
        raise (httpx2.ReadError if error.errno else httpx2.ReadTimeout)(str(error)) from error
    except (OSError, http.client.HTTPException) as error:
        raise httpx2.ReadError(str(error)) from error
