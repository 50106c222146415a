"""Pieces that every page uses.

Whatever they are given is shown as text. Errors, warnings and tables' notes name controls, not flags.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

import streamlit as st

from markscheme.core.errors import MarkschemeError
from markscheme.core.text import printable, shorten
from markscheme.database.batches import Run
from markscheme.reports.grid import Grid
from markscheme.ui import address, going, markup, navigation, store
from markscheme.ui.wording import reworded

PLAIN = "plain"
"""The key of the Plain text switch, which the shell draws."""
_LONGEST_TEXT = 50_000
_MOST_BLOCKS = 60
_MOST_ROWS = 300
_COMMAND, _AS_CODE = re.compile(r"`(markscheme [^`]*)`"), r"<code>\1</code>"


def heading(title: str, purpose: str) -> None:
    st.html(f'<header class="ms-page"><h1>{_safe(title)}</h1><p>{_safe(purpose)}</p></header>')


def caption(words: str) -> None:
    st.html(f'<div class="ms-caption">{_safe(words)}</div>')


def note(words: str) -> None:
    st.html(f'<div class="ms-note">{_safe(words)}</div>')


def tag(words: str, tone: str = "") -> None:
    """`tone` is good, bad, warn or busy. It only colours what the words say."""
    st.html(_tag(words, tone), width="content")


def card_title(name: str, words: str = "", tone: str = "") -> None:
    st.html(f'<div class="ms-card-title"><strong>{_safe(name)}</strong>{words and _tag(words, tone)}</div>')


def grade_title(name: str, scores: str) -> None:
    st.html(f'<div class="ms-grade"><strong>{_safe(name)}</strong> <span>{_safe(scores)}</span></div>')


def quotation(words: str) -> None:
    st.html(f'<div class="ms-quotation">{_safe(words[:_LONGEST_TEXT])}</div>')


def verdict(words: str) -> None:
    st.html(f'<div class="ms-verdict">{_safe(words)}</div>')


def facts(parts: Iterable[str | None]) -> None:
    note(" · ".join(filter(None, parts)))


def empty_state(title: str, advice: str, *, link: bool = False) -> None:
    with st.container(border=True, horizontal_alignment="center", key="empty-state"):
        st.html(f'<div class="ms-empty"><h2>{_safe(title)}</h2><p>{_safe(advice)}</p></div>')
        if link and st.button("Start a run", type="primary", icon=":material/play_arrow:"):
            navigation.go_to("run")


def problem(words: str) -> None:
    st.error(markup.literal(reworded(words)), icon=":material/error:")


def warn(sentences: Iterable[str]) -> None:
    if words := "\n".join(map(reworded, sentences)):
        failure(words)


def failure(words: str) -> None:
    """In a provider's or an application's own words, whose flags are not ours to rename."""
    st.warning(markup.literal(words), icon=":material/warning:")


@contextlib.contextmanager
def errors_shown() -> Iterator[None]:
    """Show an error in place, and let the rest of the page be drawn."""
    try:
        yield
    except MarkschemeError as error:
        problem(str(error))


def is_plain() -> bool:
    return bool(st.session_state.get(PLAIN))


def passage(text: str) -> None:
    """A question, an answer or feedback: with its mathematics and code set, or else exactly as stored."""
    shown, plain = text[:_LONGEST_TEXT], is_plain()
    parts = [] if plain else list(markup.blocks(shown))
    if plain or len(parts) > _MOST_BLOCKS:
        parts = [("", printable(shown))]
    for language, body in parts:
        if language is None:
            st.markdown(body, anchors=False)
        else:
            code(body, language)
    if hidden := len(text) - len(shown):
        note(f"{hidden:,} more characters are stored, and not shown here.")


def code(text: str, language: str = "") -> None:
    st.code(printable(text[:_LONGEST_TEXT]), language=language.lower() or None, wrap_lines=True)


def table(grid: Grid) -> None:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = ("text" if place in grid.text_columns else "figure" for place in range(len(cells)))
        tagged = (f'<{tag} class="{k}">{_safe(cell)}</{tag}>' for k, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(tagged)}</tr>"

    if not (grid.rows or grid.notes):
        return
    warn(grid.warnings)
    body = "".join(row(cells, "td") for cells in grid.rows[:_MOST_ROWS])
    hidden = len(grid.rows) - _MOST_ROWS
    rest = [f"{hidden:,} more rows are among the “CSV files” on the Results page."] if hidden > 0 else []
    notes = map(reworded, [*rest, *grid.notes])
    parts = [
        grid.title and f"<h3>{_safe(grid.title)}</h3>",
        body and f"<div><table><thead>{row(grid.headers, 'th')}</thead><tbody>{body}</tbody></table></div>",
        *(f'<p class="ms-note">{_COMMAND.sub(_AS_CODE, _safe(words))}</p>' for words in notes),
    ]
    st.html(f'<section class="ms-grid">{"".join(parts)}</section>')


def maths_table(grid: Grid, widths: Mapping[int, int], key: str) -> None:
    """The columns in `widths` are cut to about that many characters, and have their mathematics set."""

    def cell(place: int, text: str) -> str:
        if place in widths and not is_plain():
            return markup.excerpt(text, widths[place])
        return markup.literal(shorten(text, widths.get(place, 60)))

    rule = [":--" if place in grid.text_columns else "--:" for place in range(len(grid.headers))]
    rows = [grid.headers, rule, *([cell(*each) for each in enumerate(row)] for row in grid.rows)]
    with st.container(key=f"maths-table-{key}", gap="xsmall"):
        if grid.title:
            card_title(grid.title)
        st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows), width="stretch")
        for words in grid.notes:
            note(reworded(words))


def tables(grids: Iterable[Grid]) -> None:
    for grid in grids:
        table(grid)


def abreast(count: int, most: int = 3) -> Iterator[st.delta_generator.DeltaGenerator]:
    """Bordered cards of one width, in as few rows as hold them. Four go two by two."""
    rows = -(-count // most)
    across = -(-count // rows) if count else 1
    for first in range(0, count, across):
        columns = st.columns(across)
        yield from (column.container(border=True, height="stretch") for column in columns[: count - first])


def choose_runs(runs: Sequence[Run]) -> list[Run]:
    """The runs for Results, Answers and Review: those that `compare` ranks, until others are picked."""
    by_id, marks = {run.id: run for run in reversed(runs)}, going.marks(runs)
    latest = store.rivals(runs).ids
    st.session_state["runs_box"] = picked = address.keep("picked_runs", latest, among=by_id, item=int)
    if picked == latest:
        del st.session_state["picked_runs"]  # So that the choice moves on to a newer batch.
    st.multiselect(
        "Runs",
        list(by_id),
        format_func=lambda run_id: printable(f"{run_id} · {by_id[run_id].name}{marks[run_id]}"),
        key="runs_box",
        on_change=lambda: pick_runs(st.session_state["runs_box"]),
        placeholder="Choose runs",
        wrap=True,
        label_visibility="collapsed",
    )
    if not picked:
        empty_state("No run is chosen", "Choose one or more in the box above.")
    return [by_id[run_id] for run_id in picked]


def pick_runs(run_ids: Sequence[int]) -> None:
    st.session_state["picked_runs"] = list(run_ids)


def _tag(words: str, tone: str) -> str:
    return f'<span class="ms-tag {_safe(tone)}">{_safe(words)}</span>'


def _safe(text: str) -> str:
    return escape(printable(text))
