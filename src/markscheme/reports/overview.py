"""Which tables make up an analysis, in the order of their worth to a reader."""

from collections.abc import Callable, Sequence

from markscheme.analysis.results import alike_groups
from markscheme.analysis.tables import Analysis
from markscheme.core.registry import Registry
from markscheme.reports import grading_quality, scores
from markscheme.reports.console import show
from markscheme.reports.factors import effects_grids
from markscheme.reports.grid import Grid, filled, for_markdown, height_of, markdown_text, show_grids
from markscheme.reports.task_reports import has_scores, report_for, task_grids

SCREEN_LINES = 40

SECTIONS: dict[str, Callable[[Analysis], Sequence[Grid]]] = {
    "factor": effects_grids,
    "criterion": lambda analysis: [scores.criteria_grid(analysis.summaries)],
    "judges": grading_quality.card_grids,
    "evaluator": lambda analysis: [scores.evaluators_grid(analysis)],
    "cost": lambda analysis: [scores.costs_grid(analysis.summaries)],
    "difficulty": lambda analysis: [scores.group_grid(analysis, "difficulty")],
    "topic": lambda analysis: [scores.group_grid(analysis, "topic")],
    "source": lambda analysis: [scores.group_grid(analysis, "source_file")],
    "speed": lambda analysis: [scores.speed_grid(analysis.summaries)],
    "suspects": grading_quality.suspect_grids,
}


FEATURE_SECTIONS: Registry[Callable[[Analysis], Sequence[Grid]]] = Registry(
    "section", {"gates": "markscheme.reports.gates:gates_grids"}
)
"""Each is empty unless its feature has been used, so they come first and are always shown."""


def section_names() -> list[str]:
    return [*FEATURE_SECTIONS, *SECTIONS]


def headline(analysis: Analysis, *, in_full: bool = False) -> list[Grid]:
    """Needs neither pandas nor any text, so a run can end with it."""
    if not _has_scores(analysis):
        return task_grids(analysis, in_full=in_full)
    summaries = analysis.summaries
    unreported = [summary for summary in summaries if not report_for(summary.run)]
    extra = [
        scores.repeats_grid(summaries),
        *task_grids(analysis, in_full=in_full),
        scores.other_scores_grid(unreported),
    ]
    return [scores.scores_grid(summaries, _unlike_runs(analysis)), *filled(extra)]


def sections(analysis: Analysis, names: Sequence[str]) -> list[Grid]:
    names = [name for name in names if name == "cost" or _has_scores(analysis)]
    return filled(grid for name in names for grid in (SECTIONS.get(name) or FEATURE_SECTIONS[name])(analysis))


def show_one_screen(analysis: Analysis) -> None:
    """The scores, then as many other tables as fit, then how to see the rest."""
    grids, left_out = [*headline(analysis), *sections(analysis, list(FEATURE_SECTIONS))], []
    for name in SECTIONS:
        if name == "suspects":
            continue
        more = sections(analysis, [name])
        if height_of([*grids, *more]) + 1 <= SCREEN_LINES:
            grids += more
        elif more:
            left_out.append(name)
    # Finding suspects reads text and may need algebra, so it waits until it is asked for.
    left_out += ["suspects"] if grading_quality.can_have_suspects(analysis) else []
    show_grids(grids)
    if left_out:
        show(f"\nMore: --by {','.join(left_out)}, or --all.", "dim")


def as_markdown(title: str, grids: Sequence[Grid]) -> str:
    return "\n\n".join([f"# {markdown_text(title)}", *map(for_markdown, grids)]) + "\n"


def _has_scores(analysis: Analysis) -> bool:
    return all(has_scores(results.run) for results in analysis.results)


def _unlike_runs(analysis: Analysis) -> list[str]:
    alike = alike_groups(analysis.results)
    if len(alike) < 2:
        return []
    groups = " | ".join(", ".join(str(results.run.id) for results in group) for group in alike)
    return [f"These runs had different questions or judges. Compare scores only within a group: {groups}."]
