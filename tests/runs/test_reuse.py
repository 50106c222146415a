import json
import shutil
from collections import Counter

import pytest

from tests.support.needs import ROOT
from tests.support.provider import JUDGES, STUDENT, Provider, Says, error, grade, sums
from tests.support.workspace import assert_true_figures, job

KIND, HARSH = JUDGES


@pytest.fixture
def buys(workspace):
    """Runs a command, and gives the requests that it made, by model."""

    def run(*arguments, script=lambda seen: None, status=0):
        asked = Counter()
        workspace.provider.script = lambda seen: asked.update([seen.model]) or script(seen)
        run.said = workspace.run(*arguments, status=status)
        return dict(asked)

    return run


@pytest.mark.both_databases
def test_only_new_questions_are_bought_and_nothing_is_booked_twice(workspace, buys):
    workspace.questions(6)
    buys(*job("--repeats", 2))
    workspace.questions(8)
    assert buys(*job("--repeats", 3, "--reuse", "--max-cost", 5)) == dict.fromkeys([STUDENT, *JUDGES], 12)
    assert "Reusing 12 stored answers and 24 grades" in buys.said
    tables = workspace.export()
    first, second = tables["summary"]
    assert_true_figures({**second, "answered": 8}, 8)
    assert sum(float(row["cost_usd"]) for row in tables["costs"]) == pytest.approx(workspace.provider.spent)
    assert float(second["student_cost_usd"]) == pytest.approx(2 * float(first["student_cost_usd"]), rel=0.1)
    seconds = {
        (row["run"], row["question_id"], row["repeat"]): row["latency_seconds"] for row in tables["answers"]
    }
    assert all(seconds["2", *key[1:]] == took for key, took in seconds.items() if key[0] == "1")
    assert "12 answers reused" in workspace.run("analyze", "--history")


def test_without_the_flag_a_run_says_what_it_would_spare_and_like_asks_afresh(workspace, buys):
    workspace.questions(3)
    assert "Earlier runs" not in workspace.run(*job("--dry-run", judges=[]))
    buys(*job(judges=[]))
    assert "Earlier runs hold 3 of these" in workspace.run(*job("--dry-run", "--repeats", 2, judges=[]))
    assert (buys(*job(judges=[])), "Earlier runs hold 3 of these answers" in buys.said) == (
        {STUDENT: 3},
        True,
    )
    assert buys(*job("--reuse", "--max-cost", 0, judges=[])) == {}
    assert buys("run", "--like", 2) == {STUDENT: 3}
    assert buys(*job("--reuse", judges=[])) == {}
    assert buys("run", "--like", 5) == {STUDENT: 3}
    assert "Give only one" in workspace.run("run", "--like", 3, "--reuse", status=2)


@pytest.mark.parametrize(
    "change",
    [
        ("--temperature", 0.3),
        ("--max-tokens", 999),
        ("--reasoning-effort", "low"),
        ("--student-prompt", "prose"),
    ],
)
def test_another_request_is_not_reused(workspace, buys, change):
    workspace.questions(2)
    buys(*job(judges=[]))
    assert buys(*job("--reuse", *change, judges=[])) == {STUDENT: 2}


def test_the_same_request_is_reused_however_it_was_come_by(workspace, buys):
    workspace.questions(2)
    buys(*job("--student-prompt", "prose", judges=[KIND]))
    workspace.questions([sums(1)[0], {**sums(2)[1], "solution": "5", "metadata": {"new": 1}}])
    prompt = workspace.write("p.md", "<!-- A remark. -->{{ question }}\n\n")
    assert buys(
        *job("--reuse", "--student-prompt", prompt, student=f"openrouter:{STUDENT}", judges=[KIND])
    ) == {KIND: 1}


def test_another_endpoints_replies_are_not_reused(workspace, buys, monkeypatch):
    workspace.questions(2)
    buys(*job(judges=[KIND]))
    other, asked = Provider(), []
    other.script = lambda seen: asked.append(seen.model)
    monkeypatch.setenv("OPENROUTER_BASE_URL", other.url)
    workspace.run(*job("--reuse", judges=[KIND]))
    other.close()
    assert Counter(asked) == {STUDENT: 2, KIND: 2}


def test_a_grade_is_found_in_whichever_run_holds_it(workspace, buys):
    workspace.questions(3)
    buys(*job(judges=[]))
    buys(*job("--reuse", judges=[KIND]))
    buys("run", "--resume", "--run", 1, "--evaluator-models", HARSH)
    assert buys(*job("--reuse")) == {}
    assert_true_figures(workspace.summary(), 3)


def test_failures_are_not_reused_and_half_a_conversation_is(workspace, buys):
    workspace.questions([{"turns": ["Item 1: go.", "Again."], "answer": "1"}])

    def fail_the_second(seen):
        return error(500) if len(seen.body["messages"]) > 1 else None

    buys(*job("--retries", 0, judges=[]), script=fail_the_second, status=1)
    assert buys(*job("--reuse", judges=[])) == {STUDENT: 1}
    assert (workspace.summary()["answered"], workspace.summary()["failed_answers"]) == (1, 0)


def test_a_grade_of_other_turns_or_columns_is_not_reused(workspace, buys):
    def held(first, context):
        row = {"turns": ["A?", "B?"], "response": [first, "Same."], "contexts": [context]}
        rubric = workspace.write("r.md", "{{ context }} {{ answer }}")
        arguments = ("--answers", workspace.write("held.json", [row]), "--evaluation-prompt", rubric)
        return buys(
            "run", *arguments, "--evaluator-models", KIND, "--reuse", script=lambda _: Says(grade(1, 1, 1))
        )

    assert [held("1", "x"), held("1", "x"), held("2", "x"), held("1", "y")] == [
        {KIND: 1},
        {},
        {KIND: 1},
        {KIND: 1},
    ]


def test_an_application_is_asked_again_unless_it_has_a_version_and_its_same_answers_are_not_judged_again(
    workspace, buys
):
    workspace.questions(2)
    workspace.write("app.py", "def answer(question):\n    open('calls', 'a').write('.')\n    return '1000'\n")
    app = job("--reuse", student="python:app.py:answer", judges=[KIND])
    bought = [buys(*app, *more) for more in [(), (), *[("--app-version", v) for v in (1, 1, 2)]]]
    assert (bought, len((workspace.folder / "calls").read_text())) == ([{KIND: 2}, {}, {}, {}, {}], 8)


def test_a_dry_run_counts_what_would_be_reused_and_leaves_no_trace(workspace, buys):
    workspace.questions(2)
    buys(*job())
    workspace.questions(3)
    assert "Calls to make: 1 answer and 2 grades" in workspace.run(*job("--reuse", "--dry-run"))
    assert len(json.loads(workspace.run("analyze", "--json").out)["summary"]) == 1


def test_a_released_databases_replies_are_reused(workspace, buys):
    shutil.copy(next((ROOT / "tests/release/format_0001").glob("*.db")), workspace.db)
    workspace.questions(12)
    assert buys(*job("--reuse")) == {}
    row = workspace.summary()
    assert_true_figures(row, 12, judges=())
    assert row["graded"] == 24
    assert (row["cost_usd"], row["student_cost_usd"] > 0) == (0, True)


@pytest.mark.parametrize(("parameter", "calls"), [("row", 3), ("question", 2)])
def test_an_application_is_asked_again_where_a_column_that_it_reads_has_changed(
    workspace, buys, parameter, calls
):
    source = f"version = 1\ndef answer({parameter}):\n    open('calls', 'a').write('.')\n    return '1'\n"
    app = job("--reuse", student=f"python:{workspace.write('app.py', source)}:answer", judges=[])

    def save(*shops):
        workspace.questions([{**row, "shop": shop} for row, shop in zip(sums(2), shops, strict=True)])

    for shops in ("ab", "ac"):
        save(*shops)
        buys(*app)
    assert len((workspace.folder / "calls").read_text()) == calls
    save("a", "d")
    buys("run", "--resume", "--data-dir", "data", status=2 if parameter == "row" else 0)


def test_a_judge_added_by_a_resume_keeps_its_endpoint(workspace, buys, monkeypatch):
    held = ("run", "--answers", workspace.write("held.json", [{**sums(1)[0], "response": "1"}]))
    buys(*held)
    buys("run", "--resume", "--evaluator-models", KIND)
    other, asked = Provider(), []
    other.script = lambda seen: asked.append(seen.model)
    monkeypatch.setenv("OPENROUTER_BASE_URL", other.url)
    workspace.run(*held, "--evaluator-models", KIND, "--reuse")
    other.close()
    assert asked == [KIND]
