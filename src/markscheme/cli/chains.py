"""`markscheme chains`: write a tool-call suite."""

import shlex
from pathlib import Path

import click

from markscheme.core.errors import InputError
from markscheme.core.files import write_whole, writing_in
from markscheme.core.text import counted


@click.command("chains")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--lengths",
    metavar="N,…",
    default="1,5,10,15,20,30",
    help="How many calls a chain has, from 1 to 50. A range such as 10-15 works too.",
    show_default=True,
)
@click.option("--cases", metavar="N", default=10, help="How many cases of each length.", show_default=True)
@click.option("--seed", metavar="N", default=0, help="The same seed gives the same cases.", show_default=True)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def command(file: Path, lengths: str, cases: int, seed: int, force: bool) -> None:
    """Write a suite of tool-call chains, as YAML or JSON.

    Each case asks a model to make a series of tool calls in order. Writing it spends nothing.

    \b
    Example:
      markscheme chains chains.yaml --lengths 5,15,30
      markscheme run --data-dir chains.yaml --student-model X,Y
    """
    from markscheme.features.chains.generator import generate_suite, parse_lengths, suite_text
    from markscheme.reports.console import say

    if file.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError(f"{file} is not a name for a suite. End it in .yaml or .json.")
    suite = generate_suite(parse_lengths(lengths), cases, seed)
    text = suite_text(suite, as_json=file.suffix.lower() == ".json")
    if file.is_file() and not force:
        raise InputError(f"{file} exists. Name another file, or add --force to replace it.")
    with writing_in(file.parent, "Name another file."):
        write_whole({file: text})
    say(f"Wrote {counted(len(suite['cases']), 'case')} to {file}.")
    say(f"Next: markscheme run --data-dir {shlex.quote(str(file))} --student-model MODEL", "bold")
