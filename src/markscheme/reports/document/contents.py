"""What a report says, in the order in which a reader needs it."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import altair as alt

from markscheme.analysis.aims import chosen_gap
from markscheme.analysis.comparison import Comparison
from markscheme.analysis.decision import Decision, decide
from markscheme.analysis.summary import describe_cost
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import amount, aside, joined, runs_by_id
from markscheme.core.registry import Registry
from markscheme.core.text import counted, dollars
from markscheme.reports import charts, comparison_tables, overview, scores
from markscheme.reports.document.examples import Example, examples
from markscheme.reports.document.settings import prompts_used, settings_grid
from markscheme.reports.grid import Grid, duration, filled
from markscheme.reports.savings import by_stopping
from markscheme.reports.task_reports import task_charts, task_grids

_ROWS_IN_SIGHT = 9
_DIVERGENCES = 6


@dataclass(frozen=True, slots=True, kw_only=True)
class Figure:
    chart: alt.TopLevelMixin
    caption: str = ""
    is_wide: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Section:
    title: str
    lead: str = ""
    figures: Sequence[Figure] = ()
    grids: Sequence[Grid] = ()
    examples: Sequence[Example] = ()
    texts: Sequence[tuple[str, str]] = ()
    """Long ones, each under its heading, folded away."""
    rows_in_sight: int = _ROWS_IN_SIGHT
    """A longer table starts folded."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    """The report on one group of runs that can be compared."""

    heading: str
    doubts: Sequence[str]
    verdict: str
    grounds: str = ""
    basis: str
    warnings: Sequence[str]
    highlights: Sequence[tuple[str, str, str]]
    """What it is, the figure, and whose."""
    sections: Sequence[Section]


_DRAWN_SECTIONS: Registry[Callable[[Analysis], Section]] = Registry("document_section")
"""For a feature's `section` of the same name that has more for a report than its tables."""


def part_for(comparison: Comparison, gap: str | None = None, good_enough: str | None = None) -> Part:
    decision = decide(comparison, gap, good_enough)
    ids = sorted(entry.run.id for entry in comparison.entries)
    leaderboard, *result = _on_the_result(comparison, decision, gap)
    sections = [leaderboard, *feature_sections(comparison.analysis), *result, *_on_the_detail(comparison)]
    sections = [dataclasses.replace(section, grids=filled(section.grids)) for section in sections]
    return Part(
        heading=runs_by_id(ids).capitalize(),
        doubts=comparison_tables.doubts(comparison),
        verdict=decision.advice,
        grounds=decision.grounds,
        basis=" ".join([_basis(comparison), *filter(None, [by_stopping(comparison.analysis.summaries)])]),
        warnings=comparison_tables.warnings(comparison),
        highlights=_highlights(comparison, decision),
        sections=[section for section in sections if section.figures or section.grids or section.examples],
    )


def feature_sections(analysis: Analysis) -> list[Section]:
    """One for each `section` that a feature registers and has used, headed by its name."""
    sections = [
        _DRAWN_SECTIONS[name](analysis)
        if name in _DRAWN_SECTIONS
        else Section(title=name.replace("_", " ").capitalize(), grids=overview.sections(analysis, [name]))
        for name in overview.FEATURE_SECTIONS
    ]
    return [section for section in sections if section.figures or section.grids]


def _on_the_result(comparison: Comparison, decision: Decision, gap: str | None) -> list[Section]:
    has_rivals = bool(comparison.pairs)
    size = chosen_gap(comparison.measure, gap)
    gaps = comparison_tables.gaps_grid(comparison, size, in_full=True)
    to_the_leader = comparison_tables.gaps_grid(comparison, size, in_full=False)
    is_partly_priced = any(entry.cost_per_thousand is None for entry in comparison.entries)
    of_cost = "Up and to the left is better. A dashed line joins the runs that none beats on both."
    return [
        Section(
            title="Leaderboard" if has_rivals else "Score",
            lead="Each bar is a 95% interval: where the score could lie on other questions like these."
            + " A range of ranks means that the order is not certain." * has_rivals,
            figures=_figures((charts.leaderboard(comparison), "")),
            grids=[dataclasses.replace(comparison_tables.leaderboard_grid(comparison), title="")],
            rows_in_sight=len(comparison.entries),
        ),
        Section(
            title="What the score costs",
            figures=_figures(
                (
                    charts.score_against_cost(comparison),
                    of_cost + " Unknown prices are left out." * is_partly_priced,
                ),
                (
                    charts.score_against_speed(comparison),
                    "Times depend on the provider's load during the run.",
                ),
            ),
        ),
        Section(
            title="Where the leaders differ",
            lead="Real answers to questions where their scores are furthest apart, so not typical ones.",
            examples=examples(comparison, decision.pick),
        ),
        Section(
            title="Strengths by topic",
            lead="The mean in each group, with its number of questions. A small group's mean is rough.",
            figures=_figures((charts.heat_map(comparison) or charts.heat_map(comparison, "source_file"), "")),
        ),
        Section(
            title="Are the gaps real?",
            lead=f"{decision.evidence} Runs are compared on the same questions. A gap is clear when "
            "chance is unlikely to explain it, allowing for the number of pairs. One that is not clear "
            "may still exist.",
            grids=[
                *([to_the_leader] if len(to_the_leader.rows) < len(gaps.rows) else []),
                gaps,
                comparison_tables.differences_grid(comparison),
                comparison_tables.divergences_grid(comparison, _DIVERGENCES),
            ],
        ),
    ]


def _on_the_detail(comparison: Comparison) -> list[Section]:
    analysis = comparison.analysis
    summaries = analysis.summaries
    every_score = dataclasses.replace(scores.scores_grid(summaries), title="Each run on its own")
    return [
        Section(
            title="The task in detail",
            figures=[Figure(chart=chart, is_wide=True) for chart in task_charts(analysis)],
            grids=task_grids(analysis, in_full=True),
        ),
        Section(
            title="Can the grading be trusted?",
            grids=overview.sections(analysis, ["judges", "suspects"]),
        ),
        Section(
            title="All the figures",
            grids=[
                every_score,
                scores.repeats_grid(summaries),
                *overview.sections(analysis, ["criterion", "speed", "topic", "difficulty", "cost"]),
            ],
            rows_in_sight=0,
        ),
        Section(
            title="To repeat this",
            grids=[settings_grid(comparison)],
            texts=prompts_used(comparison),
            rows_in_sight=100,
        ),
    ]


def _figures(*drawn: tuple[alt.TopLevelMixin | None, str]) -> list[Figure]:
    return [Figure(chart=chart, caption=caption) for chart, caption in drawn if chart is not None]


def _basis(comparison: Comparison) -> str:
    measure, first = comparison.measure, comparison.entries[0].run
    if measure.is_judged:
        judges = joined([judge.name for judge in first.judges if judge.id in measure.evaluator_ids])
        how = f"{measure.name} grade from {measure.scale.low:g} to {measure.scale.high:g}, given by {judges}"
        how = f"mean share of a question's marks, awarded by {judges}" if measure.scale.is_share else how
    else:
        how = "share of answers that an automatic check marks right" if measure.is_rate else measure.name
    days = sorted({f"{entry.run.timestamp:%Y-%m-%d}" for entry in comparison.entries})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    runs, questions = counted(len(comparison.entries), "run"), counted(comparison.question_count, "question")
    return f"{runs} of {questions}, started {when}. The score is the {how}."


def _highlights(comparison: Comparison, decision: Decision) -> list[tuple[str, str, str]]:
    """The pick's figures; or with no pick, the leaders'."""
    scored = [decision.pick] if decision.pick else [entry for entry in comparison.entries if entry.score]
    if not scored or not (best := scored[0].score):
        return []
    is_alone = len(scored) == 1
    found = [
        (
            "Score" if is_alone else "Top of the table",
            amount(comparison.measure, best.value),
            scored[0].name + aside(scored[0].left_out),
        )
    ]
    # A run may be unbeaten only for want of questions, so its interval must also reach the leader's.
    floor = best.value if best.low is None else best.low
    contenders = [
        e
        for e in scored
        if is_alone or (e.score and e.ranks[0] == 1 and (e.score.high or e.score.value) >= floor)
    ]
    is_shared = len(contenders) > 1
    if priced := [(cost, e.name) for e in contenders if (cost := e.cost_per_thousand) is not None]:
        cost, name = min(priced)
        what = "Cheapest leader" if is_shared else "Its price"
        found.append(
            (what, dollars(cost), f"per 1,000 answers from {name}" if is_shared else "per 1,000 answers")
        )
    if timed := [(seconds, e.name) for e in contenders if (seconds := e.summary.latency_median) is not None]:
        seconds, name = min(timed)
        what = "Fastest leader" if is_shared else "Its speed"
        found.append((what, duration(seconds), f"for a typical answer{f' from {name}' * is_shared}"))
    spent = describe_cost(part for entry in comparison.entries for part in entry.summary.spending)
    return [
        *found,
        ("Spent", spent, "on this benchmark" + ", with its grading" * bool(scored[0].run.judges)),
    ]
