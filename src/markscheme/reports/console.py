"""The terminal. Results go to standard output, messages to standard error, and all text stays text."""

import json
import os
import sys
from typing import Any

from rich.console import Console
from rich.text import Text

from markscheme.core.text import printable

_WIDTH_WHEN_PIPED = 100


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Ctrl-C ends `tee` first. Rich would exit on the spot, with replies still in flight."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _WIDTH_WHEN_PIPED
    return _Console(
        stderr=stderr, width=width, force_jupyter=False, markup=False, emoji=False, highlight=False
    )


def is_a_notebook() -> bool:
    """By what only a kernel's stream has. Its type would be hidden once a function student had wrapped it."""
    return hasattr(sys.stderr, "pub_thread")


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(message: str, style: str = "") -> None:
    """A message. It is not wrapped, so that a command or a path in it can be copied."""
    console(stderr=True).print(plain(message, style), soft_wrap=True)


def show(result: str, style: str = "") -> None:
    console().print(plain(result, style), soft_wrap=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))
