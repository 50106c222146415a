"""Where the gates' results go for CI: a JUnit file, a summary file, and GitHub's page for the job."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from markscheme.analysis.tables import Analysis
from markscheme.api.gates.checks import Check
from markscheme.api.gates.junit import as_junit
from markscheme.api.gates.summary import as_summary
from markscheme.core.errors import InputError, StorageError, flag
from markscheme.core.experiment import Experiment
from markscheme.core.files import write_whole

_STEP_SUMMARY = "GITHUB_STEP_SUMMARY"


def is_reported(options: Experiment) -> bool:
    return options.has_gates or bool(_files(options))


def require_writable(options: Experiment) -> None:
    taken = {name: getattr(options, name) for name in ("db", "data_dir", "fail_if_worse_than")}
    for name, path in _files(options).items():
        if other := next((key for key, value in taken.items() if _is_same(path, value)), None):
            raise InputError(
                f"{flag(name)} would overwrite {path}, which is {flag(other)}. Name another file."
            )
        taken[name] = path
        try:
            _try_writing(path)
        except OSError as error:
            message = f"Cannot write {path}: {error.strerror}. Give {flag(name)} another file."
            raise InputError(message, option=name) from error
    if page := _step_summary(options):
        try:
            page.open("ab").close()
        except OSError as error:
            raise InputError(
                f"Cannot write {page}: {error.strerror}. Correct or unset {_STEP_SUMMARY}."
            ) from error


def write(checks: Sequence[Check], analysis: Analysis, options: Experiment) -> None:
    if not is_reported(options):
        return
    texts = {"junit": as_junit(checks), "summary": as_summary(checks, analysis.summaries)}
    page = _step_summary(options)
    try:
        write_whole({path: texts[name] for name, path in _files(options).items() if not _is_same(path, page)})
        if page:
            with page.open("ab") as file:
                file.write(f"\n{texts['summary']}".encode())
    except OSError as error:
        raise StorageError(
            f"Cannot write {error.filename or page}: {error.strerror}. The results are stored: "
            "`markscheme compare` with the same gates writes it again."
        ) from error


def _files(options: Experiment) -> dict[str, Path]:
    named = {"junit": options.junit, "summary": options.summary}
    return {name: Path(os.path.expanduser(file)) for name, file in named.items() if file}  # noqa: PTH111


def _step_summary(options: Experiment) -> Path | None:
    return Path(file) if is_reported(options) and (file := os.environ.get(_STEP_SUMMARY)) else None


def _is_same(path: Path, other: object) -> bool:
    others = other if isinstance(other, tuple) else [other] if other else []
    return os.path.realpath(path) in (os.path.realpath(str(each)) for each in others)


def _try_writing(path: Path) -> None:
    if path.is_file() or path.is_dir():
        path.open("ab").close()
    elif path.exists():  # A device or a pipe.
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.resolve().parent).close()
