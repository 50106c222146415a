"""Each label's runs by date, and whether each one really moved from the one before."""

from collections.abc import Sequence

from markscheme.analysis.comparable_runs import question_set
from markscheme.analysis.comparison import compare_runs
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.run_differences import reused
from markscheme.analysis.summary import RunSummary, describe_cost
from markscheme.analysis.tables import Analysis, iso_time
from markscheme.analysis.verdict import gap_text
from markscheme.core.records import Json
from markscheme.database import Database
from markscheme.database.batches import Run, list_runs
from markscheme.reports.console import show_json
from markscheme.reports.grid import ABSENT, Grid, show_grids
from markscheme.reports.scores import accuracy_text, judge_warnings, overall_text, overall_title

_NOTE = "Change is from the run before, question by question. Only one marked up or down is beyond noise."


def with_namesakes(db: Database, runs: Sequence[Run]) -> list[Run]:
    """Every run that has one of these runs' labels."""
    labels = {run.label for run in runs}
    return [run for run in list_runs(db) if run.label in labels]


def show_history(analysis: Analysis, *, as_json: bool) -> None:
    if as_json:
        show_json({"history": [_record(*step) for steps in _steps(analysis).values() for step in steps]})
    else:
        show_grids(history_grids(analysis))


def history_grids(analysis: Analysis) -> list[Grid]:
    grids, by_label = [], _steps(analysis)
    for place, (label, steps) in enumerate(by_label.items(), 1):
        has_judges = any(summary.run.judges for summary, _ in steps)
        rows = [
            [
                f"{summary.run.timestamp:%Y-%m-%d %H:%M}",
                str(summary.run.id),
                *([overall_text(summary)] if has_judges else []),
                accuracy_text(summary),
                describe_cost(summary.spending),
                change["words"],
            ]
            for summary, change in steps
        ]
        headers = [
            "Started (UTC)",
            "Run",
            *[overall_title([summary for summary, _ in steps])] * has_judges,
            "Accuracy",
            "Spent",
            "Change",
        ]
        notes = [_NOTE] if place == len(by_label) and len(analysis.summaries) > len(by_label) else []
        grids.append(
            Grid(
                title=label,
                headers=headers,
                rows=rows,
                text_columns=(len(headers) - 1,),
                notes=notes,
                warnings=judge_warnings([summary for summary, _ in steps]),
            )
        )
    return grids


def _steps(analysis: Analysis) -> dict[str, list[tuple[RunSummary, Json]]]:
    steps: dict[str, list[tuple[RunSummary, Json]]] = {}
    for summary in sorted(analysis.summaries, key=lambda summary: (summary.run.timestamp, summary.run.id)):
        own = steps.setdefault(summary.run.label, [])
        change = _change(analysis, own[-1][0], summary) if own else {"words": ""}
        words = ", ".join(
            filter(None, [change["words"], reused(summary.run), "unfinished" * bool(summary.owed)])
        )
        own.append((summary, {**change, "words": words or ABSENT}))
    return steps


def _change(analysis: Analysis, before: RunSummary, after: RunSummary) -> Json:
    both = analysis.only([before.run.id, after.run.id])
    is_same_set = len({question_set(results) for results in both.results}) == 1
    try:
        comparison = compare_runs(both)
    except UnlikeRuns:
        return {"words": "other judges" if is_same_set else "other questions"}
    pair = comparison.pairs[0]
    pair = pair if pair.a.run.id == after.run.id else pair.reversed()
    if pair.gap is None:
        return {"words": "no score to compare"}
    direction = pair.winner and ("up" if pair.winner is pair.a else "down")
    size = gap_text(comparison.measure, pair.deciding or pair.gap).replace(" points", "")
    unlike = {
        f"on {pair.gap.count:,} shared": not is_same_set,
        "shared judges": {j.id for j in before.run.judges} != {j.id for j in after.run.judges},
        "new model": before.run.student.name != after.run.student.name,
        "new settings": before.run.name != after.run.name and before.run.student != after.run.student,
        "new prompt": before.run.task != after.run.task,
    }
    said = [f"{size} {direction or ''}".strip(), *(words for words, applies in unlike.items() if applies)]
    return {
        "words": ", ".join(said),
        "change": pair.gap.value,
        "change_low": pair.gap.low,
        "change_high": pair.gap.high,
        "change_in": comparison.measure.name,
        "direction": direction,
    }


def _record(summary: RunSummary, change: Json) -> Json:
    return {
        "label": summary.run.label,
        "run": summary.run.id,
        "started_at": iso_time(summary.run.timestamp),
        "overall": summary.overall and summary.overall.value,
        "accuracy": summary.accuracy and summary.accuracy.value,
        "cost_usd": summary.cost_usd,
        **{
            name: change.get(name)
            for name in ("change_in", "change", "change_low", "change_high", "direction")
        },
        "note": change["words"],
    }
