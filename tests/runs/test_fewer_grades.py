import json
import re
from collections import Counter, defaultdict

import numpy as np
import pytest

from markscheme.analysis.statistics.dealt_judges import dealt_question_means
from markscheme.analysis.statistics.means import mean_interval
from tests.support.provider import JUDGES, STUDENT, Says, error, sums
from tests.support.workspace import assert_true_figures, job

KIND, HARSH = JUDGES


@pytest.mark.both_databases
def test_judges_are_dealt_alike_in_every_run_and_a_resume_fills_in_the_panel(workspace):
    workspace.questions(20)
    judged = defaultdict(list)
    workspace.provider.script = lambda seen: (
        judged[seen.number].append(seen.model) if seen.model in JUDGES else None
    )
    students = "test/student-0,test/student-100"
    said = workspace.run(*job("--judges-per-answer", 1, "--max-cost", 5, student=students))
    assert "40 answers and 40 grades" in said
    assert Counter(tuple(models) for models in judged.values()) == {(KIND, KIND): 10, (HARSH, HARSH): 10}
    row = workspace.summary()
    assert_true_figures(row, 20, "test/student-100")
    assert (row["graded"], row["expected_evaluations"], row["owed"]) == (20, 20, 0)
    assert "not measured" in workspace.run("analyze", "--by", "judges")
    assert "Nothing is owed" in workspace.run("run", "--resume")
    workspace.run("run", "--resume", "--judges-per-answer", 2)
    assert all(Counter(models) == {KIND: 2, HARSH: 2} for models in judged.values())


def test_a_dealt_judges_failure_is_counted_and_a_race_does_not_wait_for_judges_not_dealt(workspace):
    workspace.questions(60)
    students = "test/student-0,test/student-100"
    workspace.run(*job("--judges-per-answer", 1, "--until-decided", student=students))
    assert workspace.summary()["answered"] < 60
    workspace.provider.script = lambda seen: (
        error(500) if (seen.number, seen.model in JUDGES) == (0, True) else None
    )
    assert "1 left out" in workspace.run(
        *job("--judges-per-answer", 1, "--limit", 4, "--retries", 0), status=1
    )


@pytest.mark.parametrize("questions", [15, 120])
def test_the_interval_covers_the_whole_panels_mean(questions):
    draw, leniency, trials = np.random.default_rng(0), np.array([-2.0, 0.5, 1.5]), 1500
    is_dealt = np.arange(questions)[:, None] % 3 == np.arange(3)
    covered = width = 0
    for _ in range(trials):
        scores = draw.normal(5, 1, (questions, 1)) + leniency + draw.normal(0, 0.5, (questions, 3))
        estimate = mean_interval(dealt_question_means(np.where(is_dealt, scores, np.nan)[:, None, :]))
        covered += estimate.low <= 5 <= estimate.high
        width += (estimate.high - estimate.low) / trials
    assert 0.93 <= covered / trials <= 0.97
    assert width < 2 * 2.2 * 1.12 / questions**0.5  # Leniency left in would make it 1.6 times as wide.


PROSE = "Plants make their own food from light, water and the gases of the air"


@pytest.fixture
def settling(workspace):
    """Three answers that the checker marks, two that it cannot, and one with no reference."""
    rows = [{**row, "response": "1000"} for row in sums(3)]
    rows += [
        {"question": f"Item {n}: explain it.", "solution": PROSE, "response": f"Like so, {n}."}
        for n in (7, 8)
    ]
    workspace.write("held.json", [*rows, {"question": "Item 9: a poem?", "response": "No."}])
    asked = []

    def replying(replies):
        workspace.provider.script = lambda seen: asked.append(seen.number) or replies[seen.number]
        return asked

    return replying


def test_a_model_settles_only_what_the_checker_cannot_and_is_named_for_it(workspace, settling):
    asked = settling({7: Says('{"feedback": "Alike.", "correct": true}'), 8: Says("No.")})
    workspace.run("run", "--answers", "held.json")
    said = workspace.run("run", "--resume", "--settle-with", KIND, "--max-cost", 1)
    assert f"{KIND} marked 2 answers" in said
    row = workspace.summary()
    assert (sorted(asked), row["accuracy"], row["settled"], row["cannot_say"], row["overall"]) == (
        [7, 8],
        0.4,
        2,
        1,
        None,
    )
    marks = [(row["correct"], row["marked_by"]) for row in workspace.export()["answers"]]
    assert marks[2:] == [("0", "final_answer"), ("1", KIND), ("0", KIND), ("", "")]
    assert json.loads(workspace.run("compare", "--json").out)["runs"][0]["score"] == 0.4
    for change in (("--settle-with", "none"), ("--settle-with", KIND), ("--answers", "held.json")):
        workspace.run("run", "--resume", *change)
    assert (len(asked), workspace.summary()["accuracy"]) == (2, 0.4)


def test_a_decision_says_what_a_model_marked_and_what_has_no_score(workspace, settling):
    settling({7: Says("Yes."), 8: Says("Yes.")})
    workspace.run("run", "--answers", "held.json", "--settle-with", KIND)
    decision = json.loads(workspace.run("compare", "--json", "--good-enough", "50%").out)["decision"]
    assert "This leaves out 1 answer with no score" in decision and "A model marked 2 answers" in decision


def test_an_unreadable_settlement_is_a_failure_and_no_mark(workspace, settling):
    settling({7: Says('{"feedback": "Half.", "correct": 0.5}'), 8: Says("Yes and no.")})
    workspace.run("run", "--answers", "held.json", "--settle-with", KIND, status=1)
    row = workspace.summary()
    assert (row["accuracy"], row["failed_evaluations"]) == (pytest.approx(1 / 3), 2)


def test_the_ceiling_allows_for_settling_every_answer(workspace):
    workspace.questions(4)
    said = workspace.run(*job("--settle-with", KIND, "--dry-run", judges=[]))
    assert f"{KIND} evaluator 4" in " ".join(said.out.split())
    assert STUDENT in said


def test_a_run_ends_with_what_it_spent_and_what_each_saving_gave(workspace):
    workspace.questions(80)
    students = "test/student-0,test/student-100"
    savings = ("--until-decided", "--gap", "2%", "--judges-per-answer", 1, "--service-tier", "flex")
    [line] = [
        line
        for line in workspace.run(*job(*savings, student=students)).out.splitlines()
        if line.startswith("Spent")
    ]
    spent, by_stopping, by_dealing, by_flex = map(float, re.findall(r"\$([\d.]+\d)", line))
    assert (spent, by_flex) == pytest.approx((workspace.provider.spent,) * 2, abs=1e-4)
    workspace.run(*job(student=students))
    in_full = workspace.provider.spent - spent
    assert 2 * (spent + by_stopping + by_dealing) == pytest.approx(in_full, rel=0.05)
