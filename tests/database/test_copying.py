import pytest
import sqlalchemy as sa

from markscheme.database import Database, tables
from markscheme.database.locks import BatchLock
from tests.support.provider import sums
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.both_databases


@pytest.fixture
def other(workspace, postgres):
    """An empty database of the other kind."""
    if "://" in workspace.db:
        yield "other.db"
        return
    url = postgres.new_database()
    yield url
    postgres.drop(url)


def contents(name):
    with Database(name) as db:
        return {
            table.name: sorted(map(repr, db.read(sa.select(table))))
            for table in tables.metadata.sorted_tables
        }


def test_a_copy_holds_every_row_and_carries_on_where_the_source_left_off(
    workspace, provider, other, monkeypatch
):
    monkeypatch.setattr("markscheme.database.copying._ROWS_AT_ONCE", 7)
    workspace.questions(
        [*sums(9), sums(1, 9)[0] | {"metadata": {"topic": "π \x00 😀", "n": [None, 1.5, 2**70]}}]
    )
    workspace.run(*job("--pilot", 6, "--max-cost", 5))
    workspace.run(*job("--limit", 2))
    workspace.run("runs", "delete", 2, "--yes")
    before, export = contents(workspace.db), workspace.export()

    assert "Copied 1 run, with 6 answers" in workspace.run("db", "copy", workspace.db, other)
    assert contents(other) == contents(workspace.db) == before
    monkeypatch.setenv("MARKSCHEME_DB", other)
    assert workspace.export() == export

    provider.requests.clear()
    workspace.run("run", "--resume")
    assert len(provider.requests) == 4 * 3
    assert_true_figures(workspace.summary(), 10)
    workspace.run(*job("--limit", 2))
    assert workspace.summary()["run"] == 3, "The deleted run's id was given out again."


def test_a_target_with_a_history_is_left_alone(workspace, other):
    workspace.questions(2)
    workspace.run(*job())
    with Database(other) as db:
        db.save_question("q", "Why?", "Because.")
    before = contents(other)
    for target in (other, workspace.db):
        assert "already holds a history" in workspace.run("db", "copy", workspace.db, target, status=2)
    assert contents(other) == before


def test_a_source_that_is_running_or_absent_is_refused(workspace, other):
    assert "There are no runs in" in workspace.run("db", "copy", workspace.db, other, status=2)
    workspace.questions(2)
    workspace.run(*job())
    with workspace.database() as db, BatchLock(db, 1):
        assert "markscheme runs stop 1" in workspace.run("db", "copy", workspace.db, other, status=2)
    assert not any(contents(other).values())


def test_a_copy_that_fails_at_its_last_table_leaves_nothing_and_can_be_made_again(workspace, other):
    workspace.questions(2)
    workspace.run(*job())

    def change(statement):
        with Database(other) as db:
            db.transact(lambda connection: connection.exec_driver_sql(statement))

    change("CREATE UNIQUE INDEX in_the_way ON scores (name)")
    assert "refused a change" in workspace.run("db", "copy", workspace.db, other, status=1)
    assert not any(contents(other).values())
    change("DROP INDEX in_the_way")
    workspace.run("db", "copy", workspace.db, other)
    assert contents(other) == contents(workspace.db)
