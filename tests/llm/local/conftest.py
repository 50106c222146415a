import hashlib
import json
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest

from markscheme.llm.local import serve
from markscheme.llm.local.files import model_file
from tests.support import tiny_llama
from tests.support.needs import need

COMMIT = "c" * 40


class HubHandler(BaseHTTPRequestHandler):
    """The two routes of the Hugging Face hub that a download uses, for the repository acme/tiny."""

    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        name = path.removeprefix(f"/acme/tiny/resolve/{COMMIT}/")
        status, body = 200, hub.files.get(name)
        if path == "/api/models/acme/tiny":
            siblings = [{"rfilename": name} for name in hub.files]
            body = json.dumps({"id": "acme/tiny", "sha": COMMIT, "siblings": siblings}).encode()
        elif body is None:
            status, body = 404, b""
        elif self.command == "GET" and name in hub.failing:
            status, body = 400, b""
        elif self.command == "GET" and hub.hiccups:
            status, body = hub.hiccups.pop(), b""
        elif self.command == "GET":
            hub.downloads.append(name)
        hub.paths.append(path)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def local_extra():
    need(find_spec("xllamacpp"), 'the local extra: pip install ".[local]"')


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files, server.failing, server.downloads, server.paths = tiny_llama.repository(), set(), [], []
        server.hiccups = []
        monkeypatch.setattr("markscheme.llm.local.hub.FIRST_WAIT_SECONDS", 0)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MARKSCHEME_CACHE", str(tmp_path / "cache"))
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def tiny_model(hub):
    return str(model_file("acme/tiny"))


@pytest.fixture
def served():
    """`serve`, with its servers stopped after the test."""
    servers = []

    def start(name):
        servers.append(serve(name))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def post():
    def send(base_url, key, path, **body):
        connection = HTTPConnection(urlsplit(base_url).netloc, timeout=300)
        try:
            connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {key}"})
            response = connection.getresponse()
            return response.status, json.load(response)
        finally:
            connection.close()

    return send
