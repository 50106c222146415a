"""Every kind of student, task, evaluator, reader and report, by name. Each is imported when it is needed.

A folder of `features/` adds its own with a `KINDS` in its `__init__.py`, and an installed package with an
entry point to one:

    KINDS = {"task": {"challenge": "my_package:ChallengeTask"}}

docs/extending.md describes the groups `format`, `reader`, `task` and `evaluator`. The others are `student`,
`marking`, `report` (a `TaskReport`), `table` (an export), `section` (of `analyze` and the report) and
`document_section` (the report's charts).
"""

import functools
from collections.abc import Iterator, Mapping
from importlib import import_module
from pkgutil import iter_modules, resolve_name
from typing import Any, TypeVar

from markscheme.core.errors import InputError, SetupError

ENTRY_POINTS = "markscheme.kinds"

Kind = TypeVar("Kind")
Kinds = Mapping[str, Mapping[str, str]]
"""By group, then by name: `module:attribute`."""


class Registry(Mapping[str, Kind]):
    """One group's kinds. Of two with one name, the built-in one is taken."""

    def __init__(self, group: str, built_in: Mapping[str, str] | None = None) -> None:
        self._group, self._built_in = group, built_in or {}

    def __getitem__(self, name: str) -> Kind:
        if not (target := self._target(name)):
            raise InputError(
                f"This version of markscheme has no {name!r}; it knows {', '.join(sorted(self))}. "
                "If a newer version or another package started the run, install that."
            )
        try:
            found: Kind = resolve_name(target)
        except (ImportError, AttributeError, SyntaxError, ValueError) as error:
            raise SetupError(
                f"Cannot load {target}: {error}. Repair its package, or uninstall it."
            ) from error
        return found

    def __contains__(self, name: object) -> bool:
        return self._target(str(name)) is not None

    def __iter__(self) -> Iterator[str]:
        added = (name for kinds in (*_of_features(), *_installed()) for name in kinds.get(self._group, ()))
        return iter(dict.fromkeys([*self._built_in, *added]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _target(self, name: str) -> str | None:
        added = (kinds.get(self._group, {}) for source in (_of_features, _installed) for kinds in source())
        return self._built_in.get(name) or next((group[name] for group in added if name in group), None)


def arguments_of(spec: Mapping[str, Any], *others: str) -> dict[str, Any]:
    """A stored specification is its `kind`, and the arguments of that kind's class."""
    return {name: value for name, value in spec.items() if name not in ("kind", *others)}


@functools.cache
def _of_features() -> list[Kinds]:
    features = iter_modules(import_module("markscheme.features").__path__, "markscheme.features.")
    return [import_module(feature.name).KINDS for feature in features]


@functools.cache
def _installed() -> list[Kinds]:
    from importlib.metadata import entry_points

    found: list[Kinds] = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            found.append({group: dict(kinds) for group, kinds in entry.load().items()})
        except Exception as error:
            package = entry.dist.name if entry.dist else entry.name
            raise SetupError(
                f"Cannot load {entry.value} ({error!r}). Repair {package}, or uninstall it."
            ) from error
    return found
