"""`markscheme ask`: one prompt, several models, side by side."""

import sys
from pathlib import Path
from typing import Any

import click

from markscheme.cli.options import COUNT, DB, SECONDS, Command, given, section
from markscheme.errors import InputError
from markscheme.text import read_stream, read_text

_EXCHANGES_LISTED = 20


@click.command("ask", cls=Command)
@click.argument("prompt", required=False)
@section(
    "Asking",
    ("--models --model", "MODEL,…", "The models, a column each. Default: deepseek/deepseek-v3."),
    ("--system", "TEXT", "A system prompt."),
    ("--predict", "FILE", "Text that the reply should resemble. Asks with and without it."),
    ("--no-reasoning", None, "Do not ask providers for the models' reasoning."),
    ("--max-tokens", COUNT, "A reply, reasoning included. Default: 16384, or the model's most."),
    ("--temperature", ("T", float), "Default: the provider's."),
    ("--reasoning-effort", "LEVEL", "Such as low or high. MODEL@high sets it for any one model."),
    ("--max-cost", ("USD", float), "Never spend more than this on the exchange."),
    ("--timeout", SECONDS, "The deadline for a reply, its retries included. Default: 900."),
    ("--retries", COUNT, "Further attempts after a server or network error. Default: 6."),
    ("--retry-wait", SECONDS, "The wait before the first retry, which then doubles. Default: 1."),
)
@section(
    "Storage and output",
    ("--history", None, "List earlier exchanges, with each model's totals."),
    ("--show", ("EXCHANGE", click.IntRange(1, 2**31 - 1)), "Show an earlier exchange again."),
    ("--json", None, "Write JSON in place of the columns and tables."),
    DB,
)
def command(
    prompt: str | None, history: bool | None, show: int | None, json: bool | None, **flags: Any
) -> int:
    """Put one prompt to several models at once, and compare their replies, speed and cost.

    Without PROMPT, or where it is -, the prompt is read from standard input.

    \b
    Examples:
      markscheme ask "Why is the sky blue?" --models X,Y,Z
      markscheme ask --models X,Y --system "Review this patch." < change.diff

    Exit status: 0 every model replied, 1 one failed, 2 bad input, 130 interrupted.
    """
    from markscheme.reports import side_by_side
    from markscheme.reports.console import say, show_json
    from markscheme.runs.ask import start
    from markscheme.runs.exchanges import State
    from markscheme.runs.options import RunOptions

    system, predict, no_reasoning = (flags.pop(name) for name in ("system", "predict", "no_reasoning"))
    flags["student_model"] = flags.pop("models")
    options = RunOptions.from_flags(given(flags))
    if history or show:
        if prompt or (history and show):
            raise InputError("Give only one of a prompt, --history and --show.")
        _look_back(options.db, show, as_json=bool(json))
        return 0
    asking = start(
        _prompt(prompt),
        options,
        system=system or "",
        prediction=None if predict is None else read_text(Path(predict).expanduser()),
        wants_reasoning=not no_reasoning,
    )
    for notice in asking.notices:
        say(notice, "yellow")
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


def _look_back(db: str, exchange_id: int | None, *, as_json: bool) -> None:
    from markscheme.database import Database
    from markscheme.reports import side_by_side
    from markscheme.reports.console import say, show, show_json
    from markscheme.runs.exchanges import find_exchange, history

    with Database(db, create=False) as database:
        exchanges = [find_exchange(database, exchange_id)] if exchange_id else history(database)
    if as_json:
        records = [side_by_side.as_json(exchange) for exchange in exchanges]
        show_json(records[0] if exchange_id else records)
    elif exchange_id:
        show("\n".join(filter(None, (exchanges[0].system, exchanges[0].prompt))) + "\n", "bold")
        side_by_side.show_exchange(exchanges[0])
    elif exchanges:
        side_by_side.show_history(exchanges, _EXCHANGES_LISTED)
    else:
        say(f"There are no exchanges in {database.location}.")
