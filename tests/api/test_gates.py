import json

import pytest

from tests.support.provider import JUDGES, Says, error, sums, total
from tests.support.workspace import job

GOOD, ALMOST, WEAK = "test/student-80", "test/student-76", "test/student-30"


def test_fail_under_takes_a_score_or_a_percentage_of_accuracy(workspace):
    workspace.questions(20)
    workspace.run(*job("--fail-under", 9.1, student="test/student-100", judges=JUDGES[:1]), status=3)

    assert "overall 9.00 is not under 9.00" in workspace.run("compare", "--fail-under", 9)
    assert "9 is under 9.001" in workspace.run("compare", "--fail-under", 9.001, status=3)
    workspace.run("compare", "--fail-under", "100%")
    workspace.run("compare", "--fail-under", 8.5, "--by", "clarity", status=3)
    gates = json.loads(workspace.run("compare", "--json", "--fail-under", 10, status=3).out)["gates"]
    assert [gate["gate"] for gate in gates if not gate["passed"]] == ["fail_under"]
    workspace.run("run", "--resume", "--fail-under", 9.1, status=3)


def test_only_a_drop_beyond_noise_fails(workspace):
    workspace.provider.offer(ALMOST)
    workspace.questions(50)
    workspace.run(*job("--label", "nightly", student=GOOD, judges=()))
    assert "could never fail" in workspace.run("compare", "--fail-if-worse-than", "nightly", status=2)

    gated = ("--label", "nightly", "--fail-if-worse-than", "nightly")
    assert "within noise" in workspace.run(*job(*gated, student=ALMOST, judges=()))
    assert "accuracy is below run 2's" in workspace.run(*job(*gated, student=WEAK, judges=()), status=3)
    workspace.run("compare", "--fail-if-worse-than", 1, status=3)
    assert "above run 3's" in workspace.run("compare", 1, "--fail-if-worse-than", 3)


def test_failures_cannot_raise_a_run_over_the_bar(workspace):
    workspace.questions(10)
    workspace.provider.script = lambda seen: error(403, "Flagged by moderation") if seen.number < 2 else None
    workspace.run(*job(student="test/student-100", judges=()))

    assert "2 failures" in workspace.run("compare", "--fail-under", "50%", status=3)
    workspace.run("compare", "--max-failed", 1, status=3)
    workspace.run("compare", "--fail-under", "50%", "--max-failed", 2)


def test_answers_that_the_checker_cannot_mark_cannot_carry_a_run_through_a_gate(workspace):
    workspace.questions(20)
    workspace.run(*job(student="test/student-100", judges=()))
    workspace.provider.script = lambda seen: (
        Says(f"I get {total(seen.number)} apples and then 33 more pears") if seen.number < 8 else None
    )
    said = workspace.run(*job("--fail-under", "80%", student="test/student-100", judges=()), status=3)
    assert "if the 8 answers that the checker could not mark were wrong" in said
    workspace.run("compare", 2, "--fail-under", "60%")
    workspace.run("compare", 2, "--fail-under", "80%", "--max-failed", 7, status=3)
    workspace.run("compare", 2, "--fail-under", "80%", "--max-failed", 8)
    assert "could not mark" in workspace.run("compare", 2, "--fail-if-worse-than", 1, status=3)


@pytest.mark.parametrize(("proofs", "status"), [(3, 0), (4, 3)])
def test_proofs_stay_out_of_a_gates_accuracy_unless_they_are_most_of_the_questions(workspace, proofs, status):
    proof = "Both sides agree, so the claim holds in every case."
    workspace.questions(sums(3) + [row | {"solution": proof} for row in sums(proofs, 3)])
    workspace.run(*job("--fail-under", "90%", student="test/student-100", judges=()), status=status)


def test_an_unfinished_run_a_pilot_or_an_unfinished_baseline_never_passes(workspace):
    workspace.questions(10)
    lenient = ("--fail-under", 0, "--max-failed", 100)
    workspace.provider.script = lambda seen: error(500) if seen.number == 4 else None
    workspace.run(*job("--retries", 0, *lenient, judges=()), status=1)
    assert "still owed" in workspace.run("compare", *lenient, status=3)

    workspace.provider.script = lambda seen: None
    assert "only a pilot" in workspace.run(*job("--pilot", 3, *lenient, judges=()), status=3)
    assert "cannot be a baseline" in workspace.run("run", "--resume", "--fail-if-worse-than", 1, status=3)


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        (("--fail-under", 80), "runs from 0 to 10"),
        (("--fail-under", "high"), "Give a number"),
        (("--fail-if-worse-than", "nobody"), "has no run 'nobody'"),
        (("--fail-if-worse-than", 1), "share no judge"),
    ],
)
def test_a_gate_that_cannot_be_applied_buys_nothing_and_leaves_no_run(workspace, gate, words):
    workspace.questions(2)
    workspace.run(*job(judges=JUDGES[:1]))
    sold = workspace.provider.sold

    assert words in workspace.run(*job(*gate, judges=JUDGES[1:]), status=2)
    assert (workspace.provider.sold, workspace.summary()["run"]) == (sold, 1)


@pytest.mark.both_databases
def test_a_run_that_failed_a_gate_never_becomes_the_baseline_of_its_label(workspace):
    workspace.questions(40)
    workspace.run(*job("--label", "main", student=GOOD, judges=()))
    gated = ("--label", "main", "--fail-if-worse-than", "main")
    for _ in range(2):
        assert "below run 1's" in workspace.run(*job(*gated, student=WEAK, judges=()), status=3)
    assert "below run 1's" in workspace.run("run", "--like", "main", *gated[2:], status=3)

    workspace.run("compare", 4, "--fail-under", "10%")
    assert "run 1's" in workspace.run(*job(*gated, student=GOOD, judges=()))
    assert "above run 4's" in workspace.run("compare", 5, "--fail-if-worse-than", 4)


def test_a_gate_checked_by_compare_counts_too_and_a_label_with_no_good_run_is_refused(workspace):
    workspace.questions(10)
    workspace.run(*job("--label", "main", student=WEAK, judges=()))
    workspace.run("compare", "main", "--fail-under", "90%", status=3)
    said = workspace.run("run", "--like", "main", "--fail-if-worse-than", "main", status=2)
    assert "--fail-if-worse-than 1" in said
    assert workspace.provider.sold == 10


def test_a_gated_run_that_is_killed_is_no_baseline_until_it_has_passed(workspace, provider):
    workspace.questions(30)
    workspace.run(*job("--label", "main", student=GOOD, judges=()))
    provider.latency = 0.2
    gated = ("--label", "main", "--fail-if-worse-than", "main")
    process = workspace.start(*job(*gated, student=WEAK, judges=()))
    workspace.wait_until(lambda: provider.sold > 30, process)
    process.kill()
    process.wait()
    provider.latency = 0
    workspace.run("run", "--resume")
    assert "below run 1's" in workspace.run(*job(*gated, student=WEAK, judges=()), status=3)


def test_a_drop_within_noise_is_shown_with_an_interval_that_takes_in_no_drop(workspace, provider):
    workspace.questions(40)
    workspace.run(*job(student="test/student-100", judges=()))
    provider.script = lambda seen: "It is \\boxed{0}." if seen.number < 4 else None
    said = workspace.run("run", "--like", 1, "--fail-if-worse-than", 1)
    assert "by 10.0 points (-2.0 to 19.7) on 40 questions, which is within noise" in said
