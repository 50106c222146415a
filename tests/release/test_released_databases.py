"""A database from any release opens, gives the same figures and resumes. These must keep passing."""

import contextlib
import re
import sqlite3

import pytest

from markscheme.database.schema import REVISION
from tests.release.make_killed import Sales
from tests.release.scratch import (
    DATABASE,
    FIGURES,
    HERE,
    KILLED_DATABASE,
    KILLED_FIGURES,
    differences,
    digest,
    formats,
    printed,
    restore,
    text_digests,
)
from tests.support import kinds_of_work as work
from tests.support.chains import worker
from tests.support.provider import KEY, STUDENT
from tests.support.workspace import assert_true_figures

KILLED = KILLED_DATABASE, KILLED_FIGURES
# PostgreSQL has its turn once there is something to migrate.
on_each_database = pytest.mark.parametrize(
    ("released", "db_url"),
    [*((folder, "sqlite") for folder in formats()), *((folder, "postgres") for folder in formats()[:-1])],
    ids=lambda value: getattr(value, "name", value),
    indirect=["db_url"],
)


@pytest.fixture(params=formats(), ids=lambda folder: folder.name)
def released(request):
    return request.param


@pytest.fixture
def expected(released, workspace):
    return restore(released, workspace)


def one_of_each_kind(workspace, runs):
    """Runs differ in kind if their students, tasks, evaluators or the ways that their answers ended do."""
    kinds = """SELECT max(id) FROM runs
        GROUP BY json_extract(student, '$.kind'), json_extract(task, '$.kind'),
        (SELECT group_concat(DISTINCT kind) FROM run_evaluators JOIN evaluators e ON e.id = evaluator_id
         WHERE run_id = runs.id),
        (SELECT group_concat(DISTINCT status) FROM student_answers WHERE run_id = runs.id)"""
    numbers = work.rows_of(workspace, kinds)
    return [run for run in runs if (run["run"],) in numbers]


def test_the_current_format_has_its_database():
    assert HERE / f"format_{REVISION}" in formats(), "Run python -m tests.release.make_database"


@pytest.mark.parametrize("names", [(DATABASE, FIGURES), KILLED], ids=["finished", "killed"])
def test_it_is_a_small_sound_file_that_names_no_key_path_or_address(released, names):
    assert {path.name for path in released.iterdir()} == {DATABASE, FIGURES, *KILLED}
    database, figures = (released / name for name in names)
    assert database.stat().st_size < 750_000
    with contextlib.closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA freelist_count").fetchall() == [(0,)]
        text = "\n".join([*connection.iterdump(), figures.read_text(encoding="utf-8")])
    private = rf"{KEY}|://|localhost|\d+\.\d+\.\d+\.\d+|(?<![\w<])/\w+/[\w.]+|\b[A-Z]:\\\\"
    assert re.findall(private, text) == []


@on_each_database
def test_it_gives_the_same_figures(workspace, provider, expected):
    now = {command: printed(workspace, command) for command in expected["printed"]}
    assert list(differences(expected["printed"], now)) == []
    assert list(differences(expected["exported"], text_digests(workspace))) == []
    assert provider.requests == []


def test_every_reading_command_works_on_it(workspace, provider, expected):
    runs = expected["printed"]["analyze"]["summary"]
    listing, tables = workspace.run("runs"), workspace.run("analyze", "--all")
    labels = [word for run in runs for word in run["label"].split()]
    assert [word for word in labels if word not in listing or word not in tables] == []
    answered = """SELECT run_id, name FROM student_answers JOIN run_questions USING (run_id, position)
        JOIN questions ON questions.id = question_id WHERE status = 'ok'"""
    questions = dict(work.rows_of(workspace, answered))
    for run in one_of_each_kind(workspace, runs):
        number = run["run"]
        if run["answered"]:
            workspace.run("runs", "answer", number, questions[number])
        assert run["student_model"] in workspace.run("runs", "show", number)
        workspace.run("runs", "failures", number)
        workspace.run("runs", "rebuild", number, "--results-dir", f"rebuilt/{number}")
        assert len(list(workspace.folder.glob(f"rebuilt/{number}/*/summary.md"))) == 1
    assert "beats" in workspace.run("compare", 2, 3, 4)
    workspace.run("report", 2, 3, 4)
    assert "test/student-100" in (workspace.folder / "reports/report.html").read_text(encoding="utf-8")
    assert "12 of 12 answers reviewed" in workspace.run("review", 1)
    assert provider.requests == []


@on_each_database
def test_a_resume_buys_only_what_is_owed(workspace, provider, expected):
    before, spent = expected["printed"]["analyze"]["summary"], {}
    for label in ("unfinished", "failures", "pilot", "capped", "loop"):
        left, provider.spent = expected["unfinished"][label], 0
        provider.bought.clear()
        provider.script = worker if label == "loop" else lambda seen: None
        more = {"unfinished": (), "capped": ("--run", label, "--max-cost", 1)}.get(label, ("--run", label))
        workspace.run("run", "--resume", *more)
        # Only the grade that was unreadable is asked for a second time.
        again = [request for request in provider.bought if digest(request) in left["bought"].split()]
        assert (label, provider.sold, len(again)) == (label, left["owed"], label == "failures")
        spent[label] = provider.spent

    for then, row in zip(before, printed(workspace, "analyze")["summary"], strict=True):
        if (label := row["label"]) not in spent:
            assert list(differences(then, row)) == []
            continue
        assert (row["owed"], row["cost_usd"]) == (0, pytest.approx(then["cost_usd"] + spent[label]))
        if label == "loop":
            assert (row["answered"], row["accuracy"]) == (2, 1)
        elif label == "failures":
            assert (row["answered"], row["failed_answers"], row["failed_evaluations"]) == (11, 1, 1)
        else:
            assert_true_figures(row, 12)


@on_each_database
def test_killed_work_of_any_kind_resumes_to_a_clean_runs_figures(released, workspace):
    expected = restore(released, workspace, KILLED)
    assert list(differences(expected["printed"]["analyze"], printed(workspace, "analyze"))) == []
    for name, left in expected["killed"].items():
        for file, text in left["files"].items():
            workspace.write(file, text)
        sales = Sales(workspace.provider)
        workspace.run(*left["resume"])
        again = set(sales.given) & set(left["bought"].split())
        assert (name, len(sales.given), again) == (name, left["owed"], set())
        assert list(differences(left["finished"], work.figures(workspace, name, left["runs"]), name)) == []


def test_a_finished_run_of_any_kind_owes_nothing(workspace, provider, expected):
    runs = expected["printed"]["analyze"]["summary"]
    for run in one_of_each_kind(
        workspace, [run for run in runs if run["label"] not in expected["unfinished"]]
    ):
        workspace.run("run", "--resume", "--run", run["run"])
    assert provider.requests == []


def test_its_questions_are_still_recognised_and_a_new_judge_buys_only_grades(workspace, provider, expected):
    workspace.questions(12)
    provider.offer("test/new")
    provider.script = lambda seen: '{"feedback": "", "correctness": 5, "completeness": 5, "clarity": 5}'
    panel = "test/kind,test/harsh,test/new"
    workspace.run("run", "--resume", "--run", 1, "--data-dir", "data", "--evaluator-models", panel)
    assert [seen.model for seen in provider.requests] == ["test/new"] * 12


def test_a_new_run_can_be_compared_with_an_old_one_and_its_saved_baseline(workspace, expected):
    gate = (
        ("--fail-if-worse-than", workspace.write("old.json", expected["baseline"]))
        if "baseline" in expected
        else ()
    )
    workspace.run("run", "--like", 1, "--label", "today", *gate)
    (pair,) = printed(workspace, "compare 1 today")["pairs"]
    assert (pair["questions"], pair["difference"]) == (12, 0)
    assert workspace.summary()["student_model"] == STUDENT


def test_a_newer_checker_offers_to_mark_it_again_at_no_cost(workspace, provider):
    restore(HERE / "format_0001", workspace)
    offer = "To mark again at no cost: markscheme run --resume --run 1"
    assert offer in " ".join(workspace.run("analyze", "--run", 1).out.split())
    assert "at no cost" not in " ".join(workspace.run("analyze", "--run", "pilot").out.split())
    workspace.run("run", "--resume", "--run", 1)
    assert "older checker" not in " ".join(workspace.run("analyze", "--run", 1).out.split())
    assert provider.requests == []
