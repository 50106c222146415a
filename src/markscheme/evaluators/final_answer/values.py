"""The shapes that an answer can have, once it has been read."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Scalar:
    """A number or an expression."""

    text: str
    unit: str = ""
    name: str = ""
    """What it was said to equal: the x of x = 3, or the whole left side of an equation."""
    rounded: str = ""
    """The decimal that followed an exact form."""


@dataclass(frozen=True, slots=True)
class Words:
    text: str


@dataclass(frozen=True, slots=True)
class Moment:
    """A date, a time of day, or both."""

    text: str
    qualifiers: frozenset[str] = frozenset()
    """The weekday, time zone or era that goes with it."""


@dataclass(frozen=True, slots=True)
class Relation:
    """An inequality that is not simply a range of one letter, as `left sign right`."""

    left: str
    sign: str
    right: str


@dataclass(frozen=True, slots=True)
class Ordered:
    """A tuple, interval, vector, matrix, ratio or run of labelled parts."""

    items: tuple["Value", ...]
    brackets: str = ""
    """The opening and closing bracket; RATIO or PARTS; or nothing, for a matrix and its rows."""


@dataclass(frozen=True, slots=True)
class Unordered:
    """A list of solutions, a set, or a union of intervals."""

    items: tuple["Value", ...]


Value = Scalar | Words | Moment | Relation | Ordered | Unordered
RATIO = "ratio"
PARTS = "parts"

Verdict = bool | None
"""None is 'cannot say'."""


def parts_of(value: Value) -> tuple[Value, ...]:
    """Its labelled parts, if it has any."""
    return value.items if isinstance(value, Ordered) and value.brackets == PARTS else ()


def entries(value: Value) -> tuple[Value, ...]:
    """The separate results that an answer gives, across its parts and lists."""
    if isinstance(value, Unordered) or (isinstance(value, Ordered) and value.brackets == PARTS):
        return tuple(entry for item in value.items for entry in entries(item))
    return (value,)


def leaves(value: Value) -> Iterator[Scalar | Words | Moment | Relation]:
    if isinstance(value, Ordered | Unordered):
        for item in value.items:
            yield from leaves(item)
    else:
        yield value
