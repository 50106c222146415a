"""What must be said beside a figure, in every place that shows it."""

import json
import re

import pytest

from tests.support.provider import JUDGES, STUDENT, error, grade, is_right
from tests.support.workspace import job

DOUBT = "Do not rely on the scores from test/kind"


def written(workspace, name):
    return " ".join((workspace.folder / name).read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        (("--temperature", 0), ("--temperature", 0.7), ("temperature 0", "temperature 0.7")),
        ((), ("--reasoning-effort", "high"), ("default effort", "effort high")),
        (("--max-tokens", 500), ("--max-tokens", 900), ("token limit 500", "token limit 900")),
        (("--student-prompt", "plain.md"), ("--student-prompt", "careful.md"), ("plain", "careful")),
    ],
)
def test_runs_that_differ_in_a_setting_are_all_compared_and_told_apart(workspace, first, second, names):
    workspace.questions(4)
    workspace.write("plain.md", "{{ question }}")
    workspace.write("careful.md", "Take care. {{ question }}")
    for flags in (first, second, second):
        workspace.run(*job(*flags, judges=()))
    names = [f"{STUDENT} ({name})" for name in names]

    said = workspace.run("compare", "--json")
    compared = json.loads(said.out)
    assert {run["run"]: run["label"] for run in compared["runs"]} == {1: names[0], 3: names[1]}
    assert "later run of the same name: run 2" in said
    assert [row["name"] for row in workspace.export()["summary"]] == [*names, names[1]]
    assert names[0] in workspace.run("runs", "show", names[0])
    assert all(name in workspace.run("analyze") for name in names)


def test_a_label_that_the_user_gave_means_its_latest_run(workspace):
    workspace.questions(4)
    for temperature in (0, 1):
        workspace.run(*job("--label", f"{STUDENT} mine", "--temperature", temperature, judges=()))
    assert [run["run"] for run in json.loads(workspace.run("compare", "--json").out)["runs"]] == [2]


@pytest.mark.parametrize("score", [10, 0])
def test_a_judge_that_the_checker_contradicts_is_named_before_its_score_everywhere(
    workspace, provider, score
):
    provider.script = lambda seen: grade(score, score, score) if seen.model in JUDGES else None
    workspace.questions(20)
    closing = workspace.run(*job(student="test/student-50", judges=JUDGES[:1])).out
    report = workspace.run("report").out
    places = [
        *(closing, report, written(workspace, "reports/summary.md")),
        written(workspace, "reports/report.html").partition("<body>")[2],
        written(workspace, next(workspace.folder.glob("benchmarking/*/summary.md"))),
        *(workspace.run(*command).out for command in (["analyze"], ["analyze", "--history"], ["compare"])),
        workspace.run("runs", "show", 1).out,
    ]
    for text in places:
        assert 0 <= text.find(DOUBT) < re.search(rf"(?<![$\d]){score}\.00(?! s)", text).start()
    assert DOUBT in workspace.export()["summary"][0]["judge_warning"]
    assert DOUBT in json.loads(workspace.run("compare", "--json").out)["warnings"][0]
    assert "checker plainly contradicts test/kind" in workspace.run("compare", "--fail-under", 0)
    assert DOUBT not in workspace.run("compare", "--by", "accuracy")


def test_the_decision_goes_by_the_checker_when_every_judge_is_in_doubt(workspace, provider):
    def contrary(seen):
        if seen.model != JUDGES[0]:
            return None
        score = 0 if is_right(f"student-{seen.author}", seen.number) else 10
        return grade(score, score, score)

    def compared(*flags):
        return json.loads(workspace.run("compare", "--json", *flags).out)

    provider.script = contrary
    workspace.questions(20)
    closing = workspace.run(*job(student="test/student-20,test/student-90", judges=JUDGES[:1]))
    for said in (closing, workspace.run("compare"), workspace.run("report")):
        assert "Use test/student-90: 90% right" in said
        assert "This goes by the checker's marks" in said
        assert DOUBT in said
    assert (compared()["by"], compared()["pick"]) == ("accuracy", "test/student-90")
    for chosen in (["--by", "overall"], ["--gap", "0.5"]):
        assert (compared(*chosen)["by"], compared(*chosen)["pick"]) == ("overall", "test/student-20")
        assert compared(*chosen)["decision"].startswith("A judge is in doubt")
    workspace.run("run", "--resume", "--evaluator-models", ",".join(JUDGES))
    assert compared()["by"] == "overall"


def test_a_judge_that_differs_from_the_checker_now_and_then_is_not_doubted(workspace, provider):
    provider.script = lambda seen: grade(0, 0, 0) if seen.model in JUDGES and seen.number < 3 else None
    workspace.questions(40)
    assert DOUBT not in workspace.run(*job(judges=JUDGES[:1]))


def test_answers_left_out_are_counted_beside_the_score(workspace, provider):
    provider.script = lambda seen: error(403, "Flagged by moderation") if seen.number % 2 else None
    workspace.questions(10)
    closing = workspace.run(*job(student="test/student-100", judges=()))
    workspace.run("report")
    for said in (closing, *map(workspace.run, ("analyze", "compare")), workspace.run("analyze", "--history")):
        assert "100.0% (57–100), 5 left out" in said
    assert "100.0% (57–100), 5 left out" in written(workspace, "reports/report.html")
    assert "with 5 answers left out" in workspace.run("compare", "--fail-under", "90%", "--max-failed", 5)
    assert json.loads(workspace.run("compare", "--json").out)["runs"][0]["left_out"] == 5


def test_a_run_whose_every_answer_failed_for_good_exits_1(workspace, provider):
    provider.script = lambda seen: error(403, "Flagged by moderation") if seen.model == STUDENT else None
    workspace.questions(3)
    said = workspace.run(*job(student=f"test/student-100,{STUDENT}", judges=()), status=1)
    assert "Every answer of run 2 failed" in said
