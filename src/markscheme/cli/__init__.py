"""The command line: one file a command, and no logic. Heavy imports wait until a command runs."""

import io
import sys
from importlib import import_module

import click

from markscheme.core.errors import MarkschemeError
from markscheme.core.text import without_passwords

COMMANDS = (
    "init",
    "run",
    "analyze",
    "compare",
    "baseline",
    "pairwise",
    "report",
    "ui",
    "schemes",
    "audit",
    "review",
    "runs",
    "ask",
    "models",
    "validate",
    "chains",
    "worker",
    "db",
)
"""Modules of this package, each with a `command`, in the order that the help lists them."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"markscheme.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands)
@click.version_option(package_name="markscheme")
def _markscheme() -> None:
    """Find which model is best at your own questions, what it costs, and how far to trust the figure.

    \b
    Example:
      markscheme run --student-model X,Y --evaluator-models A,B --max-cost 2
      markscheme compare
    """


def main(only: str | None = None) -> None:
    """Run the command line; or, for a script such as main.py, just the one command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A model's text need not fit the console's code page.
    command = import_module(f"markscheme.cli.{only}").command if only else _markscheme
    try:
        status = command.main(
            prog_name=None if only else "markscheme",
            standalone_mode=False,
            help_option_names=["-h", "--help"],
            max_content_width=100,
        )
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        click.echo(without_passwords(shown.getvalue()), err=True, nl=False)
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        status = 130
    except MarkschemeError as error:
        from markscheme.reports.console import say

        say(f"Error: {without_passwords(str(error))}", "red")
        status = error.exit_status
    sys.exit(status if isinstance(status, int) else 0)
