"""One measurement: a fresh folder, a fresh provider, one process, and proof that it did the whole job."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.drivers import isolation
from benchmarks.speed.drivers.job import JUDGES, QUESTIONS_FILE, STUDENT
from benchmarks.speed.provider import Provider, Tally
from tests.support.provider import KEY, is_right, sums

CALLS_A_QUESTION = 1 + len(JUDGES)
_INHERITED = ("PATH", "LANG", "LD_LIBRARY_PATH", isolation.OUTER_NAMESPACE)


class Spoilt(Exception):
    """The tool did not do the job, so its figures mean nothing."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    began_at: float
    seconds: float
    cpu_seconds: float
    megabytes: float
    tally: Tally

    @property
    def cpu_ms_a_call(self):
        return 1_000 * self.cpu_seconds / self.tally.calls

    @property
    def seconds_to_first_call(self):
        return self.tally.first_call_at - self.began_at


def median(readings, figure="seconds"):
    return sorted(readings, key=lambda reading: getattr(reading, figure))[len(readings) // 2]


def timed(command, folder, reply_seconds=0):
    """The command inherits no key, proxy or setting, and its home is the folder."""
    output = folder / "output.txt"
    with Provider(reply_seconds) as provider, output.open("w", encoding="utf-8") as file:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= isolation.SWITCHED_OFF | {"HOME": str(folder)}
        for prefix in ("OPENAI", "OPENROUTER"):
            environment |= {f"{prefix}_BASE_URL": provider.url, f"{prefix}_API_KEY": KEY}
        done = subprocess.run(
            [sys.executable, "-IS", Path(__file__).with_name("stopwatch.py"), *command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=file,
        )
    if done.returncode:
        ending = output.read_text(encoding="utf-8", errors="replace")[-2_000:]
        raise Spoilt(f"This failed: {' '.join(map(str, command))}\n{ending}")
    return Reading(**json.loads(done.stdout), tally=provider.tally)


def require_every_call(name, tally, questions):
    due = CALLS_A_QUESTION * questions
    if (tally.calls, tally.distinct_calls) != (due, due):
        raise Spoilt(f"{name} made {tally.calls:,} calls, {tally.distinct_calls:,} distinct, not {due:,}.")


def write_questions(folder, count):
    questions = sums(count)
    (folder / QUESTIONS_FILE).write_text(json.dumps(questions), encoding="utf-8")
    return questions


class Bench:
    def __init__(self, root, *, keeps_folders):
        self._root, self._keeps_folders = root, keeps_folders

    @contextlib.contextmanager
    def folder(self, purpose):
        print(f"{purpose}…", file=sys.stderr, flush=True)
        where = {"dir": self._root, "prefix": "".join(c if c.isalnum() else "-" for c in purpose) + "-"}
        if self._keeps_folders:
            yield Path(tempfile.mkdtemp(**where))
        else:
            with tempfile.TemporaryDirectory(**where) as folder:
                yield Path(folder)

    def run(self, tool, count, reply_seconds=0):
        with self.folder(f"{tool.name} on {count}") as folder:
            return run_in(folder, tool, count, reply_seconds)

    def in_turn(self, tools, count, *, rounds, reply_seconds=0):
        """Each tool's median run. They take turns, so that a slow spell of the machine falls on all."""
        readings = [[self.run(tool, count, reply_seconds) for tool in tools] for _ in range(rounds)]
        return dict(zip(tools, map(median, zip(*readings, strict=True)), strict=True))


def run_in(folder, tool, count, reply_seconds):
    if tool.is_peer:
        isolation.require_isolation()
    reading = timed(tool.command(folder, write_questions(folder, count)), folder, reply_seconds)
    require_every_call(tool.name, reading.tally, count)
    due = len(JUDGES) * sum(is_right(STUDENT, number) for number in range(count))
    if (passes := tool.passes(folder)) != due:
        raise Spoilt(f"{tool.name} ended with {passes:,} passing grades, not {due:,}.")
    return reading
