"""Kill a run again and again, against a provider that misbehaves, and check that the promises hold.

python -m benchmarks.soak [--kills 200] [--faults 0.2] [--seed 1] [--capped]
"""

import argparse
import contextlib
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.provider import JUDGES, KEY, PASSING_FAULTS, STUDENT, Provider, sums

QUESTIONS_A_KILL = 10
TOKEN_LIMIT = 1000
CAP_STEP_USD = 0.25
FIGURES = (
    "answered",
    "graded",
    "correctness",
    "completeness",
    "clarity",
    "overall",
    "overall_low",
    "accuracy",
)


@dataclass
class Tally:
    kills: int = 0
    stops_at_the_cap: int = 0
    highest_share_of_cap: float = 0
    stored_and_bought_again: list = field(default_factory=list)
    in_flight_and_bought_again: int = 0
    figures: dict = field(default_factory=dict)


class Soak:
    def __init__(self, folder, questions, faults, seed):
        self.folder, self.chance, self.tally = folder, random.Random(seed), Tally()
        self.stored, self.faults = set(), faults
        self.provider = Provider()
        self.provider.script, self.provider.latency = self.reply, 0.02
        self.faulty = random.Random(seed)
        (folder / "questions.json").write_text(json.dumps(sums(questions)), encoding="utf-8")

    def reply(self, seen):
        if (seen.model, seen.number) in self.stored:
            self.tally.stored_and_bought_again.append((seen.model, seen.number))
        if self.faulty.random() < self.faults:
            return self.faulty.choice(PASSING_FAULTS)
        # Replies that fill their limit cost nearly what was reserved, so a lost reservation would show.
        return self.provider.usual(seen).ljust(4 * TOKEN_LIMIT)

    def start(self, *arguments, stdout=subprocess.DEVNULL):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("MARKSCHEME_")}
        environment = inherited | {"OPENROUTER_BASE_URL": self.provider.url, "OPENROUTER_API_KEY": KEY}
        command = [sys.executable, "-m", "markscheme", *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=stdout, stderr=subprocess.DEVNULL
        )

    def start_or_resume(self, cap):
        capping = ("--max-cost", cap) if cap else ()
        if self.query("SELECT id FROM runs"):
            return self.start("run", "--resume", *capping)
        models = ("--student-model", STUDENT, "--evaluator-models", ",".join(JUDGES))
        limits = ("--max-tokens", TOKEN_LIMIT, "--evaluator-max-tokens", TOKEN_LIMIT, "--retry-wait", 0.01)
        return self.start("run", *models, "--data-dir", "questions.json", *limits, *capping)

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "benchmarking.db")) as connection:
            has_tables = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchall()
            return connection.execute(sql).fetchall() if has_tables else []

    def note_what_is_stored(self):
        asked = "JOIN run_questions USING (run_id, position) JOIN questions q ON q.id = question_id"
        answers = self.query(f"SELECT '{STUDENT}', q.text FROM student_answers {asked} WHERE status = 'ok'")  # noqa: S608
        grades = self.query(
            f"SELECT e.name, q.text FROM evaluations {asked} JOIN evaluators e ON e.id = evaluator_id "  # noqa: S608
            "WHERE status = 'ok'"
        )
        self.stored |= {(model, int(text.split()[1].rstrip(":"))) for model, text in (*answers, *grades)}

    def kill_at_random(self, process):
        """One kill in five falls during start-up; the rest, soon after the first request."""
        if self.chance.random() < 0.2:
            time.sleep(self.chance.uniform(0, 1.5))
        else:
            before = len(self.provider.requests)
            while len(self.provider.requests) == before and process.poll() is None:
                time.sleep(0.005)
            time.sleep(self.chance.uniform(0, 0.4))
        if process.poll() is None:
            process.kill()
            self.tally.kills += 1

    def run(self, kills, is_capped):
        cap, status, idle_rounds = CAP_STEP_USD if is_capped else None, None, 0
        while status != 0 and idle_rounds < 20:
            sold, process = self.provider.sold, self.start_or_resume(cap)
            if self.tally.kills < kills:
                self.kill_at_random(process)
            status = process.wait()
            time.sleep(2 * self.provider.latency)  # Requests from the dead process are still billed.
            self.note_what_is_stored()
            idle_rounds = 0 if self.provider.sold > sold else idle_rounds + 1
            if cap:
                self.tally.highest_share_of_cap = max(
                    self.tally.highest_share_of_cap, self.provider.spent / cap
                )
            if cap and status == 1:
                self.tally.stops_at_the_cap += 1
                cap += CAP_STEP_USD * (1 if self.tally.kills < kills else 20)
        summary = json.loads(self.start("analyze", "--json", stdout=subprocess.PIPE).communicate()[0])[
            "summary"
        ]
        self.tally.figures = {name: round(summary[-1][name], 9) for name in FIGURES}
        self.tally.in_flight_and_bought_again = self.provider.sold_again
        return self.tally


def soak(*, questions, kills=0, faults=0.0, seed=1, is_capped=False):
    with tempfile.TemporaryDirectory() as folder:
        trial = Soak(Path(folder), questions, faults, seed)
        with contextlib.closing(trial.provider):
            return trial.run(kills, is_capped)


def broken_promises(tally, clean, kills):
    faults = {
        f"only {tally.kills} kills landed": tally.kills < kills,
        "the figures differ from a clean run's": tally.figures != clean.figures,
        "a stored reply was bought again": bool(tally.stored_and_bought_again),
        "the bill passed the cap": tally.highest_share_of_cap > 1,
    }
    return [fault for fault, holds in faults.items() if holds]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--faults", type=float, default=0.2)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--capped", action="store_true", help="run under a cap, raised each time it is reached"
    )
    given = parser.parse_args()
    questions = QUESTIONS_A_KILL * given.kills
    tally = soak(
        questions=questions, kills=given.kills, faults=given.faults, seed=given.seed, is_capped=given.capped
    )
    print(json.dumps(vars(tally), indent=2))
    sys.exit("; ".join(broken_promises(tally, soak(questions=questions), given.kills)) or 0)


if __name__ == "__main__":
    main()
