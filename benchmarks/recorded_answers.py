"""Grading recorded answers with the checker, against math-verify alone on the same rows.

python benchmarks/recorded_answers.py [--answers 100000]

markscheme also reads the file, and stores every answer and mark. Each runs in a process of its own.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKING = "First gather the terms on one side, then simplify what is left and check it in the question. " * 4
MATH_VERIFY = """
import json, sys
from math_verify import parse, verify
with open(sys.argv[1]) as lines:
    marks = [verify(parse(row["solution"]), parse(row["response"])) for row in map(json.loads, lines)]
print(sum(marks) / len(marks))
"""


def results(draw):
    """A reference, and a right result for it. Of ten, six are whole numbers and two are fractions."""
    a, b, slip = draw.randrange(2, 5000), draw.randrange(2, 90), int(draw.random() < 0.3)
    return draw.choices(
        [
            (f"{a * b}", f"{a * b + slip}"),
            (f"\\frac{{{a}}}{{{b}}}", f"\\dfrac{{{2 * (a + slip)}}}{{{2 * b}}}"),
            (f"{a}\\sqrt{{{b}}}", f"{a + slip} \\sqrt{{{b}}}"),
            (f"{a}x + {b}", f"{b + slip} + {a}x"),
        ],
        [6, 2, 1, 1],
    )[0], not slip


def write_rows(path, count):
    """Returns the share that is right."""
    draw, right = random.Random(0), 0
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            (reference, result), is_right = results(draw)
            right += is_right
            row = {
                "question": f"Exercise {number}: work out the value, and simplify it.",
                "solution": f"The result is $\\boxed{{{reference}}}$.",
                "response": f"{WORKING}So the answer is $\\boxed{{{result}}}$.",
            }
            file.write(json.dumps(row) + "\n")
    return right / count


def measured(arguments, folder):
    """Its output, seconds, CPU seconds and the peak MB of its largest process."""
    began = time.monotonic()
    with (folder / "output.txt").open("w+") as output, (folder / "errors.txt").open("w+") as errors:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit((folder / "errors.txt").read_text())
    seconds = time.monotonic() - began
    return (
        (folder / "output.txt").read_text(),
        seconds,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def ours(count):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        right = write_rows(folder / "held.jsonl", count)
        _, *figures = measured(["-m", "markscheme", "run", "--answers", "held.jsonl"], folder)
        [summary] = json.loads(measured(["-m", "markscheme", "analyze", "--json"], folder)[0])["summary"]
        assert (summary["answered"], round(summary["accuracy"], 4)) == (count, round(right, 4)), summary
        return figures


def theirs(count):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        right = write_rows(folder / "held.jsonl", count)
        said, *figures = measured(["-c", MATH_VERIFY, "held.jsonl"], folder)
        assert abs(float(said) - right) < 0.01, said
        return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=100_000)
    count = parser.parse_args().answers
    few, many, alone = ours(count // 10), ours(count), theirs(count)
    print("| | Answers | Seconds | Peak MB |\n| --- | --- | --- | --- |")
    for name, size, (seconds, _, peak) in [
        ("markscheme", count // 10, few),
        ("markscheme", count, many),
        ("math-verify alone", count, alone),
    ]:
        print(f"| {name} | {size:,} | {seconds:.0f} | {peak:.0f} |")
    print(f"\nTime: {many[0] / alone[0]:.2f} × math-verify's.")
    print(f"Memory: {many[2] / few[2]:.2f} × for 10 × the answers.")
    print(f"CPU seconds: {many[1]:.0f} against {alone[1]:.0f}, without any child that outlives its run.")
    sys.exit(many[0] >= alone[0])


if __name__ == "__main__":
    main()
