"""An option's value as it is typed, written in a file or passed from Python, made into its type."""

import os
import re
from numbers import Number
from typing import Annotated, Any

from pydantic import BeforeValidator

from markscheme.core.errors import InputError, flag
from markscheme.core.text import listed


def plain_value(name: str, value: Any) -> Any:
    """Anything else would be taken for the text that it prints as."""
    if isinstance(value, list | tuple):
        return [plain_value(name, item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | Number):
        return value
    raise InputError(
        f"{flag(name)} is a {type(value).__name__}. Give text, a number, a path or a list. "
        "For data frames and functions, use markscheme.Experiment.",
        option=name,
    )


def _names(value: Any) -> tuple[str, ...]:
    if not listed(value) and value not in ([], ()):
        raise ValueError("is empty. Give it a value, or leave it out.")
    return listed(value)


def _students(value: Any) -> tuple[str, ...]:
    """A command may hold commas of its own, so it runs to the end of its text."""
    items = [str(item) for item in (value if isinstance(value, list | tuple) else [value])]
    parts = [part for item in items for part in re.split(r"(?:^|,)\s*(?=command:)", item, maxsplit=1)]
    names = [name for part in parts for name in ([part] if part.startswith("command:") else listed(part))]
    return tuple(names) or _names(value)


def _judges(value: Any) -> tuple[str, ...]:
    return () if [name.lower() for name in listed(value)] == ["none"] else _names(value)


def _temperatures(value: Any) -> tuple[float, ...]:
    for text in _names(value):
        if not (re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)(e-\d+)?", text) and float(text) <= 2):
            raise ValueError(f"is {text}. Give a number from 0 to 2, or several, such as 0,0.7.")
    return tuple(dict.fromkeys(map(float, listed(value))))


Temperatures = Annotated[tuple[float, ...], BeforeValidator(_temperatures)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Students = Annotated[tuple[str, ...], BeforeValidator(_students)]
Judges = Annotated[tuple[str, ...], BeforeValidator(_judges)]
Words = Annotated[tuple[str, ...], BeforeValidator(listed)]
Numbers = Annotated[tuple[int, ...], BeforeValidator(listed)]
Conditions = Annotated[tuple[str, ...], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]
