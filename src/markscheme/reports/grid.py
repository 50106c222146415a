"""A table of finished text, and how to draw it in a terminal and in Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from markscheme.analysis.statistics.means import Estimate
from markscheme.core.text import printable
from markscheme.reports.console import console, plain

ABSENT = "–"
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#!]|(?<=:)/(?=/)|(?<=www)\.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Grid:
    title: str
    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    text_columns: Sequence[int] = (0,)
    """These are set to the left, and may wrap. The others hold figures."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    """To be read before the figures."""


def filled(grids: Iterable[Grid]) -> list[Grid]:
    return [grid for grid in grids if grid.rows or grid.notes]


def score(estimate: Estimate | None) -> str:
    """'7.41 (6.90–7.92)'."""
    if estimate is None:
        return ABSENT
    return f"{estimate.value:.2f}" + (
        "" if estimate.low is None else f" ({estimate.low:.2f}–{estimate.high:.2f})"
    )


def percent(estimate: Estimate | None) -> str:
    """'81.7% (74–88)'."""
    if estimate is None:
        return ABSENT
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:.1%}"
    return f"{estimate.value:.1%} ({100 * estimate.low:.0f}–{100 * estimate.high:.0f})"


def with_left_out(cell: str, left_out: int) -> str:
    return f"{cell}, {left_out:,} left out" if left_out and cell != ABSENT else cell


def with_range(estimate: Estimate, form: str, unit: str = "") -> str:
    """'-0.41 (-0.90 to 0.08)', for a figure that may be negative."""
    ends = "" if estimate.low is None else f" ({estimate.low:{form}} to {estimate.high:{form}})"
    return f"{estimate.value:{form}}{unit}{ends}"


def figure(value: float | None, form: str = ".2f") -> str:
    return ABSENT if value is None else format(value, form)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 90:
        decimals = 0 if seconds >= 10 else 1 if seconds >= 1 else 2
        return f"{seconds:.{decimals}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def in_lines(name: str, width: int) -> list[str]:
    """Broken after a slash where it can be, else after a space or other punctuation, else anywhere."""
    some = f".{{1,{width}}}"
    lines = re.findall(rf"{some}$|{some}(?<=/)|{some}(?:(?<=[-_:@])| )|{some}", name, re.MULTILINE)
    return [line.strip() for line in lines]


class _TextCell:
    """Rich breaks lines only at spaces, and would cut a model's name in the middle of a word."""

    def __init__(self, text: str) -> None:
        self._text = plain(text)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement.get(console, options, self._text)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        text, width = self._text.plain, max(options.max_width, 1)
        has_long_word = any(len(word) > width for word in text.split())
        yield Text("\n".join(in_lines(text, width))) if has_long_word else self._text


def for_terminal(grid: Grid) -> Group:
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style=""
    )
    for place, header in enumerate(grid.headers):
        is_text = place in grid.text_columns
        table.add_column(
            plain(header), justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold"
        )
    for row in grid.rows:
        table.add_row(
            *(
                _TextCell(cell) if place in grid.text_columns else plain(cell)
                for place, cell in enumerate(row)
            )
        )
    title = [plain(grid.title, "bold")] if grid.title else []
    title += [plain(warning, "bold yellow") for warning in grid.warnings]
    return Group(*title, *([table] if grid.rows else []), *(plain(note, "dim") for note in grid.notes))


def height_of(grids: Sequence[Grid]) -> int:
    """The lines that `show_grids` takes, with a blank one after each grid."""
    out = console()
    return sum(len(out.render_lines(for_terminal(grid))) + 1 for grid in grids)


def show_grids(grids: Sequence[Grid]) -> None:
    out = console()
    for place, grid in enumerate(grids):
        if place:
            out.print()
        for segments in out.render_lines(for_terminal(grid), pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            out.print(line, soft_wrap=True)


def markdown_text(text: str) -> str:
    """One line that no Markdown reader takes for a link, an image, HTML or mathematics."""
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(printable(text).split()))


def for_markdown(grid: Grid) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cells) + " |"

    rule = ["---" if place in grid.text_columns else "---:" for place in range(len(grid.headers))]
    lines = [line([markdown_text(cell) for cell in row]) for row in (grid.headers, *grid.rows)]
    table = "\n".join([lines[0], line(rule), *lines[1:]]) if grid.rows else ""
    warnings = [f"**{markdown_text(warning)}**" for warning in grid.warnings]
    title = f"## {markdown_text(grid.title)}" if grid.title else ""
    return "\n\n".join(filter(None, (title, *warnings, table, *map(markdown_text, grid.notes))))
