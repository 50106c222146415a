"""A stand-in provider on loopback whose right answers are known, and which keeps its own bill.

`test/student-NN` is right on NN of every 100 of `sums()`. `test/kind` and `test/harsh` are judges
with the fixed SCORES, and `test/mumbler` is one that never gives a grade. Set `provider.script` to
a function of the request to send anything else; where it returns None, the model behaves as usual.

Its bill has the flex tier, except for the models in `without_flex`; and a prefix cache, for the models
given to `offer_cache`. `saved` holds what each took off the full price, in dollars.
"""

import contextlib
import json
import re
import socket
import ssl
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"
PRICE_IN, PRICE_OUT = 1e-6, 2e-6
FLEX_SHARE, CACHE_READ, CACHE_WRITE = 0.5, 0.1, 1.25
SHORTEST_CACHED, CACHE_BLOCK = 1024, 128  # In tokens.
STUDENT = "test/student-70"
SCORES = {  # For a right answer, and for a wrong one.
    "test/kind": ((10, 9, 8), (3, 5, 7)),
    "test/harsh": ((8, 7, 6), (1, 2, 3)),
}
JUDGES = tuple(SCORES)
CRITERIA = ("correctness", "completeness", "clarity")
MODELS = (*(f"test/student-{skill}" for skill in range(0, 101, 10)), *JUDGES, "test/mumbler")


def total(number):
    return 1000 + 7 * number


def is_right(student, number):
    return (37 * number + 11) % 100 < int(student.rpartition("-")[2])


def sums(count, start=0):
    return [
        {
            "question": f"Item {number}: what is 1000 + 7 × {number}?",
            "solution": f"Multiply, then add: $\\boxed{{{total(number)}}}$.",
            "metadata": {
                "topic": ("Even", "Odd")[number % 2],
                "difficulty": ("easy", "hard")[number % 3 == 0],
            },
        }
        for number in range(start, start + count)
    ]


def _is_marked(part):
    return "cache_control" in part or "prompt_cache_breakpoint" in part


def _joined(parts):
    """A marker only divides a text, so it adds no line."""
    ends = ["" if _is_marked(part) else "\n" for part in parts[:-1]] + [""]
    return "".join(part.get("text", "") + end for part, end in zip(parts, ends, strict=False))


@dataclass
class Seen:
    """One request, as the provider received it."""

    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def prompt(self):
        contents = [message.get("content") or "" for message in self.body.get("messages", [])]
        return "\n".join(c if isinstance(c, str) else _joined(c) for c in contents)

    @property
    def marked(self):
        """The prompt as far as each of its cache markers."""
        messages = self.body["messages"]
        return [
            Seen("", {}, {"messages": [*messages[:place], {"content": message["content"][: end + 1]}]}).prompt
            for place, message in enumerate(messages)
            if isinstance(message.get("content"), list)
            for end, part in enumerate(message["content"])
            if _is_marked(part)
        ]

    @property
    def number(self):
        found = re.search(r"Item (\d+):", self.prompt)
        return int(found[1]) if found else None

    @property
    def author(self):
        """In a judge's request, the skill of the student who wrote the answer."""
        found = re.search(r"With (\d+) parts of care", self.prompt)
        return found and found[1]


@dataclass
class Says:
    """A billed reply, plain or streamed as the request asks. `message` adds fields such as tool_calls."""

    text: str | None = ""
    message: dict = field(default_factory=dict)
    finish: str | None = None
    usage: dict = field(default_factory=dict)
    reports_cost: bool = True
    host: str = "TestHost"


@dataclass
class Raw:
    """Exactly these bytes, unbilled. `body` is JSON, bytes, or a list of bytes sent `drip` seconds apart."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    drip: float = 0
    after_piece: object = field(default=lambda piece: None)
    promised_length: int | None = None
    hang_up: bool = False
    chunked: bool = False
    then_close: bool = False
    early_hints: int = 0
    """How many HTTP 103 replies go first, `drip` seconds apart."""
    endless: bool = False
    """Whether the last piece of the body is sent again until the caller hangs up."""


def error(status, message="It went wrong", headers=None, **fields):
    return Raw({"error": {"code": status, "message": message, **fields}}, status, headers or {})


def events(*parts, done=True):
    lines = [f"data: {json.dumps(part)}\n\n".encode() for part in parts]
    return Raw(
        [b": waiting\n\n", *lines, *([b"data: [DONE]\n\n"] if done else [])],
        chunked=True,
        headers=_EVENT_STREAM,
    )


def grade(*scores, feedback="Checked."):
    return json.dumps({"feedback": feedback, **dict(zip(CRITERIA, scores, strict=True))})


_EVENT_STREAM = {"Content-Type": "text/event-stream"}
NO_CAPACITY = error(429, "Resource unavailable")
PASSING_FAULTS = [
    error(429, "Slow down", {"Retry-After": "0.01"}),
    error(500),
    Raw(b"<html>Bad gateway</html>", 502),
    Raw({"error": {"code": 502, "message": "Host failed"}}),
    Raw({"choices": None}),
    Raw(hang_up=True),
    Raw(b'{"choices": [{"mess', promised_length=500),
]


class Provider:
    def __init__(self, host="127.0.0.1", tls=None):
        self.script = lambda seen: None
        self.latency = 0
        self.down, self.while_down = None, []  # What every route gives while it is down, and who asked.
        pricing = {"prompt": f"{PRICE_IN:f}", "completion": f"{PRICE_OUT:f}"}
        self.catalogue = {
            name: {"id": name, "pricing": pricing, "context_length": 200_000} for name in MODELS
        }
        self.hosts = []
        self.requests, self.catalogue_requests = [], []
        self.bought = Counter()
        self.spent = 0.0
        self.saved = Counter()
        self.without_flex = set()
        self.cache, self._caching = {}, {}
        self.peak = Counter()
        self.closings = threading.Semaphore(0)  # Released as each connection is closed.
        self._flying = Counter()
        self._lock = threading.Lock()
        self._server = _Server((host, 0), _Handler)
        self._server.provider = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://{host}:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def offer(self, name, **listing):
        self.catalogue[name] = self.catalogue[STUDENT] | {"id": name} | listing

    def offer_cache(self, *names, needs_markers=True):
        """With markers, a write costs extra. Without, every prompt is cached, block by block, for nothing."""
        for name in names:
            shares = {"input_cache_read": CACHE_READ} | (
                {"input_cache_write": CACHE_WRITE} if needs_markers else {}
            )
            listing = self.catalogue.get(name, self.catalogue[STUDENT])
            usual = float(listing["pricing"]["prompt"])
            prices = {key: f"{usual * share:.12f}" for key, share in shares.items()}
            self.catalogue[name] = listing | {"id": name, "pricing": listing["pricing"] | prices}
            self._caching[name] = needs_markers

    def _use_cache(self, seen):
        """The tokens read, and those written at a price. Only what was answered before it came is there."""
        if seen.model not in self._caching:
            return 0, 0
        needs_markers, prompt = self._caching[seen.model], seen.prompt
        blocks = (prompt[:end] for end in range(0, len(prompt) + 1, 4 * CACHE_BLOCK))
        starts = [
            text for text in (seen.marked if needs_markers else blocks) if len(text) >= 4 * SHORTEST_CACHED
        ]
        with self._lock:
            since = [self.cache.setdefault((seen.model, hash(text)), time.monotonic()) for text in starts]
        read = max(
            (len(text) // 4 for text, at in zip(starts, since, strict=True) if at < seen.at), default=0
        )
        return read, len(starts[-1]) // 4 - read if needs_markers and starts else 0

    def asked(self, model):
        return [seen for seen in self.requests if seen.model == model]

    @property
    def sold(self):
        with self._lock:
            return self.bought.total()

    @property
    def sold_again(self):
        with self._lock:
            return self.bought.total() - len(self.bought)

    def respond(self, seen):
        if down := self.down:
            self.while_down.append(seen)
            return down
        if seen.path.endswith("/models"):
            self.catalogue_requests.append(seen)
            return error(404) if self.catalogue is None else Raw({"data": list(self.catalogue.values())})
        if seen.path.endswith("/endpoints"):
            return Raw({"data": {"endpoints": self.hosts}})
        role = "student" if "student" in seen.model else "judge"
        with self._lock:
            self.requests.append(seen)
            self._flying[role] += 1
            self.peak[role] = max(self.peak[role], self._flying[role])
        try:
            time.sleep(self.latency)
            reply = self.script(seen)
            reply = self.usual(seen) if reply is None else reply
        finally:
            with self._lock:
                self._flying[role] -= 1
        return (
            reply
            if isinstance(reply, Raw)
            else self.bill(seen, Says(reply) if isinstance(reply, str) else reply)
        )

    def usual(self, seen):
        if seen.model in SCORES:
            right = seen.number is not None and seen.prompt.count(f"boxed{{{total(seen.number)}}}") > 1
            return grade(*SCORES[seen.model][0 if right else 1])
        if "student" not in seen.model:
            return "On the whole it reads well enough."
        number = seen.number or 0
        result = total(number) + (0 if is_right(seen.model, number) else 1)
        working = "Multiply first, and then add. " * (1 + number % 4)
        return f"With {seen.model.rpartition('-')[2]} parts of care. {working}So $\\boxed{{{result}}}$."

    def bill(self, seen, says):
        limit = seen.body.get("max_tokens") or seen.body.get("max_completion_tokens") or 10**9
        text = says.text and says.text[: 4 * limit]
        finish = "length" if text != says.text else "tool_calls" if "tool_calls" in says.message else "stop"
        tokens_in, tokens_out = len(seen.prompt) // 4, max(len(text or "") // 4, 1)
        is_flex = seen.body.get("service_tier") == "flex" and seen.model not in self.without_flex
        full, share = tokens_in * PRICE_IN + tokens_out * PRICE_OUT, FLEX_SHARE if is_flex else 1
        read, written = self._use_cache(seen)
        by_cache = share * PRICE_IN * (read * (1 - CACHE_READ) + written * (1 - CACHE_WRITE))
        cost = round(full * share - by_cache, 9)
        with self._lock:
            self.bought[seen.model, json.dumps(seen.body["messages"])] += 1
            self.spent += cost
            self.saved.update(flex=full * (1 - share), cache=by_cache)
        usage = {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        }
        if read or written:
            usage["prompt_tokens_details"] = {"cached_tokens": read, "cache_write_tokens": written}
        top = {
            "provider": says.host,
            "usage": usage | ({"cost": cost} if says.reports_cost else {}) | says.usage,
        }
        if "service_tier" in seen.body:
            top["service_tier"] = "flex" if is_flex else "default"
        ending = {"index": 0, "finish_reason": says.finish or finish}
        if not seen.body.get("stream"):
            return Raw(
                top
                | {"choices": [ending | {"message": {"role": "assistant", "content": text, **says.message}}]}
            )
        parts = [{"choices": [{"index": 0, "delta": delta}]} for delta in _deltas(text or "", says.message)]
        return events(*parts, {"choices": [ending | {"delta": {}}]}, top | {"choices": []})


def _deltas(text, message):
    yield {"role": "assistant", "content": None} | {k: v for k, v in message.items() if k != "tool_calls"}
    for start in range(0, len(text), 16):
        yield {"content": text[start : start + 16]}
    for index, call in enumerate(message.get("tool_calls", [])):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        yield {
            "tool_calls": [call | {"index": index, "function": {"name": name, "arguments": arguments[:5]}}]
        }
        yield {"tool_calls": [{"index": index, "function": {"arguments": arguments[5:]}}]}


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def shutdown_request(self, request):
        super().shutdown_request(request)
        self.provider.closings.release()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):  # The product under test is often killed.
            super().handle()

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.provider.respond(Seen(self.path, headers, json.loads(body or "{}")))
        self.close_connection = raw.hang_up or raw.then_close or raw.promised_length is not None
        if raw.hang_up:
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        is_pieces = isinstance(raw.body, list) and all(isinstance(piece, bytes) for piece in raw.body)
        pieces = (
            raw.body
            if is_pieces
            else [raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()]
        )
        for _ in range(raw.early_hints):
            self.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
            time.sleep(raw.drip)
        self.send_response(raw.status)
        framing = {"Content-Length": raw.promised_length or sum(map(len, pieces))}
        if raw.endless:
            framing = {"Connection": "close"}
        elif raw.chunked:
            framing = {"Transfer-Encoding": "chunked"}
            pieces = [b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (*pieces, b"")]
        for name, value in {"Content-Type": "application/json", **framing, **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in pieces if raw.drip else [b"".join(pieces)]:
            self.wfile.write(piece)
            raw.after_piece(piece)
            time.sleep(raw.drip)
        while raw.endless:
            self.wfile.write(pieces[-1])
            time.sleep(raw.drip)

    do_GET = do_POST

    def log_message(self, *_):
        pass
