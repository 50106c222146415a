"""Functions and objects that a Python program lends to its experiment, as students and scorers.

A run stores only a name for each, so they are looked up here for as long as the experiment runs.
"""

import contextlib
import functools
import inspect
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from markscheme.core.errors import InputError, SetupError
from markscheme.core.text import digest

PREFIX = "python:"


@dataclass(frozen=True, slots=True)
class Lent:
    thing: Any
    hash: str
    """Of its source and the plain values that it holds, as they were when it was lent."""


_lent: dict[str, Lent] = {}


@contextlib.contextmanager
def lending(things: Mapping[str, Any]) -> Iterator[None]:
    if taken := next((name for name in things if name in _lent), None):
        raise InputError(
            f"Another experiment is running with {taken}. Wait for it, or give this one another name."
        )
    _lent.update({name: Lent(thing, digest(_described(thing))) for name, thing in things.items()})
    try:
        yield
    finally:
        for name in things:
            del _lent[name]


def is_lent(name: str) -> bool:
    return name in _lent


def borrowed(name: str) -> Lent:
    if name not in _lent:
        raise SetupError(
            f"{name} is part of a Python program, and only that program has it. "
            "To go on, run its Experiment again with resume=True."
        )
    return _lent[name]


def _described(thing: Any) -> list[Any]:
    if isinstance(thing, functools.partial):
        return [*_described(thing.func), _data([thing.args, thing.keywords])]
    owner = thing.__self__ if inspect.ismethod(thing) else thing
    if not inspect.isfunction(owner):
        methods = [each for each in vars(type(owner)).values() if inspect.isfunction(each)]
        return [getattr(thing, "__name__", ""), *map(_source, methods), _data(getattr(owner, "__dict__", {}))]
    outer = inspect.getclosurevars(owner)
    # A list or a mapping outside it is as often a cache or a log, which changes as it runs.
    settings = {
        name: v
        for name, v in {**outer.globals, **outer.nonlocals}.items()
        if isinstance(v, str | int | float)
    }
    return [_source(owner), settings, _data([owner.__defaults__, owner.__kwdefaults__, vars(owner)])]


def _source(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, SyntaxError):  # It was typed at a prompt.
        code = function.__code__
        return repr(
            [code.co_code, code.co_names, [each for each in code.co_consts if not inspect.iscode(each)]]
        )


def _data(value: Any) -> str:
    try:
        return json.dumps(value, default=lambda other: type(other).__name__, skipkeys=True)
    except (ValueError, RecursionError):
        return ""
