"""A comparison's tables and the warnings that go with them, for a screen, a report or JSON."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from markscheme.analysis import run_differences
from markscheme.analysis.breakdowns import spelt_out
from markscheme.analysis.comparison import Comparison, Entry, Pair
from markscheme.analysis.decision import Decision
from markscheme.analysis.measures import Measure
from markscheme.analysis.picks import own_aim
from markscheme.analysis.run_differences import unapplied
from markscheme.analysis.statistics.means import Estimate
from markscheme.analysis.summary import RunSummary, is_a_pilot
from markscheme.analysis.verdict import amount, gap_text, joined, verdict
from markscheme.core.records import Json
from markscheme.core.text import dollars, shorten
from markscheme.reports.console import console, plain
from markscheme.reports.factors import effects_grid
from markscheme.reports.grid import (
    ABSENT,
    Grid,
    duration,
    figure,
    filled,
    height_of,
    percent,
    score,
    show_grids,
    with_left_out,
)
from markscheme.reports.overview import SCREEN_LINES
from markscheme.reports.scores import judge_warnings

_EVERY_PAIR_UP_TO = 4
_DIVERGENCES, _DIVERGENCES_IN_FULL = 4, 10


def score_text(measure: Measure, estimate: Estimate | None) -> str:
    return percent(estimate) if measure.is_percentage else score(estimate)


def title_of(measure: Measure) -> str:
    return measure.name.capitalize() if "." not in measure.name else measure.name


def leaderboard_grid(comparison: Comparison) -> Grid:
    measure, is_ranked = comparison.measure, len(comparison.entries) > 1
    has_frontier = sum(bool(e.score) and e.cost_per_thousand is not None for e in comparison.entries) > 1
    rows = [
        [
            "–".join(map(str, dict.fromkeys(entry.ranks))) if entry.score else ABSENT,
            entry.name,
            str(entry.run.id),
            with_left_out(score_text(measure, entry.score), entry.left_out),
            f"{entry.score.count if entry.score else 0:,}",
            "* " * (entry.is_on_frontier and has_frontier) + dollars(entry.cost_per_thousand),
            duration(entry.summary.latency_median),
        ][not is_ranked :]
        for entry in comparison.entries
    ]
    headers = ["Rank", "Run", "Id", title_of(measure), "Questions", "Per 1,000 answers", "Time"]
    return Grid(
        title="Leaderboard, with 95% intervals" if is_ranked else "Score, with its 95% interval",
        headers=headers[not is_ranked :],
        rows=rows,
        text_columns=(int(is_ranked),),
        notes=[
            "The price leaves out grading. Time is the median for an answer.",
            *["* No other run beats it on both score and price."] * has_frontier,
        ],
    )


def doubts(comparison: Comparison) -> list[str]:
    """To come before any figure: the judges behind the score that the checker plainly contradicts."""
    measure = comparison.set_aside or comparison.measure
    return judge_warnings(comparison.analysis.summaries, measure.evaluator_ids)


def warnings(comparison: Comparison) -> list[str]:
    """Whatever makes the comparison less than like for like, or less than complete."""
    measure, entries, said = comparison.measure, comparison.entries, []
    if any(entry.run.question_count != comparison.question_count for entry in entries):
        said.append(
            f"The runs had different questions or references. Only the {comparison.question_count:,} "
            "that they all share are compared."
        )
    if measure.is_judged and any(len(entry.run.judges) > len(measure.evaluator_ids) for entry in entries):
        shared = [judge.name for judge in entries[0].run.judges if judge.id in measure.evaluator_ids]
        said.append(f"The runs had different judges. Only the grades of {joined(shared)} are compared.")
    if measure.is_rate and len(measure.evaluator_ids) > 1:
        said.append("The runs were marked by different versions of the checker; --resume marks a run again.")
    if (
        len({repr(entry.run.task) for entry in entries}) > 1
        and len({e.run.student.name for e in entries}) > 1
    ):
        said.append("Both the model and the prompt differ, so a gap may be due to either.")
    if any(_is_held_up(pair) for pair in comparison.pairs if pair.p_adjusted is None):
        said.append("The comparison stops at the first question that is still owed, so resume the runs.")
    caveats: dict[str, Callable[[RunSummary], object]] = {
        "Unfinished, so these figures may change": lambda s: s.owed,
        "Only a pilot": lambda s: is_a_pilot(s.run),
        "Some answers or grades failed, and are left out of the scores": lambda s: (
            s.failed_answers + s.failed_evaluations
        ),
        "Some answers hit the token limit, and were marked as written": lambda s: s.cut_off,
        "Some marks were awarded on evidence that is not in the answer": lambda s: (
            measure.scale.is_share and s.total and s.total.unfounded
        ),
        "The checker could not mark some answers, which are left out": lambda s: (
            measure.is_rate and s.cannot_say
        ),
    }
    for words, applies in caveats.items():
        if names := [entry.name for entry in entries if applies(entry.summary)]:
            said.append(f"{words}: {joined(names)}.")
    return [*said, *dict.fromkeys(words for entry in entries for words in unapplied(entry.run))]


def gaps_grid(comparison: Comparison, gap: float, *, in_full: bool) -> Grid:
    """In full, it has every pair and the statistician's columns."""
    measure, entries, pairs = comparison.measure, comparison.entries, comparison.pairs
    if not in_full and len(entries) > _EVERY_PAIR_UP_TO:
        pairs = [pair for pair in pairs if pair.a is entries[0]]
    has_p = in_full and any(pair.p_adjusted is not None for pair in pairs)
    rows = [
        [
            *(pair.a.name, pair.b.name),
            gap_text(measure, shown).replace(" points", "") if (shown := pair.deciding) else ABSENT,
            *[_p_text(pair.p_adjusted)] * has_p,
            "indirectly" if pair.through else "yes" if pair.winner else "no",
            *([figure(pair.questions_needed(gap), ",")] if in_full else []),
        ]
        for pair in pairs
    ]
    size = gap_text(measure, Estimate(gap, None, None, 0))
    notes = [f"Needed: the questions that would show a true gap of {size} four times in five."] * in_full
    if comparison.is_sequential:
        betting = "Runs free to stop early have betting intervals. " * in_full
        notes.insert(0, f"{betting}Stopping early tends to enlarge a gap.")
    if any(pair.through for pair in pairs):
        notes.insert(0, "Indirectly: it beat a run that had already beaten the other.")
    headers = ["Run", "Against", "Gap, in points" if measure.is_percentage else "Gap"]
    headers += [*["Holm p"] * has_p, "Clear", *["Needed"] * in_full]
    title = "Gaps, question by question" if len(pairs) == len(comparison.pairs) else "Gaps to the leader"
    return Grid(title=title, headers=headers, rows=rows, text_columns=(0, 1), notes=notes if rows else ())


def differences_grid(comparison: Comparison, *, in_full: bool = True) -> Grid:
    """A line for each setting that differs, so that its size does not grow with the number of runs."""
    title, found = "What differs between the runs", run_differences.differences(comparison)
    if not found:
        notes = ["No setting does, so any gap is chance or a change at the provider."]
        return Grid(title=title, notes=notes if comparison.pairs else ())
    found = found if in_full else run_differences.without_hashes(comparison, found)
    is_labelled = found.get("model") == [entry.run.label for entry in comparison.entries]
    if is_labelled and len(found) == 1:
        return Grid(title=title, notes=["Only the model."])
    rows = [
        [
            name.capitalize(),
            "as labelled"
            if name == "model" and is_labelled
            else run_differences.with_holders(comparison, values),
        ]
        for name, values in found.items()
    ]
    return Grid(title=title, headers=["Setting", "Values"], rows=rows, text_columns=(0, 1))


def divergences_grid(
    comparison: Comparison, count: int = _DIVERGENCES_IN_FULL, width: int = 160, *, has_ids: bool = True
) -> Grid:
    """For the two best runs."""
    if not comparison.pairs:
        return Grid(title="")
    pair, measure = comparison.pairs[0], comparison.measure
    rows = [
        [
            found.question_id,
            shorten(found.question, width),
            amount(measure, found.a),
            amount(measure, found.b),
        ][not has_ids :]
        for found in run_differences.divergences(comparison.analysis.db, pair, count)
    ]
    return Grid(
        title=f"Where {pair.a.name} (A) and {pair.b.name} (B) differ most",
        headers=["Id", "Question", "A", "B"][not has_ids :],
        rows=rows,
        text_columns=(int(has_ids),),
    )


def show_decision(decision: Decision, doubts: Sequence[str] = ()) -> int:
    """Returns the lines that it took, with a blank one after."""
    out = console()
    lines = [plain(doubt, "bold yellow") for doubt in doubts]
    lines += [plain(decision.advice, "bold"), *([plain(decision.grounds)] if decision.grounds else [])]
    for line in lines:
        out.print(line, soft_wrap=True)
    out.print()
    return 1 + sum(len(out.render_lines(line)) for line in lines)


def show_comparison(
    comparison: Comparison, decision: Decision, gap: float, *, in_full: bool, spare_lines: int = 0
) -> None:
    """The decision, the leaderboard, as many other tables as fit on a screen, and any warnings."""
    out = console()
    spare_lines += show_decision(decision, doubts(comparison))
    ending = [plain(line, "yellow") for line in warnings(comparison)]
    leaderboard, gaps = leaderboard_grid(comparison), gaps_grid(comparison, gap, in_full=in_full)
    if comparison.is_sequential and own_aim(comparison) and not in_full:
        gaps = Grid(title="")  # The race bought too few answers for these to say much.
    differences = differences_grid(comparison, in_full=in_full)
    count = _DIVERGENCES_IN_FULL if in_full else _DIVERGENCES
    divergences = divergences_grid(comparison, count, 64, has_ids=in_full)
    room = SCREEN_LINES - spare_lines - 1 - sum(len(out.render_lines(line)) for line in ending)
    grids, is_more = [], bool(comparison.pairs) and not in_full
    for grid in filled([leaderboard, effects_grid(comparison), differences, gaps, divergences]):
        height = height_of([grid])
        if in_full or height <= room or grid is leaderboard:
            grids.append(grid)
            room -= height
        else:
            is_more = True
    show_grids(grids)
    if is_more or ending:
        out.print()
    if is_more:
        out.print(plain("More: --all.", "dim"))
    for line in ending:
        out.print(line, soft_wrap=True)


def _is_held_up(pair: Pair) -> bool:
    scored = np.count_nonzero(~np.isnan(pair.a.scores - pair.b.scores))
    return bool(pair.a.summary.owed + pair.b.summary.owed and scored > (pair.gap.count if pair.gap else 0))


def _p_text(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else figure(p_value, ".3f")


def as_json(comparison: Comparison, decision: Decision, gap: float) -> Json:
    # A default label is spelt out only beside a run that shares it.
    labels = [entry.run.label for entry in comparison.entries]
    names = {e: e.run.name if labels.count(e.run.label) > 1 else e.run.label for e in comparison.entries}
    return {
        "by": comparison.measure.name,
        "method": "betting" if comparison.is_sequential else "paired",
        "questions": comparison.question_count,
        "gap": gap,
        "pick": decision.pick and names[decision.pick],
        "pick_run": decision.pick and decision.pick.run.id,
        "decision": str(decision),
        "verdict": verdict(comparison),
        "warnings": [*doubts(comparison), *warnings(comparison)],
        "runs": [_entry_json(entry, names[entry]) for entry in comparison.entries],
        "pairs": [_pair_json(pair, gap, names) for pair in comparison.pairs],
        "differences": run_differences.differences(comparison),
    }


def _entry_json(entry: Entry, name: str) -> Json:
    return {
        "run": entry.run.id,
        "label": name,
        **spelt_out("score", entry.score),
        "left_out": entry.left_out,
        "best_rank": entry.ranks[0],
        "worst_rank": entry.ranks[1],
        "cost_per_thousand_usd": entry.cost_per_thousand,
        "on_frontier": entry.is_on_frontier,
    }


def _pair_json(pair: Pair, gap: float, names: Mapping[Entry, str]) -> Json:
    return {
        "a": names[pair.a],
        "b": names[pair.b],
        "winner": pair.winner and names[pair.winner],
        "difference": pair.gap and pair.gap.value,
        "low": pair.gap and pair.gap.low,
        "high": pair.gap and pair.gap.high,
        "deciding_low": pair.deciding and pair.deciding.low,
        "deciding_high": pair.deciding and pair.deciding.high,
        "p_adjusted": pair.p_adjusted,
        "a_run": pair.a.run.id,
        "b_run": pair.b.run.id,
        "winner_run": pair.winner and pair.winner.run.id,
        "questions": pair.gap.count if pair.gap else 0,
        "left_out": pair.left_out,
        "questions_needed": pair.questions_needed(gap),
    }
