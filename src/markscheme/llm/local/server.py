"""Starting and stopping the child process that serves one GGUF file."""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from markscheme.core.errors import InputError, SetupError
from markscheme.core.machine import OWN_GROUP, usable_cores
from markscheme.core.settings import Settings
from markscheme.core.text import printable

DEFAULT_CONTEXT_TOKENS = 8192

_PROMPT_CACHE_MIB = 512
"""A model that is both student and judge would otherwise read the rubric afresh for every answer."""
_LOG_LINES_QUOTED = 12
_SHORT_SPIN = {"GOMP_SPINCOUNT": "3000"}
"""On a busy machine, a thread that spins for OpenMP's default time starves the one that it waits for."""
# Keys can have any name, so the child gets only what Python and llama.cpp are known to need.
_PASSED_ON = re.compile(
    r"PATH|HOME|LANG|LC_\w+|TMPDIR|TE?MP|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA|PYTHON(PATH|HOME|USERBASE)"
    r"|(DY)?LD_LIBRARY_PATH|(CUDA|HIP|ROCR)_(VISIBLE_DEVICES|PATH)|GGML_\w+"
)


class LocalServer:
    """llama.cpp on a free loopback port, answering only to `key`."""

    def __init__(self, path: Path) -> None:
        self.key = secrets.token_urlsafe(24)
        settings = {
            "path": str(path),
            "alias": path.stem,
            "key": self.key,
            "context_tokens": _setting("MARKSCHEME_LOCAL_CONTEXT", DEFAULT_CONTEXT_TOKENS),
            "threads": _setting("MARKSCHEME_LOCAL_THREADS", _default_threads()),
            "prompt_cache_mib": _PROMPT_CACHE_MIB,
        }
        with tempfile.TemporaryFile() as log:
            self._process = _spawn(log)
            try:
                greeting = self._exchange(json.dumps(settings))
                if not greeting:
                    raise SetupError(_failure(path, self._process.wait(), log))
            except BaseException:
                self.stop()
                raise
        address, context_tokens, takes_tools = json.loads(greeting)
        self.base_url = f"{address}/v1"
        self.context_tokens: int = context_tokens
        self.takes_tools: bool | None = takes_tools

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        """The server holds nothing worth saving, so it is simply killed. Stopping twice is harmless."""
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            if pipe:
                pipe.close()

    def _exchange(self, line: str) -> bytes:
        """The key goes by pipe, since other users can read a command line. Empty if the child died."""
        to_child, from_child = self._process.stdin, self._process.stdout
        assert to_child and from_child  # noqa: S101 - Both were asked for.
        with suppress(OSError):  # Windows reports a closed pipe as an invalid argument.
            to_child.write(line.encode() + b"\n")
        return from_child.readline()


def _spawn(log: IO[bytes]) -> subprocess.Popen[bytes]:
    """In a group of its own: after Ctrl-C, the calls in flight still need their server."""
    return subprocess.Popen(  # noqa: S603 - Our own interpreter and file.
        [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=_SHORT_SPIN | {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)},
        **OWN_GROUP,
    )


def _failure(path: Path, status: int, log: IO[bytes]) -> str:
    log.seek(max(log.seek(0, os.SEEK_END) - 4000, 0))
    tail = log.read().decode(errors="replace").splitlines()[-_LOG_LINES_QUOTED:]
    return printable(
        f"llama.cpp could not serve {path} (exit status {status}). If the file is damaged, fetch "
        "it again; if memory ran out, choose a smaller model or lower MARKSCHEME_LOCAL_CONTEXT. Its log ends:"
        + "".join(f"\n  {line}" for line in tail)
    )


def _setting(variable: str, default: int) -> int:
    value = Settings.load().variable(variable) or str(default)
    if not re.fullmatch(r"[1-9][0-9]{0,6}", value):
        raise InputError(f"{variable} is {value!r}. Set it to a whole number from 1 to 9999999, or unset it.")
    return int(value)


def _default_threads() -> int:
    """llama.cpp's threads wait on each other at every layer, so one without a core slows it tenfold."""
    cores = usable_cores()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text(encoding="ascii").split())
        cores = min(cores, quota // period)
    # One core is left for the run itself. Beyond the first few, half are usually hyper-threads.
    return max(1, min(cores - 1, max(4, cores // 2)))
