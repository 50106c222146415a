import shutil
import socket
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.needs import ROOT, need
from tests.support.web import ASKS_FOR_STATISTICS, App, Tab, fetch

pytestmark = pytest.mark.xdist_group("browser")

ELSEWHERE_ON_LOOPBACK = "127.0.0.2"


def is_free(address, port):
    """A server on every address would hold the port on this one too."""
    try:
        socket.create_server((address, port)).close()
    except OSError:
        return False
    return True


def greeting(app, host):
    address = urlsplit(app.url)
    request = (
        f"GET /_stcore/stream HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(request.encode())
        return int(connection.recv(100).split()[1])


def assert_private(app, tab):
    from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

    assert (greeting(app, "localhost"), greeting(app, "elsewhere.invalid")) == (101, 403)
    port = urlsplit(app.url).port
    if sys.platform == "linux":  # Others have no second loopback address.
        assert is_free(ELSEWHERE_ON_LOOPBACK, port) and not is_free("127.0.0.1", port)
    assert fetch(app.url)["Content-Security-Policy"].startswith("default-src 'self'")
    messages = map(ForwardMsg.FromString, tab.frames)
    sessions = [said.new_session for said in messages if said.HasField("new_session")]
    assert {session.config.gather_usage_stats for session in sessions} == {False}


def test_under_streamlit_run_the_app_is_private_and_hides_a_databases_password(app, tab):
    need(find_spec("psycopg"), "the postgres extra")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        app.configure(MARKSCHEME_DB=f"postgresql://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/runs")
        tab.open("results")
        tab.sees("Cannot open postgresql://me:***@127.0.0.1")
    assert not any(b"hunter2" in frame for frame in tab.frames)
    assert_private(app, tab)


def test_the_command_is_private_and_shows_the_database_that_it_is_given(tmp_path, provider, context):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text(ASKS_FOR_STATISTICS)
    (tmp_path / "other.db").write_text("Not a database at all, but long enough to be read as one.")
    command = ("markscheme", "ui", "--port", "0", "--db", "other.db")
    with closing(App(tmp_path, provider, command)) as app, closing(context.new_page()) as page:
        tab = Tab(page, app.url)
        tab.open("results")
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("other.db")
        assert_private(app, tab)
        assert fetch(f"{app.url}/runs-fingerprint")["Content-Type"].startswith("text/plain")


def test_a_copy_of_the_script_without_its_settings_refuses_to_serve_the_network(tmp_path, workspace):
    need(find_spec("streamlit"), "the ui extra")
    shutil.copy(ROOT / "app.py", tmp_path)
    # Importing it is what Streamlit does before it accepts a connection.
    ended = subprocess.run(
        [sys.executable, "app.py"], capture_output=True, text=True, env={"HOME": str(tmp_path)}
    )
    assert ended.returncode == 1 and "--server.address 127.0.0.1" in ended.stderr


def test_a_taken_port_a_bad_database_and_a_missing_extra_are_each_a_sentence(workspace, monkeypatch):
    need(find_spec("streamlit"), "the ui extra")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Give another --host or --port" in workspace.run(
            "ui", "--port", taken.getsockname()[1], status=2
        )
    said = workspace.run("ui", "--db", "postgresql://me:se@cret@127.0.0.1/x", status=2)
    assert "database URL" in said and "cret" not in said
    monkeypatch.setattr("markscheme.cli.ui.find_spec", lambda name: None)
    assert 'pip install ".[ui]"' in workspace.run("ui", status=2)
