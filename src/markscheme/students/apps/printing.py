"""Send what a function prints to the run's log, since it shares a terminal with the display."""

import contextlib
import contextvars
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, TextIO

_listener: contextvars.ContextVar[Callable[[str], None] | None] = contextvars.ContextVar(
    "listener", default=None
)
_swapping = threading.Lock()


class _Stream:
    """Unlike `redirect_stdout`, it leaves every other thread's writing alone."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if (listener := _listener.get()) is None:
            return self._stream.write(text)
        if text.strip():
            contextvars.Context().run(listener, text.rstrip())  # The log may write to this stream too.
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def printing_to(listener: Callable[[str], None]) -> Iterator[None]:
    """For this thread, or this task."""
    with _swapping:  # Each time, since the display swaps the streams too.
        for name in ("stdout", "stderr"):
            if not isinstance(stream := getattr(sys, name), _Stream | None):
                setattr(sys, name, _Stream(stream))
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def keep_our_requests_off_the_screen() -> None:
    """An application's `logging.basicConfig` would have the HTTP library announce each call to a judge."""
    for handler in logging.getLogger().handlers:
        if isinstance(getattr(handler, "stream", None), _Stream):
            handler.addFilter(_is_worth_showing)


def _is_worth_showing(record: logging.LogRecord) -> bool:
    return _listener.get() is not None or record.levelno >= logging.WARNING
