"""Read an experiment file: the options of `markscheme run` as YAML, with paths that start from the file."""

import difflib
import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml

from markscheme.api.defaults import with_defaults
from markscheme.core.errors import InputError, flag
from markscheme.core.experiment import Experiment, takes_a_list
from markscheme.core.resources import local_or_bundled
from markscheme.core.text import printable, read_text, shorten

# These act once, or lower a guard, so they are typed each time.
ONLY_TYPED = ("resume", "run", "like", "retry_rejected", "fresh", "dry_run", "unsafe_no_sandbox")
KEYS = [name for name in Experiment.model_fields if name not in ONLY_TYPED]
ALIASES = {
    "student": "student_model",
    "students": "student_model",
    "model": "student_model",
    "judges": "evaluator_models",
}
_ENDINGS = (".yaml", ".yml", ".json")
_PATHS = (
    "data_dir",
    "answers",
    "skill_md",
    "results_dir",
    "db",
    "junit",
    "summary",
    "student_prompt",
    "evaluation_prompt",
)


def read_experiment(file: str | Path, typed: Mapping[str, Any]) -> tuple[Experiment, str]:
    """Its options, under any that were typed and over the standing defaults; and its name."""
    path = local_or_bundled(file)
    shown = printable(str(file))
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(
            f"{shown} is not an experiment file, which ends in .yaml. For questions, use --data-dir {shown}."
        )
    entries = read_entries(read_text(path), shown)
    typed = {name: value for name, value in typed.items() if value is not None}
    if once := next((name for name in ("run", "like") if name in typed), None):
        raise InputError(f"An experiment file finds its own runs. Leave out {flag(once)}.", option=once)
    values = {
        name: _from(path.parent, name, value) for name, (value, _) in entries.items() if name not in typed
    }
    values |= {"reuse": None} if typed.get("fresh") else {}
    values |= {"pilot": None} if typed.get("resume") else {}  # It is a resume that does the rest.
    try:
        return with_defaults(values | typed), Path(os.path.relpath(path)).as_posix()
    except InputError as error:
        if error.option not in entries or error.option in typed:
            raise
        raise InputError(f"{shown}, line {entries[error.option][1]}: {error.worded(error.option)}") from None


def read_entries(text: str, shown: str) -> dict[str, tuple[Any, int]]:
    """Each option's value as it is written, and its line. YAML's own types would make `1.10` into 1.1."""
    try:
        document = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = (
            getattr(error, "problem_mark", None),
            getattr(error, "problem", None) or "it is nested too deep",
        )
        place = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{shown}{place}: this is not YAML ({problem}). "
            "Indent with spaces, and quote text that holds a colon."
        ) from None
    if not isinstance(document, yaml.MappingNode):
        raise InputError(
            f"{shown} is not an experiment file, with lines such as `student_model: X`. For questions, use "
            f"--data-dir {shown}; `markscheme init` writes an experiment to start from."
        )
    entries: dict[str, tuple[Any, int]] = {}
    for key, node in document.value:
        written, line = shorten(str(key.value), 60), key.start_mark.line + 1
        name = written.lstrip("-").replace("-", "_")
        name, place = ALIASES.get(name, name), f"{shown}, line {line}"
        if name == "$schema":
            continue
        if name in ONLY_TYPED:
            raise InputError(
                f"{place}: {written} cannot be kept in a file. Remove it, and type {flag(name)}."
            )
        if name not in KEYS:
            raise InputError(f"{place}: there is no key {written!r}. The nearest is {_nearest(name)!r}.")
        if name in entries:
            raise InputError(f"{place}: {written} is set on line {entries[name][1]} too. Keep one.")
        entries[name] = _value(node, name, place), line
    return entries


def _nearest(name: str) -> str:
    known = {"questions": "data_dir", "prompts": "student_prompt", **ALIASES, **{key: key for key in KEYS}}
    return known[difflib.get_close_matches(name, known, 1, cutoff=0)[0]]


def _value(node: yaml.Node, name: str, place: str) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if isinstance(node, yaml.SequenceNode) and takes_a_list(name):
        return [_item(item, name, place) for item in node.value]
    if name == "check":
        return [_item(yaml.MappingNode("", [pair]), name, place) for pair in node.value]
    raise InputError(
        f"{place}: {name} takes {'a value or a list' if takes_a_list(name) else 'one value'}. "
        "Quote text that holds a colon or a bracket."
    )


def _item(node: yaml.Node, name: str, place: str) -> str:
    if isinstance(node, yaml.ScalarNode):
        return str(node.value)
    # `- contains: Paris` and `- command: ./app` are what people write for `contains:Paris`.
    if (
        isinstance(node, yaml.MappingNode)
        and len(node.value) == 1
        and all(isinstance(part, yaml.ScalarNode) for part in node.value[0])
    ):
        return ":".join(part.value for part in node.value[0])
    raise InputError(
        f"{place}: each item of {name} must be one value. Quote text that holds a colon or a brace."
    )


def _from(folder: Path, name: str, value: Any) -> Any:
    """The value, with any path in it as seen from the working folder."""
    if isinstance(value, list):
        return [_from(folder, name, item) for item in value]
    if not value or folder == Path():
        return value

    def moved(path: str) -> str:
        return (
            os.path.relpath(folder / Path(path).expanduser())
            if not Path(path).expanduser().is_absolute()
            else path
        )

    def if_there(path: str) -> str:
        return moved(path) if os.path.exists(folder / path) else path  # noqa: PTH110  # It never raises.

    if (
        name in ("student_prompt", "extra_evaluator", "student_model")
        and "," in value
        and "command:" not in value
    ):
        return ",".join(_from(folder, name, part.strip()) for part in value.split(","))
    if name in _PATHS:
        is_a_name = "://" in value or (name.endswith("_prompt") and value.isidentifier())
        return if_there(value) if is_a_name or local_or_bundled(value) != Path(value) else moved(value)
    return _INSIDE[name](value, moved, if_there) if name in _INSIDE else value


Move = Callable[[str], str]


def _student(value: str, moved: Move, if_there: Move) -> str:
    kind, _, rest = value.partition(":")
    if kind == "command":
        try:
            words = [word if (new := if_there(word)) == word else f"./{new}" for word in shlex.split(rest)]
        except ValueError:
            return value  # The command itself says what is wrong with it.
        return f"command:{shlex.join(words)}"
    if kind == "local":
        return f"local:{if_there(rest)}"
    return f"python:{_target(rest, moved, if_there)}" if kind == "python" else value


def _target(value: str, moved: Move, if_there: Move) -> str:
    file, _, name = value.rpartition(":")
    return f"{moved(file)}:{name}" if file.endswith(".py") else value


def _check(value: str, moved: Move, if_there: Move) -> str:
    file = value.removeprefix("json:")
    return f"json:{moved(file)}" if file != value and not file.lstrip().startswith("{") else value


_INSIDE: Mapping[str, Callable[[str, Move, Move], str]] = {
    "student_model": _student,
    "evaluator_models": _student,
    "extra_evaluator": _target,
    "check": _check,
    "fail_if_worse_than": lambda value, moved, if_there: moved(value) if value.endswith(".json") else value,
}
