"""How often the final-answer checker agrees with labelled answers, beside math-verify.

    python benchmarks/checker_agreement.py FOLDER

FOLDER holds JSON Lines files whose rows have `question`, `reference`, `response` and `correct`.
Abstaining counts as not accepting. math-verify's time limit uses signals, so this needs Linux or macOS.
"""

import argparse
import hashlib
import json
import logging
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from math_verify import parse, verify

from markscheme.core.records import Answer, Question
from markscheme.evaluators.final_answer import FinalAnswerChecker

Row = dict[str, Any]
CHECKER = FinalAnswerChecker()


def markscheme(row: Row) -> bool | None:
    grade = CHECKER.evaluate(
        Question(text=row["question"], solution=row["reference"]), Answer(text=row["response"])
    )
    return bool(grade.scores["correct"]) if grade.scores else None


def defaults(row: Row) -> bool:
    return bool(verify(parse(row["reference"]), parse(row["response"])))


def wrapped(row: Row) -> bool:
    """math-verify ignores most LaTeX that has no delimiters, so give it some."""
    response = _delimited(row["response"]) if "\n" not in row["response"].strip() else row["response"]
    return bool(verify(parse(_delimited(row["reference"])), parse(response)))


def _delimited(text: str) -> str:
    needs_none = re.search(r"\$|\\[(\[]|\\boxed", text) or re.fullmatch(r"\s*-?[\d,]+\s*", text)
    return text if needs_none else f"${text}$"


CHECKERS: dict[str, Callable[[Row], bool | None]] = {
    "markscheme": markscheme,
    "math-verify": defaults,
    "math-verify, wrapped": wrapped,
}


def is_held_out(row: Row) -> bool:
    """A third of the questions. Keep their rows unread when changing a rule, or the figure means nothing."""
    return hashlib.sha256(row["question"].encode()).digest()[0] % 3 == 0


def summary(rows: Sequence[Row], name: str) -> str:
    agreed = sum(bool(row[name]) == row["correct"] for row in rows)
    wrong = [bool(row[name]) for row in rows if not row["correct"]]
    return f"{agreed / len(rows):.1%} ({sum(wrong)}/{len(wrong)})"


def plain_number_milliseconds(check: Callable[[Row], bool | None], repeats: int) -> float:
    """A reply of 1 KB against a worked solution. The number changes, since math-verify keeps a cache."""
    working = "Add the next term, so that $s = s + k$, and carry on. " * 19
    texts = [rf"{working}The answer is $\boxed{{{1000 + number}}}$." for number in range(repeats)]
    started = time.process_time()
    if not all(check({"question": "Find the sum.", "reference": text, "response": text}) for text in texts):
        raise SystemExit("A plain number was marked wrong, so its time would mean nothing.")
    return (time.process_time() - started) / repeats * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--doubtful", default="omni_math_recent", help="a file to leave out of one of the totals"
    )
    arguments = parser.parse_args()
    logging.getLogger("math_verify").setLevel(logging.CRITICAL)

    groups = {
        path.stem: [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        for path in sorted(arguments.folder.glob("*.jsonl"))
    }
    rows = [row for group in groups.values() for row in group]
    if not rows:
        parser.error(f"{arguments.folder} holds no labelled answers in .jsonl files")
    for row in rows:
        row |= {name: check(row) for name, check in CHECKERS.items()}
    trusted = [row for name, group in groups.items() if name != arguments.doubtful for row in group]
    groups |= {
        "All": rows,
        f"All but {arguments.doubtful}": trusted,
        "Development": [row for row in rows if not is_held_out(row)],
        "Held out": [row for row in rows if is_held_out(row)],
        f"Held out, but {arguments.doubtful}": [row for row in trusted if is_held_out(row)],
    }

    print("Agreement (wrong answers accepted / wrong answers)\n")
    print(f"| Answers | Rows | Cannot say | {' | '.join(CHECKERS)} |\n|{' --- |' * (3 + len(CHECKERS))}")
    for title, group in groups.items():
        if group:
            cells = [len(group), sum(row["markscheme"] is None for row in group)]
            print(
                "|", " | ".join(map(str, [title, *cells, *(summary(group, name) for name in CHECKERS)])), "|"
            )
    ours, theirs = plain_number_milliseconds(markscheme, 5000), plain_number_milliseconds(defaults, 200)
    print(f"\nA plain number: {ours:.3f} ms of CPU; math-verify takes {theirs / ours:.0f} times that.")


if __name__ == "__main__":
    main()
