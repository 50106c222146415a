"""An HTTP service as the student."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.applications import answers, everything_kept, grade

TOKEN = "the-services-own-token"  # noqa: S105
USUAL = {
    "headers": '{ Authorization = "Bearer ${BOT_TOKEN}" }',
    "body": '{ query = "{{ question }}" }',
    "answer": '"out.0.text"',
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.seen.append(
            (self.headers, json.loads(body) if body else parse_qs(urlsplit(self.path).query))
        )
        status, reply = (
            self.server.replies.pop(0) if self.server.replies else (200, {"out": [{"text": 1000}]})
        )
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Set-Cookie", "session=1")
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def service(workspace):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:

        def declare(**changes):
            table = {"url": f'"http://127.0.0.1:{server.server_port}/ask?v=1"', **USUAL, **changes}
            lines = [f"{name} = {value}" for name, value in table.items() if value]
            workspace.write("markscheme.toml", "\n".join(["[students.bot]", *lines]))

        server.seen, server.replies, server.declare = [], [], declare
        declare()
        workspace.questions(1)
        workspace.write(".env", f"BOT_TOKEN={TOKEN}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_question_stays_data_and_the_token_is_never_kept(workspace, service, monkeypatch):
    question = 'Say "}, {{ tags }} ${BOT_TOKEN}\\'
    workspace.questions([{"question": question, "solution": "1", "Reading level": 3}])
    body = '{ q = "Q: {{ question }}", more = [{ level = "{{ reading_level }}" }], chat = "{{ messages }}" }'
    service.declare(body=body, context='"found"', cost='"usage.usd"', version="4")
    service.replies = [
        (429, "Slow down"),
        (503, f"Bad {TOKEN}"),
        (200, {"out": [{"text": f"Hello {TOKEN}"}], "found": ["A passage"], "usage": {"usd": 0.5}}),
    ]
    monkeypatch.setenv("MARKSCHEME_STUDENT_MODEL", "bot")
    assert "bot, version 4" in workspace.run("run", "--data-dir", "data", "--evaluator-models", "none")
    headers, sent = service.seen[2]
    assert sent == {
        "q": f"Q: {question}",
        "more": [{"level": 3}],
        "chat": [{"role": "user", "content": question}],
    }
    assert (headers["Authorization"], headers["Cookie"]) == (f"Bearer {TOKEN}", None)
    assert answers(workspace) == ["Hello [BOT_TOKEN]"] and workspace.summary()["cost_usd"] == 0.5
    assert b"A passage" in everything_kept(workspace) and TOKEN.encode() not in everything_kept(workspace)


def test_an_ordinary_word_in_a_header_is_not_taken_out_of_an_answer(workspace, service):
    workspace.write(".env", "STAGE=production\nSIGNED=c0ffee-1234")
    service.declare(headers='{ X-Stage = "${STAGE}", X-Signed = "${SIGNED}" }', answer='""')
    service.replies = [(200, "Mass production, c0ffee-1234")]
    grade(workspace, student="bot")
    assert answers(workspace) == ["Mass production, [SIGNED]"]


def test_get_sends_the_body_as_the_query_and_like_needs_no_name(workspace, service):
    service.declare(method='"get"', answer='""')
    service.replies = [(200, "Plain words")]
    grade(workspace, student="bot")
    assert service.seen[0][1] == {"v": ["1"], "query": ["Item 0: what is 1000 + 7 × 0?"]}
    assert answers(workspace) == ["Plain words"]
    workspace.run("run", "--like", 1)
    assert len(service.seen) == 2


@pytest.mark.parametrize(
    ("status", "reply", "words", "requests"),
    [
        (307, "", "redirects are not followed", 1),
        (401, "Who are you?", "HTTP 401: Who are you?", 1),
        (500, "Broken", "HTTP 500: Broken", 2),
        (200, "<html>", "not JSON", 2),
        (200, {"out": []}, "no text at 'out.0.text'", 2),
        pytest.param(200, "x" * 10_000_001, "over the limit of 10 MB", 2, id="flood"),
    ],
)
def test_a_bad_reply_is_a_failure(workspace, service, status, reply, words, requests):
    service.replies = [(status, reply)] * 2
    assert words in grade(workspace, "--retries", 1, student="bot", status=1)
    assert (len(service.seen), workspace.summary()["answered"]) == (requests, 0)


def test_a_resume_notices_a_changed_declaration_but_takes_a_new_token_from_any_folder(
    workspace, service, monkeypatch
):
    workspace.questions(2)
    service.replies = [(401, "Expired")]
    grade(workspace, student="bot", status=1)
    service.declare(body='{ query = "{{ question }}", careful = true }')
    assert "bot has changed" in workspace.run("run", "--resume", status=2)
    service.declare()
    workspace.write(".env", "BOT_TOKEN=a-newer-token")
    monkeypatch.chdir("data")
    workspace.run("run", "--resume")
    assert service.seen[-1][0]["Authorization"] == "Bearer a-newer-token"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"headers": '{ X-Key = "${OPENROUTER_API_KEY}" }'}, "goes only to that provider"),
        ({"headers": '{ Authorization = "Bearer written-out" }'}, "holds a secret"),
        ({"headers": '{ X-Key = "${UNSET_NAME}" }'}, "needs UNSET_NAME"),
        ({"url": '"http://me:written-out@127.0.0.1/"'}, "no password"),
        ({"body": '{ query = "{{ solution }}" }'}, "no question has such a column"),
        ({"body": '{ query = "{question}" }'}, "never holds the question"),
        ({"answer": None}, "add answer"),
        ({"anwser": '"a"'}, "The nearest is 'answer'"),
    ],
)
def test_a_bad_declaration_is_refused_with_nothing_sent(workspace, service, changes, words):
    service.declare(**changes)
    said = grade(workspace, student="bot", status=2)
    assert words in said and "written-out" not in said and not service.seen
