"""How each tool is started on the job, and how the grades that it ended with are read."""

import contextlib
import json
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.drivers.job import IN_FLIGHT, JUDGES, PASSES_FILE, QUESTIONS_FILE, STUDENT

DRIVERS = Path(__file__).with_name("drivers")
MARKSCHEME = (sys.executable, "-m", "markscheme")


def count_in(database, query):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchone()[0]


@dataclass(frozen=True)
class Markscheme:
    answers_in_flight: int = IN_FLIGHT
    grades_in_flight: int = IN_FLIGHT * len(JUDGES)
    name = "markscheme"
    is_peer = False

    def command(self, folder, questions):
        return [
            *(*MARKSCHEME, "run", f"--data-dir={QUESTIONS_FILE}"),
            *(f"--student-model={STUDENT}", f"--evaluator-models={','.join(JUDGES)}"),
            f"--parallel-answers={self.answers_in_flight}",
            f"--parallel-evaluations={self.grades_in_flight}",
        ]

    def passes(self, folder):
        query = "SELECT count(*) FROM scores WHERE name = 'correctness' AND value > 5"
        return count_in(folder / "benchmarking.db", query)


@dataclass(frozen=True, kw_only=True)
class PythonDriver:
    name: str
    python: str
    script: str
    package: str
    is_peer: bool = True

    def version(self):
        """Read from the package's metadata, so none of its code runs."""
        reading = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"
        return subprocess.check_output([self.python, "-I", "-c", reading, self.package], text=True).strip()

    def command(self, folder, questions):
        return [self.python, DRIVERS / self.script]

    def passes(self, folder):
        return int((folder / PASSES_FILE).read_text(encoding="utf-8"))


@dataclass(frozen=True, kw_only=True)
class Promptfoo:
    node: str
    prefix: Path
    name = "promptfoo"
    is_peer = True

    @property
    def _package(self):
        return self.prefix / "node_modules" / "promptfoo"

    @property
    def _manifest(self):
        return json.loads((self._package / "package.json").read_text(encoding="utf-8"))

    def version(self):
        return self._manifest["version"]

    def command(self, folder, questions):
        rubric = "Given {{question}} it agrees with {{solution}}"
        grading = [{"type": "llm-rubric", "value": rubric, "provider": f"openai:chat:{j}"} for j in JUDGES]
        tests = [{"metadata": row["metadata"], "vars": _texts(row)} for row in questions]
        setup = {"providers": [f"openai:chat:{STUDENT}"], "prompts": ["{{question}}"], "tests": tests}
        setup["defaultTest"] = {"assert": grading}
        (folder / "setup.json").write_text(json.dumps(setup), encoding="utf-8")
        return [
            *("env", "PROMPTFOO_DISABLE_DEBUG_LOG=1", "PROMPTFOO_FAILED_TEST_EXIT_CODE=0"),
            *(self.node, "--import", (DRIVERS / "only_the_stand_in.mjs").as_uri()),
            *(self._package / self._manifest["bin"]["promptfoo"], "eval", "--config", "setup.json"),
            # Its one limit is on questions in progress; any higher, and a model could pass its own.
            *("--max-concurrency", str(IN_FLIGHT)),
            *("--no-cache", "--no-share", "--no-table", "--no-progress-bar"),
        ]

    def passes(self, folder):
        """A test succeeds only if both of its grades pass."""
        database = folder / ".promptfoo" / "promptfoo.db"
        return len(JUDGES) * count_in(database, "SELECT count(*) FROM eval_results WHERE success")


def _texts(row):
    return {"question": row["question"], "solution": row["solution"]}


OURS = Markscheme()
FLOOR = PythonDriver(
    name="The floor", python=sys.executable, script="floor.py", package="openai", is_peer=False
)
