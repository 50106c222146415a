"""How much CPU deciding adds to a call, in a batch of 20 runs.

python -m benchmarks.deciding [--questions 200] [--rounds 3]

The runs give the same answers, so none drops out and every pair is followed to the end: the worst case.
The figure is the whole command's CPU over its calls, closing lines included.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.drivers.job import STUDENT
from benchmarks.speed.provider import Provider
from tests.support.provider import KEY, sums

RUNS = 20
WAYS = {"no deciding": (), "--until-decided": ("--until-decided",), "--gap": ("--gap", "0.01%")}


def cpu_so_far():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def cpu_of_a_call(questions, flags):
    temperatures = ",".join(f"{run / RUNS:g}" for run in range(RUNS))
    command = [sys.executable, "-m", "markscheme", "run", "--student-model", STUDENT, *flags]
    command += ["--temperature", temperatures, "--evaluator-models", "none", "--data-dir", "questions.json"]
    with tempfile.TemporaryDirectory() as folder, Provider() as provider:
        Path(folder, "questions.json").write_text(json.dumps(sums(questions)), encoding="utf-8")
        environment = os.environ | {"OPENROUTER_BASE_URL": provider.url, "OPENROUTER_API_KEY": KEY}
        before = cpu_so_far()
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        seconds = cpu_so_far() - before
    return seconds / provider.tally.calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    rounds = [
        {way: cpu_of_a_call(arguments.questions, flags) for way, flags in WAYS.items()}
        for _ in range(arguments.rounds)
    ]
    for way in WAYS:
        ratios = sorted(each[way] / each["no deciding"] for each in rounds)
        print(
            f"{way:16} {1000 * statistics.median(each[way] for each in rounds):.2f} ms a call, "
            f"{statistics.median(ratios):.2f} times ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )


if __name__ == "__main__":
    main()
