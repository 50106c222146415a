"""Opening the oldest database loses nothing, wherever that is killed and however many do it at once."""

import itertools
import os
import signal
import time

import pytest
import sqlalchemy as sa

from markscheme.database import Database
from markscheme.database.location import Location
from markscheme.database.schema import REVISION
from tests.release.scratch import KILLED_DATABASE, KILLED_FIGURES, differences, formats, printed, restore
from tests.support.forks import Fork
from tests.support.kinds_of_work import rows_of

pytestmark = pytest.mark.both_databases


@pytest.fixture
def expected(workspace):
    return restore(formats()[0], workspace, (KILLED_DATABASE, KILLED_FIGURES))["printed"]["analyze"]


def contents(workspace):
    """Every table's columns, indexes and rows."""
    engine, found = Location.parse(workspace.db).engine(writing=False), {}
    with engine.connect() as connection:
        for (_, table), indexes in sa.inspect(connection).get_multi_indexes().items():
            rows = connection.exec_driver_sql(f"SELECT * FROM {table}")  # noqa: S608
            found[table] = list(rows.keys()), [index["name"] for index in indexes], sorted(map(str, rows))
    engine.dispose()
    return found


def after_each_change(action):
    """Call it after each statement that writes, the last of which comes just before the commit."""

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def _(connection, cursor, statement, *_):
        if statement.split()[0] in ("ALTER", "CREATE", "DROP", "INSERT", "UPDATE", "DELETE"):
            action()


def open_and_die(db, last_change):
    changes = itertools.count(1)
    after_each_change(lambda: next(changes) == last_change and os.kill(os.getpid(), signal.SIGKILL))
    Database(db).close()


def open_slowly(db, may_go_on):
    def wait():
        print("migrating", flush=True)
        while not may_go_on.exists():
            time.sleep(0.01)

    after_each_change(wait)
    print("opening", flush=True)
    Database(db, create=False).close()


def test_a_kill_after_any_statement_of_the_migration_leaves_the_old_database_whole(workspace, expected):
    before = contents(workspace)
    for last_change in itertools.count(1):
        status = Fork(open_and_die, workspace.db, last_change, output=workspace.folder / "output.txt").wait(
            60
        )
        if status == 0:
            break
        assert status == -signal.SIGKILL, workspace.output()
        assert contents(workspace) == before, f"Killed after change {last_change}"
    assert last_change > 10
    assert rows_of(workspace, "SELECT version_num FROM alembic_version") == [(REVISION,)]
    assert list(differences(expected, printed(workspace, "analyze"))) == []


def test_a_kill_while_a_new_database_is_made_leaves_one_that_opens(workspace):
    killed = Fork(open_and_die, workspace.db, 5, output=workspace.folder / "output.txt")
    assert killed.wait(60) == -signal.SIGKILL
    with workspace.database() as db:
        assert db.get_or_create_run("m", "20260102_030405") == 1


@pytest.mark.parametrize("is_killed", [False, True])
def test_others_wait_for_the_process_that_is_migrating_and_take_over_if_it_dies(
    workspace, expected, is_killed
):
    logs, may_go_on = [workspace.folder / f"{number}.log" for number in range(3)], workspace.folder / "go"

    def start(log, until):
        process = Fork(open_slowly, workspace.db, may_go_on, output=log)
        workspace.wait_until(lambda: until in log.read_text() or process.poll() is not None)
        return process

    first, *others = map(start, logs, ("migrating", "opening", "opening"))
    time.sleep(0.3)  # For them to reach the lock. If they are slower, this only proves less.
    if is_killed:
        first.kill()
        first.wait(60)
    may_go_on.touch()
    statuses = [process.wait(60) for process in (first, *others)]
    said = [log.read_text() for log in logs]
    assert statuses == [-signal.SIGKILL * is_killed, 0, 0], said
    assert sum("migrating" in words for words in said) == 1 + is_killed
    assert list(differences(expected, printed(workspace, "analyze"))) == []
