import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import parse

import pytest
import yaml

import markscheme
from tests.support.needs import ROOT
from tests.support.provider import JUDGES, error, sums
from tests.support.schemes import examiner
from tests.support.workspace import job

PERFECT, GOOD, WEAK = "test/student-100", "test/student-80", "test/student-30"
FILE = "baseline.json"
AGAINST = ("--fail-if-worse-than", FILE)
ELSEWHERE = ("--db", "other.db")
REPORTED = ("--junit", "out/gates.xml", "--summary", "out/gates.md")


def save(workspace, questions=20, student=PERFECT, judges=()):
    workspace.questions(questions)
    workspace.run(*job("--label", "main", student=student, judges=judges))
    workspace.run("baseline", "save", "main", FILE)
    return Path(FILE).read_text(encoding="utf-8")


def get_wrong(provider, count):
    provider.script = lambda seen: "It is \\boxed{0}." if seen.number < count else None


def verdicts(workspace, *flags):
    """Of run 2, against run 1 and against the file."""
    found = []
    for name, called in ((1, "run 1"), (FILE, FILE)):
        said = workspace.run("compare", 2, "--json", "--fail-if-worse-than", name, *flags, status=None)
        gate = json.loads(said.out)["gates"][-1]
        found.append((said.status, gate["reason"].replace(called, "it")))
    return found


def failures():
    cases = parse("out/gates.xml").iter("testcase")  # noqa: S314
    return {case.get("name"): failure.text for case in cases for failure in case.iter("failure")}


def test_a_baseline_is_read_in_whatever_order_a_tool_has_put_its_keys(workspace):
    workspace.write(FILE, dict(reversed(json.loads(save(workspace, 6)).items())))
    assert "the same as baseline.json's" in workspace.run("compare", *AGAINST)


def test_a_file_gives_the_verdict_and_interval_of_the_stored_run(workspace):
    save(workspace, 24, GOOD, JUDGES)
    workspace.run(*job("--seed", 5, student=WEAK))
    for by in ("accuracy", "overall", "correctness"):
        stored, saved = verdicts(workspace, "--by", by)
        assert stored == saved
        assert saved[0] == 3
        assert re.match(rf"{by} is below it's by .* \(.* to .*\) on 24 questions", saved[1])


@pytest.mark.parametrize("fallen", [4, 7])
def test_so_it_does_for_marks_that_fall_by_thirds(workspace, provider, fallen):
    provider.script, scheme = examiner, "1. [1] alpha\n2. [1] beta\n3. [1] gamma"
    for lost in (0, fallen):
        held = [["alpha", "beta", "gamma"][: 1 + n % 3 - (n < lost)] for n in range(12)]
        rows = [
            {"question": f"Q{n}?", "mark_scheme": scheme, "response": " ".join(["So", *words])}
            for n, words in enumerate(held)
        ]
        answers = ("--answers", workspace.write("a.json", rows))
        workspace.run("run", *answers, "--marking", "scheme", "--evaluator-models", JUDGES[0])
    workspace.run("baseline", "save", 1, FILE)
    stored, saved = verdicts(workspace)
    assert stored == saved
    assert (saved[0], saved[1][:14]) == (3 if fallen == 7 else 0, "marks is below")


def test_so_it_does_for_a_run_that_stopped_early_though_that_cannot_be_saved(workspace):
    save(workspace, 40)
    workspace.run(*job("--until-decided", student=f"{WEAK},{PERFECT}", judges=()))
    stored, saved = verdicts(workspace)
    assert stored == saved
    assert "stop early" in workspace.run("baseline", "save", 2, FILE, status=2)


def test_the_file_changes_only_in_the_lines_whose_scores_did(workspace, provider):
    first = save(workspace, 6)
    assert "boxed" not in first
    assert list(json.loads(first)["scored_by"]) == ["accuracy"]
    get_wrong(provider, 1)
    workspace.run(*job("--label", "main", "--seed", 9, *ELSEWHERE, student=PERFECT, judges=()))
    workspace.run("baseline", "save", "main", FILE, *ELSEWHERE)
    lines = zip(first.splitlines(), Path(FILE).read_text(encoding="utf-8").splitlines(), strict=True)
    (changed,) = [new for old, new in lines if old != new]
    assert "Item 0" in changed
    assert '"accuracy": 0.0' in changed


def test_saving_refuses_an_unfinished_run_and_another_kind_of_file(workspace):
    text = save(workspace, 4)
    for name in ("data/questions.json", "benchmarking.db", "data"):
        assert "not a baseline" in workspace.run("baseline", "save", 1, name, status=2)
    assert json.loads(Path("data/questions.json").read_text(encoding="utf-8")) == sums(4)
    workspace.run(*job("--pilot", 2, judges=()))
    assert "only a pilot" in workspace.run("baseline", "save", 2, FILE, status=2)
    workspace.write(FILE, f"<<<<<<< ours\n{text}=======\n{text}>>>>>>> theirs\n")
    workspace.run("baseline", "save", 1, FILE)
    assert Path(FILE).read_text(encoding="utf-8") == text


def test_whatever_cannot_be_applied_or_written_is_refused_before_spending(workspace, provider):
    text, judge = save(workspace, 3, judges=JUDGES[:1]), JUDGES[:1]
    sold, lines = provider.sold, text.splitlines(keepends=True)
    for content, words in [
        (text[:-30], "is damaged"),
        (text.replace('"accuracy": 1.0', '"accuracy": "high"'), "questions.0.scores.accuracy"),
        ("".join([*lines[:-3], lines[-4], *lines[-3:]]), "twice"),
        ("".join([*lines[:4], "<<<<<<< HEAD\n", *lines[4:]]), "line 5: a merge conflict"),
        (text.replace('"format": 1', '"format": 2'), "newer markscheme"),
        ("[]", "not a baseline"),
    ]:
        workspace.write(FILE, content)
        assert words in workspace.run(*job(*AGAINST, judges=judge), status=2)
    Path(FILE).write_text(text, encoding="utf-16", newline="\r\n")
    workspace.write("others/q.json", sums(3, start=50))
    rubric = ROOT / "prompts/evaluation_prompt.md"
    workspace.write("rubric.md", rubric.read_text(encoding="utf-8") + "\nBe strict.")
    for arguments, words in [
        (job(*AGAINST, judges=JUDGES[1:]), f"and this run from {JUDGES[1]}"),
        (job(*AGAINST, judges=()), "this run has no judge"),
        (job(*AGAINST, "--evaluation-prompt", "rubric.md", judges=judge), "another rubric"),
        (job(*AGAINST, judges=judge, data="others"), "No question of this run"),
        (job(*AGAINST, "--max-drop", 10, judges=judge), "runs from 0 to 10"),
        (job("--fail-if-worse-than", "gone.json"), "Cannot read the baseline gone.json"),
        (job("--max-drop", "2%"), "needs a baseline"),
        (job("--junit", f"{FILE}/gates.xml"), "Give --junit another file"),
        (job("--summary", "data/"), "--summary"),
        (job("--summary", "benchmarking.db"), "would overwrite"),
    ]:
        assert words in workspace.run(*arguments, status=2)
    assert (provider.sold, workspace.summary()["run"]) == (sold, 1)


def test_a_label_is_preferred_to_a_file_and_unmatched_questions_are_counted(workspace):
    workspace.write("main", save(workspace, 8))
    workspace.questions(sums(9, start=2))
    said = workspace.run(*job("--fail-if-worse-than", "main", student=PERFECT, judges=()))
    assert "3 questions here and 2 in run 1" in said
    assert f"3 questions here and 2 in {FILE}" in workspace.run("compare", 2, *AGAINST)


def test_max_drop_tolerates_a_clear_drop_up_to_its_size_and_says_what_it_cannot_see(workspace, provider):
    save(workspace, 40)
    assert "detect a drop of 5 points: about 157 would" in workspace.run(
        "compare", *AGAINST, "--max-drop", "5%"
    )
    assert "too few" not in workspace.run("compare", *AGAINST, "--max-drop", "20%")
    get_wrong(provider, 8)
    gated = job(*AGAINST, *ELSEWHERE, "--max-drop", "19%", student=PERFECT, judges=())
    assert "more than the 19 points tolerated" in workspace.run(*gated, status=3)
    assert "within the 20 points" in workspace.run("compare", *AGAINST, *ELSEWHERE, "--max-drop", 0.2)


def test_a_percentage_is_a_share_of_a_judges_scale(workspace):
    save(workspace, 12, judges=JUDGES[:1])
    assert "a drop of 0.5:" in workspace.run("compare", *AGAINST, "--max-drop", "5%")


@pytest.mark.both_databases
def test_a_failed_gate_is_written_out_whole_and_text_stays_text(workspace, provider, monkeypatch):
    awkward = " \x1b\uffff @someone #12 <b>|[a](https://x.test)"
    save(workspace, [row | {"question": row["question"] + awkward} for row in sums(14)])
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", workspace.write("page.md", "Earlier step\n"))
    get_wrong(provider, 12)
    workspace.run(*job(*AGAINST, *REPORTED, "--label", "a\x01<b>", student=PERFECT, judges=()), status=3)

    assert list(failures()) == ["fail_if_worse_than"]
    assert "@someone #12 <b>" in failures()["fail_if_worse_than"]
    summary = Path("out/gates.md").read_text(encoding="utf-8")
    assert Path("page.md").read_text(encoding="utf-8") == f"Earlier step\n\n{summary}"
    assert re.search(r"(?s)FAILED.*85.7 points \(.* to .*Cost: \\\$0.*12 questions got worse", summary)
    assert summary.count("Item ") == 10
    assert not re.search(r"@\w|#\d|<b>|\]\(h.*://|\x1b", summary)
    workspace.run("report", 2)
    assert "85.7 points" in Path("reports/report.html").read_text(encoding="utf-8")
    assert "FAILED" in Path("reports/summary.md").read_text(encoding="utf-8")


def test_owed_work_is_a_failure_even_with_no_gate(workspace, provider):
    workspace.questions(3)
    provider.script = lambda seen: error(500) if seen.number == 1 else None
    workspace.run(*job("--retries", 0, *REPORTED, judges=()), status=1)
    assert "still owed" in failures()["complete"]
    provider.script = lambda seen: None
    workspace.run("run", "--resume")
    workspace.run("compare", *REPORTED)
    assert failures() == {}


def test_a_gate_says_when_answers_were_reused(workspace):
    save(workspace, 6)
    said = workspace.run(*job(*AGAINST, *REPORTED, "--reuse", student=PERFECT, judges=()))
    assert re.search(r"Gate passed .*6 answers reused", " ".join(said.err.split()))
    assert "6 answers reused" in Path("out/gates.md").read_text(encoding="utf-8")


def test_python_saves_a_baseline_and_the_commands_in_its_failure_work(workspace):
    def run(student):
        return markscheme.Experiment(sums(20), student).run(quiet=True)

    run(PERFECT).save_baseline(Path(FILE))
    worse = run(WEAK)
    worse.gate(fail_if_worse_than=Path(FILE), max_drop="90%")
    with pytest.raises(
        AssertionError, match=r"(?s)fail_if_worse_than, for run 2.*100.0% -> 0.0%  Item"
    ) as raised:
        worse.gate(fail_if_worse_than=FILE, max_drop=0.1)
    for command in re.findall(r": markscheme (.*)", str(raised.value)):
        workspace.run(*shlex.split(command))
    worse.gate(fail_if_worse_than=FILE)
    with pytest.raises(markscheme.MarkschemeError, match="one run"):
        run([PERFECT, WEAK]).save_baseline(FILE)


def test_the_example_passes_until_its_application_is_broken(workspace):
    shutil.copytree(ROOT / "examples/ci", ".", dirs_exist_ok=True)
    steps = yaml.safe_load(Path("workflow.yml").read_text(encoding="utf-8"))["jobs"]["gate"]["steps"]
    (command,) = [shlex.split(s["run"])[1:] for s in steps if s.get("run", "").startswith("markscheme")]
    workspace.run(*command)
    assert Path(steps[-1]["with"]["path"]).exists()
    workspace.run("baseline", "save", "converter", "again.json")
    saved, again = (json.loads(Path(name).read_text(encoding="utf-8")) for name in (FILE, "again.json"))
    assert saved["questions"] == again["questions"]
    assert workspace.folder.name not in str(again)

    def run_pytest():
        words = [sys.executable, "-m", "pytest", "test_converter.py", "--basetemp", "scratch"]
        alone = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(words, capture_output=True, text=True, check=False, env=alone).stdout

    assert "1 passed" in run_pytest()
    workspace.write("converter.py", Path("converter.py").read_text(encoding="utf-8").replace("60", "6"))
    workspace.run(*command, status=3)
    said = run_pytest()
    assert "22 questions got worse" in said
    assert "raise_if_failed" not in said
