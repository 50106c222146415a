"""A database that cannot be written: in a read-only folder, read-only itself, or on a full disk."""

import json
import shlex
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

from markscheme import Database
from markscheme.database import faults
from markscheme.database.location import Location
from tests.support.mounts import MARKSCHEME, read_only, small_disk, with_mount
from tests.support.needs import ROOT
from tests.support.workspace import job

DB = "store/runs.db"
READING = [
    "analyze --json",
    "analyze --export out",
    "compare",
    "report --output out",
    "runs",
    "runs show 1",
    "runs failures 1",
    "runs rebuild 1 --results-dir out",
    "review 1 --export out/sheet.csv",
    "run --resume --dry-run --evaluator-models test/mumbler",
]
# One process for all the commands, as each would spend a second on imports.
EACH = """
import json, sys
from tests.support.workspace import Workspace
run = Workspace(None, None, None).run
print(json.dumps([vars(run(*line.split(), status=None)) for line in sys.argv[1:]]))
"""


def each_while_read_only(path, commands):
    program = f"import sys; sys.path.append({str(ROOT)!r})\n{EACH}"
    ended = with_mount(read_only(path), shlex.join([sys.executable, "-c", program, *commands]))
    assert ended.status == 0, ended.err
    return json.loads(ended.out)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("protected", ["store", DB])
def test_every_reading_command_works_and_a_writing_one_says_why_not(workspace, provider, protected):
    workspace.questions(4)
    workspace.run(*job("--db", DB, "--pilot", 3, student="test/student-70,test/student-20"))
    figures, sold, before = (
        workspace.run("analyze", "--json", "--db", DB).out,
        provider.sold,
        contents("store"),
    )
    writing = ["run --resume", " ".join(job()), "runs delete 1 --yes", "ask Why? --models test/student-70"]
    commands = [f"{command} --db {DB}" for command in (*writing, *READING)]
    said = each_while_read_only(protected, [*commands, f"db copy {DB} copy.db"])
    for refused in said[: len(writing)]:
        assert refused["status"] == 2 and f"{protected} is read-only" in refused["err"], refused
    assert [each for each in said[len(writing) :] if each["status"]] == []
    assert said[len(writing)]["out"] == figures
    assert (provider.sold, contents("store")) == (sold, before)


def test_an_old_format_and_a_leftover_log_are_read_whole(workspace, monkeypatch):
    workspace.questions(3)
    with Database("live/runs.db"):  # While it is open, the run stays in the log.
        workspace.run(*job("--db", "live/runs.db"))
        for name in ("with_index", "without_index"):
            shutil.copytree("live", f"store/{name}")
    Path("store/without_index/runs.db-shm").unlink()
    shutil.copy(ROOT / "tests/release/format_0001/benchmarking.db", "store/old.db")
    shutil.copy("store/old.db", "migrated.db")
    (temporary := workspace.folder / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    twins = {
        "store/with_index/runs.db": "live/runs.db",
        "store/without_index/runs.db": "live/runs.db",
        "store/old.db": "migrated.db",
    }
    said = each_while_read_only("store", [f"analyze --json --db {path}" for path in twins])
    expected = [workspace.run("analyze", "--json", "--db", path).out for path in twins.values()]
    assert [each["out"] for each in said] == expected
    assert list(temporary.iterdir()) == []


def test_a_full_disk_is_named_on_making_a_database_and_on_opening_one(workspace, provider):
    workspace.questions(1)
    workspace.run(*job())
    fill = "cp benchmarking.db small/ && cat /dev/zero 2>/dev/null >small/filler"
    commands = ["analyze --db small/benchmarking.db", f"{shlex.join(job())} --db small/new.db"]
    said = with_mount(small_disk("small", "1m"), "; ".join([fill, *(f"{MARKSCHEME} {c}" for c in commands)]))
    assert said.err.splitlines() == [
        f"Error: The disk that holds small/{name} is full. Free some space."
        for name in ("benchmarking.db", "new.db")
    ]
    assert provider.sold == 3


def test_an_io_error_on_a_disk_with_room_points_at_network_drives(tmp_path):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMMAP
    assert "network drive" in faults.explain(Location.parse(tmp_path / "runs.db"), error, opening=True)
