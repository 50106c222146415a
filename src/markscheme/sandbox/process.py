"""Run one command with a deadline and caps on its output and memory, no more at once than there are cores."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from markscheme.core.errors import SetupError
from markscheme.core.machine import OWN_GROUP, kill_group, usable_cores
from markscheme.core.text import storable
from markscheme.sandbox.memory import ProcessTree

MOST_OUTPUT_BYTES = 1 << 20
TIMED_OUT = "it ran out of time"
FLOODED = "it printed more than 1 MB"
OUT_OF_MEMORY = "its processes together used too much memory"
_MEASURE_EVERY_SECONDS = 0.05

# Shared by every thread, so that a program's share of a core does not depend on the size of any pool.
CORES = threading.BoundedSemaphore(usable_cores())
_NEEDED_TO_START = ("PATH", "PATHEXT", "SYSTEMROOT", "LANG", "LD_LIBRARY_PATH")


@dataclass(frozen=True, slots=True, kw_only=True)
class SandboxJob:
    """A command, the files of its scratch folder, and its limits."""

    command: Sequence[str]
    files: Mapping[str, str]
    programs: Sequence[str]
    """The absolute paths of the installed programs that it may need."""
    stdin: str = ""
    cpu_seconds: int
    memory_mb: int
    reserves_memory: bool
    processes: int

    @property
    def wall_seconds(self) -> float:
        """CPU time is the limit that counts, as a busy machine cannot use it up. This one ends sleepers."""
        return 3 * self.cpu_seconds + 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    status: int = 0
    stdout: str = ""
    stderr: str = ""
    stopped: str | None = None
    """Why it was ended early, if it was."""

    @property
    def failure(self) -> str | None:
        if self.stopped:
            return f"Stopped: {self.stopped}."
        if self.status:
            return f"Exit status {self.status}. {self.stderr.strip()[-1000:]}".strip()
        return None


def run_process(
    command: Sequence[str],
    *,
    seconds: float,
    environment: Mapping[str, str],
    stdin: IO[bytes] | None = None,
    folder: str | None = None,
    descriptors: Sequence[int] = (),
    memory_mb: int | None = None,
) -> Outcome:
    with CORES:
        try:
            process = subprocess.Popen(  # noqa: S603
                command,
                stdin=stdin or subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                cwd=folder,
                pass_fds=descriptors,
                # Ctrl-C must not reach the program, or its death would be marked as a wrong answer.
                **OWN_GROUP,
            )
        except (OSError, ValueError) as error:
            raise SetupError(f"Could not start {command[0]}: {error}.") from error
        return _watch(process, seconds, memory_mb)


def _watch(process: "subprocess.Popen[bytes]", seconds: float, memory_mb: int | None) -> Outcome:
    reasons: list[str] = []
    ended = threading.Event()
    captured = {process.stdout: b"", process.stderr: b""}

    def stop(reason: str) -> None:
        reasons.append(reason)
        kill_group(process)

    def capture(stream: IO[bytes]) -> None:
        with stream:
            captured[stream] = stream.read(MOST_OUTPUT_BYTES + 1)
            if len(captured[stream]) > MOST_OUTPUT_BYTES:
                stop(FLOODED)

    def measure(megabytes: int) -> None:
        tree, was_over = ProcessTree(process.pid), False
        while not ended.wait(_MEASURE_EVERY_SECONDS):
            # Twice running, as a child that is just starting shows its parent's memory as its own.
            if (is_over := tree.holds_more_than(megabytes)) and was_over and not ended.is_set():
                stop(OUT_OF_MEMORY)
            was_over = is_over

    readers = [threading.Thread(target=capture, args=(stream,), daemon=True) for stream in captured]
    deadline = threading.Timer(seconds, stop, (TIMED_OUT,))
    deadline.daemon = True
    try:
        for thread in (*readers, deadline):
            thread.start()
        if memory_mb:
            threading.Thread(target=measure, args=(memory_mb,), daemon=True).start()
        status = process.wait()
    finally:
        ended.set()
        deadline.cancel()
        kill_group(process)
    for reader in readers:
        # Without a sandbox, a detached child can hold the pipe open for ever.
        reader.join(10)
    stdout, stderr = (storable(data.decode(errors="replace")) for data in captured.values())
    return Outcome(status=status, stdout=stdout, stderr=stderr, stopped=reasons[0] if reasons else None)


class Unsandboxed:
    """What --unsafe-no-sandbox runs: a temporary folder, a bare environment and a deadline, and no walls."""

    name = "none"

    def run(self, job: SandboxJob) -> Outcome:
        environment = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
        with (
            tempfile.TemporaryDirectory(prefix="markscheme-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as stdin,
        ):
            for name, text in job.files.items():
                Path(folder, name).write_bytes(text.encode(errors="replace"))
            stdin.write(job.stdin.encode(errors="replace"))
            stdin.seek(0)
            return run_process(
                job.command,
                seconds=job.wall_seconds,
                environment=environment | {"HOME": folder, "PYTHONHASHSEED": "0"},
                stdin=stdin,
                folder=folder,
            )
