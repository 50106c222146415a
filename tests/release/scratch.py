"""What the release's scripts and tests share: a working folder, and a copy of a released database in it."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from tests.support.provider import KEY, Provider
from tests.support.workspace import Workspace

HERE = Path(__file__).parent
DATABASE, FIGURES = "benchmarking.db", "figures.json"


def formats():
    """A folder for each released format, oldest first."""
    return sorted(HERE.glob("format_*"))


@contextlib.contextmanager
def scratch_workspace():
    """The `workspace` fixture, for a script."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("MARKSCHEME_") and not name.endswith(("_API_KEY", "_BASE_URL"))
    }
    with (
        contextlib.closing(Provider()) as provider,
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, kept, clear=True),
    ):
        os.environ.update(OPENROUTER_BASE_URL=provider.url, OPENROUTER_API_KEY=KEY)
        yield Workspace(Path(folder), provider, str(Path(folder, DATABASE)))


def restore(folder, workspace):
    """Copy a released database into the workspace, and return what is expected of it."""
    shutil.copyfile(folder / DATABASE, workspace.db)
    return json.loads((folder / FIGURES).read_text(encoding="utf-8"))


def printed(workspace, command):
    return json.loads(workspace.run(*command.split(), "--json").out)


def text_digests(workspace):
    """The two long exports, as a hash of each column, so that a column can be added."""
    tables = workspace.export()
    return {
        name: {column: digest([row[column] for row in tables[name]]) for column in tables[name][0]}
        for name in ("answers", "evaluations")
    }


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
