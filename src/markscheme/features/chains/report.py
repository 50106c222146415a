"""What a tool-call run reports: its scores, its accuracy by chain length, and its first wrong calls."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from markscheme.analysis.tables import Analysis
from markscheme.core.records import Json, Question
from markscheme.core.text import dollars, shorten
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.features.chains.figures import MARKER, ChainFigures, Chains, chain_records, technique_of
from markscheme.features.chains.tool_calls import Call, calls_in, place_in_chain
from markscheme.reports.grid import ABSENT, Grid, duration, figure, percent
from markscheme.reports.scores import name_of, other_scores_grid
from markscheme.reports.task_reports import TaskReport

_BANDS_ON_SCREEN = 7
_WRONG_CALLS_ON_SCREEN = 3
_WRONG_CALLS_IN_FULL = 50
_MEANS = ["Prefix", "Order", "Arguments", "Time", "Per chain"]
_LEGEND = (
    "Prefix is the share of a chain before its first wrong call. Order is accuracy with arguments "
    "ignored. Time and price are for one chain."
)


def _grids(analysis: Analysis, in_full: bool) -> list[Grid]:
    runs = [Chains(analysis.db, results) for results in analysis.results]
    rows = [[_name(chains.run), *_means(chains.figures(chains.lengths))] for chains in runs]
    return [
        Grid(title="Tool-call chains", headers=["Run", *_MEANS], rows=rows, notes=[_LEGEND]),
        _lengths_in_full(runs) if in_full else _lengths_in_bands(runs),
        _wrong_calls(analysis.db, [chains.run for chains in runs], in_full=in_full),
        other_scores_grid(analysis.summaries, without=MARKER),
    ]


def _name(run: Run) -> str:
    """A label names the technique only if its command had several."""
    technique = technique_of(run)
    return name_of(run) + ("" if run.label.endswith(f" {technique}") else f" {technique}")


def _means(figures: ChainFigures) -> list[str]:
    shares = [figure(share, ".0%") for share in (figures.prefix, figures.tool_order, figures.arguments)]
    return [*shares, duration(figures.seconds), dollars(figures.cost_usd) if figures.chains else ABSENT]


def _lengths_in_bands(runs: Sequence[Chains]) -> Grid:
    lengths = sorted({length for chains in runs for length in chains.lengths})
    bands = [band.tolist() for band in np.array_split(lengths, min(len(lengths), _BANDS_ON_SCREEN))]
    rows = []
    for chains in runs:
        rates = [chains.figures(band).accuracy for band in bands]
        rows.append([_name(chains.run), *(figure(rate.value if rate else None, ".0%") for rate in rates)])
    headers = ["Run", *(f"{band[0]}–{band[-1]}" if len(band) > 1 else str(band[0]) for band in bands)]
    return Grid(title="Accuracy by chain length", headers=headers, rows=rows)


def _lengths_in_full(runs: Sequence[Chains]) -> Grid:
    rows = [
        [_name(chains.run), str(length), f"{figures.chains:,}", percent(figures.accuracy), *_means(figures)]
        for chains in runs
        for length in chains.lengths
        if (figures := chains.figures([length])).chains
    ]
    headers = ["Run", "Length", "Chains", "Accuracy", *_MEANS]
    return Grid(title="Accuracy by chain length", headers=headers, rows=rows)


def _wrong_calls(db: Database, runs: Sequence[Run], *, in_full: bool) -> Grid:
    rows = []
    for run in runs:
        records = (record for page in transcripts.pages(db, run) for record in chain_records(db, run, page))
        most = _WRONG_CALLS_IN_FULL if in_full else max(_WRONG_CALLS_ON_SCREEN // len(runs), 1)
        for record in islice((record for record in records if "first_wrong" in record), most):
            wrong = record["first_wrong"]
            place = f"{place_in_chain(wrong['call'], record['length'])}: {wrong['fault']}"
            calls = [wrong[part] if in_full else shorten(wrong[part], 70) for part in ("expected", "got")]
            rows.append([str(run.id), record["question_id"][:7], place, *calls])
        if not in_full and len(rows) >= _WRONG_CALLS_ON_SCREEN:
            break
    notes = ["A run's chains.jsonl has them all. To read a chain: markscheme runs answer RUN QUESTION"]
    return Grid(
        title="Some first wrong calls",
        headers=["Run", "Question", "Call", "Expected", "Got"],
        rows=rows,
        text_columns=(2, 3, 4),
        notes=notes if rows else [],
    )


def _calls_grid(question: Question, answer: str, grades: Sequence[Json]) -> Grid:
    """Past the first wrong call the two lists need not line up, so nothing there is marked."""
    detail: Json = next((grade["detail"] for grade in grades if grade["evaluator"] == MARKER), {})
    saw_results, right = detail.get("ended"), detail.get("prefix_calls", -1)
    expected = _expected(question, saw_results=bool(saw_results))
    rows = []
    for place, pair in enumerate(zip_longest(expected, calls_in(answer))):
        mark = "✓" if place < right else "✕" if place == right else ""
        rows.append([f"{place + 1} {mark}", *(str(call or "no call") for call in pair)])
    return Grid(title="", headers=["Call", "Expected", "Made"], rows=rows, text_columns=(1, 2))


def _expected(question: Question, *, saw_results: bool) -> list[Call]:
    """A model that sees no results is told to leave out the arguments that come from them."""
    return [
        Call(call["tool"], call["arguments"] | (call["from_results"] if saw_results else {}))
        for call in question.expected["calls"]
    ]


def _reference(run: Run, question: Question) -> str:
    calls = _expected(question, saw_results=technique_of(run) == "loop")
    return "\n".join(f"{number}. {call}" for number, call in enumerate(calls, 1))


def _charts(analysis: Analysis) -> list[Any]:
    from markscheme.features.chains.charts import charts  # Altair is slow to import.

    return charts(analysis)


REPORT = TaskReport(
    grids=_grids,
    charts=_charts,
    files={"chains.jsonl": chain_records},
    answer_grid=_calls_grid,
    reference=_reference,
)
