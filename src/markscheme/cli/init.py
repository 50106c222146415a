"""`markscheme init`: write a small experiment to start from."""

import shlex
from pathlib import Path

import click

from markscheme.cli.options import Command, option
from markscheme.core.errors import InputError


@click.command("init", cls=Command)
@click.argument("folder", default=".")
@option("--schema", is_flag=True, help="Only print the JSON Schema of experiment files.")
def command(folder: str, schema: bool | None) -> None:
    """Write an experiment file, with questions and prompts to edit.

    It never replaces a file.

    \b
    Example:
      markscheme init my-study
    """
    from markscheme.api.experiment_schema import schema_text
    from markscheme.core.files import write_whole, writing_in
    from markscheme.core.resources import bundled
    from markscheme.reports.console import say

    if schema:
        print(schema_text(), end="")
        return
    into = Path(folder).expanduser()
    files = {into / file.name: file.read_bytes() for file in sorted(bundled("examples/experiment").iterdir())}
    with writing_in(into, "Name another folder."):
        if there := [str(path) for path in files if path.exists()]:
            raise InputError(f"{there[0]} is there already. Name a new folder: markscheme init FOLDER")
        write_whole(files)
    say(f"Wrote {', '.join(map(str, files))}.")
    say(
        "Put your questions and models in them. To see what it would cost: "
        f"markscheme run {shlex.quote(str(into / 'study.yaml'))} --dry-run"
    )
