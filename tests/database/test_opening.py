import contextlib
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from markscheme import Database, MarkschemeError
from markscheme.core.resources import bundled
from markscheme.database import schema, tables
from markscheme.database.location import Location
from tests.support.workspace import job


def execute(path, *statements):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


@pytest.mark.both_databases
def test_the_migrations_build_exactly_the_tables_that_the_code_describes(db_url):
    assert ScriptDirectory.from_config(schema.alembic_config()).get_heads() == [schema.REVISION]
    engine = Location.parse(db_url).engine(writing=True)
    with engine.begin() as connection:
        schema.migrate(connection)
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    engine.dispose()
    Database(db_url, create=False).close()


@pytest.mark.both_databases
def test_the_index_of_reservations_leaves_out_settled_costs(db_url):
    Database(db_url).close()
    engine = Location.parse(db_url).engine(writing=False)
    [index] = sa.inspect(engine).get_indexes("costs")
    engine.dispose()
    assert "'reserved'" in str(index["dialect_options"][f"{engine.name}_where"])


def test_a_new_file_is_the_same_as_a_migrated_one(tmp_path):
    Database(tmp_path / "new.db").close()
    engine = Location.parse(tmp_path / "migrated.db").engine(writing=True)
    with engine.begin() as connection:
        schema.migrate(connection)
    engine.dispose()

    def definitions(name):
        listed = "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL AND name != 'alembic_version'"
        return {table: sorted(re.findall(r"\w+", sql)) for table, sql in execute(tmp_path / name, listed)}

    assert definitions("new.db") == definitions("migrated.db")


def test_an_older_database_is_migrated_on_opening_with_its_rows(tmp_path, monkeypatch):
    with Database(tmp_path / "old.db") as db:
        db.get_or_create_run("m", "20260102_030405")
    shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    (tmp_path / "migrations/versions/later.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'later', {schema.REVISION!r}\n"
        "def upgrade():\n    op.execute('ALTER TABLE runs ADD COLUMN note TEXT')\n"
    )
    monkeypatch.setattr(schema, "bundled", lambda name: tmp_path / name)
    monkeypatch.setattr(schema, "REVISION", "later")
    Database(tmp_path / "old.db").close()
    assert execute(tmp_path / "old.db", "SELECT label, note FROM runs") == [("m", None)]


def test_a_new_database_is_in_wal_mode_whatever_its_path_holds(tmp_path):
    path = tmp_path / "100% odd #1 é" / "my db.db"
    Database(path).close()
    Database(path).close()
    assert execute(path, "PRAGMA journal_mode") == [("wal",)]


def newer(path):
    Database(path).close()
    execute(path, "UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: path.write_text("question,solution\n" * 100), "not a markscheme database"),
        (lambda path: execute(path, "CREATE TABLE runs (id)"), "not a markscheme database"),
        (
            lambda path: execute(path, "CREATE TABLE alembic_version (version_num)"),
            "not a markscheme database",
        ),
        (newer, "newer markscheme"),
    ],
)
@pytest.mark.parametrize("command", [job(), ("run", "--resume"), ("analyze",)])
def test_a_foreign_or_newer_file_is_refused_and_left_untouched(workspace, provider, make, words, command):
    path = workspace.folder / "theirs.db"
    make(path)
    before = path.read_bytes()
    workspace.questions(1)
    assert words in workspace.run(*command, "--db", path, status=2)
    assert (path.read_bytes(), provider.requests) == (before, [])


def test_reading_does_not_create_a_database(workspace):
    assert "There are no runs" in workspace.run("analyze", status=2)
    assert list(workspace.folder.iterdir()) == []


@pytest.mark.both_databases
def test_saving_a_question_twice_stores_it_once_and_an_edit_is_a_new_row(db_url):
    with Database(db_url) as db:
        for solution in ("x = 2", "x = 2", "two\x00"):
            db.save_question("q1", "Solve 2x = 4", solution, "mine.json", {"topic": "Algebra"})
        stored = db.read(sa.select(tables.questions.c.name, tables.questions.c.solution))
    assert sorted(stored) == [("q1", "two\ufffd"), ("q1", "x = 2")]


@pytest.mark.both_databases
def test_a_run_is_one_run_however_its_time_is_spelt_and_whoever_races(workspace):
    utc = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    spellings = [
        "20260102_030405",
        "2026-01-02 03:04:05",
        utc.replace(tzinfo=None),
        utc.astimezone(timezone(timedelta(hours=5))),
    ]
    with workspace.database() as db, ThreadPoolExecutor(8) as threads:
        assert set(threads.map(lambda when: db.get_or_create_run("m", when), spellings * 2)) == {1}
        assert db.get_or_create_run("n", utc) == 2
        with pytest.raises(MarkschemeError, match="not a time"):
            db.get_or_create_run("m", "yesterday")
    assert [row["overall"] for row in workspace.export()["summary"]] == ["", ""]
    assert "Nothing is owed" in workspace.run("run", "--resume")
