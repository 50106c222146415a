"""What the release's scripts and tests share: a working folder, and a copy of a released database in it."""

import contextlib
import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path
from unittest import mock

import pytest

from markscheme.database.location import Location
from markscheme.database.schema import alembic_config
from tests.support.provider import KEY, Provider
from tests.support.workspace import Workspace

HERE = Path(__file__).parent
DATABASE, FIGURES = "benchmarking.db", "figures.json"
KILLED_DATABASE, KILLED_FIGURES = "killed.db", "killed.json"
_FOLDER = "{folder}"  # In place of the folder that an application ran in.
_MOVE_FOLDER = "UPDATE runs SET student = replace(student, :old, :new) WHERE instr(student, :old)"
_WORDING = {"verdict", "decision", "warnings", "message", "reason"}  # Sentences may be reworded.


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
        with contextlib.closing(Workspace(Path(folder), provider, str(Path(folder, DATABASE)))) as workspace:
            yield workspace


def keep(workspace, figures, folder, names=(DATABASE, FIGURES)):
    database, figures_file = (folder / name for name in names)
    folder.mkdir(exist_ok=True)
    database.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(workspace.db, isolation_level=None)) as connection:
        connection.execute(_MOVE_FOLDER, {"old": str(workspace.folder.resolve()), "new": _FOLDER})
        connection.execute("VACUUM INTO ?", [str(database)])
    figures_file.write_text(json.dumps(figures, indent=1) + "\n", encoding="utf-8", newline="\n")
    print(f"Wrote {database}")


def restore(folder, workspace, names=(DATABASE, FIGURES)):
    """Put a released database, not yet migrated, in the workspace's. Returns what is expected of it."""
    is_on_server = workspace.db.startswith("postgresql:")
    path = workspace.folder / "released.db" if is_on_server else workspace.db
    shutil.copyfile(folder / names[0], path)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as file:
        file.execute("PRAGMA journal_mode=WAL")  # As it was before it was packed.
        file.execute(_MOVE_FOLDER, {"old": _FOLDER, "new": str(workspace.folder)})
        if is_on_server:
            _load(file, workspace.db, revision=folder.name.removeprefix("format_"))
    return json.loads((folder / names[1]).read_text(encoding="utf-8"))


def _load(file, url, revision):
    """The same rows, in the tables that this revision makes on PostgreSQL."""
    import psycopg
    from alembic import command

    config, engine = alembic_config(), Location.parse(url).engine(writing=True)
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, revision)
    engine.dispose()
    listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN (?, ?)"
    with psycopg.connect(url) as server:
        server.execute("SET session_replication_role = replica")  # So that tables may come in any order.
        for (table,) in file.execute(listed, ["alembic_version", "sqlite_sequence"]).fetchall():
            rows = file.execute(f"SELECT * FROM {table}")  # noqa: S608
            columns = ", ".join(f'"{name}"' for name, *_ in rows.description)
            with server.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        for last in file.execute("SELECT name, seq FROM sqlite_sequence"):
            server.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", last)


def figures_only(value):
    if isinstance(value, dict):
        return {
            key: figures_only(inner)
            for key, inner in value.items()
            if key not in _WORDING or inner in ("pass", "fail")
        }
    return [figures_only(inner) for inner in value] if isinstance(value, list) else value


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


def printed(workspace, command):
    return json.loads(workspace.run(*command.split(), "--json").out)


def text_digests(workspace):
    """The exports that `analyze --json` leaves out, as a hash of each column, so that one can be added."""
    tables = workspace.export()
    return {
        name: {column: digest([row[column] for row in tables[name]]) for column in tables[name][0]}
        for name in ("answers", "evaluations", "marks", "marks_by_question", "preferences")
        if tables.get(name)
    }


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
