"""Rebuild a task or an evaluator from its stored specification, importing only the kind in use."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.records import Spec


def build(spec: Spec, kinds: Mapping[str, str]) -> Any:
    """Call the class that `kinds` names for the specification's kind, with its other keys."""
    arguments = dict(spec)
    return load(arguments.pop("kind"), kinds)(**arguments)


def load(kind: str, kinds: Mapping[str, str]) -> Any:
    if kind not in kinds:
        raise InputError(
            f"This version of markscheme has no {kind!r}; it knows {', '.join(sorted(kinds))}. "
            "If a newer version started the run, upgrade markscheme."
        )
    return resolve_name(kinds[kind])
