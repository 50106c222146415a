import os
import threading

import pytest

from markscheme.api.background import keep_files, launch
from markscheme.core.errors import InputError
from tests.support.provider import STUDENT

JOB = {"student_model": [STUDENT], "evaluator_models": "none", "data_dir": "data"}


@pytest.mark.both_databases
def test_the_same_run_launched_twice_is_one_process_with_no_database_on_its_command_line(
    workspace, monkeypatch
):
    workspace.questions(3)
    monkeypatch.setenv("MARKSCHEME_DB", "other.db")
    gate = threading.Event()
    workspace.provider.script = lambda seen: gate.wait(120) and None
    first, second = (launch(JOB, workspace.db, workspace.folder / "logs") for _ in range(2))
    try:
        assert first is second and workspace.db not in " ".join(first.process.args)
        assert os.name == "nt" or os.getsid(first.process.pid) != os.getsid(0)
    finally:
        gate.set()
    assert (first.process.wait(), first.error, workspace.provider.sold) == (0, None, 3)
    assert workspace.export("--db", workspace.db)["summary"][0]["answered"] == "3"


def test_a_refused_run_gives_the_commands_words_and_can_be_tried_again_at_once(workspace):
    refused = launch(JOB, workspace.db, workspace.folder)
    refused.process.wait()
    assert refused.error.startswith("data does not exist.")
    workspace.questions(1)
    assert launch(JOB, workspace.db, workspace.folder).process.wait() == 0


def test_uploads_stay_in_their_folder_whatever_they_are_called(tmp_path):
    files = [("../a.csv", b"1"), ("C:\\Users\\me\\b.csv", b"2")]
    kept = keep_files(files, tmp_path)
    assert sorted(tmp_path.rglob("*.csv")) == [kept / "a.csv", kept / "b.csv"]
    assert keep_files(files[::-1], tmp_path) == kept != keep_files([("a.csv", b"2")], tmp_path)


@pytest.mark.parametrize("names", [[".."], ["x" * 300], ["a.csv", "b/a.csv"]])
def test_an_unusable_name_is_refused(tmp_path, names):
    with pytest.raises(InputError, match="Rename"):
        keep_files([(name, name.encode()) for name in names], tmp_path)
