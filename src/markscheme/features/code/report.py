"""What a code run reports: its rates, overall and by tier, each problem's fate, and a line an attempt."""

from collections.abc import Sequence

from markscheme.analysis.tables import Analysis
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.features.code import rates as code_rates
from markscheme.features.code.rates import MARKER, RATES, Rates
from markscheme.reports.grid import ABSENT, Grid, duration, figure
from markscheme.reports.scores import name_of, other_scores_grid
from markscheme.reports.task_reports import TaskReport

_LEGEND = (
    "Solved is a share of the problems with tests, the check rate of first attempts, and the fix rate of "
    "those that failed the check. The rest are shares of the programs that pass it."
)
_SANDBOX_CAVEATS = {
    "monty": "programs ran in Monty, a subset of Python; those beyond it are ungraded.",
    "none": "programs ran without a sandbox.",
}


def _grids(analysis: Analysis, in_full: bool) -> list[Grid]:
    db, runs = analysis.db, [results.run for results in analysis.results]
    overall = [([name_of(results.run)], code_rates.rates(results)) for results in analysis.results]
    by_tier = [
        ([name_of(results.run), str(tier)], rates)
        for results in analysis.results
        if len(tiers := code_rates.rates_by_tier(db, results)) > (0 if in_full else 1)
        for tier, rates in tiers.items()
    ]
    caveats = [
        f"Run {run.id}: {_SANDBOX_CAVEATS[sandbox]}"
        for run in runs
        for sandbox in transcripts.sandboxes_used(db, run)
        if sandbox in _SANDBOX_CAVEATS
    ]
    return [
        _rates_grid("Code summary", ["Run"], overall, [_LEGEND, *caveats], in_full=in_full),
        _rates_grid("By tier", ["Run", "Tier"], by_tier, [], in_full=in_full),
        *(_problems_grid(db, run) for run in runs if in_full),
        other_scores_grid(analysis.summaries, without=MARKER),
    ]


def _rates_grid(
    title: str,
    labels: Sequence[str],
    rows: Sequence[tuple[list[str], Rates]],
    notes: Sequence[str],
    *,
    in_full: bool,
) -> Grid:
    """Leaves out a rate that applies to no row, such as Verify in a language without a verifier."""
    shown = [name for name in RATES if name == "solved" or any(rates[name] for _, rates in rows)]
    if not in_full and all(not (kept := rates["contracts_kept"]) or kept.value == 1 for _, rates in rows):
        shown = [name for name in shown if name != "contracts_kept"]

    def cell(rates: Rates, name: str) -> str:
        rate = rates[name]
        return ABSENT if rate is None else f"{rate.value:.0%}" + (f" of {rate.count:,}" if in_full else "")

    return Grid(
        title=title,
        headers=[*labels, *shown],
        rows=[[*start, *(cell(rates, name) for name in shown)] for start, rates in rows],
        notes=notes,
    )


def _problems_grid(db: Database, run: Run) -> Grid:
    rows = []
    for page in transcripts.pages(db, run):
        for answer in code_rates.problem_records(db, run, page):
            scores, detail = (answer["grade"].get(part, {}) for part in ("scores", "detail"))
            verdicts = [scores.get(name) for name in ("check", "fix", "verify", "run_correct")]
            tests = (
                f"{detail['tests_passed']}/{detail['tests_total']}" if "tests_passed" in detail else ABSENT
            )
            tokens = [answer["prompt_tokens"], answer["completion_tokens"]]
            rows.append(
                [
                    str(answer["id"]) + (f" ({answer['repeat'] + 1})" if run.batch.repeats > 1 else ""),
                    *(ABSENT if verdict is None else "PASS" if verdict else "FAIL" for verdict in verdicts),
                    tests if scores else "request failed" if answer["error"] else "ungraded",
                    figure(None if None in tokens else sum(tokens), ","),
                    duration(answer["latency_seconds"]),
                ]
            )
    headers = ["Problem", "Check", "Fix", "Verify", "Run", "Tests", "Tokens", "Time"]
    return Grid(title=f"Per-problem detail: {name_of(run)}", headers=headers, rows=rows)


REPORT = TaskReport(grids=_grids, files={"attempts.jsonl": code_rates.attempt_records})
