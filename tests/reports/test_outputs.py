import io
import json
import shutil

import pytest
from rich.console import Console

from markscheme.database.batches import list_runs
from markscheme.reports.export import safe_cell
from markscheme.reports.live import LiveProgress
from tests.support.provider import JUDGES, STUDENT, grade, sums
from tests.support.workspace import job

HOSTILE = "[bold red]x[/] \x1b]0;title\x07 <img src=//x> ![i](http://x/i.png) | \u2028 :smile:"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "-x"])
def test_a_cell_that_a_spreadsheet_would_run_is_made_text(text):
    assert safe_cell(text) == "'" + text


@pytest.mark.parametrize("value", ["-8", "+2.50", "-1e5", "-1,200", "-5%", "007", "x = 2", "", -3, None])
def test_numbers_and_ordinary_text_are_left_alone(value):
    assert safe_cell(value) == value


@pytest.mark.both_databases
def test_exports_open_in_excel_with_models_text_made_safe(workspace, provider):
    provider.script = lambda seen: "=cmd|é" if seen.model == STUDENT else grade(1, 2, 3, feedback="@x")
    workspace.questions([{"question": "+a", "solution": "-8"}])
    workspace.run(*job())
    tables = workspace.export()
    assert [tables["answers"][0][name] for name in ("question", "solution", "answer")] == [
        "'+a",
        "-8",
        "'=cmd|é",
    ]
    assert tables["evaluations"][0]["feedback"] == "'@x"
    assert (workspace.folder / "export/answers.csv").read_bytes().startswith(b"\xef\xbb\xbfrun,")


@pytest.mark.both_databases
def test_the_folder_fills_as_results_arrive_and_can_be_rebuilt_alike(workspace, provider):
    def contents():
        (folder,) = (workspace.folder / "benchmarking").iterdir()
        return {
            p.name: sorted(p.read_text("utf-8").splitlines())
            for p in folder.iterdir()
            if p.name not in ("run.log", ".tally.json")
        }

    def has_lines():
        return any(path.stat().st_size for path in workspace.folder.glob("benchmarking/*/answers.jsonl"))

    def hold_the_last_question_until_lines_appear(seen):
        if seen.model == STUDENT and len(provider.asked(STUDENT)) == 8:
            workspace.wait_until(has_lines, seconds=60)
        return HOSTILE if seen.model == STUDENT else None

    provider.script = hold_the_last_question_until_lines_appear
    workspace.questions(8)
    workspace.run(*job("--retries", 0))
    appended = contents()
    assert [json.loads(line)["answer"] for line in appended["answers.jsonl"]] == [HOSTILE] * 8
    assert len(appended["evaluations.jsonl"]) == 8 * 3
    assert appended.keys() == {"answers.jsonl", "evaluations.jsonl", "settings.json", "summary.md"}
    shutil.rmtree("benchmarking")
    workspace.run("runs", "rebuild", 1)
    assert contents() == appended


def _lose_the_last_grade(workspace, folder):
    """As a kill does, between a commit and the next append."""
    tally = json.loads((folder / ".tally.json").read_text())
    *kept, _ = (folder / "evaluations.jsonl").read_bytes().splitlines(keepends=True)
    tally["bytes"]["evaluations.jsonl"] = (folder / "evaluations.jsonl").write_bytes(b"".join(kept))
    tally["finished"][min(tally["finished"])] -= 1
    (folder / ".tally.json").write_text(json.dumps(tally, sort_keys=True))


def _change_the_topics(workspace, folder):
    workspace.questions([{**item, "metadata": {"topic": "New"}} for item in sums(8)])


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("meanwhile", "flags", "is_written_again"),
    [
        (lambda *_: None, [], False),
        (lambda *_: None, ["--max-cost", 5], False),
        (_lose_the_last_grade, [], True),
        (lambda _, folder: (folder / "evaluations.jsonl").unlink(), [], True),
        (lambda _, folder: (folder / "evaluations.jsonl").write_text('{"run": 1, "ques'), [], True),
        (lambda _, folder: (folder / ".tally.json").write_bytes(b"\xff"), [], True),
        (lambda *_: None, ["--evaluator-models", JUDGES[0]], True),
        (_change_the_topics, ["--data-dir", "data"], True),
    ],
)
def test_a_resume_writes_the_lines_again_only_if_they_are_out_of_step(
    workspace, meanwhile, flags, is_written_again
):
    def lines():
        return {path.name: sorted(path.read_text("utf-8").splitlines()) for path in folder.glob("*.jsonl")}

    workspace.questions(8)
    workspace.run(*job("--pilot", 5))
    (folder,) = (workspace.folder / "benchmarking").iterdir()
    (first := workspace.folder / "first.jsonl").hardlink_to(folder / "answers.jsonl")
    meanwhile(workspace, folder)
    workspace.run("run", "--resume", *flags)
    assert first.samefile(folder / "answers.jsonl") is not is_written_again
    resumed = lines()
    workspace.run("runs", "rebuild", 1)
    assert len(resumed["answers.jsonl"]) == 8
    assert resumed == lines()


@pytest.mark.both_databases
def test_one_answer_is_shown_with_all_its_grades_and_stays_text(workspace, provider):
    provider.script = lambda seen: HOSTILE if seen.model == STUDENT else None
    workspace.questions(1)
    workspace.run(*job("--label", HOSTILE))
    question = workspace.export()["answers"][0]["question_id"]
    shown = workspace.run("runs", "answer", 1, question[:6]).out
    assert all(
        text in shown for text in ("[bold red]x[/]", ":smile:", f"{JUDGES[0]}: correctness 3", JUDGES[1])
    )
    assert question in workspace.run("runs", "show", 1)
    assert "\x1b" not in shown + workspace.run("runs").out + workspace.run("analyze", "--all").out
    (summary,) = workspace.folder.glob("benchmarking/*/summary.md")
    assert r"\<img src=//x\> \!\[i\](http:\//x/i.png) \|" in summary.read_text("utf-8")


@pytest.mark.both_databases
def test_a_run_is_deleted_only_once_confirmed_and_the_others_stay(workspace, monkeypatch):
    workspace.questions(3)
    workspace.run(*job(student=f"{STUDENT},test/student-90"))
    kept = workspace.summary()
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert "Nothing was deleted" in workspace.run("runs", "delete", STUDENT, status=2)
    workspace.run("runs", "delete", STUDENT)
    assert ([row["run"] for row in workspace.export()["costs"]], workspace.summary()) == (["2"] * 3, kept)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_a_display_on_a_terminal_and_plain_lines_elsewhere(workspace, monkeypatch, is_terminal):
    monkeypatch.setenv("TERM", "xterm")
    workspace.questions(4)
    workspace.run(*job("--max-cost", 9))
    screen = io.StringIO()
    with (
        workspace.database() as db,
        LiveProgress(db, list_runs(db), Console(file=screen, force_terminal=is_terminal)),
    ):
        workspace.wait_until(lambda: "retries 0" in screen.getvalue())
    assert all(
        text in screen.getvalue()
        for text in ("4/4", "8/8", "of $9.00", f"{workspace.summary()['overall']:.2f}")
    )
    assert ("\x1b[" in screen.getvalue()) == is_terminal
