"""Functions and objects that a Python program lends to its experiment, as students and scorers.

A run stores only a name for each, so they are looked up here for as long as the experiment runs.
"""

import contextlib
import functools
import inspect
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import CodeType
from typing import Any

from markscheme.core.errors import InputError, SetupError
from markscheme.core.text import digest

PREFIX = "python:"
_ADDRESS = re.compile(r" at 0x[0-9a-f]+", re.IGNORECASE)


@dataclass(frozen=True)
class Lent:
    thing: Any
    hash: str
    """Of its source and the plain values that it holds, as they were when it was lent."""

    @functools.cached_property
    def deep_hash(self) -> str:
        """Of its lists, patterns and helpers too. For a scorer, where a false alarm only marks again."""
        home = getattr(getattr(self.thing, "func", self.thing), "__module__", None)
        return digest([self.hash, *_reached(self.thing, home)])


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


def _reached(thing: Any, home: str | None) -> Iterator[str]:
    """All that it uses, in words. Only the code of its own module, `home`, is looked into."""
    waiting, seen = [thing], {}
    while waiting:
        one = waiting.pop()
        if id(one) in seen and not isinstance(one, str | int | float | None):
            continue
        seen[id(one)] = one  # Held, so that its id is not given to another.
        parts = _parts(one, home)
        waiting += parts or ()
        yield _ADDRESS.sub("", repr(one)) if parts is None else f"{type(one).__name__} {len(parts)}"


def _parts(one: Any, home: str | None) -> list[Any] | None:
    """None for what is known by its repr."""
    if isinstance(one, dict):
        return [*one, *one.values()]
    if isinstance(one, list | tuple | set | frozenset):
        return sorted(one, key=repr) if isinstance(one, set | frozenset) else list(one)
    if isinstance(one, re.Pattern | functools.partial):
        return [getattr(one, name, None) for name in ("pattern", "flags", "func", "args", "keywords")]
    if inspect.ismethod(one):
        return [one.__self__, one.__func__]
    if inspect.isfunction(one):
        names = _names(one.__code__) if one.__module__ == home else []
        used = [one.__globals__[name] for name in names if name in one.__globals__]
        return [_source(one), one.__defaults__, inspect.getclosurevars(one).nonlocals, used]
    if inspect.isclass(one) and one.__module__ == home:
        own = {name: v for name, v in vars(one).items() if name == "__call__" or not name.startswith("__")}
        return [own, one.__bases__]
    if type(one).__module__ == home != "builtins":
        slots = [getattr(one, name, None) for name in getattr(one, "__slots__", ())]
        return [type(one), getattr(one, "__dict__", {}), slots]
    return None


def _names(code: CodeType) -> list[str]:
    """A comprehension has code of its own."""
    inner = (name for each in code.co_consts if inspect.iscode(each) for name in _names(each))
    return [*code.co_names, *inner]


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
