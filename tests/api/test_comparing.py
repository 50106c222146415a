import json
import re
import shlex

import pytest
from scipy.stats import ttest_rel
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from tests.support.provider import JUDGES, SCORES, Says, error, is_right, sums, total
from tests.support.workspace import job

KIND, HARSH = JUDGES
WEAK, GOOD, ALMOST = "test/student-30", "test/student-80", "test/student-78"


def compared(workspace, *arguments):
    return json.loads(workspace.run("compare", "--json", *arguments).out)


def overall(student, count, judge=KIND):
    return [sum(SCORES[judge][not is_right(student, number)]) / 3 for number in range(count)]


def test_gaps_are_paired_corrected_and_put_into_a_sentence(workspace):
    workspace.provider.offer(ALMOST)
    workspace.questions(100)
    workspace.run(*job(student=f"{WEAK},{GOOD},{ALMOST}", judges=[KIND]))

    found = compared(workspace, "--gap", "0.25")
    assert [(pair["a"], pair["b"], pair["winner"]) for pair in found["pairs"]] == [
        (GOOD, ALMOST, None),
        (GOOD, WEAK, GOOD),
        (ALMOST, WEAK, ALMOST),
    ]
    tests = [ttest_rel(overall(student, 100), overall(WEAK, 100)) for student in (GOOD, ALMOST)]
    two_wins_by_the_sign_test = 0.5
    adjusted = multipletests([two_wins_by_the_sign_test, *(test.pvalue for test in tests)], method="holm")[1]
    assert [pair["p_adjusted"] for pair in found["pairs"]] == pytest.approx(adjusted, rel=1e-6, abs=0)
    widest = found["pairs"][1]
    assert (widest["low"], widest["high"]) == pytest.approx(tests[0].confidence_interval())
    # The first of three pairs must pass at a third of the usual 5%.
    deciding = (widest["deciding_low"], widest["deciding_high"])
    assert deciding == pytest.approx(tests[0].confidence_interval(1 - 0.05 / 3))
    spread = widest["difference"] / tests[0].statistic * 10
    assert widest["questions_needed"] == pytest.approx(
        TTestPower().solve_power(0.25 / spread, None, 0.05, 0.8), abs=3
    )
    assert [(run["best_rank"], run["worst_rank"]) for run in found["runs"]] == [(1, 2), (1, 2), (3, 3)]

    said = workspace.run("compare")
    assert said.out.count("cannot be told apart") == 1
    assert found["verdict"] == (
        f"{GOOD} and {ALMOST} cannot be told apart on 100 questions; "
        f"{GOOD} beats {WEAK} by 2.00 (1.51 to 2.49)."
    )
    parted = {n for n in range(100) if is_right(GOOD, n) != is_right(ALMOST, n)}
    assert set(map(int, re.findall(r"Item (\d+):", said.out))) == parted
    assert compared(workspace, "--by", "accuracy")["pairs"][1]["difference"] == pytest.approx(0.5)
    assert compared(workspace, "--by", "clarity")["pairs"][1]["difference"] == pytest.approx(0.5)
    assert "Choose from overall, correctness" in workspace.run("compare", "--by", "wit", status=2)
    for gap in ("0", "11", "nan", "wide"):
        assert "--gap is" in workspace.run("compare", "--gap", gap, status=2)


def test_a_gap_stays_on_the_scale(workspace):
    workspace.questions(4)
    workspace.provider.script = lambda seen: (
        f"\\boxed{{{total(seen.number) + (seen.model == WEAK and seen.number < 2)}}}"
    )
    workspace.run(*job(student=f"{WEAK},{GOOD}", judges=()))

    (pair,) = compared(workspace)["pairs"]
    assert (pair["difference"], pair["deciding_high"]) == (0.5, 1)
    assert "50.0 (-34.2 to 100.0)" in workspace.run("compare")
    workspace.run("baseline", "save", GOOD, "baseline.json")
    for baseline in (GOOD, "baseline.json"):
        assert "(-34.2 to 100.0)" in workspace.run("compare", WEAK, "--fail-if-worse-than", baseline)


def test_questions_are_matched_by_content_and_only_shared_ones_count(workspace):
    workspace.questions(40)
    workspace.run(*job("--label", "first", judges=()))
    edited = sums(40, start=10)[::-1]
    edited[-1]["solution"] = "$\\boxed{1}$"
    workspace.questions(edited)
    workspace.run(*job("--label", "second", "--seed", 5, judges=()))

    found = compared(workspace, "first", "second")
    assert (found["questions"], found["pairs"][0]["difference"]) == (29, 0)
    assert found["runs"][0]["score"] == found["runs"][1]["score"]
    assert "Only the 29 that they all share" in workspace.run("compare", "first,second")
    by_default = workspace.run("compare")
    assert "no run on the latest questions: first" in by_default
    assert "\nsecond scores" in f"\n{by_default.out}".partition("Score, with")[0]

    workspace.questions(sums(3, start=500))
    workspace.run(*job("--label", "third", judges=()))
    assert "--like RUN" in workspace.run("compare", "first", "third", status=2)


def test_a_lenient_judge_on_one_side_makes_no_gap(workspace):
    workspace.questions(12)
    workspace.run(*job("--label", "kindly", judges=[KIND]))
    workspace.run(*job("--label", "harshly", judges=[HARSH]))

    refusal = workspace.run("compare", status=2)
    assert "share no judge" in refusal
    assert compared(workspace, "--by", "accuracy")["pairs"][0]["winner"] is None
    sold = workspace.provider.sold
    workspace.run(*shlex.split(re.search(r"`markscheme (.*?)`", refusal.err)[1]))
    assert workspace.provider.sold == sold + 12

    found = compared(workspace)
    assert found["pairs"][0]["difference"] == 0
    assert found["warnings"] == [f"The runs had different judges. Only the grades of {HARSH} are compared."]


def test_it_names_what_differs_and_what_is_missing(workspace):
    workspace.questions(12)
    workspace.run(*job("--label", "before", judges=()))
    workspace.write("terse.md", "Briefly: {{ question }}")
    workspace.provider.script = lambda seen: (
        error(400, "Flagged by moderation")
        if seen.number == 3
        else Says("So", host="Elsewhere", finish="length")
    )
    more = ("--label", "after", "--student-prompt", "terse.md", "--temperature", 0.5)
    workspace.run(*job(*more, student=GOOD, judges=()), status=None)

    found = compared(workspace)
    assert set(found["differences"]) == {"model", "prompt", "temperature", "serving host", "cut-off answers"}
    said = workspace.run("compare")
    assert "TestHost (run 1); Elsewhere (run 2)" in said
    assert "Both the model and the prompt differ" in said
    assert "left out of the scores: after" in said


def test_the_frontier_goes_by_the_students_own_cost_and_leaves_out_unknowns(workspace):
    prices = {"test/student-90": 0.01, "test/student-60": 0.02, "test/student-30": 0.001}
    provider = workspace.provider
    provider.catalogue["test/student-100"] = {"id": "test/student-100"}
    provider.script = lambda seen: Says(
        provider.usual(seen),
        reports_cost=False,
        usage={"cost": prices[seen.model]} if seen.model in prices else {},
    )
    workspace.questions(10)
    workspace.run(*job(student=",".join([*prices, "test/student-100"]), judges=[KIND]))

    runs = {run["label"]: run for run in compared(workspace)["runs"]}
    assert {label for label in runs if runs[label]["on_frontier"]} == {"test/student-90", "test/student-30"}
    assert runs["test/student-90"]["cost_per_thousand_usd"] == pytest.approx(10)
    assert runs["test/student-100"]["cost_per_thousand_usd"] is None


def test_eight_runs_fit_one_screen_and_all_shows_every_pair(workspace):
    workspace.questions(10)
    students = ",".join(f"test/student-{skill}" for skill in range(20, 100, 10))
    workspace.run(*job("--label", "[bold]a long label for a sweep", student=students, judges=()))

    lines = workspace.run("compare").out.splitlines()
    assert sum(max(1, -(-len(line) // 100)) for line in lines) <= 40
    assert "More: --all." in lines
    assert len(re.findall(r" (?:yes|no) ", workspace.run("compare", "--all").out)) == 28


def test_a_run_with_no_scores_is_never_called_a_tie(workspace):
    workspace.questions(3)
    workspace.provider.script = lambda seen: error(413) if seen.model == WEAK else None
    workspace.run(*job(student=f"{GOOD},{WEAK}", judges=()), status=1)

    found = compared(workspace)
    assert found["verdict"] == f"{GOOD} has no scored question in common with {WEAK}."
    assert found["pairs"][0] | {"winner": None, "difference": None, "left_out": 3} == found["pairs"][0]
    assert "No answer has been given a score" in workspace.run("compare", WEAK)


def test_history_marks_only_a_change_beyond_noise(workspace):
    workspace.provider.offer(ALMOST)
    workspace.questions(40)
    for student in (GOOD, ALMOST, WEAK):
        workspace.run(*job("--label", "weekly", student=student, judges=()))
    workspace.run(*job("--label", "other", judges=()))
    workspace.questions(sums(3, start=500))
    workspace.run(*job("--label", "weekly", student=WEAK, judges=()))

    history = json.loads(workspace.run("analyze", "--history", "--run", "weekly", "--json").out)["history"]
    assert [(step["run"], step["direction"]) for step in history] == [
        (1, None),
        (2, None),
        (3, "down"),
        (5, None),
    ]
    assert history[2]["change"] == pytest.approx(history[2]["accuracy"] - history[1]["accuracy"])
    assert history[2]["change_low"] < history[2]["change"] < history[2]["change_high"] < 0
    said = workspace.run("analyze", "--history")
    assert "down, new model" in said
    assert "other questions" in said
