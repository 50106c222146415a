"""A stand-in provider cheap enough not to be what is measured. It runs in a process of its own."""

import asyncio
import contextlib
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass

from benchmarks.speed.drivers.job import JUDGES, STUDENT
from tests.support.provider import CRITERIA, PRICE_IN, PRICE_OUT, SCORES, is_right, total

_NUMBER = re.compile(rb"Item (\d+):")
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_STEP = "Take the product before the sum, and check it by dividing back again. "
_PRICING = {"prompt": f"{PRICE_IN:f}", "completion": f"{PRICE_OUT:f}"}
_CATALOGUE = [{"id": name, "pricing": _PRICING, "context_length": 200_000} for name in (STUDENT, *JUDGES)]


@dataclass(frozen=True, kw_only=True)
class Tally:
    calls: int
    distinct_calls: int
    """Pairs of a model and a question."""
    peak_in_flight: int
    first_call_at: float | None
    """By `time.monotonic`, which all processes share."""


def reply_text(model, number):
    right = is_right(STUDENT, number)
    if model == STUDENT:
        return f"{_STEP * (5 + number % 11)}\nSo it is $\\boxed{{{total(number) + (not right)}}}$."
    ours = dict(zip(CRITERIA, SCORES[model][not right], strict=True))
    # Inspect AI looks for the grade line; promptfoo and pydantic-evals for the other three keys.
    theirs = {"pass": right, "score": int(right), "reason": "Compared with the solution."}
    return json.dumps({**ours, **theirs, "feedback": f"Compared. GRADE: {'C' if right else 'I'} "})


class _StandIn:
    def __init__(self, reply_seconds):
        self._reply_seconds = reply_seconds
        self._calls = Counter()
        self._in_flight = self._peak = 0
        self._first_call_at = None

    async def converse(self, reader, writer):
        ended = (asyncio.IncompleteReadError, ConnectionError)
        with contextlib.closing(writer), contextlib.suppress(*ended):
            while head := await reader.readuntil(b"\r\n\r\n"):
                if head.startswith(b"GET"):
                    reply = {"data": _CATALOGUE}
                else:
                    reply = await self._complete(await reader.readexactly(int(_LENGTH.search(head)[1])))
                body = json.dumps(reply).encode()
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
                    % (len(body), body)
                )

    async def _complete(self, body):
        self._first_call_at = self._first_call_at or time.monotonic()
        model, number = json.loads(body)["model"], int(_NUMBER.search(body)[1])
        self._calls[model, number] += 1
        self._in_flight += 1
        self._peak = max(self._peak, self._in_flight)
        if self._reply_seconds:
            # Uneven, as real replies are, but the same for every tool.
            await asyncio.sleep(self._reply_seconds * (0.5 + random.Random(f"{model}{number}").random()))
        self._in_flight -= 1
        text = reply_text(model, number)
        read, written = len(body) // 4, len(text) // 4
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        message = {"role": "assistant", "content": text}
        return {
            "id": f"reply-{number}",
            "object": "chat.completion",
            "created": 1,
            "model": model,
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": usage | {"cost": round(read * PRICE_IN + written * PRICE_OUT, 9)},
        }

    def tally(self):
        return Tally(
            calls=self._calls.total(),
            distinct_calls=len(self._calls),
            peak_in_flight=self._peak,
            first_call_at=self._first_call_at,
        )


class Provider:
    """Serves at `url` from entering to leaving, after which `tally` says what it saw."""

    def __init__(self, reply_seconds=0):
        self._command = [sys.executable, "-m", __spec__.name, str(reply_seconds)]

    def __enter__(self):
        self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self._process.stdout.readline())}/v1"
        return self

    def __exit__(self, kind, *_):
        said, _ = self._process.communicate()
        if kind is None:
            self.tally = Tally(**json.loads(said))


async def _serve_until_input_ends(reply_seconds):
    stand_in = _StandIn(reply_seconds)
    server = await asyncio.start_server(stand_in.converse, "127.0.0.1", 0, backlog=2_048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)
    print(json.dumps(vars(stand_in.tally())))


if __name__ == "__main__":
    asyncio.run(_serve_until_input_ends(float(sys.argv[1])))
