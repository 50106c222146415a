"""Write this version's database of killed runs: each kind of work, ended by `kill -9` half way.

    python -m tests.release.make_killed

With an older release's `src` first on PYTHONPATH, it writes that release's.
"""

import threading

from markscheme.database.schema import REVISION
from tests.release.scratch import (
    HERE,
    KILLED_DATABASE,
    KILLED_FIGURES,
    digest,
    figures_only,
    keep,
    printed,
    scratch_workspace,
)
from tests.support import kinds_of_work as work
from tests.support.provider import Raw

QUESTIONS = 6
_REPLIES_STORED = "SELECT count(*) FROM costs WHERE state IN ('settled', 'reported')"


class Sales:
    """Gives that many replies, and keeps any further request waiting."""

    def __init__(self, provider, most=None):
        self.given, self.waiting, self.closed = [], 0, threading.Event()
        self._provider, self._most, self._lock = provider, most, threading.Lock()
        provider.script = self._reply

    def _reply(self, seen):
        with self._lock:
            if len(self.given) != self._most:
                self.given.append(digest([seen.model, seen.body["messages"]]))
                return work.reply(seen, self._provider)
            self.waiting += 1
        self.closed.wait()
        return Raw(hang_up=True)


def prepare(workspace, name, numbers):
    """The command, the runs and the replies that came before it."""
    earlier = Sales(workspace.provider)
    workspace.database().close()
    return work.KINDS[name](workspace, numbers), work.run_ids(workspace), earlier.given


def run_clean(name, numbers):
    with scratch_workspace() as workspace:
        command, earlier_runs, _ = prepare(workspace, name, numbers)
        sales = Sales(workspace.provider)
        workspace.run(*command)
        return len(sales.given), work.figures(workspace, name, work.run_ids(workspace)[len(earlier_runs) :])


def kill_half_way(workspace, name, numbers, *more):
    """Returns what it takes to resume, what that must buy, and a clean run's figures."""
    replies, figures = run_clean(name, numbers)
    files_before = set(workspace.folder.iterdir())
    command, earlier_runs, earlier_replies = prepare(workspace, name, numbers)
    command = [str(word) for word in (*command, *more)]
    files = [path for path in workspace.folder.iterdir() if path not in files_before and path.is_file()]
    [(stored,)], half = work.rows_of(workspace, _REPLIES_STORED), replies // 2
    sales, process = Sales(workspace.provider, half), workspace.start(*command)
    workspace.wait_until(
        lambda: sales.waiting and work.rows_of(workspace, _REPLIES_STORED) == [(stored + half,)], process
    )
    process.kill()
    process.wait()
    sales.closed.set()
    runs = work.run_ids(workspace)[len(earlier_runs) :]
    # Not by running an experiment's file again, which asks afresh at another address.
    resume = work.resuming(runs) if command[0] == "run" else command
    needed = [path for path in files if resume is command or path.suffix == ".py"]
    return {
        "resume": resume,
        "files": {path.name: path.read_text(encoding="utf-8") for path in needed},
        "runs": runs,
        "bought": " ".join(sorted(earlier_replies + sales.given)),
        "owed": replies - half,
        "finished": figures,
    }


def kill_each_kind(workspace):
    """Every other one is under a cap. A service is left out: it would resume only at the same port."""
    old = [kind.__name__ for kind in work.OF_THE_FIRST_RELEASE]
    names = old if REVISION == "0001" else [name for name in work.KINDS if name != "service"]
    killed = {}
    for place, name in enumerate(names):
        numbers, cap = range(100 * place, 100 * place + QUESTIONS), () if place % 2 else ("--max-cost", 5)
        killed[name] = kill_half_way(workspace, name, numbers, *cap)
    return {"printed": {"analyze": figures_only(printed(workspace, "analyze"))}, "killed": killed}


def main():
    with scratch_workspace() as workspace:
        figures = kill_each_kind(workspace)
        keep(workspace, figures, HERE / f"format_{REVISION}", (KILLED_DATABASE, KILLED_FIGURES))


if __name__ == "__main__":
    main()
