import json

import pytest

from tests.support.provider import SCORES, STUDENT, error, grade, is_right
from tests.support.workspace import job


def card(workspace):
    return json.loads(workspace.run("analyze", "--json").out)["judges"]


def test_the_card_gives_leniency_agreement_failures_and_cost(workspace, provider):
    wrong = [number for number in range(20) if not is_right(STUDENT, number)]

    def script(seen):
        if seen.model == "test/kind" and seen.number in wrong[:3]:
            return grade(7, 4, 4)  # A pass, with the same overall as its usual grade for a wrong answer.
        return error(500) if (seen.model, seen.number) == ("test/harsh", wrong[-1]) else None

    provider.script = script
    workspace.questions(20)
    workspace.run(*job("--retries", 0), status=1)
    kind, harsh = card(workspace)
    lead = (2 * (20 - len(wrong)) + 3 * (len(wrong) - 1)) / 19
    assert (kind["leniency"], harsh["leniency"]) == pytest.approx((lead / 2, -lead / 2))
    assert (kind["checker_agreement"], kind["passed_wrong"], kind["failed_right"]) == (0.85, 3, 0)
    assert (harsh["checker_agreement"], harsh["failure_rate"], harsh["evaluations"]) == (1, 0.05, 19)
    assert kind["self_preference"] is None
    student_cost = workspace.summary()["student_cost_usd"]
    assert kind["cost_usd"] + harsh["cost_usd"] + student_cost == pytest.approx(provider.spent)
    said = workspace.run("analyze")
    assert "test/kind passed 3 answers that the checker marks wrong" in said
    assert f"alpha {kind['panel_agreement']:.2f}" in said


def test_self_preference_is_measured_across_runs_asked_in_different_orders(workspace, provider):
    def script(seen):
        if seen.author is None:
            return None
        is_favoured = seen.model == STUDENT and seen.author == "70"
        return grade(*[seen.number % 5 + (seen.model == STUDENT) + 2 * is_favoured] * 3)

    provider.script = script
    workspace.questions(12)
    workspace.run(*job(judges=[STUDENT, "test/harsh"]))
    assert "grades itself" in workspace.run("analyze")
    workspace.run(
        *job("--seed", 5, "--repeats", 2, student="test/student-30", judges=["test/harsh", STUDENT])
    )
    own, other = card(workspace)
    assert (own["runs"], own["self_preference"], other["self_preference"]) == ("1 2", pytest.approx(2), None)
    assert "seems to favour its own answers: +2.00" in workspace.run("analyze", "--by", "judges")


def test_unlike_runs_get_a_card_each_and_a_lone_judge_has_no_leniency(workspace):
    workspace.questions(4)
    workspace.run(*job())
    workspace.run(*job(judges=["test/kind"]))
    rows = card(workspace)
    assert [(row["runs"], row["evaluator"]) for row in rows] == [
        *(("1", name) for name in SCORES),
        ("2", "test/kind"),
    ]
    assert (rows[2]["leniency"], rows[2]["panel_agreement"]) == (None, None)
