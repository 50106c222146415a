import contextlib
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from markscheme.core.experiment import Experiment
from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import Job
from markscheme.database.batches import list_runs
from markscheme.database.cluster import cancel_unclaimed
from markscheme.database.locks import BatchLock
from markscheme.engines import Lane
from markscheme.engines.cluster.messages import Terms
from markscheme.engines.cluster.served_batch import ServedBatch
from markscheme.work.unit import Halt
from tests.support.cluster import Cluster, figures
from tests.support.forks import Fork, markscheme
from tests.support.postgres import PASSWORD
from tests.support.provider import JUDGES, KEY, STUDENT, Raw, Says, error
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.on_postgres

ON_CLUSTER = ("--engine", "cluster", "--parallel-answers", 8, "--parallel-evaluations", 8)
HANG_UP = Raw(hang_up=True)


@pytest.fixture
def cluster(workspace, monkeypatch):
    """The coordinator has no key."""
    monkeypatch.delenv("OPENROUTER_API_KEY")
    with contextlib.closing(Cluster(workspace.folder, workspace.db, workspace.provider.url)) as made:
        yield made
    files = [path for path in workspace.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]
    assert not [worker.output() for worker in made.workers if "Traceback" in worker.output()]


class Hold:
    """Keeps the chosen requests waiting until it is released, after which it asks `then`."""

    def __init__(self, provider, is_chosen, then=lambda seen: None):
        self.held, self._is_chosen, self._released = [], is_chosen, threading.Event()
        self._then = then
        provider.script = self._wait

    def _wait(self, seen):
        if not self._released.is_set() and self._is_chosen(seen):
            self.held.append(seen)
            self._released.wait(120)
        return self._then(seen) if self._released.is_set() else None

    def release(self):
        self._released.set()


def meanwhile(workspace, *arguments, status=0):
    """Run a command on another thread, which is quicker to start than a process."""
    pool = ThreadPoolExecutor(1)
    running = pool.submit(workspace.run, *arguments, status=status)
    pool.shutdown(wait=False)
    return running


def until(workspace, condition, running):
    def is_met():
        has_ended, found = running.done(), condition()
        assert found or not has_ended, running.result().err
        return found

    workspace.wait_until(is_met)


def replies_stored(postgres, workspace):
    return postgres.sql("SELECT count(*) FROM costs", workspace.db)[0][0]


def left_in_queues(postgres, workspace):
    counts = "SELECT (SELECT count(*) FROM dbos.queues) + (SELECT count(*) FROM dbos.workflow_status)"
    return postgres.sql(counts, workspace.db)[0][0]


def test_a_killed_workers_jobs_are_redone_and_the_export_equals_that_of_threads(
    workspace, provider, cluster, monkeypatch, postgres
):
    workspace.questions(20)
    doomed, _ = (worker.ready() for worker in [cluster.add(heartbeat=1), cluster.add(launcher=())])
    # Both are held, or on a busy machine the other could do all the work first.
    tickets = threading.Semaphore(12)
    hold = Hold(
        provider,
        lambda _: not tickets.acquire(blocking=False),
        lambda seen: HANG_UP if doomed.sent(seen) else None,
    )
    running = meanwhile(workspace, *job(*ON_CLUSTER))
    until(workspace, lambda: sum(map(doomed.sent, hold.held)) >= 3, running)
    until(workspace, lambda: replies_stored(postgres, workspace) == 12, running)
    doomed.kill()
    hold.release()
    assert "Lost worker" in running.result(120)
    assert provider.sold_again == 0
    assert_true_figures(workspace.summary(), 20)
    assert left_in_queues(postgres, workspace) == 0
    assert len(next(workspace.folder.glob("benchmarking/*/answers.jsonl")).read_bytes().splitlines()) == 20

    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    workspace.run(*job())
    assert figures(workspace, 1) == figures(workspace, 2)


def test_workers_join_and_leave_in_mid_run_and_no_reply_is_lost(workspace, provider, cluster):
    workspace.questions(20)
    hold = Hold(provider, lambda _: len(provider.requests) > 12)
    running = meanwhile(workspace, *job(*ON_CLUSTER))
    until(workspace, lambda: workspace.has_logged("No worker is alive"), running)
    first = cluster.add()
    until(workspace, lambda: len(hold.held) >= 3, running)
    first.leave()
    until(workspace, lambda: "Sending no more requests" in first.output(), running)
    second = cluster.add().ready()
    assert first.process.poll() is None, "It left with replies in flight."
    hold.release()
    assert first.process.wait(60) == 0
    said = running.result(120)
    assert "No worker is alive" in said and "Lost worker" not in said
    assert any(map(second.sent, provider.requests))
    assert (provider.sold, provider.sold_again) == (60, 0)
    assert_true_figures(workspace.summary(), 20)


def test_replies_that_arrive_while_the_database_is_down_are_kept(workspace, provider, cluster, postgres):
    workspace.questions(20)
    cluster.start(1, heartbeat=1)
    hold = Hold(provider, lambda _: len(provider.requests) > 12)
    running = meanwhile(workspace, *job(*ON_CLUSTER, "--max-cost", 5))
    until(workspace, lambda: len(hold.held) >= 3, running)
    postgres.stop("immediate")
    try:
        hold.release()
        time.sleep(6.5)  # Longer than it takes for a silent worker to count as dead.
    finally:
        postgres.start()
    assert "out of reach" in running.result(120)
    assert (provider.sold, provider.sold_again) == (60, 0)
    assert_true_figures(workspace.summary(), 20)
    assert workspace.summary()["cost_usd"] == pytest.approx(provider.spent)


def test_a_run_moves_from_threads_to_the_cluster_and_back(workspace, provider, cluster, monkeypatch):
    workspace.questions(8)
    worker = cluster.add()
    with monkeypatch.context() as with_a_key:
        with_a_key.setenv("OPENROUTER_API_KEY", KEY)
        workspace.run(*job("--pilot", 2))
    worker.ready()
    workspace.run("run", "--resume", "--pilot", 4, *ON_CLUSTER)
    workspace.run("run", "--resume", "--pilot", 6)  # The engine is remembered.
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    workspace.run("run", "--resume", "--engine", "threads")
    assert [worker.sent(seen) for seen in provider.requests] == [False] * 6 + [True] * 12 + [False] * 6
    assert_true_figures(workspace.summary(), 8)


def test_each_models_limits_and_the_cap_hold_over_all_workers(workspace, provider, cluster):
    workspace.questions(60)
    workers = cluster.start(2)

    provider.latency = 0.2
    narrow = ("--engine", "cluster", "--parallel-answers", 3, "--parallel-evaluations", 1)
    hold = Hold(provider, lambda _: True)
    running = meanwhile(workspace, *job(*narrow, "--limit", 6, judges=JUDGES[:1]))
    until(workspace, lambda: len(hold.held) >= 3, running)
    time.sleep(0.5)  # Time for a fourth, if the limit let one through.
    hold.release()
    running.result(120)
    assert provider.peak == {"student": 3, "judge": 1}
    assert all(any(map(worker.sent, provider.asked(STUDENT))) for worker in workers)

    provider.latency, tries = 0, Counter()
    provider.requests.clear()
    provider.script = lambda seen: (
        tries.update([seen.number]) or (error(500) if tries[seen.number] == 1 else None)
    )
    began = time.monotonic()
    workspace.run(*job(*ON_CLUSTER, "--limit", 8, "--requests-per-minute", 300, judges=()))
    assert len(provider.requests) == 16  # Retries are paced too.
    # Two workers that each kept their own pace would take half as long. A busy machine only adds to it.
    assert provider.requests[-1].at - began > 15 * 0.2

    provider.spent, provider.script = 0, lambda _: Says("word " * 1_000)
    said = workspace.run(*job(*ON_CLUSTER, "--max-cost", 0.03, "--max-tokens", 1_000, judges=()), status=1)
    assert "Stopped by the cap of $0.03" in said
    assert 0.02 < provider.spent <= 0.03


def test_a_dead_workers_reservation_counts_as_spent_and_holds_nothing_up(
    workspace, provider, cluster, postgres
):
    workspace.questions(3)
    (doomed,) = cluster.start(1, heartbeat=0.5)
    cluster_flags = ("--max-cost", 0.003, "--max-tokens", 1_000)  # Room for one call's worst cost.
    hold = Hold(provider, doomed.sent)
    running = meanwhile(workspace, *job(*ON_CLUSTER, *cluster_flags, judges=()), status=1)
    until(workspace, lambda: hold.held, running)
    doomed.kill()
    cluster.add()
    assert "Stopped by the cap of" in running.result(120)
    assert len(provider.requests) == 1
    assert postgres.sql("SELECT state FROM costs", workspace.db) == [("forfeited",)]
    hold.release()


def test_a_rescue_forfeits_no_live_reservation_and_a_late_reply_still_settles(
    workspace, provider, cluster, postgres
):
    def states():
        return sorted(state for (state,) in postgres.sql("SELECT state FROM costs", workspace.db))

    workspace.questions(1)
    frozen, _ = (worker.ready() for worker in [cluster.add(heartbeat=0.5), cluster.add()])
    hold = Hold(provider, lambda _: True)
    flags = ("--repeats", 2, "--parallel-per-worker", 1, "--max-cost", 5)
    running = meanwhile(workspace, *job(*ON_CLUSTER, *flags, judges=()))
    until(workspace, lambda: len(hold.held) == 2, running)
    frozen.process.send_signal(signal.SIGSTOP)
    until(workspace, lambda: "forfeited" in states(), running)
    assert states() == ["forfeited", "reserved"]
    frozen.process.send_signal(signal.SIGCONT)
    hold.release()
    running.result(120)
    frozen.leave()
    assert frozen.process.wait(60) == 0
    assert states() == ["settled"] * len(provider.requests)


def test_a_judge_that_is_set_aside_gets_no_retry_and_its_reply_in_flight_is_stored(
    workspace, provider, cluster
):
    workspace.questions(3)
    (worker,) = cluster.start(1)
    together = threading.Barrier(3, timeout=60)

    def script(seen):
        if seen.model != JUDGES[1] or len(provider.asked(JUDGES[1])) > 3:
            return None
        if not (place := together.wait()):
            return error(404, "No endpoints found")
        workspace.wait_until(lambda: f"{JUDGES[1]} is set aside" in worker.output(), seconds=30)
        return error(500) if place == 1 else None

    provider.script = script
    assert f"{JUDGES[1]} is set aside" in workspace.run(*job(*ON_CLUSTER), status=1)
    assert len(provider.asked(JUDGES[1])) == 3
    assert workspace.summary()["graded"] == 3 + 1


def test_an_interrupt_stores_the_replies_in_flight_and_a_kill_leaves_no_worker_spending(
    workspace, provider, cluster, postgres
):
    workspace.questions(24)
    worker = cluster.add(heartbeat=1)
    hold = Hold(provider, lambda _: True)
    process = Fork(markscheme, *job(*ON_CLUSTER, judges=()), output=workspace.folder / "output.txt")
    workspace.wait_until(lambda: len(hold.held) == 8, process)
    process.send_signal(signal.SIGINT)
    workspace.wait_until(lambda: "Sending no more requests" in worker.output())
    hold.release()
    assert process.wait(60) == 130
    assert workspace.summary()["answered"] == len(provider.requests) == 8

    hold = Hold(provider, lambda _: True)
    process = Fork(markscheme, "run", "--resume", output=workspace.folder / "output.txt")
    workspace.wait_until(lambda: len(hold.held) == 8, process)
    process.kill()
    workspace.wait_until(lambda: worker.output().count("Sending no more requests") == 2)
    hold.release()
    unfinished = "SELECT count(*) FROM dbos.workflow_status WHERE status IN ('ENQUEUED', 'PENDING')"
    workspace.wait_until(lambda: postgres.sql(unfinished, workspace.db) == [(0,)])
    assert workspace.summary()["answered"] == len(provider.requests) == 16

    workspace.run("run", "--resume")
    assert (provider.sold, provider.sold_again, left_in_queues(postgres, workspace)) == (24, 0, 0)


def test_what_stops_a_run_or_sets_a_judge_aside_on_threads_does_so_on_a_cluster(workspace, provider, cluster):
    workspace.questions(20)
    (worker,) = cluster.start(1)

    provider.script = lambda _: error(401, "No such key")
    said = workspace.run(*job(*ON_CLUSTER), status=1)
    assert "On worker" in said and "refused the key" in said
    assert len(provider.requests) <= 8

    provider.script = lambda seen: error(404, "No endpoints found") if seen.model == JUDGES[1] else None
    assert f"{JUDGES[1]} is set aside" in workspace.run("run", "--resume", status=1)
    assert len(provider.asked(JUDGES[0])) == 20

    workspace.write("markscheme.toml", f'[providers.other]\nbase_url = "{provider.url}"\n')
    assert "On worker" in workspace.run(*job(*ON_CLUSTER, student=f"other:{STUDENT}"), status=1)

    code = {
        "task_id": "a",
        "prompt": "def one():\n    'One.'\n",
        "entry_point": "one",
        "canonical_solution": "    return 1\n",
    }
    workspace.write("code.jsonl", code | {"test": "def check(candidate):\n    assert candidate() == 1\n"})
    said = workspace.run(*job(*ON_CLUSTER, "--unsafe-no-sandbox", judges=(), data="code.jsonl"), status=1)
    assert "only if it too was started with --unsafe-no-sandbox" in said
    assert worker.process.poll() is None


def test_withdrawing_jobs_spares_one_that_a_worker_has_claimed(workspace, provider, cluster, postgres):
    workspace.questions(2)
    cluster.start(1)
    hold = Hold(provider, lambda _: True)
    running = meanwhile(workspace, *job(*ON_CLUSTER, "--parallel-per-worker", 1, judges=()))
    until(workspace, lambda: hold.held, running)
    listed = "SELECT workflow_uuid, status FROM dbos.workflow_status"
    before = dict(postgres.sql(listed, workspace.db))
    with workspace.database() as db:
        cancel_unclaimed(db, list(before))
    kept = before.items() & set(postgres.sql(listed, workspace.db))
    assert [status for _, status in kept] == ["PENDING"]
    hold.release()
    running.result(120)
    assert (provider.sold, provider.sold_again) == (2, 0)


def test_after_a_refused_key_a_worker_keeps_refusing_jobs_until_the_queues_are_shut(workspace, provider):
    workspace.questions(2)
    provider.script = lambda _: error(401, "No such key")
    workspace.run(*job(judges=()), status=1)
    provider.requests.clear()
    with workspace.database() as db, BatchLock(db, 1):
        epoch = list_runs(db)[0].batch.epoch
        terms = Terms(batch_id=1, epoch=epoch, policy=RetryPolicy.of(Experiment()), requests_per_minute={})
        queues, lane = [f"{terms.prefix}student"], Lane("student", STUDENT)
        first, successor = (ServedBatch(db, terms, queues.copy, allows_unsafe=False) for _ in range(2))
        assert first.do(Job(1, 0, 0), lane).halt is Halt.RUN
        assert not first.is_over(patience_seconds=600)
        assert first.do(Job(1, 1, 0), lane).halt is Halt.STOPPING
        queues.clear()
        assert first.is_over(patience_seconds=600)
        assert successor.do(Job(1, 1, 0), lane).halt is Halt.STOPPING
    assert len(provider.requests) == 1


def test_a_worker_reads_an_edited_evaluator_again(workspace, cluster, postgres):
    workspace.questions(1)
    cluster.start(1)
    for mark in (0, 1):
        lines = [
            "from markscheme import Grade",
            "class Mine:",
            f"    version = {mark}",
            f"    def evaluate(self, *_): return Grade(scores={{'correct': {mark}}}, feedback='edit {mark}')",
        ]
        workspace.write("mine.py", "\n".join(lines))
        workspace.run(*job(*ON_CLUSTER, "--extra-evaluator", "mine.py:Mine", judges=()))
    said = "SELECT run_id, feedback FROM evaluations WHERE starts_with(feedback, 'edit') ORDER BY run_id"
    assert postgres.sql(said, workspace.db) == [(1, "edit 0"), (2, "edit 1")]


def test_with_no_worker_of_this_version_the_user_is_told_and_the_run_stops_at_its_timeout(
    workspace, provider, cluster, postgres
):
    workspace.questions(3)
    workspace.database().close()
    old = "INSERT INTO workers VALUES ('old', '0.0.1', true, 60, date_part('epoch', now()))"
    postgres.sql(old, workspace.db)
    said = workspace.run(*job(*ON_CLUSTER, "--timeout", 1), status=1)
    assert "start `markscheme worker`" in said and "version 0.0.1" in said
    assert "No worker was alive for 1 s" in said and "--resume" in said
    assert not provider.requests


@pytest.mark.parametrize("command", [job("--engine", "cluster"), ("worker",)])
def test_a_cluster_on_sqlite_is_refused_with_the_way_out(workspace, command):
    workspace.questions(3)
    assert "markscheme db copy" in workspace.run(*command, "--db", "own.db", status=2)
    assert not (workspace.folder / "own.db").exists()
