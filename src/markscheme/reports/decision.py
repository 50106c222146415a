"""How an `--until-decided` batch ended, and what stopping early saved."""

from markscheme.analysis.comparison import compare_runs
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.sequential import may_stop_early
from markscheme.analysis.states import is_a_pilot
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import verdict
from markscheme.core.text import counted, dollars
from markscheme.reports.grid import Grid


def decision_grids(analysis: Analysis) -> list[Grid]:
    """One for each batch that was free to stop early."""
    batches: dict[int, list[int]] = {}
    for summary in analysis.summaries:
        if may_stop_early(summary.run):
            batches.setdefault(summary.run.batch.id, []).append(summary.run.id)
    return [_decision(analysis.only(ids)) for ids in batches.values() if len(ids) > 1]


def saving(analysis: Analysis) -> list[str]:
    """At each stopped run's own mean cost for an answer and its grades."""
    answers = grades = in_full = 0
    costs: list[float | None] = []
    for summary in analysis.summaries:
        run = summary.run
        in_full += run.question_count * run.batch.repeats
        if run.horizon is not None:
            unasked = run.question_count * run.batch.repeats - summary.expected_answers
            answers, grades = answers + unasked, grades + unasked * len(run.judges)
            cost = summary.cost_usd
            costs.append(cost / summary.answered * unasked if cost is not None and summary.answered else None)
    if not answers:
        return []
    of_grades = f" and {counted(grades, 'grade')}" if grades else ""
    worth = "" if None in costs else f", about {dollars(sum(filter(None, costs)))}"
    return [f"Stopping early saved {answers:,} of {counted(in_full, 'answer')}{of_grades}{worth}."]


def _decision(analysis: Analysis) -> Grid:
    runs = [summary.run for summary in analysis.summaries]
    if all(run.horizon is not None for run in runs):
        title = f"Decided after {counted(max(run.horizon or 0 for run in runs), 'question')}"
    elif any(s.owed or is_a_pilot(s.run) for s in analysis.summaries):
        title = "Not decided yet"
    else:
        title = "Undecided: the questions ran out"
    try:
        said = verdict(compare_runs(analysis))
    except UnlikeRuns as error:
        said = str(error)
    return Grid(title=title, notes=[said, *saving(analysis)])
