"""How much CPU deciding adds to a call, in a batch of 20 runs.

python -m benchmarks.deciding [--questions 200]

The runs give the same answers, so none drops out and every pair is followed to the end: the worst case.
The referee's CPU is set against all the rest that the same command uses while it works, since on a busy
machine two commands differ by more than the referee takes. Starting up and the closing lines are in neither.
"""

import argparse
import contextlib
import json
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

from benchmarks.speed.drivers.job import STUDENT
from benchmarks.speed.provider import Provider
from markscheme.api import running
from markscheme.core.experiment import Experiment
from markscheme.runs.early_stopping import Referee
from tests.support.provider import KEY, sums

RUNS = 20
WAYS = {"--until-decided": {"until_decided": True}, "--gap": {"gap": "0.01%"}}


def timed(owner, name, clock, seconds):
    original = getattr(owner, name)

    def wrapper(*arguments, **keywords):
        before = clock()
        result = original(*arguments, **keywords)
        seconds[owner] += clock() - before
        return result

    return mock.patch.object(owner, name, wrapper)


def measure(url, questions, options):
    """Seconds of CPU: deciding, and everything else."""
    seconds = Counter()
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(mock.patch.dict(os.environ, OPENROUTER_BASE_URL=url, OPENROUTER_API_KEY=KEY))
        stack.enter_context(timed(running, "execute", time.process_time, seconds))
        for name in ("__init__", "look", "wants", "furthest_ahead"):
            stack.enter_context(timed(Referee, name, time.thread_time, seconds))
        Path("questions.json").write_text(json.dumps(sums(questions)), encoding="utf-8")
        temperatures = [run / RUNS for run in range(RUNS)]
        asked = {"student_model": STUDENT, "temperature": temperatures, "evaluator_models": "none"}
        running.run(Experiment(**asked, data_dir="questions.json", **options), quiet=True)
    return seconds[Referee], seconds[running] - seconds[Referee]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=200)
    questions = parser.parse_args().questions
    for way, options in WAYS.items():
        with Provider() as provider, ProcessPoolExecutor(1) as process:
            seconds = process.submit(measure, provider.url, questions, options).result()
        deciding, rest = (1000 * part / provider.tally.calls for part in seconds)
        print(f"{way:16} adds {deciding / rest:.1%}: {deciding:.2f} ms to {rest:.2f} ms a call", flush=True)


if __name__ == "__main__":
    main()
