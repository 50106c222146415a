"""A database from any release opens, gives the same figures and resumes. These must keep passing."""

import contextlib
import json
import re
import sqlite3

import pytest

from markscheme.database.schema import REVISION
from tests.release.scratch import DATABASE, FIGURES, HERE, digest, formats, printed, restore, text_digests
from tests.support.chains import worker
from tests.support.provider import KEY, STUDENT
from tests.support.workspace import assert_true_figures


@pytest.fixture(params=formats(), ids=lambda folder: folder.name)
def released(request):
    return request.param


@pytest.fixture
def expected(released, workspace):
    return restore(released, workspace)


def differences(then, now, place=""):
    """Where `now` has lost or changed something. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key, "(absent)"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif now != (pytest.approx(then, rel=1e-6, abs=1e-12) if isinstance(then, float) else then):
        yield f"{place} was {then!r}, and is {now!r}"


def test_the_current_format_has_its_database():
    assert HERE / f"format_{REVISION}" in formats(), "Run python -m tests.release.make_database"


def test_it_is_one_small_sound_file_that_names_no_key_path_or_address(released, workspace, expected):
    assert {path.name for path in released.iterdir()} == {DATABASE, FIGURES}
    assert (released / DATABASE).stat().st_size < 750_000
    with contextlib.closing(sqlite3.connect(workspace.db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA freelist_count").fetchall() == [(0,)]
        text = "\n".join([*connection.iterdump(), json.dumps(expected)])
    private = rf"{KEY}|://|localhost|\d+\.\d+\.\d+\.\d+|(?<![\w<])/\w+/[\w.]+|\b[A-Z]:\\\\"
    assert re.findall(private, text) == []


def test_it_gives_the_same_figures(workspace, provider, expected):
    now = {command: printed(workspace, command) for command in expected["printed"]}
    assert list(differences(expected["printed"], now)) == []
    assert list(differences(expected["exported"], text_digests(workspace))) == []
    assert provider.requests == []


def test_every_reading_command_works_on_it(workspace, provider, expected):
    runs = expected["printed"]["analyze"]["summary"]
    listing, tables = workspace.run("runs"), workspace.run("analyze", "--all")
    for number, question in {row["run"]: row["question_id"] for row in workspace.export()["answers"]}.items():
        workspace.run("runs", "answer", number, question)
    for run in runs:
        number = run["run"]
        assert run["label"] in listing
        assert run["label"] in tables
        assert run["student_model"] in workspace.run("runs", "show", number)
        workspace.run("runs", "failures", number)
        workspace.run("runs", "rebuild", number, "--results-dir", "rebuilt")
    assert len(list(workspace.folder.glob("rebuilt/*/summary.md"))) == len(runs)
    assert "beats" in workspace.run("compare", 2, 3, 4)
    workspace.run("report", 2, 3, 4)
    assert "test/student-100" in (workspace.folder / "reports/report.html").read_text(encoding="utf-8")
    assert "12 of 12 answers reviewed" in workspace.run("review", 1)
    assert provider.requests == []


@pytest.mark.parametrize("label", ["unfinished", "failures", "pilot", "capped", "loop"])
def test_a_resume_buys_only_what_is_owed(workspace, provider, expected, label):
    left = expected["unfinished"][label]
    provider.script = worker if label == "loop" else lambda seen: None
    more = {"unfinished": (), "capped": ("--run", label, "--max-cost", 1)}.get(label, ("--run", label))
    workspace.run("run", "--resume", *more)

    assert provider.sold == left["owed"]
    # Only the grade that was unreadable is asked for a second time.
    again = [request for request in provider.bought if digest(request) in left["bought"].split()]
    assert len(again) == (label == "failures")
    summary = printed(workspace, "analyze")["summary"]
    (row,) = (row for row in summary if row["label"] == label)
    before = expected["printed"]["analyze"]["summary"]
    assert row["owed"] == 0
    assert row["cost_usd"] == pytest.approx(before[summary.index(row)]["cost_usd"] + provider.spent)
    if label == "loop":
        assert (row["answered"], row["accuracy"]) == (2, 1)
    elif label == "failures":
        assert (row["answered"], row["failed_answers"], row["failed_evaluations"]) == (11, 1, 1)
    else:
        assert_true_figures(row, 12)
    untouched = [[other for other in rows if other["label"] != label] for rows in (before, summary)]
    assert list(differences(*untouched)) == []


def test_a_finished_run_of_any_kind_owes_nothing(workspace, provider, expected):
    for run in expected["printed"]["analyze"]["summary"]:
        if run["label"] not in expected["unfinished"]:
            workspace.run("run", "--resume", "--run", run["run"])
    assert provider.requests == []


def test_its_questions_are_still_recognised_and_a_new_judge_buys_only_grades(workspace, provider, expected):
    workspace.questions(12)
    provider.offer("test/new")
    provider.script = lambda seen: '{"feedback": "", "correctness": 5, "completeness": 5, "clarity": 5}'
    panel = "test/kind,test/harsh,test/new"
    workspace.run("run", "--resume", "--run", 1, "--data-dir", "data", "--evaluator-models", panel)
    assert [seen.model for seen in provider.requests] == ["test/new"] * 12


def test_a_new_run_can_be_compared_with_an_old_one(workspace, expected):
    workspace.run("run", "--like", 1, "--label", "today")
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
