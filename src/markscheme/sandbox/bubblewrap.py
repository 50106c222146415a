"""The Linux sandbox: new namespaces, a few read-only folders, a scratch folder in memory, and limits."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from markscheme.core.errors import SetupError
from markscheme.core.text import shorten
from markscheme.sandbox.installed_programs import installation
from markscheme.sandbox.process import TIMED_OUT, Outcome, SandboxJob, run_process

_SCRATCH = "/tmp"  # noqa: S108 (the sandbox's own)
_SCRATCH_BYTES = 64 << 20
_FILE_BYTES = 16 << 20
_NOBODY = 65534
_KILLED_FOR_CPU = 128 + 24
_STDIN = ".stdin"
_SYSTEM_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = (
    # Not the whole of /usr: containers keep the user's project in /usr/src.
    *(f"{prefix}/{folder}" for prefix in ("/usr", "/usr/local") for folder in _SYSTEM_FOLDERS),
    *("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"),
)
_ENVIRONMENT = {
    "HOME": _SCRATCH,
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    # Libraries that start a thread for each core would meet the limit on processes on a large machine.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1"),
}
# The "+" is written before the program starts, so its absence is our failure and cannot be staged.
# The input is unlinked once open, so that only the process that was given it can read it.
_START = f'exec <{_STDIN} && rm {_STDIN} && printf + && exec "$@"'


@dataclass(frozen=True, slots=True, kw_only=True)
class Bubblewrap:
    bwrap: str
    as_nobody: bool
    """The kernel exempts root from the limit on processes, so root hands the job to `nobody`."""
    has_proc: bool
    """A container that masks parts of /proc forbids mounting another."""

    name = "bubblewrap"

    def run(self, job: SandboxJob) -> Outcome:
        with ExitStack() as stack:
            try:
                descriptors = {
                    name: _unnamed_file(stack, text)
                    for name, text in {**job.files, _STDIN: job.stdin}.items()
                }
            except OSError as error:
                raise SetupError(f"Could not write a temporary file for the sandbox: {error}.") from error
            outcome = run_process(
                self._command(job, descriptors),
                seconds=job.wall_seconds,
                environment={},
                descriptors=list(descriptors.values()),
                memory_mb=job.memory_mb,
            )
        if not outcome.stdout.startswith("+") or (outcome.status < 0 and not outcome.stopped):
            raise SetupError(f"The sandbox failed: {shorten(outcome.failure or 'no reason given', 300)}")
        stopped = TIMED_OUT if outcome.status == _KILLED_FOR_CPU else outcome.stopped
        return replace(outcome, stdout=outcome.stdout[1:], stopped=stopped)

    def _command(self, job: SandboxJob, descriptors: dict[str, int]) -> list[str]:
        view = _view(tuple(job.programs))
        folders = [str(Path(program).parent) for program in job.programs]
        path = ":".join(dict.fromkeys([*folders, "/usr/local/bin", "/usr/bin", "/bin"]))
        command = ["--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"]
        command += ["--new-session", "--cap-drop", "ALL", "--hostname", "sandbox", "--dev", "/dev"]
        for folder in (_SCRATCH, "/dev/shm"):  # noqa: S108
            command += ["--size", str(_SCRATCH_BYTES), "--tmpfs", folder]
        if self.has_proc:
            command += ["--ro-bind", "/proc", "/proc"] if self.as_nobody else ["--proc", "/proc"]
        for name, descriptor in descriptors.items():
            command += ["--file", str(descriptor), f"{_SCRATCH}/{name}"]
        for variable, value in {**_ENVIRONMENT, "PATH": path}.items():
            command += ["--setenv", variable, value]
        command += [*view, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", _SCRATCH, "--"]
        command += [*_limits(job), "sh", "-c", _START, "sh", *job.command]
        return [*(self._as_nobody(view) if self.as_nobody else [self.bwrap]), *command]

    def _as_nobody(self, view: Sequence[str]) -> list[str]:
        """An outer layer, as only root may be able to reach an interpreter that lies under /root."""
        return [
            *(self.bwrap, "--unshare-pid", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"),
            *("--dir", _SCRATCH, *view, "--ro-bind", self.bwrap, "/bwrap", "--chdir", "/"),
            *("--setenv", "PATH", "/usr/bin:/bin", "--"),
            *("setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups", "--inh-caps=-all"),
            "/bwrap",
        ]


def find_bubblewrap() -> Bubblewrap:
    """Raise SetupError, with the reason, unless a sandbox starts and its limit on processes holds."""
    if sys.platform != "linux":
        raise SetupError("bubblewrap runs only on Linux")
    if not (bwrap := shutil.which("bwrap")):
        raise SetupError("bubblewrap is not installed")
    return _probe(bwrap)


@cache
def _probe(bwrap: str) -> Bubblewrap:
    fork_past_the_limit = SandboxJob(
        command=["prlimit", "--nproc=1", "sh", "-c", "echo began; true & wait; echo forked"],
        files={},
        programs=(),
        cpu_seconds=10,
        memory_mb=256,
        reserves_memory=False,
        processes=16,
    )
    reason = ""
    for as_nobody in (False, True) if os.getuid() == 0 else (False,):
        for has_proc in (True, False):
            sandbox = Bubblewrap(bwrap=bwrap, as_nobody=as_nobody, has_proc=has_proc)
            try:
                if sandbox.run(fork_past_the_limit).stdout.split() == ["began"]:
                    return sandbox
                reason = "The limit on processes does not hold"
                break
            except SetupError as error:
                reason = str(error)
    raise SetupError(f"bubblewrap does not work here ({reason.rstrip('.')})")


def _limits(job: SandboxJob) -> list[str]:
    memory = "data" if job.reserves_memory else "as"
    return [
        "prlimit",
        f"--{memory}={job.memory_mb << 20}",
        # SIGXCPU at the first figure tells a timeout from a crash; SIGKILL at the second cannot be caught.
        f"--cpu={job.cpu_seconds}:{job.cpu_seconds + 1}",
        f"--nproc={job.processes}",
        f"--fsize={_FILE_BYTES}",
        "--nofile=128",
        "--core=0",
    ]


@cache
def _view(programs: tuple[str, ...]) -> tuple[str, ...]:
    """The arguments that show the system's programs and libraries, and these programs' own."""
    arguments: list[str] = []
    shown: list[str] = []
    for path in (*_SYSTEM, *(path for program in programs for path in installation(program))):
        if not Path(path).exists() or any(Path(path).is_relative_to(other) for other in shown):
            continue
        shown.append(path)
        # Left to itself, bubblewrap makes parents that only root can enter.
        arguments += ["--dir", str(Path(path).parent)]
        is_alias = path in _SYSTEM and Path(path).is_symlink()
        arguments += ["--symlink", os.path.realpath(path), path] if is_alias else ["--ro-bind", path, path]
    return tuple(arguments)


def _unnamed_file(stack: ExitStack, text: str) -> int:
    """A file with no name leaves nothing behind, even if we are killed."""
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(text.encode(errors="replace"))
    file.seek(0)
    return file.fileno()
