"""Real processes that start at once, as forks of one that has already imported the product."""

import multiprocessing
import os
import signal
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_OURS = ("cli.run", "api.running", "engines.cluster.worker", "llm.sdk", "evaluators.final_answer")
_OTHERS = ("alembic.command", "httpcore2", "psycopg", "pytest", "sqlalchemy.dialects.postgresql")
_CONTEXT.set_forkserver_preload([*(f"markscheme.{name}" for name in _OURS), *_OTHERS])


class Fork:
    """`function(*arguments)` in a process of its own, with the methods of a Popen that tests use."""

    def __init__(self, function, *arguments, output, cwd=None, env=None):
        output.write_bytes(b"")
        setting = str(output), str(cwd or os.getcwd()), dict(env or os.environ)  # noqa: PTH109
        self._process = _CONTEXT.Process(target=_run, args=(function, arguments, *setting), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.poll() is not None, f"It was still running after {timeout} s."
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def markscheme(*arguments):
    """The command, for a Fork."""
    from markscheme.__main__ import main

    sys.argv = ["markscheme", *map(str, arguments)]
    main()


def _run(function, arguments, output, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # It is ignored under `pytest &`.
    log = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    function(*arguments)
