import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from markscheme.database import Database
from markscheme.database.locks import BatchLock, is_running
from tests.support.postgres import PASSWORD, USER
from tests.support.provider import error, sums
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.on_postgres


@pytest.mark.parametrize("is_an_option", [False, True])
def test_the_password_is_neither_printed_nor_stored(workspace, provider, postgres, monkeypatch, is_an_option):
    url = f"{workspace.db.replace(f':{PASSWORD}', '')}?password={PASSWORD}" if is_an_option else workspace.db
    monkeypatch.delenv("MARKSCHEME_DB")
    workspace.questions(3)
    provider.script = lambda _: error(402, "No credit")
    said = [workspace.run(*job("--db", url, "--verbose"), status=1)]
    assert f"--resume --db 'postgresql://{USER}:***@" in said[0] or f"--db postgresql://{USER}@" in said[0]
    provider.script = lambda _: None
    said += [
        workspace.run("run", "--resume", "--db", url),
        workspace.run("analyze", "--export", "--db", url),
        workspace.run("runs", "show", "9", "--db", url, status=2),
        workspace.run("analyze", url, status=2),
        workspace.run("analyze", "--run", url, "--db", url, status=2),
        workspace.run(*job("--db", url, data=url), status=2),
        workspace.run("db", "copy", url, "copy.db"),
        workspace.run("db", "copy", "copy.db", url, status=2),
    ]
    assert not [words for words in said if PASSWORD in words]
    files = [path for path in workspace.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


def test_the_next_command_leaves_out_a_database_that_the_environment_names(workspace):
    workspace.questions(2)
    assert workspace.run(*job()).err.rstrip().endswith("analyze --export")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hush-1@{server}/postgres",
        "postgresql://me:hush-1@{closed}/postgres",
        "postgresql://me:hush-1@hush-2@{server}/postgres",
        "postgresql://me:hush-1@hush-2?hush-3@{server}/postgres",
        "postgresql://me:hush-1/postgres",
        "postgresql://me@{server}/postgres?password=hush-1&sslmode=sometimes",
        "postgresql://me@{server}/postgres?pwd=hush-1",
        "postgresql:/me:hush-1@{server}/postgres",
        "postgres:me:hush-1@{server}/postgres",
        "me:hush-1@{server}/postgres",
        "mysql://me:hush-1@{server}/postgres",
        "host=127.0.0.1 user=me password=hush-1",
    ],
)
def test_a_wrong_address_is_refused_without_its_password(workspace, postgres, url):
    workspace.questions(2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = url.format(
            server=f"127.0.0.1:{postgres.port}", closed=f"127.0.0.1:{unanswered.getsockname()[1]}"
        )
        said = workspace.run(*job("--db", url), status=2)
    assert "hush" not in said
    assert not list(workspace.folder.rglob("*hush*"))


def test_a_database_that_cannot_hold_every_character_is_refused(workspace, postgres):
    postgres.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    workspace.questions(2)
    assert "createdb --encoding UTF8" in workspace.run(*job("--db", postgres.url("latin")), status=2)
    postgres.drop(postgres.url("latin"))


def test_other_tables_may_share_the_database_unless_they_have_our_names(workspace, postgres):
    workspace.questions(2)
    postgres.sql("CREATE TABLE orders (id int); CREATE TABLE runs (id int)", workspace.db)
    assert "left untouched" in workspace.run(*job(), status=2)
    postgres.sql("DROP TABLE runs", workspace.db)
    workspace.run(*job())


def test_many_may_open_one_empty_database_at_once(db_url):
    def first_run(_):
        with Database(db_url) as db:
            return db.get_or_create_run("test/student-70", "20260102_030405")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(first_run, range(4))) == {1}


def test_a_run_on_threads_keeps_its_replies_through_a_restart(workspace, provider, postgres):
    workspace.questions(20)
    once = threading.Lock()
    restart = threading.Timer(1, postgres.start)

    def stop_the_server(_):
        if len(provider.requests) > 15 and once.acquire(blocking=False):
            postgres.stop()
            restart.start()

    provider.script = stop_the_server
    try:
        workspace.run(*job("--max-cost", 5))
    finally:
        restart.join()
    assert (provider.sold, provider.sold_again) == (60, 0)
    assert_true_figures(workspace.summary(), 20)
    assert workspace.summary()["cost_usd"] == pytest.approx(provider.spent)


def test_a_batchs_lock_is_taken_again_after_a_restart(db_url, postgres):
    with Database(db_url) as db, BatchLock(db, 1) as lock:
        postgres.stop()
        postgres.start()
        assert not is_running(db, 1)
        assert lock.renew() and is_running(db, 1)


def test_every_command_that_reads_says_the_same_on_both_databases(workspace, provider):
    topics = ["b", "A", "é", 7, 1.5, True, ["x", "y"], None]
    workspace.questions([row | {"metadata": {"topic": topics[n % 8]}} for n, row in enumerate(sums(16))])
    provider.script = lambda seen: error(400, "Flagged") if (seen.number, seen.author) == (3, "70") else None
    workspace.run(*job("--repeats", 2, student="test/student-70,test/student-20"), status=None)
    workspace.run("db", "copy", workspace.db, "copy.db")
    commands = ["analyze --all", "compare", "runs", "runs show 1", "runs failures 1"]
    for words in map(str.split, commands):
        assert workspace.run(*words).out == workspace.run(*words, "--db", "copy.db").out, words
    assert workspace.export() == workspace.export("--db", "copy.db")
