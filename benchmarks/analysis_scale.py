"""Time `markscheme analyze` on a million evaluations, and check that it reads no answer's text.

    python benchmarks/analysis_scale.py [--questions 62500] [--db FILE]

Four runs, each with three judges and the checker, are written straight into a database, with
made-up grades. The targets are 15 s and 1 GB. On a busy machine, go by the processor time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from markscheme.core import machine
from markscheme.core.experiment import Experiment
from markscheme.core.records import Criterion, Question, ResponderSpec
from markscheme.database import Database, tables
from markscheme.database.batches import PlannedRun, RunEvaluator
from markscheme.evaluators.final_answer import CHECKER
from markscheme.runs.panel import free_evaluators
from markscheme.runs.plan import Plan, store_plan

MOST_SECONDS, MOST_MEGABYTES = 15, 1024
STUDENTS = {"made-up/a": 0.9, "made-up/b": 0.8, "made-up/c": 0.7, "made-up/d": 0.6}
JUDGES = {"made-up/a": 1, "made-up/y": 0, "made-up/z": -1}
CRITERIA = [Criterion(name=name, high=10) for name in ("correctness", "completeness", "clarity")]
ANSWER, FEEDBACK = "Some working. " * 70, "Some feedback. " * 14

# SQLite tells an authorizer of each column that a statement reads.
MEASURED = """
import json, resource, sqlite3, sys, time
import sqlalchemy as sa
from markscheme.cli import main

read = set()

@sa.event.listens_for(sa.pool.Pool, "connect")
def listen(connection, _):
    def note(action, table, column, *_):
        if action == sqlite3.SQLITE_READ:
            read.add(f"{table}.{column}")
        return sqlite3.SQLITE_OK
    connection.set_authorizer(note)

try:
    main()
finally:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps([time.process_time(), peak, sorted(read)]), file=sys.stderr)
"""
TEXT = {
    "student_answers.text",
    "student_answers.reasoning",
    "evaluations.feedback",
    "evaluations.raw_replies",
}


def plan(count):
    questions = [
        Question(
            text=f"What is {n} + 1?",
            solution=str(n + 1),
            source_file=f"part_{n % 5}.json",
            metadata={"topic": f"Topic {n % 12}", "difficulty": ("easy", "medium", "hard")[n % 3]},
        )
        for n in range(count)
    ]
    panel = free_evaluators([CHECKER], Experiment()) + [
        RunEvaluator(
            id=n,
            name=name,
            spec={"kind": "rubric", "prompt": "{{ answer }}"},
            criteria=CRITERIA,
            judge=ResponderSpec(name=name),
        )
        for n, name in enumerate(JUDGES, 1)
    ]
    runs = [
        PlannedRun(
            label=name,
            student=ResponderSpec(name=name),
            task={"kind": "chat", "prompt": "{{ question }}"},
            evaluators=panel,
        )
        for name in STUDENTS
    ]
    return Plan(runs=runs, questions=questions)


def fill(connection, run):
    """Plain tuples through the driver, since the product's own writer would take many minutes."""

    def insert(table, columns, rows):
        marks = ",".join("?" * len(columns.split(",")))
        connection.exec_driver_sql(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)  # noqa: S608

    random, now = np.random.default_rng(run.id), str(machine.now())
    listed = "SELECT position, question_version FROM run_questions WHERE run_id = ? ORDER BY position"
    answers, grades, scores, costs = [], [], [], []
    for position, version in connection.exec_driver_sql(listed, (run.id,)).all():
        is_right = random.random() < STUDENTS[run.label]
        answers.append((run.id, position, 0, "ok", now, 0, "stop", random.lognormal(), 250, ANSWER))
        for member in run.evaluators:
            key = (run.id, position, 0, member.id, version)
            result, replies = (
                (None, json.dumps([FEEDBACK])) if member.judge else (str(random.integers(9)), "[]")
            )
            grades.append((*key, "ok", now, result, FEEDBACK if member.judge else "Checked.", "{}", replies))
            for criterion in member.criteria:
                value = (
                    2 + 6 * is_right + JUDGES[member.name] + random.integers(2) if member.judge else is_right
                )
                scores.append((*key, criterion.name, float(value)))
        for n, (model, role) in enumerate(
            [(run.label, "student"), *((name, "evaluator") for name in JUDGES)]
        ):
            attempt = f"{position:030}-{n}"
            costs.append((run.id, attempt, position, model, role, "settled", now, 500, 250, 750, 1_000_000))
    key = "run_id,position,repeat,evaluator_id,question_version"
    measures = "turn_count,finish_reason,latency_seconds,completion_tokens"
    tokens = "prompt_tokens,completion_tokens,total_tokens"
    insert("student_answers", f"run_id,position,repeat,status,stored_at,{measures},text", answers)
    insert("evaluations", f"{key},status,stored_at,final_answer,feedback,detail,raw_replies", grades)
    insert("scores", f"{key},name,value", scores)
    insert("costs", f"run_id,attempt,position,model,role,state,started_at,{tokens},cost_nano", costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--questions", type=int, default=62_500)
    parser.add_argument("--db", type=Path, help="keep the database here, and reuse it if it exists")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.db or Path(folder) / "scale.db"
        is_new = not path.exists()
        with Database(path) as db:
            for run in store_plan(db, plan(arguments.questions), Experiment()) if is_new else ():
                db.transact(lambda connection, run=run: fill(connection, run))
            count = db.read(sa.select(sa.func.count()).select_from(tables.evaluations))[0][0]
        began = time.monotonic()
        command = [sys.executable, "-c", MEASURED, "analyze", "--db", str(path)]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True)
        elapsed, size = time.monotonic() - began, path.stat().st_size / 2**20
    seconds, megabytes, read = json.loads(done.stderr.splitlines()[-1])
    texts = sorted(TEXT.intersection(read))
    print(f"\n{count:,} evaluations, in a database of {size:,.0f} MB")
    print(f"{seconds:.1f} s of processor time, {elapsed:.1f} s elapsed, {megabytes:,.0f} MB at the peak")
    print(f"Columns read: {len(read)}; with an answer's or a grade's text: {', '.join(texts) or 'none'}")
    sys.exit(int(seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES or bool(texts) or not read))


if __name__ == "__main__":
    main()
