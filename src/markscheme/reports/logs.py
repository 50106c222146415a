"""Where the log goes during a run: warnings to the terminal, everything to each run's `run.log`."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from rich.console import Console

from markscheme.core.text import printable
from markscheme.reports.console import plain


class _ToConsole(logging.Handler):
    def __init__(self, console: Console, level: int) -> None:
        super().__init__(level)
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        with contextlib.suppress(OSError):
            self._console.print(plain(record.getMessage(), style), soft_wrap=True)


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


class _ToFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the database, and not with a traceback for each line."""

    def close(self) -> None:
        with contextlib.suppress(OSError):
            super().close()


def logging_as_a_service() -> AbstractContextManager[None]:
    """Everything to standard error, for a process that has no run's folder."""
    return _logging_with([logging.StreamHandler()])


def logging_to(
    console: Console | None, folders: Sequence[Path], *, verbose: bool
) -> AbstractContextManager[None]:
    handlers: list[logging.Handler] = [_ToFile(folder / "run.log", encoding="utf-8") for folder in folders]
    if console:
        handlers.append(_ToConsole(console, logging.INFO if verbose else logging.WARNING))
    return _logging_with(handlers)


@contextlib.contextmanager
def _logging_with(handlers: Sequence[logging.Handler]) -> Iterator[None]:
    logger = logging.getLogger("markscheme")
    level, propagates = logger.level, logger.propagate
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    for handler in handlers:
        handler.setFormatter(_Printable("%(asctime)s %(message)s"))
        logger.addHandler(handler)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.propagate = propagates
        for handler in handlers:
            logger.removeHandler(handler)
            handler.close()
