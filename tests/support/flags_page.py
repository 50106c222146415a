"""Write docs/flags.md from the commands' own definitions: `python -m tests.support.flags_page`."""

import inspect

import click

from markscheme.cli import _markscheme
from markscheme.core.experiment import SECTIONS
from tests.support.needs import ROOT

PAGE = ROOT / "docs/flags.md"
COMMAND = "python -m tests.support.flags_page"
OPENING = f"""\
# Commands and flags

<!-- Do not edit. Written by: {COMMAND} -->

Add `--help` to any command for examples. A flag whose value ends in `…` takes several values.
"""


def commands_in(group, words=()):
    """Each command that does something, with the words that reach it."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if not isinstance(command, click.Group) or command.invoke_without_command:
            yield (*words, name), command
        if isinstance(command, click.Group):
            yield from commands_in(command, (*words, name))


def describe(words, command, listed):
    """`listed` has the options that are already on the page, which are only named here."""
    context = click.Context(command)
    arguments = [p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)]
    sections, shared = {name: [] for name in ("Options", *SECTIONS)}, []
    for option in (p for p in command.params if isinstance(p, click.Option) and not p.hidden):
        usage, meaning = option.get_help_record(context)
        if (usage, meaning) in listed:
            shared.append(f"`{max(option.opts, key=len)}`")
        else:
            listed.add((usage, meaning))
            section = option.section if words == ("run",) else "Options"
            sections[section].append(f"- `{usage}`: {' '.join(meaning.split())}")

    summary = " ".join(inspect.cleandoc(command.help).split("\n\n")[0].split())
    parts = [f"## {' '.join([*words, *arguments])}", summary]
    for title, lines in sections.items():
        parts += [f"### {title}" * bool(lines and title != "Options"), "\n".join(lines)]
    if shared:
        parts.append(f"As above: {', '.join(shared)}.")
    return "\n\n".join(filter(None, parts)) + "\n"


def page():
    listed = set()
    return "\n".join([OPENING, *(describe(*found, listed) for found in commands_in(_markscheme))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
