"""The bill for one decision: with the full panel at full price, and with every saving.

python -m benchmarks.cheaper_decision [--questions 400] [--seeds 3]

The stand-in provider keeps the bill. Its students are right at random, more often on easy questions.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.provider import JUDGES, KEY, SCORES, Provider, Says, grade, sums, total

FIELDS = {
    "far apart": (90, 80, 70, 60, 50, 40, 30, 20),
    "close rivals": (84, 82, 80, 78, 76, 74, 72, 70),
}
SAVINGS = ("--until-decided", "--gap", "2%", "--judges-per-answer", "1", "--service-tier", "flex")
WORKING = "First multiply, then add, then check the sum. " * 20
MOST = 0.1


def reply_to(seen):
    if seen.model in JUDGES:
        return Says(grade(*SCORES[seen.model]["the sum is wrong" in seen.prompt], feedback=WORKING[:300]))
    skill = int(seen.model.rpartition("-")[2]) / 100
    # Half the time a model's luck is the question's own, which all models share.
    own = random.Random(f"{seen.model} {seen.number}")
    is_right = (random.Random(seen.number) if own.random() < 0.5 else own).random() < skill
    remark = "" if is_right else "Here the sum is wrong. "
    return Says(f"{WORKING}{remark}$\\boxed{{{total(seen.number) + (not is_right)}}}$")


def decide(skills, questions, *flags):
    """The pick, each model's score, and the bill."""
    provider, students = Provider(), [f"test/student-{skill}" for skill in skills]
    provider.catalogue |= {name: provider.catalogue[JUDGES[0]] | {"id": name} for name in students}
    provider.script = reply_to
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MARKSCHEME_")}
    environment |= {"OPENROUTER_BASE_URL": provider.url, "OPENROUTER_API_KEY": KEY}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sums.json").write_text(json.dumps(sums(questions)), encoding="utf-8")
        job = [
            "run",
            "--data-dir",
            "sums.json",
            "--student",
            ",".join(students),
            "--evaluator-models",
            ",".join(JUDGES),
        ]
        for arguments in ([*job, *flags], ["compare", "--json", "--gap", "2%"]):
            command = [sys.executable, "-m", "markscheme", *arguments]
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            if done.returncode:
                sys.exit(done.stderr)
    provider.close()
    compared = json.loads(done.stdout)
    return compared["pick"], {run["label"]: run["score"] for run in compared["runs"]}, provider.spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=400)
    parser.add_argument("--seeds", type=int, default=3)
    arguments, ratios = parser.parse_args(), {}
    print("| 8 models | In full | With the savings | Ratio | Picks within the gap |\n|" + " --- |" * 5)
    for name, skills in FIELDS.items():
        _, scores, in_full = decide(skills, arguments.questions)
        tries = [
            decide(skills, arguments.questions, *SAVINGS, "--seed", str(n)) for n in range(arguments.seeds)
        ]
        bill = sum(spent for *_, spent in tries) / len(tries)
        sound = sum(scores[pick] >= max(scores.values()) - 0.2 for pick, *_ in tries)  # 2% of a scale of ten.
        ratios[name] = bill / in_full
        span = f"{min(skills)}% to {max(skills)}% right"
        print(
            f"| {span} | ${in_full:.2f} | ${bill:.2f} | {ratios[name]:.3f} | {sound} of {len(tries)} |",
            flush=True,
        )
    sys.exit(ratios["far apart"] > MOST)


if __name__ == "__main__":
    main()
