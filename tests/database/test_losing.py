"""The database goes while a run is paying."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from markscheme import Database, MarkschemeError
from markscheme.database.batches import list_runs
from markscheme.database.rescue import Lifeline
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows lets nobody delete an open file")

DB = Path("store/runs.db")
QUESTIONS = 40
JOB = job("--parallel-answers", 2, "--parallel-evaluations", 2)


def at_request(provider, number, mishap):
    count, one_at_a_time = itertools.count(1), threading.Lock()

    def script(_):
        with one_at_a_time:
            if next(count) == number:
                mishap()
                time.sleep(0.06)  # A run looks at its file only so often.

    provider.script, provider.latency = script, 0.02


def delete_all():
    for path in DB.parent.glob("*.db*"):
        if path.is_file():
            path.unlink(missing_ok=True)  # The rescue clears the companions away too.


def remove(folder, *, then=lambda: None):
    """In one step, since the rescue may write there as soon as the first file goes."""
    gone = folder.rename(folder.with_name("gone"))
    then()
    shutil.rmtree(gone, ignore_errors=True)


def replace():
    with Database("other.db") as other:
        other.get_or_create_run("theirs", "20260102_030405")
    Path("other.db").replace(DB)


MISHAPS = {
    "deleted": DB.unlink,
    "deleted with its companions": delete_all,
    "its log deleted": Path(f"{DB}-wal").unlink,
    "its folder removed": lambda: remove(DB.parent),
    "its folder made a file": lambda: remove(DB.parent, then=DB.parent.touch),
    "moved": lambda: DB.rename("moved.db"),
    "replaced": replace,
}


@pytest.mark.parametrize("name", MISHAPS)
def test_buying_stops_and_every_reply_is_saved(workspace, provider, name):
    workspace.questions(QUESTIONS)
    at_request(provider, 20, MISHAPS[name])
    said = workspace.run(*JOB, "--db", DB, *(["--max-cost", 5] if "deleted" in name else []), status=1)
    assert 20 <= provider.sold <= 28
    [saved] = re.findall(r"Saved in (\S+) and benchmarking/", said.err)
    assert f"All that it held was saved in {saved}." in said
    assert f"--resume --db {saved}" in said
    assert (saved == str(DB)) == (name not in ("its log deleted", "its folder made a file", "replaced"))
    provider.latency = 0
    workspace.run("run", "--resume", "--db", saved)
    assert (provider.sold, provider.sold_again) == (3 * QUESTIONS, 0)
    [row] = workspace.export("--db", saved)["summary"]
    assert_true_figures(row, QUESTIONS)
    assert float(row["cost_usd"]) == pytest.approx(provider.spent)
    if name == "replaced":
        with Database(DB) as successor:
            assert [run.label for run in list_runs(successor)] == ["theirs"]
    if name == "moved":
        assert int(workspace.export("--db", "moved.db")["summary"][0]["answered"]) > 0


def test_a_loss_after_the_last_paid_call_is_still_saved_and_an_error(workspace, provider):
    workspace.questions(1)
    at_request(provider, 1, delete_all)
    assert "All that it held was saved" in workspace.run(*job("--db", DB, judges=()), status=1)
    assert "Nothing is owed" in workspace.run("run", "--resume", "--db", DB)


def test_the_working_folder_may_go_too(workspace, provider):
    workspace.questions(QUESTIONS)
    (project := workspace.folder / "project").mkdir()
    at_request(provider, 20, lambda: remove(project))
    command = [sys.executable, "-m", "markscheme", *map(str, JOB), "--data-dir", "../data", "--db", "runs.db"]
    ended = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert (ended.returncode, "Traceback" in ended.stderr) == (1, False), ended.stderr
    assert f"Saved in {project / 'runs.db'}\n" in ended.stderr
    provider.latency = 0
    workspace.run("run", "--resume", "--db", project / "runs.db")
    assert (provider.sold, provider.sold_again) == (3 * QUESTIONS, 0)


def test_nothing_is_called_saved_where_no_copy_can_be_made(workspace, provider, monkeypatch):
    monkeypatch.setattr(Lifeline, "_new_homes", lambda _: [Path("data/questions.json/runs.db")])
    workspace.questions(QUESTIONS)
    at_request(provider, 20, delete_all)
    said = workspace.run(*JOB, "--db", DB, status=1)
    assert "cannot be saved" in said and "Saved" not in said
    assert provider.sold <= 28


def test_a_reader_makes_no_file_in_the_place_of_a_deleted_one(tmp_path):
    with Database(tmp_path / "runs.db") as db:
        (tmp_path / "runs.db").unlink()
        with pytest.raises(MarkschemeError, match="was deleted"):
            list_runs(db)
    assert not (tmp_path / "runs.db").exists()


@pytest.mark.on_postgres
@pytest.mark.parametrize("how", ["dropped", "emptied"])
def test_a_dropped_database_stops_the_run_without_a_wait(workspace, provider, postgres, how):
    url = postgres.new_database()
    workspace.questions(QUESTIONS)

    def empty():
        postgres.sql("ALTER SCHEMA public RENAME TO gone", url)

    at_request(provider, 20, empty if how == "emptied" else lambda: postgres.drop(url))
    said = workspace.run(*JOB, "--db", url, status=1)
    assert "was dropped or emptied" in said and "Saved" not in said and "Waiting" not in said
    assert provider.sold <= 28
