"""`command:PROGRAM …`: a process for each question, which reads standard input and prints its answer."""

import contextlib
import functools
import hashlib
import logging
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path

from markscheme.core.errors import InputError, SetupError
from markscheme.core.machine import OWN_GROUP, kill_group
from markscheme.core.records import Json
from markscheme.core.text import digest, shorten
from markscheme.llm.directory import Directory
from markscheme.llm.failures import Cause
from markscheme.students.apps.application import TIMED_OUT, Application, Asked, read_file
from markscheme.students.apps.returned import LARGEST_REPLY, too_large

log = logging.getLogger(__name__)

# Any other file that it names may be one that it writes to.
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".r", ".jl", ".go", ".jar")
_OF_A_SHELL = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
_ERRORS_KEPT_BYTES = 1_000_000


class Command(Application):
    @classmethod
    def locate(cls, name: str, directory: Directory) -> Json:
        line = name.removeprefix("command:")
        try:
            words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
        except ValueError as error:
            raise InputError(f"{name} cannot be split into words: {error}. Check its quotes.") from None
        if not words:
            raise InputError('command: names no program. Write it as "command:python app.py".')
        if operator := next((word for word in line.split() if word in _OF_A_SHELL and word in words), None):
            raise InputError(
                f"{name} is run with no shell, so {operator} has no meaning. Put it in a script."
            )
        words = [os.path.expanduser(word) for word in words]  # noqa: PTH111  # A Path would rewrite ./app.
        scripts = [word for word in words if word.lower().endswith(_SCRIPTS) and os.path.isfile(word)]  # noqa: PTH113
        program = words[:1] if Path(words[0]).name != words[0] else []
        files = [str(Path(word).absolute()) for word in scripts or program]
        return {"words": words, "folder": str(Path.cwd()), "files": files}

    def as_it_is_now(self) -> Json:
        hashes = [_hash_of(Path(file)) for file in self._stored["files"]]
        return {"hash": digest([self._stored["words"], hashes])}

    def _load(self) -> None:
        program, folder = self._stored["words"][0], Path(self._stored["folder"])
        if not folder.is_dir():
            raise SetupError(f"{self.name} runs in {folder}, which is not there. Put that folder back.")
        found = shutil.which(program if Path(program).name == program else folder / program)
        if found is None:
            raise SetupError(
                f"{self.name}: {program} is not a program that can be run. Give one on the PATH, "
                "or the path of an executable file, as in ./app. A script may need its interpreter first."
            )
        self._words = [found, *self._stored["words"][1:]]

    def _call(self, asked: Asked, deadline: float) -> object:
        self._require_unchanged()  # Each process reads its script afresh.
        output, errors = bytearray(), bytearray()
        started: Future[subprocess.Popen[bytes]] = Future()

        def take_output(chunk: bytes) -> None:
            if len(output) <= LARGEST_REPLY:
                output.extend(chunk)
            if len(output) > LARGEST_REPLY:
                kill_group(started.result())

        def take_errors(chunk: bytes) -> None:
            errors.extend(chunk)
            del errors[:-_ERRORS_KEPT_BYTES]

        status = None
        with contextlib.ExitStack() as pipes:
            try:
                ends = [pipes.enter_context(_pipe_to(take)) for take in (take_output, take_errors)]
                started.set_result(process := self._start(asked.whole, *ends))
            except OSError as error:
                raise self._failure(f"It could not be started: {error}.") from None
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(max(deadline - time.monotonic(), 0))
            kill_group(process)
            process.wait()
        said = self._scrub(errors.decode(errors="replace")).strip()
        if len(output) > LARGEST_REPLY:
            raise too_large()
        if status is None:
            raise self._failure(TIMED_OUT, said, cause=Cause.APP_TIMED_OUT)
        if status:
            ending = f"Exit status {status}" if status > 0 else f"Ended by signal {-status}"
            last_line = shorten(said.rpartition("\n")[2], 400)
            raise self._failure(f"{ending}: {last_line}" if said else f"{ending}.", said)
        if said:
            log.info("%s printed: %s", self.name, said[-2_000:])
        return output.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip("\n")

    def _start(self, question: str, stdout: int, stderr: int) -> "subprocess.Popen[bytes]":
        # A file, since a pipe would block on a program that does not read it all.
        with tempfile.TemporaryFile() as stdin:
            stdin.write(f"{question}\n".encode(errors="replace"))
            stdin.seek(0)
            return subprocess.Popen(  # noqa: S603  # The user's own words, and no shell.
                self._words,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self._stored["folder"],
                **OWN_GROUP,
            )


@contextlib.contextmanager
def _pipe_to(take: Callable[[bytes], None]) -> Iterator[int]:
    """A pipe's writing end. Once the block is left, all that was written in it has been taken.

    A child that left the group can hold the pipe open for ever, and to wait only so long for its end could
    cut an answer short. So the end is a mark that we write ourselves.
    """
    (reading, writing), mark, is_taken = os.pipe(), os.urandom(16), threading.Event()

    def read() -> None:
        with os.fdopen(reading, "rb", buffering=0) as stream:
            held = found = b""
            try:
                while not found and (chunk := stream.read(65_536)):
                    held, found, _ = (held + chunk).partition(mark)
                    whole = len(held) if found else -len(mark)  # The rest may be the mark's start.
                    take(held[:whole])
                    held = held[whole:]
            finally:
                is_taken.set()
            while stream.read(65_536):  # Or that child would die when it next prints.
                pass

    with os.fdopen(writing, "wb", buffering=0) as ours:
        threading.Thread(target=read, daemon=True).start()
        try:
            yield writing
        finally:
            while not ours.write(mark):  # The pipe is full, and the program has set it not to block.
                time.sleep(0.01)
            is_taken.wait()


def _hash_of(path: Path) -> str:
    """A large program is read again only once it has been written to."""
    with contextlib.suppress(OSError):
        if (status := path.stat()).st_size > 1_000_000:
            return _remembered_hash(path, status.st_size, status.st_mtime_ns)
    return hashlib.sha256(read_file(path)).hexdigest()


@functools.lru_cache(maxsize=32)
def _remembered_hash(path: Path, *_when: int) -> str:
    return hashlib.sha256(read_file(path)).hexdigest()
