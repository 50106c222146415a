"""Real worker processes, each in a folder of its own and with its own key."""

import importlib.util
import os
import re
import signal
import subprocess
import sys
import time

from tests.support.forks import Fork, markscheme
from tests.support.needs import need
from tests.support.provider import KEY


class Worker:
    def __init__(self, folder, db, provider_url, *flags, key, heartbeat=5, launcher=None):
        """It is a fork, unless `launcher` gives the words, if any, to start a new program with."""
        folder.mkdir(parents=True)
        self.key, self._log = key, folder / "worker.log"
        settings = {"MARKSCHEME_DB": db, "OPENROUTER_BASE_URL": provider_url, "OPENROUTER_API_KEY": key}
        words, place = (
            ("worker", f"--heartbeat={heartbeat}", *flags),
            {"cwd": folder, "env": os.environ | settings},
        )
        if launcher is None:
            self.process = Fork(markscheme, *words, output=self._log, **place)
            return
        with self._log.open("w") as log:
            command = [*launcher, sys.executable, "-m", "markscheme", *words]
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **place
            )

    def output(self):
        return self._log.read_text(encoding="utf-8")

    def ready(self):
        deadline = time.monotonic() + 120
        while "is taking jobs" not in self.output():
            assert self.process.poll() is None and time.monotonic() < deadline, self.output()
            time.sleep(0.05)
        return self

    def sent(self, seen):
        """Whether this worker made that request."""
        return seen.headers.get("authorization") == f"Bearer {self.key}"

    def leave(self):
        self.process.send_signal(signal.SIGTERM)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    def __init__(self, folder, db, provider_url):
        need(importlib.util.find_spec("dbos"), "the cluster extra")
        self._folder, self._db, self._provider_url = folder, db, provider_url
        self.workers = []

    def add(self, *flags, **options):
        """Start a worker, without waiting for it."""
        number = len(self.workers)
        options = {"key": f"{KEY}-{number}"} | options
        worker = Worker(self._folder / f"worker-{number}", self._db, self._provider_url, *flags, **options)
        self.workers.append(worker)
        return worker

    def start(self, count, **options):
        return [worker.ready() for worker in [self.add(**options) for _ in range(count)]]

    def close(self):
        for worker in self.workers:
            worker.kill()


def figures(workspace, run, *, costs=True):
    """A run's export, less what names the run or times it."""
    tables = workspace.export("--run", run)
    names = ["summary", "answers", "evaluations", "by_evaluator", *["costs"] * costs]
    varying = "^run$|label|_at$|second" + ("" if costs else "|cost|usd|requests|tokens")
    return {
        name: sorted(
            [cell for cell in row.items() if not re.search(varying, cell[0])] for row in tables[name]
        )
        for name in names
    }
