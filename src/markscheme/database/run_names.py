"""Tell apart runs that got the same default label, and evaluators that have the same name."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from markscheme.core.records import Json, Spec

# Where a program ran changes no answer.
_NOT_SETTINGS = ("name", "keep_temps", "unsafe_no_sandbox")
_WORDS = {"max_tokens": "token limit", "reasoning_effort": "effort", "kind": "task", "stream": "streaming"}
_LONGEST_VALUE = 24


def distinct_names(runs: Iterable[Any]) -> dict[int, str]:
    """By id: the label, with the settings that set the run apart from others that were given it by default.

    Each row has a run's columns, and its batch's `repeats`.
    """
    namesakes = defaultdict(list)
    for run in runs:
        if _has_default_label(run):
            namesakes[run.label, run.question_count].append(run)
    names = {}
    for group in namesakes.values():
        settings = [_settings(run) for run in group]
        keys = dict.fromkeys(key for of_run in settings for key in of_run)
        varying = [key for key in keys if len({json.dumps(of_run.get(key)) for of_run in settings}) > 1]
        words = [_in_words(key, [of_run.get(key) for of_run in settings], group) for key in varying]
        for run, said in zip(group, zip(*words, strict=True), strict=False):
            names[run.id] = f"{run.label} ({', '.join(said)})"
    return names


def evaluator_names(names: Sequence[str], specs: Sequence[Spec]) -> list[str]:
    """`a.Check` and `b.Check` for two files' classes of one name, with as much of the path as it takes."""
    places = [PurePath(spec.get("target", "").rpartition(":")[0].removesuffix(".py")).parts for spec in specs]
    for depth in range(1, max(map(len, places), default=0) + 1):
        longer = [
            ".".join([*place[-depth:], name]) if names.count(name) > 1 else name
            for name, place in zip(names, places, strict=True)
        ]
        if len(set(longer)) == len(longer):
            return longer
    return list(names)


def _has_default_label(run: Any) -> bool:
    """Format 0001 did not record it, but a default label is the model with at most a variant after it."""
    model = run.student["name"]
    looks_so = run.label == model or run.label.startswith((f"{model}@", f"{model} "))
    is_labelled = (run.notes or {}).get("is_labelled")
    return bool(looks_so) if is_labelled is None else not is_labelled


def _settings(run: Any) -> Json:
    settings = {**run.student, "repeats": run.repeats, **run.task}
    return {key: value for key, value in settings.items() if key not in _NOT_SETTINGS}


def _in_words(key: str, values: Sequence[Any], runs: Sequence[Any]) -> list[str]:
    noun = _WORDS.get(key, key.replace("_", " "))
    if all(len(str(value)) <= _LONGEST_VALUE for value in values) and key != "prompt":
        return [_short_setting(noun, value) for value in values]
    versions = [value for place, value in enumerate(values) if value not in values[:place]]
    files = [(run.notes or {}).get("prompt_file") for run in runs]
    of_version = [files[values.index(version)] for version in versions]
    if key == "prompt" and all(of_version) and len(set(of_version)) == len(versions):
        return [str(of_version[versions.index(value)]) for value in values]
    return [f"{noun} {versions.index(value) + 1}" for value in values]


def _short_setting(noun: str, value: Any) -> str:
    if isinstance(value, bool):
        return noun if value else f"no {noun}"
    if value is None:
        return f"default {noun}"
    return f"{noun} {' '.join(value) if isinstance(value, list) else str(value).removesuffix('.0')}"
