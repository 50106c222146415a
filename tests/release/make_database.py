"""Write this version's databases, with every kind of run, and the figures that they must always give.

    python -m tests.release.make_database

It writes `format_<REVISION>/` beside this file. Once a format is released, its folder is never written again.
"""

import csv

from markscheme.database.batches import list_runs
from markscheme.database.schema import REVISION
from markscheme.features.schemes.marked import marked_answers, overrule
from tests.release import make_killed
from tests.release.scratch import HERE, digest, figures_only, keep, printed, scratch_workspace, text_digests
from tests.support import kinds_of_work as work
from tests.support.chains import results_in, technique, worker
from tests.support.provider import JUDGES, STUDENT, error, grade, is_right, sums
from tests.support.workspace import job

QUESTIONS = 12
CHAIN_LENGTH, CHAINS = 4, 2
READINGS = (
    "analyze",
    "analyze --history",
    "compare 2 3 4 --max-failed 0",
    "compare 2 3 4 --by accuracy",
    "compare 5 6",
    "audit --resume",
    "ask --history",
    "ask --show {exchange}",
    "compare {pick}",
    "compare {experiment} --good-enough 50%",
    "compare {preferred}",
    "compare {gated} --fail-under 10% --fail-if-worse-than 1",
    "pairwise --resume",
)


def with_failures(seen):
    """One answer and one grade fail for now, and one of each for good. One answer is disputed."""
    too_long = error(400, "This model's maximum context length is 8 tokens")
    return {
        (STUDENT, 1): error(500),
        (STUDENT, 2): too_long,
        (JUDGES[0], 3): "I would rather not say.",
        (JUDGES[1], 4): too_long,
        **{(judge, 0): grade(2, 2, 2) for judge in JUDGES},
    }.get((seen.model, seen.number))


def programmer(seen):
    """Right at once on `double`; on `negate`, only after seeing the diagnostics."""
    if "double" in seen.prompt:
        return "```python\ndef double(n):\n    return 2 * n\n```"
    colon = ":" if len(seen.body["messages"]) > 2 else ""
    return f"```python\ndef negate(n){colon}\n    return -n\n```"


def worker_until_the_credit_ends(seen):
    return error(402) if technique(seen) == "loop" and len(results_in(seen)) == 2 else worker(seen)


def write_files(workspace):
    workspace.questions(QUESTIONS)
    workspace.write("race.json", sums(40))
    workspace.write(
        "code.json",
        {
            "language": "python",
            "evaluators": ["program_tests"],
            "prompt": "Write the Python function {{entry_point}}(n).",
            "cases": [
                {"entry_point": name, "tier": 1, "tests": [{"args": [3], "expected": result}]}
                for name, result in (("double", 6), ("negate", -3))
            ],
        },
    )
    workspace.write(
        "prompts.json",
        {
            "prompt": "Is {{number}} even? Answer yes or no.",
            "evaluators": [{"kind": "exact_text", "ignore_case": True}],
            "cases": [{"vars": {"number": n}, "expected": ("yes", "no")[n % 2]} for n in range(3)],
        },
    )
    workspace.run("chains", "chains.yaml", "--lengths", CHAIN_LENGTH, "--cases", CHAINS)


def make_runs(workspace):
    """Returns, by label, what each unfinished run has bought and still has to, by the provider's bill."""
    provider, unfinished = workspace.provider, {}

    def start(label, *more, script=lambda seen: None, status=0, **choices):
        provider.script = script
        provider.bought.clear()
        workspace.run(*job("--label", label, "--retries", 0, *more, **choices), status=status)

    def leave(label, owed):
        assert owed > 0, f"{label} was meant to be left unfinished."
        unfinished[label] = {"owed": owed, "bought": " ".join(sorted(map(digest, provider.bought)))}

    whole = QUESTIONS * (1 + len(JUDGES))
    start("plain")
    start("several", student="test/student-20,test/student-50,test/student-100")
    race = {"student": "test/student-0,test/student-100", "judges": (), "data": "race.json"}
    start("decided", "--until-decided", "--parallel-answers", 1, **race)
    start("plain", "--repeats", 2, "--limit", 4, "--stream")
    start("failures", script=with_failures, status=1)
    leave("failures", 1 + len(JUDGES) + 1)
    start("pilot", "--pilot", 3)
    leave("pilot", whole - provider.sold)
    start("capped", "--max-cost", 0.012, "--max-tokens", 100, "--evaluator-max-tokens", 100, status=1)
    leave("capped", whole - provider.sold)
    start("code", script=programmer, judges=(), data="code.json")
    assert provider.sold == 3, "One of the two programs was meant to need a fix."
    start("prompts", script=lambda seen: "Yes", judges=(), data="prompts.json")
    chains = {"judges": (), "data": "chains.yaml"}
    start("chains", "--technique", "native,json", script=worker, **chains)
    start("loop", "--technique", "loop", script=worker_until_the_credit_ends, status=1, **chains)
    leave("loop", CHAINS * (CHAIN_LENGTH + 1) - provider.sold)
    start("unfinished", script=lambda seen: error(402) if provider.sold >= 14 else None, status=1)
    leave("unfinished", whole - provider.sold)
    provider.script = lambda seen: None
    return unfinished


def label_answers(workspace):
    """The marks are the stand-in's known truth, put in as a person would."""
    workspace.run("review", 1, "--export", "sheet.csv")
    with (workspace.folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    marks = (int(is_right(STUDENT, int(row["question"].split()[1].rstrip(":")))) for row in rows)
    lines = (f"{row['item']},{mark}\n" for row, mark in zip(rows, marks, strict=True))
    workspace.run("review", "--import", workspace.write("marks.csv", "item,mark\n" + "".join(lines)))


def make_other_kinds(workspace):
    """Returns the ids of each kind's runs."""
    provider, runs = workspace.provider, {}
    provider.script = lambda seen: work.reply(seen, provider)
    for place, (name, kind) in enumerate(work.KINDS.items()):
        if kind not in work.OF_THE_FIRST_RELEASE:
            command = kind(workspace, range(100 * place, 100 * place + (40 if name == "pick" else 4)))
            earlier = len(work.run_ids(workspace))
            workspace.run(*command)
            runs[name] = work.run_ids(workspace)[earlier:]
    with workspace.database() as db:
        (marked,) = (run for run in list_runs(db) if [run.id] == runs["scheme"])
        overrule(db, next(iter(marked_answers(db, marked))), "1", 0)

    gates = ("--fail-under", "90%", "--fail-if-worse-than", 1, "--max-drop", "5%")
    workspace.run(
        *job("--label", "gated", "--service-tier", "flex", "--check", "contains:So", *gates), status=3
    )
    runs["gated"] = work.run_ids(workspace)[-1:]
    return runs | {"preferred": range(runs["pairwise"][0] - 3, runs["pairwise"][0])}


def main():
    with scratch_workspace() as workspace:
        write_files(workspace)
        unfinished = make_runs(workspace)
        workspace.run("audit", "--evaluator-models", JUDGES[0], "--data-dir", "data", "--count", 10)
        workspace.run("ask", "Item 5: what is 1000 + 7 × 5?", "--models", f"{STUDENT},test/student-0")
        label_answers(workspace)
        runs = {name: " ".join(map(str, ids)) for name, ids in make_other_kinds(workspace).items()}
        (exchange,) = printed(workspace, "ask --history")
        workspace.run("baseline", "save", 1, "baseline.json")
        commands = [command.format(exchange=exchange["id"], **runs) for command in READINGS]
        figures = {
            "printed": {command: figures_only(printed(workspace, command)) for command in commands},
            "exported": text_digests(workspace),
            "unfinished": unfinished,
            "baseline": (workspace.folder / "baseline.json").read_text(encoding="utf-8"),
        }
        keep(workspace, figures, HERE / f"format_{REVISION}")
    make_killed.main()


if __name__ == "__main__":
    main()
