"""The tables of scores, speed and cost, and the notes that say what is missing from them."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from markscheme.analysis.measures import headline_name
from markscheme.analysis.results import ACCURACY, OVERALL
from markscheme.analysis.run_differences import unapplied
from markscheme.analysis.statistics.means import Estimate
from markscheme.analysis.summary import RunSummary, describe_cost
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import runs_by_id
from markscheme.core.records import Json
from markscheme.core.text import counted, dollars
from markscheme.database.batches import Run
from markscheme.evaluators import is_outdated
from markscheme.reports.grid import ABSENT, Grid, duration, figure, percent, score, with_left_out
from markscheme.runs.early_stopping import is_decided_by_checker

_FEW_RUNS = 8
_ON_TOTALS = (
    "In the percentage every question weighs the same; in the total, as many marks as it has. "
    "To check counts the marks that were given on a quotation which is not in the answer."
)


def name_of(run: Run) -> str:
    return f"{run.id} {run.name}"


def overall_text(summary: RunSummary) -> str:
    left_out = summary.failed_answers + summary.missing_answers + summary.unjudged
    return with_left_out(judged_text(summary.run, summary.overall), left_out)


def judged_text(run: Run, mean: Estimate | None) -> str:
    return percent(mean) if run.gives_shares else score(mean)


def overall_title(summaries: Sequence[RunSummary]) -> str:
    return headline_name([summary.run for summary in summaries]).capitalize()


def shows_accuracy(summaries: Sequence[RunSummary]) -> bool:
    """Questions with schemes often have no result to check, and that is nothing to remark on."""
    return any(summary.accuracy or not summary.run.gives_shares for summary in summaries)


def accuracy_text(summary: RunSummary) -> str:
    left_out = (
        summary.failed_answers + summary.missing_answers + summary.unmarked if summary.run.checker else 0
    )
    return with_left_out(percent(summary.accuracy), left_out)


def judge_warnings(summaries: Sequence[RunSummary], among: Collection[int] | None = None) -> list[str]:
    """One for each judge, or each of those `among` these, that the checker contradicts in any of the runs."""
    by_judge = defaultdict(list)
    for summary in summaries:
        for doubt in summary.doubted_judges:
            if among is None or doubt.evaluator_id in among:
                by_judge[doubt.evaluator_id].append((summary.run.id, doubt))
    warnings = []
    for found in by_judge.values():
        counts = ("wrong", "passed_wrong", "right", "failed_right")
        totals: dict[str, Any] = {name: sum(getattr(doubt, name) for _, doubt in found) for name in counts}
        where = f"In {runs_by_id([run_id for run_id, _ in found])}: " if len(summaries) > 1 else ""
        warnings.append(f"{where}{dataclasses.replace(found[0][1], **totals)}")
    return warnings


def scores_grid(summaries: Sequence[RunSummary], notes: Sequence[str] = ()) -> Grid:
    has_judges = any(summary.run.judges for summary in summaries)
    has_totals = any(summary.total for summary in summaries)
    columns: list[tuple[str, bool, Callable[[RunSummary], str]]] = [
        ("Run", True, lambda s: name_of(s.run)),
        (overall_title(summaries), has_judges, overall_text),
        ("Total", has_totals, lambda s: str(s.total or ABSENT)),
        ("To check", has_totals, lambda s: f"{s.total.unfounded:,}" if s.total else ABSENT),
        ("Graded", has_judges, lambda s: f"{s.graded:,}/{s.expected_evaluations:,}"),
        ("Accuracy", shows_accuracy(summaries), accuracy_text),
        ("Answered", True, lambda s: f"{s.answered:,}/{s.expected_answers:,}"),
        ("Spent", True, lambda s: describe_cost(s.spending)),
    ]
    cells = {header: cell for header, is_shown, cell in columns if is_shown}
    return Grid(
        title="Scores, with 95% intervals",
        headers=list(cells),
        rows=[[cell(summary) for cell in cells.values()] for summary in summaries],
        notes=[
            *notes,
            *[_ON_TOTALS] * has_totals,
            *_caveats_by_run(summaries),
            *offer_to_mark_again(summaries),
        ],
        warnings=judge_warnings(summaries),
    )


def _caveats_by_run(summaries: Sequence[RunSummary]) -> list[str]:
    """Of many runs, such as a class, those with the same caveats share a line."""
    lines: dict[tuple[str, int], list[int]] = defaultdict(list)
    for summary in summaries:
        if said := " ".join(caveats(summary)):
            lines[said, 0 if len(summaries) > _FEW_RUNS else summary.run.id].append(summary.run.id)
    return [f"{runs_by_id(ids).capitalize()}: {said}" for (said, _), ids in lines.items()]


def offer_to_mark_again(summaries: Sequence[RunSummary]) -> list[str]:
    older = [s for s in summaries if s.run.checker and is_outdated(s.run.checker.spec)]
    if not older:
        return []
    said = f"An older checker marked {runs_by_id([s.run.id for s in older])}."
    runs = [s.run for s in older if not s.owed and s.run.end == s.run.question_count]
    # A resume of any other run would go on to buy more.
    if free := [run.id for run in runs if not is_decided_by_checker(run)]:
        others = f" (likewise for {runs_by_id(free[1:])})" if free[1:] else ""
        said += f" To mark again at no cost: markscheme run --resume --run {free[0]}{others}"
    return [said]


def caveats(summary: RunSummary) -> list[str]:
    """Whatever a reader must know before quoting the run's figures."""
    said, run = [], summary.run
    failed = [(summary.failed_answers, "answer"), (summary.failed_evaluations, "grade")]
    if failures := " and ".join(counted(number, noun) for number, noun in failed if number):
        for_good = summary.rejected_answers + summary.rejected_evaluations
        ending = f" ({for_good:,} that a resume will not retry)" if for_good else ""
        said.append(
            f"{failures} failed{ending}. Failures are left out of the scores; "
            f"see `markscheme runs failures {run.id}`."
        )
    if missing := summary.missing_answers:
        said.append(f"The scores leave out {counted(missing, 'missing answer')}.")
    if run.horizon is not None and run.horizon < run.question_count:
        said.append(f"Stopped early, once decided: {run.horizon:,} of {run.question_count:,} questions.")
    if summary.settled and run.settler and run.settler.judge:
        settled = counted(summary.settled, "answer")
        said.append(f"{run.settler.judge.name} marked {settled} that the checker could not.")
    if summary.cannot_say and shows_accuracy([summary]):
        said.append(
            f"Accuracy leaves out {counted(summary.cannot_say, 'answer')} that the checker could not mark."
        )
    if summary.cut_off:
        limit = run.student.max_tokens
        said.append(
            f"{counted(summary.cut_off, 'answer')} hit the token limit and "
            f"{'was' if summary.cut_off == 1 else 'were'} marked as written"
            + (f"; --resume --run {run.id} --max-tokens {2 * limit} redoes only those." if limit else ".")
        )
    if apart := summary.overall_unreferenced:
        said.append(
            f"Apart from these, {counted(apart.count, 'question')} with no reference scored {score(apart)}."
        )
    if summary.is_unreferenced and summary.overall:
        said.append("The judges had no reference to grade against.")
    if lost := sum(part.possibly_billed_usd for part in summary.spending):
        said.append(f"Requests whose reply was lost may have cost up to {dollars(lost)} more.")
    return said + unapplied(run)


def criteria_grid(summaries: Sequence[RunSummary]) -> Grid:
    summaries = [
        summary for summary in summaries if not summary.run.gives_shares
    ]  # Their only one is the score.
    names = list(dict.fromkeys(name for summary in summaries for name in summary.criteria))
    rows = [
        [name_of(s.run), *(score(s.criteria.get(name)) for name in names)] for s in summaries if s.overall
    ]
    if len(names) > 3:  # Too many to set side by side.
        rows = [[name_of(s.run), name, score(mean)] for s in summaries for name, mean in s.criteria.items()]
        return Grid(
            title="By criterion", headers=["Run", "Criterion", "Mean"], rows=rows, text_columns=(0, 1)
        )
    return Grid(title="By criterion", headers=["Run", *map(str.capitalize, names)], rows=rows)


def other_scores_grid(summaries: Sequence[RunSummary], *, without: str | None = None) -> Grid:
    """`without` is an evaluator whose scores have a table of their own."""
    rows = [
        [name_of(s.run), name, score(mean)]
        for s in summaries
        for name, mean in s.other_scores.items()
        if not (without and name.startswith(without))
    ]
    return Grid(title="Other scores", headers=["Run", "Score", "Mean"], rows=rows, text_columns=(0, 1))


def repeats_grid(summaries: Sequence[RunSummary]) -> Grid:
    rows = [
        [name_of(s.run), str(s.run.batch.repeats), percent(s.pass_at_k), percent(s.pass_all_k)]
        for s in summaries
        if s.pass_at_k
    ]
    return Grid(
        title="Over repeats", headers=["Run", "k", "pass@k: any right", "pass^k: all right"], rows=rows
    )


def speed_grid(summaries: Sequence[RunSummary]) -> Grid:
    rows = [
        [
            name_of(s.run),
            *map(duration, (s.latency_median, s.latency_p95, s.first_token_median)),
            figure(s.tokens_per_second, ",.0f"),
            dollars(None if s.student_cost_usd is None else 1000 * s.student_cost_usd / s.answered),
            ABSENT if s.cost_per_correct is None else dollars(s.cost_per_correct),
        ]
        for s in summaries
        if s.answered
    ]
    headers = ["Run", "Median", "95th pct", "First token", "Tokens/s", "Per 1,000 answers", "Per correct"]
    return Grid(title="The student's own speed and price", headers=headers, rows=rows)


def costs_grid(summaries: Sequence[RunSummary]) -> Grid:
    rows = [
        [
            *(str(s.run.id), part.model, part.role, f"{part.requests:,}"),
            *(
                figure(tokens, ",")
                for tokens in (part.prompt_tokens, part.completion_tokens, part.total_tokens)
            ),
            describe_cost([part]),
        ]
        for s in summaries
        for part in s.spending
    ]
    total = describe_cost(part for summary in summaries for part in summary.spending)
    headers = ["Run", "Model", "Role", "Requests", "Tokens in", "Tokens out", "Total", "Spent"]
    return Grid(title=f"Tokens and cost: {total} in all", headers=headers, rows=rows, text_columns=(0, 1, 2))


def evaluators_grid(analysis: Analysis) -> Grid:
    shares = {summary.run.id for summary in analysis.summaries if summary.run.gives_shares}
    names = list(
        dict.fromkeys(name for s in analysis.summaries if s.run.id not in shares for name in s.criteria)
    )
    names = names if len(names) <= 3 else []
    rows = [
        [str(row["run"]), row["evaluator"], f"{row['evaluations']:,}", f"{row['failed_evaluations']:,}"]
        + [figure(row[name]) for name in names]
        + [figure(row[OVERALL], ".1%" if row["run"] in shares else ".2f")]
        for row in analysis.rows("by_evaluator")
    ]
    headers = [
        "Run",
        "Evaluator",
        "Graded",
        "Failed",
        *map(str.capitalize, names),
        overall_title(analysis.summaries),
    ]
    return Grid(title="By evaluator", headers=headers, rows=rows, text_columns=(0, 1))


def group_grid(analysis: Analysis, key: str) -> Grid:
    """Empty where the questions are all in one group, which would only repeat the scores."""
    records = list(analysis.rows(f"by_{key}"))
    places = {group: place for place, group in enumerate(dict.fromkeys(record[key] for record in records))}
    has_judges = any(record[OVERALL] is not None for record in records)
    runs, has_accuracy = {s.run.id: s.run for s in analysis.summaries}, shows_accuracy(analysis.summaries)
    rows = [
        [
            *(record[key], f"{record['run']} {record['name']}", f"{record['questions']:,}"),
            *([judged_text(runs[record["run"]], _estimate(record, OVERALL))] if has_judges else []),
            *[with_left_out(percent(_estimate(record, ACCURACY)), record["left_out"])] * has_accuracy,
        ]
        for record in sorted(records, key=lambda record: places[record[key]])
    ]
    name = key.replace("_", " ")
    headers = [name.capitalize(), "Run", "Questions", *[overall_title(analysis.summaries)] * has_judges]
    headers += ["Accuracy"] * has_accuracy
    return Grid(
        title=f"By {name}", headers=headers, rows=rows if len(places) > 1 else [], text_columns=(0, 1)
    )


def _estimate(record: Json, name: str) -> Estimate | None:
    if record[name] is None:
        return None
    return Estimate(record[name], record[f"{name}_low"], record[f"{name}_high"], record["questions"])
