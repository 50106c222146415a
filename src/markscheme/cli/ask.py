"""`markscheme ask`: one prompt, several models, side by side."""

import sys
from pathlib import Path
from typing import Any

import click

from markscheme.cli.options import Command, experiment_options, option
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.text import read_stream, read_text


@click.command("ask", cls=Command)
@click.argument("prompt", required=False)
@option(
    "--models",
    "--model",
    metavar="MODEL,…",
    multiple=True,
    help="The models to ask. Default: deepseek/deepseek-v3.",
)
@option("--system", metavar="TEXT", help="A system prompt.")
@option("--predict", metavar="FILE", help="Send this file as a predicted output, and also ask without it.")
@option("--no-reasoning", is_flag=True, help="Do not ask providers for the models' reasoning.")
@option("--history", is_flag=True, help="List earlier exchanges, with each model's totals.")
@option("--show", metavar="EXCHANGE", type=click.IntRange(1, 2**31 - 1), help="Show that earlier exchange.")
@option("--json", is_flag=True, help="Print the replies and figures as JSON.")
@experiment_options(
    *("max_cost", "max_tokens", "reasoning_effort", "timeout", "retries", "retry_wait", "db"),
    temperature="The models' temperature. Default: the provider's.",
)
def command(
    prompt: str | None, experiment: Experiment, history: bool, show: int | None, json: bool, **flags: Any
) -> int:
    """Send one prompt to several models, and compare the replies.

    It shows each one's speed and cost too. Without PROMPT, or where it is -, the prompt is read
    from standard input.

    \b
    Examples:
      markscheme ask "Why is the sky blue?" --models X,Y,Z
      markscheme ask --models X,Y --system "Review this patch." < change.diff

    Exit status: 0 every model replied, 1 one failed, 2 bad input, 130 interrupted.
    """
    from markscheme.features.ask import side_by_side
    from markscheme.features.ask.asking import start
    from markscheme.features.ask.exchanges import State
    from markscheme.reports.console import say, show_json

    if history or show:
        if prompt or (history and show):
            raise InputError("Give only one of a prompt, --history and --show.")
        side_by_side.look_back(experiment.db, show, in_json=json)
        return 0
    asking = start(
        _prompt(prompt),
        experiment.changed(student_model=flags["models"]),
        system=flags["system"] or "",
        prediction=None if flags["predict"] is None else read_text(Path(flags["predict"]).expanduser()),
        wants_reasoning=not flags["no_reasoning"],
        announce=lambda notice: say(notice, "yellow"),
    )
    is_interrupted = side_by_side.follow(asking)
    exchange = asking.poll()
    if json:
        show_json(side_by_side.as_json(exchange))
    else:
        side_by_side.show_exchange(exchange)
    return 130 if is_interrupted else int(any(column.state is not State.DONE for column in exchange.columns))


def _prompt(typed: str | None) -> str:
    if typed not in (None, "-"):
        return str(typed)
    if sys.stdin is None or (typed is None and sys.stdin.isatty()):
        raise InputError('Give a prompt, as in markscheme ask "Why?" --models X,Y, or pipe one in.')
    return read_stream(sys.stdin.buffer, "Standard input").rstrip("\n")
