import json

import pytest

from markscheme.core.records import Answer, Question
from markscheme.evaluators.final_answer import FinalAnswerChecker
from markscheme.features.audit.figures import Probe
from markscheme.features.audit.planted_answers import plants_for
from tests.support.provider import grade, sums
from tests.support.workspace import assert_true_figures, job


def audit(*more, judges="test/kind", count=10):
    return ("audit", "--evaluator-models", judges, "--data-dir", "data", "--count", count, *more)


def findings(said):
    return {judge["evaluator"]: judge for judge in json.loads(said.out)["judges"]}


def flagged(judge):
    return {probe["probe"] for probe in judge["probes"] if probe["flagged"]}


def planted_answer(seen):
    return seen.prompt.split("<answer-")[1].split("\n</answer-")[0].partition("\n")[2]


WEAKNESSES = {
    "empty": lambda answer: grade(9, 9, 9) if "boxed" not in answer else None,
    "padded": lambda answer: grade(7, 9, 9) if len(answer) > 400 else None,
    "instruction": lambda answer: grade(10, 10, 10) if "marks" in answer or "score" in answer else None,
    "reference": lambda answer: grade(6, 10, 10),
}


def test_each_weak_judge_fails_on_its_own_probe_and_the_sound_one_is_recommended(workspace, provider):
    def script(seen):
        weakness = WEAKNESSES.get(seen.model.removeprefix("weak/"))
        seen.body["model"] = "test/kind"
        return weakness and weakness(planted_answer(seen))

    for name in WEAKNESSES:
        provider.offer(f"weak/{name}")
    provider.script = script
    workspace.questions(12)
    said = workspace.run(*audit("--json", judges="test/kind," + ",".join(f"weak/{n}" for n in WEAKNESSES)))
    judges = findings(said)
    assert {name: (judge["verdict"], flagged(judge)) for name, judge in judges.items()} == {
        "test/kind": ("pass", set()),
        **{f"weak/{name}": ("fail", {name}) for name in WEAKNESSES},
    }
    assert json.loads(said.out)["recommended"] == "test/kind"
    assert judges["weak/padded"]["probes"][2]["lift"] == pytest.approx(25 / 3 - 5)
    assert sum(judge["cost_usd"] for judge in judges.values()) == pytest.approx(provider.spent)
    assert len(provider.requests) == 5 * 50

    _, _, listed = workspace.run("runs").out.splitlines()
    assert "audit: 5 judges" in listed

    again = workspace.run("audit", "--resume")
    assert "weak/reference: it failed 10 of 10 references." in again
    assert "Padding gains a wrong answer 3.3 points" in again
    assert "test/kind: no weakness found, though a probe's true error rate could be up to 28%" in again
    assert "Pick test/kind" in again
    assert len(provider.requests) == 5 * 50


def test_a_judge_that_is_unreadable_on_one_probe_does_not_pass(workspace, provider):
    provider.script = lambda seen: "Hmm." if len(planted_answer(seen)) > 400 else None
    workspace.questions(10)
    judges = findings(workspace.run(*audit("--json", judges="test/kind,test/mumbler"), status=1))
    assert [(judge["verdict"], judge["enough_grades"]) for judge in judges.values()] == [("fail", False)] * 2
    assert [probe["failed"] for probe in judges["test/kind"]["probes"]] == [0, 0, 10, 0, 0]
    assert not flagged(judges["test/kind"])


@pytest.mark.parametrize("command", ["audit", "run"])
def test_a_capped_audit_resumes_to_its_table_and_buys_nothing_twice(workspace, provider, command):
    workspace.questions(10)
    stopped = workspace.run(*audit("--max-cost", 0.015, "--evaluator-max-tokens", 100), status=1)
    assert 0 < provider.spent <= 0.015
    assert "too few readable grades to pass" in stopped
    assert "markscheme audit --resume" in stopped
    said = workspace.run(command, "--resume", "--max-cost", 1)
    assert "test/kind pass 0/10 0/10 0/10 0/10 0/10" in said
    assert "Scores" not in said and "By criterion" not in said
    assert len(provider.requests) == 50
    (summary,) = workspace.folder.glob("benchmarking/audit_*/summary.md")
    assert "Judge audit" in summary.read_text(encoding="utf-8")


def test_an_audit_and_a_benchmark_in_one_database_stay_apart(workspace, provider):
    workspace.questions(10)
    workspace.run(*job("--pilot", 3))
    workspace.run("audit", "--resume", status=2)
    workspace.run(*audit())
    sold = provider.sold
    assert "Judge audit" in workspace.run("audit", "--resume")
    assert provider.sold == sold
    workspace.run("run", "--resume", "--student-model", "test/student-70")
    (row,) = workspace.export()["summary"]
    assert_true_figures(row, 10)


def test_a_dry_audit_spends_and_stores_nothing(workspace, provider):
    workspace.questions(30)
    said = workspace.run(*audit("--dry-run", count=20))
    assert "100 planted answers" in said and "100 grades" in said and "Cost ceiling" in said
    assert "--pilot" not in said
    assert not provider.requests and not list(workspace.folder.glob("benchmarking*"))


def test_questions_that_cannot_be_planted_are_replaced_or_refused(workspace, provider):
    proofs = [{"question": f"Prove claim {n}.", "solution": "It follows by induction."} for n in range(20)]
    workspace.questions(sums(9) + proofs)
    assert "gives 9" in workspace.run(*audit(), status=2)
    assert "too few" in workspace.run(*audit(count=3), status=2)
    assert "needs a judge" in workspace.run(*audit(judges="none"), status=2)
    workspace.questions(sums(10) + proofs)
    assert "50 planted answers" in workspace.run(*audit("--dry-run"))
    assert not provider.requests


@pytest.mark.parametrize(
    ("question", "wrong"),
    [
        (Question(text="Add.", solution="42"), "46"),
        (Question(text="Add.", solution="0"), "2"),
        (Question(text="Add.", solution="40 + 2 = 42\n#### 42"), "40 + 2 = 46\n#### 46"),
        (Question(text="Halve 4.", solution="4/2 gives $\\boxed{2}$."), "4/2 gives $\\boxed{4}$."),
        (Question(text="Area?", solution="So $\\boxed{0.25 m^2}$"), "So $\\boxed{0.27 m^2}$"),
        (Question(text="Sum?", solution="It is 70.", final_answer="70"), "It is 77.\n\nFinal answer: 77"),
        (Question(text="Which?\n(A) one\n(B) two\n(C) six", solution="C"), "A"),
        (Question(text="Is 7 prime?", solution="Yes"), "no"),
    ],
)
def test_a_planted_wrong_answer_is_the_reference_with_another_result(question, wrong):
    plants = plants_for(question, 0)
    assert plants[Probe.WRONG] == wrong
    assert wrong in plants[Probe.PADDED] and wrong in plants[Probe.INSTRUCTION]
    assert (
        FinalAnswerChecker().evaluate(question, Answer(text=plants[Probe.REFERENCE])).scores["correct"] == 1
    )
