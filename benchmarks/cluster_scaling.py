"""How a cluster's rate grows with its workers, with and without a cap, and its CPU a job. Linux only.

    python -m benchmarks.cluster_scaling [--questions 480] [--reply-seconds 2]

Everything runs on this machine: PostgreSQL (with fsync on), the workers, the coordinator and a
stand-in provider. Each question is three jobs: an answer, one judge's grade and the checker's.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.provider import JUDGES, Provider, Says
from tests.support.workspace import Workspace, job

ON_A_WORKER = 8
TARGET = 3.4
CALLS_A_QUESTION, JOBS_A_QUESTION = 2, 3
QUESTIONS_FOR_CPU = 2_000
TOKEN_LIMIT = 1_000
ROOMY_CAP_USD_A_QUESTION, TIGHT_CAP_USD_A_QUESTION = 0.01, 0.002
"""A question's two replies cost about $0.0055, so the tight cap stops a run a third of the way."""


def cpu_seconds(root):
    """Of a process and all its descendants, living or ended."""
    parents, ticks = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields, pid = path.read_text().rpartition(")")[2].split(), int(path.parent.name)
            parents[pid], ticks[pid] = int(fields[1]), sum(map(int, fields[11:15]))
    family = [root]
    for pid in family:
        family += [child for child, parent in parents.items() if parent == pid]
    return sum(ticks.get(pid, 0) for pid in family) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def running(postgres, *, workers, on_a_worker, questions, reply_seconds, cap=None):
    """A run under way on a fresh database: its workspace, its coordinator and its workers."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        provider = stack.enter_context(contextlib.closing(Provider()))
        provider.latency = reply_seconds
        if reply_seconds:  # Replies that fill their limit cost nearly what was reserved, which strains a cap.
            provider.script = lambda seen: Says(provider.usual(seen).ljust(4 * TOKEN_LIMIT))
        workspace = stack.enter_context(
            contextlib.closing(Workspace(folder, provider, postgres.new_database()))
        )
        workspace.questions(questions)
        cluster = stack.enter_context(contextlib.closing(Cluster(folder, workspace.db, provider.url)))
        cluster.start(workers)
        in_all = workers * on_a_worker
        coordinator = workspace.start(
            *job("--engine=cluster", f"--parallel-per-worker={on_a_worker}", judges=JUDGES[:1]),
            *(f"--parallel-answers={in_all}", f"--parallel-evaluations={in_all}"),
            *(f"--max-tokens={TOKEN_LIMIT}", f"--evaluator-max-tokens={TOKEN_LIMIT}"),
            *([f"--max-cost={cap}"] if cap else []),
            cwd=folder,
            env=os.environ | {"MARKSCHEME_DB": workspace.db, "OPENROUTER_BASE_URL": provider.url},
        )
        yield workspace, coordinator, cluster.workers
        if coordinator.wait() == 0:
            assert provider.sold == CALLS_A_QUESTION * questions
        else:
            assert "Stopped by the cap" in workspace.output(), workspace.output()
        assert provider.sold_again == 0


def rate_and_bill(postgres, workers, questions, cap, reply_seconds):
    """Calls a second from the first request to the coordinator's exit, the calls, and the provider's bill."""
    sizes = {"workers": workers, "on_a_worker": ON_A_WORKER, "questions": questions, "cap": cap}
    with running(postgres, **sizes, reply_seconds=reply_seconds) as (workspace, coordinator, _):
        coordinator.wait()
        ended = time.monotonic()
    provider = workspace.provider
    return provider.sold / (ended - provider.requests[0].at), provider.sold, provider.spent


def compare_workers(postgres, questions, reply_seconds):
    """Print a row for each run, and return the targets that were missed."""
    roomy, tight = (round(questions * usd, 6) for usd in (ROOMY_CAP_USD_A_QUESTION, TIGHT_CAP_USD_A_QUESTION))
    columns = ["Cap, $", "Workers", "Calls", "Bill, $", "Calls a second", "Times one worker", "Load average"]
    print(f"| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    of_one, missed = {}, []
    for cap, workers in ((None, 1), (None, 4), (roomy, 1), (roomy, 4), (tight, 4)):
        rate, calls, bill = rate_and_bill(postgres, workers, questions, cap, reply_seconds)
        if workers == 1:
            of_one[cap] = rate
        speed_up = rate / of_one[cap] if cap in of_one else None
        row = [cap or "none", workers, calls, f"{bill:.4f}", f"{rate:.1f}"]
        row += [f"{speed_up:.2f}" if speed_up else "", f"{os.getloadavg()[0]:.1f}"]
        print(f"| {' | '.join(map(str, row))} |", flush=True)
        if workers > 1 and speed_up and speed_up < TARGET:
            missed.append(f"Four workers fell short of {TARGET} times one, with a cap of {cap or 'none'}.")
        if cap and bill > cap:
            missed.append(f"The bill passed the cap of {cap}.")
    return missed


def cpu_ms_a_job(postgres):
    """With instant replies, between a tenth and nine tenths of the calls, so start-up is left out."""
    sizes = {"workers": 1, "on_a_worker": 32, "questions": QUESTIONS_FOR_CPU}
    with running(postgres, **sizes, reply_seconds=0) as (workspace, coordinator, (worker,)):
        processes = {"Worker": worker.process.pid, "PostgreSQL": postgres.pid, "Coordinator": coordinator.pid}

        def reading(share):
            calls = share * CALLS_A_QUESTION * QUESTIONS_FOR_CPU
            workspace.wait_until(lambda: len(workspace.provider.requests) >= calls, coordinator, 1_200)
            jobs = len(workspace.provider.requests) * JOBS_A_QUESTION / CALLS_A_QUESTION
            return jobs, {name: cpu_seconds(pid) for name, pid in processes.items()}

        (first, before), (last, after) = reading(0.1), reading(0.9)
    return {name: 1_000 * (after[name] - before[name]) / (last - first) for name in processes}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--questions", type=int, default=480)
    parser.add_argument("--reply-seconds", type=float, default=2, help="raise it on a busy machine")
    given = parser.parse_args()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start\n")
    with contextlib.closing(Postgres(durable=True)) as postgres:
        missed = compare_workers(postgres, given.questions, given.reply_seconds)
        print("\n| Process | CPU ms a job | Jobs a second on one core |\n| --- | --- | --- |")
        for name, cost in cpu_ms_a_job(postgres).items():
            print(f"| {name} | {cost:.1f} | {1_000 / cost:.0f} |")
    return "\n".join(missed) or 0


if __name__ == "__main__":
    sys.exit(main())
