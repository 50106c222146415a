"""List what users may rely on, one promise a line. To add new ones to the snapshot:

    python -m tests.release.surface

That never takes a line out: a promise is withdrawn only by hand.
"""

import csv
import dataclasses
import enum
import inspect
import json

import click

import markscheme
from markscheme.api.python.keywords import BenchmarkOptions
from markscheme.api.python.results import Comparison
from markscheme.cli import _markscheme
from markscheme.students.apps.declaration import Declaration
from tests.release.scratch import HERE, formats, printed, restore, scratch_workspace

SNAPSHOT = HERE / "surface.txt"


def pinned():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines()) if SNAPSHOT.exists() else set()


def surface(workspace):
    commands = restore(formats()[-1], workspace)["printed"]
    lines = {*_command("markscheme", _markscheme), *_exports(workspace), *_files(workspace)}
    lines.update(f"python keyword {name}" for name in BenchmarkOptions.__annotations__)
    lines.update(_python("python Results.compare()", Comparison))
    for name in markscheme.__all__:
        lines.update(_python(f"python {name}", getattr(markscheme, name)))
    for command in commands:
        words = command.split()
        name = " ".join(word for word in words if word in (words[0], "--history", "--show"))
        lines.update(_keys(f"json {name}: ", printed(workspace, command)))
    return lines


def _command(name, command):
    yield f"command {name}"
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for place, argument in enumerate(arguments, 1):
        count = "any number" if argument.nargs < 0 else "required" if argument.required else "optional"
        yield f"command {name}: argument {place}, {count}"
    for option in (parameter for parameter in command.params if parameter not in arguments):
        values = [""] if option.is_flag else [f" {v}" for v in getattr(option.type, "choices", ["VALUE"])]
        for flag in (*option.opts, *option.secondary_opts):
            yield from (f"command {name}: {flag}{value}" for value in values)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for inner in command.list_commands(context):
            yield from _command(f"{name} {inner}", command.get_command(context, inner))


def _python(name, thing):
    yield name
    if isinstance(thing, enum.EnumType):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in thing)
        return
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return
    # Users are given a Comparison, and never make one.
    for place, parameter in enumerate(
        () if thing is Comparison else inspect.signature(thing).parameters.values()
    ):
        is_positional = parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        bare = parameter.replace(annotation=parameter.empty)
        yield f"{name}({bare})" + (f", at position {place}" if is_positional else "")
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing) if field.name[0] != "_")
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        if member.startswith("_") or member not in _PUBLIC_MEMBERS.get(thing.__name__, [member]):
            continue
        if inspect.isfunction(value):
            yield from _python(f"{name}.{member}", value)
        elif isinstance(value, classmethod):
            yield from _python(f"{name}.{member}", getattr(thing, member))
        elif isinstance(value, property):
            yield f"{name}.{member}"


# The rest of these classes serves the package itself, as docs/python-api.md says.
_PUBLIC_MEMBERS = {
    "Database": ["save_question", "get_or_create_run", "close"],
    "Evaluator": ["evaluate", "next_step", "prepare"],
    "Results": ["answers", "compare", "complete", "gate", "report", "save_baseline", "summary", "table"],
    "Task": ["next_step", "observe", "prepare"],
}


def _exports(workspace):
    workspace.run("analyze", "--export", "export")
    for path in (workspace.folder / "export").iterdir():
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from (f"export {path.name}: {column}" for column in next(csv.reader(file)))
    yield from (f"python load_results()[{name!r}]" for name in markscheme.load_results(workspace.db, 1))


def _files(workspace):
    """The keys of the files that users write or keep in git."""
    for key, described in json.loads(workspace.run("init", "--schema").out)["properties"].items():
        yield f"experiment file: {key}"
        yield from (f"experiment file: {key}: {choice}" for choice in described.get("enum", ()))
    yield from (f"markscheme.toml [students.NAME]: {field.name}" for field in dataclasses.fields(Declaration))
    workspace.run("baseline", "save", 1, "baseline.json")
    saved = json.loads((workspace.folder / "baseline.json").read_bytes())
    yield from _keys("baseline file: ", saved | {"scored_by": None})  # Its keys are the judges' names.


def _keys(place, value):
    if isinstance(value, list):
        for item in value:
            yield from _keys(f"{place}[]", item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{place}.{key}"
            yield from _keys(f"{place}.{key}", inner)


def main():
    before = pinned()
    with scratch_workspace() as workspace:
        now = surface(workspace)
    SNAPSHOT.write_text("\n".join(sorted(before | now)) + "\n", encoding="utf-8", newline="\n")
    print(f"Lines added to {SNAPSHOT.name}: {len(now - before)}")
    if broken := sorted(before - now):
        raise SystemExit("\n".join(["These are promised, and gone:", *broken]))


if __name__ == "__main__":
    main()
