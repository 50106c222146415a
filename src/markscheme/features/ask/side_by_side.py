"""An exchange in the terminal: the columns as they stream, the replies whole, and their figures."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from markscheme.analysis.tables import iso_time
from markscheme.core.text import dollars, shorten
from markscheme.database import Database
from markscheme.features.ask.asking import Asking
from markscheme.features.ask.exchanges import (
    Column,
    Exchange,
    State,
    find_exchange,
    history,
    total_cost,
    totals,
)
from markscheme.reports.console import console, plain, say, show, show_json
from markscheme.reports.grid import ABSENT, Grid, duration, figure, show_grids

_NARROWEST_COLUMN = 24
_FRAME_SECONDS = 0.1
_EXCHANGES_LISTED = 20
_LINES_AROUND_A_COLUMN = 5
_STOPPING = "Waiting for calls already sent, then stopping. Ctrl-C again stops at once."
_STYLES = {State.DONE: "green", State.FAILED: "red"}


def follow(asking: Asking) -> bool:
    """Draw the columns until they have all ended. Says whether Ctrl-C came first; a second one raises."""
    screen, is_interrupted = console(stderr=True), False
    with Live(console=screen, transient=True, auto_refresh=False) as live:
        while True:
            try:
                if asking.wait(_FRAME_SECONDS):
                    return is_interrupted
                if screen.is_terminal:
                    live.update(in_columns(asking.poll().columns, screen, fitted=True), refresh=True)
            except KeyboardInterrupt:
                if is_interrupted:
                    raise
                is_interrupted = True
                asking.stop()
                screen.print(plain(_STOPPING, "yellow"))


def in_columns(columns: Sequence[Column], screen: Console, *, fitted: bool = False) -> Group:
    """As many abreast as are readable. `fitted` keeps only the last lines, so that all fit on the screen."""
    shelves = math.ceil(len(columns) / max(screen.width // (_NARROWEST_COLUMN + 3), 1))
    abreast = math.ceil(len(columns) / shelves)
    width = max((screen.width - 3 * (abreast - 1)) // abreast, 4)
    height = max((screen.height - 1) // shelves - _LINES_AROUND_A_COLUMN, 2) if fitted else None
    tables: list[Table | Text] = []
    for first in range(0, len(columns), abreast):
        shelf = columns[first : first + abreast]
        table = Table(box=box.MINIMAL, show_edge=False, pad_edge=False, header_style="")
        for column in shelf:
            heading = Text("\n").join([plain(column.label, "bold"), _status(column)])
            table.add_column(heading, width=width, overflow="fold")
        table.add_row(*(_body(column, screen, width, height) for column in shelf))
        tables += [Text(), table] if tables else [table]
    return Group(*tables)


def show_exchange(exchange: Exchange) -> None:
    """In columns on a screen. In a pipe or a file, one reply after another with its lines unbroken."""
    out = console()
    if out.is_terminal and len(exchange.columns) > 1:
        out.print(in_columns(exchange.columns, out))
    else:
        for place, column in enumerate(exchange.columns):
            show("\n" * bool(place) + f"──── {column.label} ────", "bold")
            for part in _parts(column):
                out.print(part, soft_wrap=True)
    show("")
    show_grids([_figures_grid(exchange), *filter(None, [_predictions_grid(exchange)])])


def look_back(location: str, exchange_id: int | None, *, in_json: bool) -> None:
    """Show one earlier exchange, or list them all."""
    with Database(location, create=False) as db:
        exchanges = [find_exchange(db, exchange_id)] if exchange_id else history(db)
    if in_json:
        show_json(as_json(exchanges[0]) if exchange_id else [as_json(exchange) for exchange in exchanges])
    elif exchange_id:
        show("\n".join(filter(None, (exchanges[0].system, exchanges[0].prompt))) + "\n", "bold")
        show_exchange(exchanges[0])
    elif exchanges:
        _show_history(exchanges)
    else:
        say(f"There are no exchanges in {db.location}.")


def _show_history(exchanges: Sequence[Exchange]) -> None:
    rows = [
        [
            *(str(exchange.id), f"{exchange.asked_at:%Y-%m-%d %H:%M}", shorten(exchange.prompt, 40)),
            f"{sum(column.state is State.DONE for column in exchange.columns)}/{len(exchange.columns)}",
            dollars(total_cost(exchange.columns)),
        ]
        for exchange in exchanges[:_EXCHANGES_LISTED]
    ]
    older = len(exchanges) - len(rows)
    by_model = [
        [
            *(row.label, f"{row.replies:,}", f"{row.failures:,}", duration(row.total_seconds or None)),
            *(dollars(row.total_cost_usd), figure(row.cost_ratio, ",.0%")),
        ]
        for row in totals(exchanges)
    ]
    headers = ["Exchange", "Asked (UTC)", "Prompt", "Replies", "Spent"]
    notes = [
        *[f"{older:,} older ones are in --json."] * bool(older),
        "To read one: markscheme ask --show EXCHANGE",
    ]
    total_headers = ["Model", "Replies", "Failed", "Time", "Spent", "A reply, of cheapest"]
    show_grids(
        [
            Grid(title="", headers=headers, rows=rows, text_columns=(2,), notes=notes),
            Grid(title="Totals", headers=total_headers, rows=by_model),
        ]
    )


def as_json(exchange: Exchange) -> dict[str, Any]:
    whole = dataclasses.asdict(exchange)
    return {key: whole[key] for key in ("id", "asked_at", "prompt", "system", "columns")} | {
        "asked_at": iso_time(exchange.asked_at)
    }


def _status(column: Column) -> Text:
    seconds = "" if column.seconds is None else f", {duration(column.seconds)}"
    return plain(column.state + seconds, _STYLES.get(column.state, "dim"))


def _parts(column: Column) -> list[Text]:
    reasoning, text = column.reasoning.strip(), column.text.strip("\n")
    parts = [plain("Reasoning", "dim underline"), plain(reasoning, "dim italic")] if reasoning else []
    parts += [Text(), plain("Answer", "underline")] if reasoning and text else []
    parts += [plain(text)] if text else []
    return parts + ([plain(column.error, "red")] if column.error else [])


def _body(column: Column, screen: Console, width: int, height: int | None) -> Text:
    if height is None:
        return Text("\n").join(_parts(column))
    # Only what can be seen is wrapped, however long the reply has grown.
    most = width * height
    recent = dataclasses.replace(column, text=column.text[-most:], reasoning=column.reasoning[-most:])
    lines = Text("\n").join(_parts(recent)).wrap(screen, width, overflow="fold")
    for line in lines:
        line.rstrip()
    return Text("\n").join(list(lines)[-height:])


def _figures_grid(exchange: Exchange) -> Grid:
    rows = [
        [
            column.label,
            *(duration(column.first_token_seconds), duration(column.seconds)),
            *(figure(column.completion_tokens, ","), figure(column.tokens_per_second, ",.1f")),
            dollars(column.cost_usd) if column.state is State.DONE else column.state.value,
            figure(column.cost_ratio, ",.0%"),
        ]
        for column in exchange.columns
    ]
    notes = [f"{c.label} hit its token limit; --max-tokens raises it." for c in exchange.columns if c.cut_off]
    headers = ["Model", "First\ntoken", "Total", "Tokens", "Tokens\na second", "Spent", "Of\ncheapest"]
    return Grid(title=f"Exchange {exchange.id}", headers=headers, rows=rows, notes=notes)


def _predictions_grid(exchange: Exchange) -> Grid | None:
    rows = [
        [
            without.label,
            *(figure(c.accepted_prediction_tokens, ","), figure(c.rejected_prediction_tokens, ",")),
            *(duration(c.seconds), duration(without.seconds)),
            f"{without.seconds / c.seconds:.2f}×" if c.seconds and without.seconds else ABSENT,
        ]
        # Each predicted column follows its model's plain one.
        for without, c in zip(exchange.columns, exchange.columns[1:], strict=False)
        if c.predicted and not without.predicted and c.model == without.model
    ]
    is_uncounted = any(
        c.predicted and c.state is State.DONE and c.accepted_prediction_tokens is None
        for c in exchange.columns
    )
    notes = ["A provider that counts no predicted tokens may have ignored the prediction."] * is_uncounted
    headers = ["Model", "Accepted", "Rejected", "Time with", "Without", "Speed-up"]
    return Grid(title="Predicted tokens", headers=headers, rows=rows, notes=notes) if rows else None
