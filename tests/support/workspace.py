"""A user's working folder, with the product's commands pointed at a stand-in provider."""

import contextlib
import csv
import io
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from unittest import mock

import pytest

from markscheme.cli import main
from markscheme.database import Database
from tests.support.provider import CRITERIA, JUDGES, SCORES, STUDENT, is_right, sums


@dataclass
class Said:
    status: int
    out: str
    err: str

    def __contains__(self, words):
        """Anywhere in the output, however the lines were wrapped."""
        return words in " ".join(f"{self.out} {self.err}".split())


class Workspace:
    def __init__(self, folder, provider, db):
        self.folder, self.provider, self.db = folder, provider, db
        self._processes = []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return name

    def questions(self, questions):
        self.write("data/questions.json", sums(questions) if isinstance(questions, int) else questions)

    def run(self, *arguments, status=0):
        """A command, in this process. `status=None` accepts any."""
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.object(sys, "argv", ["markscheme", *map(str, arguments)]),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        said = Said(ended.value.code, out.getvalue(), err.getvalue())
        assert status in (None, said.status), f"exit {said.status}\n{said.out}\n{said.err}"
        return said

    def start(self, *arguments, **options):
        """A command in a process of its own, with its output in `output.txt`."""
        with (self.folder / "output.txt").open("w") as output:
            command = [sys.executable, "-m", "markscheme", *map(str, arguments)]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
            )
        self._processes.append(process)
        return process

    def output(self):
        return (self.folder / "output.txt").read_text(encoding="utf-8")

    def has_logged(self, words):
        return any(words in log.read_text("utf-8") for log in self.folder.glob("benchmarking/*/run.log"))

    def wait_until(self, condition, process=None, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert process is None or process.poll() is None, self.output()
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.01)

    def export(self, *arguments):
        self.run("analyze", "--export", "export", *arguments)
        csv.field_size_limit(2**30)
        tables = {}
        for path in (self.folder / "export").glob("*.csv"):
            with path.open(encoding="utf-8-sig", newline="") as file:
                tables[path.stem] = list(csv.DictReader(file))
        return tables

    def summary(self):
        """The latest run's row of the summary, with numbers as numbers."""
        return json.loads(self.run("analyze", "--json").out)["summary"][-1]

    def database(self):
        return Database(self.db)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()


def job(*more, student=STUDENT, judges=JUDGES, data="data"):
    """The arguments of the main job."""
    panel = ",".join(judges) or "none"
    return ("run", "--student-model", student, "--evaluator-models", panel, "--data-dir", data, *more)


def assert_true_figures(row, numbers, student=STUDENT, judges=JUDGES):
    """The summary holds what the stand-in's known answers and scores imply."""
    numbers = range(numbers) if isinstance(numbers, int) else numbers
    right = sum(is_right(student, number) for number in numbers) / len(numbers)
    expected = {"answered": len(numbers), "accuracy": right}
    for place, name in enumerate(CRITERIA if judges else ()):
        means = [right * SCORES[judge][0][place] + (1 - right) * SCORES[judge][1][place] for judge in judges]
        expected[name] = sum(means) / len(means)
        expected["overall"] = expected.get("overall", 0) + expected[name] / len(CRITERIA)
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected)
