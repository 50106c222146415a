import gzip
import socket
import ssl
import time

import httpx2
import pytest
import trustme
import truststore

from markscheme.core.errors import SetupError
from markscheme.llm import sdk
from markscheme.llm.connection import Connection
from markscheme.llm.failures import CallFailure, Cause
from tests.support.provider import KEY, Provider, Raw, error

REQUEST = b'{"model": "m"}'


def fetch(connection, seconds=30):
    return b"".join(connection.exchange("/chat/completions", REQUEST, time.monotonic() + seconds))


def opened(provider):
    """Its handshake is done, so that a short deadline is left for the reply alone."""
    provider.script, connection = lambda seen: Raw(b"hello"), Connection(provider.url, KEY)
    fetch(connection)
    return connection


@pytest.mark.parametrize(
    "reply",
    [
        Raw(b"whole"),
        Raw([b"wh", b"ole"], chunked=True, drip=0.01),
        Raw(gzip.compress(b"whole"), headers={"Content-Encoding": "gzip"}),
        Raw(b"whole", headers={"Connection": "close"}),
        Raw(b"whole", then_close=True),
        Raw(b"whole", early_hints=2),
    ],
)
def test_calls_follow_one_another_however_the_server_frames_and_closes(provider, reply):
    provider.script, connection = lambda seen: reply, Connection(provider.url, KEY)
    for _ in range(3):
        assert fetch(connection) == b"whole"
        assert not reply.then_close or provider.closings.acquire(timeout=30)
    assert len(provider.requests) == 3


def test_an_abandoned_reply_is_not_read_as_the_next_one(provider):
    connection = opened(provider)
    provider.script = lambda seen: Raw(b"old", endless=True, drip=0.05)
    with pytest.raises(CallFailure):
        fetch(connection, 0.3)
    provider.script = lambda seen: Raw(b"new")
    assert fetch(connection) == b"new"


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """A provider behind TLS, whose authority SSL_CERT_FILE names."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    sdk._shared_context.cache_clear()
    provider = Provider(tls=context)
    provider.script = lambda seen: Raw(b"x" * 100_000)
    yield provider
    provider.close()
    sdk._shared_context.cache_clear()


def test_https_works_over_one_connection_that_the_system_keeps_alive(secure, monkeypatch):
    opened, connect = [], socket.create_connection

    def noting(*address, **how):
        link = connect(*address, **how)
        opened.append(link.dup())
        return link

    monkeypatch.setattr(socket, "create_connection", noting)
    connection = Connection(secure.url, KEY)
    assert [len(fetch(connection)) for _ in range(2)] == [100_000] * 2
    (link,) = opened
    with link:
        idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
        assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert link.getsockopt(socket.IPPROTO_TCP, idle) == 30


def test_a_key_never_goes_to_an_untrusted_certificate(secure, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    with pytest.raises(CallFailure, match=r"certificate.*SSL_CERT_FILE") as failure:
        fetch(Connection(secure.url, KEY))
    assert (failure.value.cause, secure.requests) == (Cause.UNREACHABLE, [])


@pytest.mark.parametrize("name", ["gone.pem", "notes.txt", "."])
def test_certificates_that_cannot_be_loaded_are_blamed_on_their_variable(secure, tmp_path, monkeypatch, name):
    (tmp_path / "notes.txt").write_text("Not a certificate")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / name))
    with pytest.raises(SetupError, match="SSL_CERT_FILE is set to"):
        fetch(Connection(secure.url, KEY))


def test_a_context_that_shakes_hands_one_at_a_time_is_not_shared(secure, monkeypatch):
    used = []

    class SystemContext(truststore.SSLContext):
        def wrap_socket(self, *link, **how):
            used.append(self)
            return ssl.create_default_context().wrap_socket(*link, **how)

    monkeypatch.setattr(httpx2, "create_ssl_context", lambda: SystemContext(ssl.PROTOCOL_TLS_CLIENT))
    assert [len(fetch(Connection(secure.url, KEY))) for _ in range(2)] == [100_000] * 2
    assert used[0] is not used[1]


@pytest.mark.parametrize(
    "reply",
    [
        Raw(b" ", endless=True, drip=0.02),
        Raw(b" ", 500, endless=True, drip=0.02),
        Raw(b"late", early_hints=10**6, drip=0.02),
    ],
)
@pytest.mark.parametrize("server", ["provider", "secure"])
def test_the_deadline_ends_a_reply_that_never_falls_silent(request, server, reply):
    provider = request.getfixturevalue(server)
    connection, provider.script = opened(provider), lambda seen: reply
    with pytest.raises(CallFailure) as failure:
        fetch(connection, 0.3)
    assert failure.value.cause is Cause.TIMED_OUT


def test_only_our_own_headers_are_sent_whatever_the_environment_holds(provider, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "LEAK")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: LEAK\nUser-Agent: LEAK\nX-Sécret: LEAK")
    provider.script, connection = lambda seen: Raw(b"whole"), Connection(provider.url, None)
    fetch(connection)
    assert not connection.is_down()
    for seen in (*provider.requests, *provider.catalogue_requests):
        assert seen.headers.keys() - {"content-type", "content-length"} == {
            "host",
            "authorization",
            "user-agent",
        }
        assert (seen.headers["authorization"], seen.headers["user-agent"]) == ("Bearer none", "markscheme")


@pytest.mark.parametrize(
    ("reply", "is_up"),
    [
        (Raw(b" ", endless=True, drip=0.02), True),
        (Raw(b" ", 404, endless=True, drip=0.02), True),
        (error(429), True),
        (error(503), False),
        (Raw(hang_up=True), False),
    ],
)
def test_the_probe_goes_by_the_status_alone(provider, reply, is_up):
    connection = Connection(provider.url, KEY)
    assert not connection.is_down()
    provider.down = reply
    assert connection.is_down() is not is_up


def test_a_wrong_address_or_a_route_that_never_worked_is_no_outage(provider):
    provider.down = error(501)
    assert not Connection(provider.url, KEY).is_down()
    provider.close()
    assert not Connection(provider.url, KEY).is_down()


def test_a_proxy_is_used_for_other_hosts_and_never_for_this_one(provider, monkeypatch):
    proxy = Provider()
    proxy.script, provider.script = lambda seen: Raw(b"proxied"), lambda seen: Raw(b"direct")
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    assert fetch(Connection(provider.url.replace("127.0.0.1", "127.0.0.2"), KEY)) == b"proxied"
    assert fetch(Connection(provider.url, KEY)) == b"direct"
    proxy.close()
