"""Every output is written whole or not at all."""

import json
import os
import shlex
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from markscheme.api.background import keep_files
from markscheme.core.errors import InputError
from markscheme.core.files import drafts_of, write_whole
from markscheme.reports import export
from tests.support.workspace import job

resource = pytest.importorskip("resource")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def files_up_to():
    """Sets a size past which writing fails, as it would on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size or limits[0], limits[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_an_interrupted_export_leaves_the_whole_of_the_last_one(workspace, monkeypatch):
    workspace.questions(3)
    workspace.run(*job())
    workspace.export()
    before, write_csv = contents("export"), export.write_csv
    workspace.run(*job(student="test/student-20"))

    def interrupted(analysis, table, file):
        write_csv(analysis, table, file)
        if table == export.table_names()[-1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(export, "write_csv", interrupted)
    workspace.run("analyze", "--export", "export", status=130)
    assert contents("export") == before


@pytest.mark.parametrize(
    "command",
    [
        "analyze --export out",
        "report --output out",
        "runs rebuild 1 --results-dir out",
        "chains out/chains.json --force",
        "review --export out/sheet.csv",
    ],
)
def test_a_write_that_fails_part_way_changes_nothing(workspace, provider, files_up_to, command):
    provider.script = lambda seen: provider.usual(seen) + " So it is." * 1500 * ("student" in seen.model)
    workspace.questions(3)
    workspace.run(*job())
    if "review" not in command:  # It never replaces a sheet.
        workspace.run(*shlex.split(command))
        for path in contents("out"):
            if path.name != "settings.json":
                path.write_text("The last good one")
    before = contents("out")
    with workspace.database():
        files_up_to(5000)
        said = workspace.run(*shlex.split(command), status=None)
        files_up_to(None)
    assert (said.status, "File too large" in said, ".part" in said) == (2, True, False), said
    assert contents("out") == before


def test_an_upload_that_cannot_be_kept_leaves_no_part(tmp_path, files_up_to):
    files_up_to(5000)
    with pytest.raises(InputError, match="Cannot save"):
        keep_files([("a.csv", b"1"), ("b.csv", bytes(9000))], tmp_path)
    files_up_to(None)
    assert contents(tmp_path) == {}


def test_a_failed_append_leaves_no_half_line(tmp_path, files_up_to):
    from markscheme.reports.json_lines import append_lines

    append_lines(tmp_path / "a.jsonl", [{"n": 1}])
    files_up_to(5000)
    with pytest.raises(OSError, match="too large"):
        append_lines(tmp_path / "a.jsonl", [{"n": "x" * 9000}])
    files_up_to(None)
    assert json.loads((tmp_path / "a.jsonl").read_text()) == {"n": 1}


def test_a_kill_leaves_the_old_file_and_the_next_write_clears_up(tmp_path):
    (path := tmp_path / "a [1].csv").write_text("old")
    killed = (
        "import os, pathlib, sys\nfrom markscheme.core.files import drafts_of\n"
        "with drafts_of(pathlib.Path(sys.argv[1])) as [draft]:\n"
        "    draft.write_text('ha'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", killed, path], check=False).returncode == -signal.SIGKILL
    assert sorted(contents(tmp_path).values()) == [b"ha", b"old"]
    write_whole({path: "new"})
    assert contents(tmp_path) == {path: b"new"}


def test_one_file_that_cannot_be_replaced_keeps_the_whole_set(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "b").mkdir()
    with pytest.raises(IsADirectoryError):
        write_whole({tmp_path / "a": "new", tmp_path / "b": "new"})
    assert contents(tmp_path) == {tmp_path / "a": b"old"}


def test_links_pipes_and_permissions_stay_as_they_were(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    with drafts_of(link, pipe) as drafts:
        drafts[0].write_text("new")
    assert (link.is_symlink(), pipe.is_fifo(), drafts[1]) == (True, True, pipe)
    assert (private.read_text(), stat.S_IMODE(private.stat().st_mode)) == ("new", 0o600)
