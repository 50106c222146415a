import gzip
import ssl
import time

import pytest
import trustme

from markscheme.llm import sdk
from markscheme.llm.connection import Connection
from markscheme.llm.failures import CallFailure, Cause
from tests.support.provider import KEY, Provider, Raw

REQUEST = b'{"model": "m"}'


def fetch(connection, seconds=30):
    return b"".join(connection.exchange("/chat/completions", REQUEST, time.monotonic() + seconds))


@pytest.mark.parametrize(
    "reply",
    [
        Raw(b"whole"),
        Raw([b"wh", b"ole"], chunked=True, drip=0.01),
        Raw(gzip.compress(b"whole"), headers={"Content-Encoding": "gzip"}),
        Raw(b"whole", headers={"Connection": "close"}),
        Raw(b"whole", then_close=True),
    ],
)
def test_calls_follow_one_another_however_the_server_frames_and_closes(provider, reply):
    provider.script, connection = lambda seen: reply, Connection(provider.url, KEY)
    for _ in range(3):
        assert fetch(connection) == b"whole"
        time.sleep(0.2 * reply.then_close)
    assert len(provider.requests) == 3


def test_an_abandoned_reply_is_not_read_as_the_next_one(provider):
    provider.script = lambda seen: (
        Raw([b"old"] * 40, drip=0.05) if len(provider.requests) == 1 else Raw(b"new")
    )
    connection = Connection(provider.url, KEY)
    with pytest.raises(CallFailure):
        fetch(connection, 0.3)
    assert fetch(connection) == b"new"


@pytest.mark.parametrize("is_trusted", [True, False])
def test_https_works_and_a_key_never_goes_to_an_untrusted_certificate(tmp_path, monkeypatch, is_trusted):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setattr(sdk, "_tls_context", sdk._tls_context.__wrapped__)
    provider = Provider(tls=context)
    provider.script, connection = lambda seen: Raw(b"x" * 100_000), Connection(provider.url, KEY)
    if is_trusted:
        assert [len(fetch(connection)) for _ in range(2)] == [100_000] * 2
    else:
        with pytest.raises(CallFailure, match="certificate") as failure:
            fetch(connection)
        assert (failure.value.cause, provider.requests) == (Cause.UNREACHABLE, [])
    provider.close()


def test_a_proxy_is_used_for_other_hosts_and_never_for_this_one(provider, monkeypatch):
    proxy = Provider()
    proxy.script, provider.script = lambda seen: Raw(b"proxied"), lambda seen: Raw(b"direct")
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    assert fetch(Connection(provider.url.replace("127.0.0.1", "127.0.0.2"), KEY)) == b"proxied"
    assert fetch(Connection(provider.url, KEY)) == b"direct"
    proxy.close()
