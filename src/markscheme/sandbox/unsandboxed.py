"""What --unsafe-no-sandbox runs: a temporary folder, a bare environment and a deadline, and no walls."""

import os
import tempfile
from pathlib import Path

from markscheme.sandbox.process import Outcome, SandboxJob, run_process

_NEEDED_TO_START = ("PATH", "PATHEXT", "SYSTEMROOT", "LANG", "LD_LIBRARY_PATH")


class Unsandboxed:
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
