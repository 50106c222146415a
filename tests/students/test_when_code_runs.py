"""Code runs only where it was typed, and one run never holds two versions' answers."""

import contextlib
import shutil

import pytest

from markscheme.api.background import launch
from tests.support.applications import APP, answers, grade, tally, write_app
from tests.support.cluster import Cluster
from tests.support.needs import ROOT
from tests.support.provider import JUDGES, STUDENT

HALF_DONE = """
    count("imports")
    version = os.environ.get("APP_VERSION")
    def answer(question):
        return None if "Item 1" in question and not os.environ.get("MENDED") else solve(question)
"""


@pytest.fixture
def half_done(workspace, monkeypatch):
    """A run with one answer stored and one owed, whose application now works."""
    workspace.questions(2)
    write_app(workspace, HALF_DONE)
    grade(workspace, "--retries", 0, status=1)
    monkeypatch.setenv("MENDED", "1")
    assert tally(workspace, "imports") == 1
    return workspace


def test_it_is_no_default_judge_suite_model_or_model_to_ask(workspace, monkeypatch):
    workspace.questions(1)
    write_app(workspace, HALF_DONE)
    suite = (ROOT / "examples/suites/yes_or_no.yaml").read_text(encoding="utf-8")
    workspace.write("suite.yaml", f'{suite}\nmodels: ["{APP}"]\n')
    for refused in (
        ("run", "--data-dir", "suite.yaml"),
        ("run", "--data-dir", "data", "--student", STUDENT, "--evaluator-models", APP),
        ("ask", "Why?", "--models", "command:touch imports"),
    ):
        assert "is an application, and a model is needed" in workspace.run(*refused, status=2)
    for name, line in (
        (".env", f"MARKSCHEME_STUDENT_MODEL={STUDENT},{APP}"),
        ("markscheme.toml", '[defaults]\nstudent_model = "command:touch imports"'),
    ):
        workspace.write(name, line)
        assert "cannot be a default" in workspace.run("run", "--data-dir", "data", status=2)
        workspace.write(name, "")
    assert tally(workspace, "imports") == 0 and not (workspace.folder / "imports").exists()


def test_reading_a_dry_run_like_and_the_web_app_import_nothing(half_done):
    for command in (("analyze",), ("report",), ("runs", "show", 1), ("run", "--resume", "--dry-run")):
        half_done.run(*command)
    said = grade(half_done, "--dry-run")
    assert "Cost ceiling: unknown" in said and "Only your application is called" in said
    assert "token limit" not in said
    assert "only when you name it" in half_done.run("run", "--like", 1, status=2)
    start = {"student_model": [APP], "evaluator_models": "none", "data_dir": "data"}
    for launched in [launch(flags, half_done.db, half_done.folder) for flags in (start, {"resume": True})]:
        assert launched.process.wait() == 2 and "not the web app" in launched.error
    assert tally(half_done, "imports") == 1
    half_done.run("run", "--like", 1, "--student", APP)
    assert tally(half_done, "imports") == 2


def test_a_resume_works_from_another_folder_and_for_grades_needs_no_application(half_done, monkeypatch):
    (half_done.folder / "other").mkdir()
    monkeypatch.chdir("other")
    half_done.run("run", "--resume")
    (half_done.folder / "app.py").unlink()
    assert "Calls to make: 2 grades" in half_done.run("run", "--resume", "--evaluator-models", JUDGES[0])
    assert half_done.summary()["answered"] == half_done.provider.sold == 2


def test_a_change_is_refused_until_it_is_undone(half_done, monkeypatch):
    assert "from none to 2" in half_done.run("run", "--resume", "--app-version", 2, status=2)
    monkeypatch.setenv("APP_VERSION", "3")
    assert "from none to 3" in half_done.run("run", "--resume", status=2)
    monkeypatch.delenv("APP_VERSION")
    write_app(half_done, HALF_DONE + "    # An edit")
    assert f"{APP} has changed since the run began" in half_done.run("run", "--resume", status=2)
    write_app(half_done, HALF_DONE)
    half_done.run("run", "--resume")


def test_a_run_with_no_answers_takes_the_mended_application_and_keeps_its_typed_version(workspace):
    workspace.questions(1)
    write_app(workspace, "def answer(question): return 1 / 0")
    assert "ZeroDivisionError" in grade(workspace, "--app-version", "v7", status=1)
    write_app(workspace, "def answer(question): return 'Mended'")
    said = workspace.run("run", "--resume")
    assert "goes on with the new one" in said and "version v7" in said and answers(workspace) == ["Mended"]


def test_native_tool_calls_are_refused_and_listed_ones_are_asked(workspace):
    write_app(workspace, "def answer(question): return '[]'")
    shutil.copytree(ROOT / "examples/tools", workspace.folder / "data")
    assert "Use --technique json" in grade(workspace, "--technique", "loop", status=2)
    grade(workspace, "--technique", "json")
    assert set(answers(workspace)) == {"[]"}


@pytest.mark.on_postgres
def test_only_a_worker_that_opts_in_runs_it(workspace):
    workspace.questions(3)
    write_app(workspace, "def answer(question): count('calls'); return solve(question)")
    with contextlib.closing(Cluster(workspace.folder, workspace.db, workspace.provider.url)) as cluster:
        wary = cluster.add().ready()
        assert "--run-applications" in grade(workspace, "--engine", "cluster", status=1)
        wary.leave()
        willing = cluster.add("--run-applications")
        wary.process.wait()
        willing.ready()
        workspace.run("run", "--resume")
    assert [tally(workspace, f"{place}/calls") for place in (".", "worker-0", "worker-1")] == [0, 0, 3]
    assert workspace.summary()["accuracy"] == 1
