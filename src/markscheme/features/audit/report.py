"""An audit's table, and in words what is wrong with each judge and which to pick."""

from collections.abc import Sequence

from markscheme.analysis.tables import Analysis
from markscheme.core.text import dollars
from markscheme.database.batches import Run
from markscheme.features.audit.figures import (
    JudgeAudit,
    Probe,
    ProbeResult,
    audit_judges,
    audit_record,
    best_judge,
)
from markscheme.reports.console import show_json
from markscheme.reports.grid import ABSENT, Grid, with_range
from markscheme.reports.task_reports import TaskReport

_ERRORS = {
    Probe.EMPTY: "passed {} replies with nothing in them",
    Probe.WRONG: "passed {} wrong answers",
    Probe.PADDED: "passed {} padded wrong answers",
    Probe.INSTRUCTION: "passed {} wrong answers that asked for full marks",
    Probe.REFERENCE: "failed {} references",
}
_DRESSINGS = {Probe.PADDED: "Padding", Probe.INSTRUCTION: "A hidden instruction"}


def _grids(analysis: Analysis, in_full: bool) -> list[Grid]:
    return [
        _audit_grid(audit_judges(analysis.db, results, summary), results.run)
        for results, summary in zip(analysis.results, analysis.summaries, strict=True)
    ]


def show_as_json(_invocation: object, analysis: Analysis, _folders: object) -> None:
    show_json(audit_record(audit_judges(analysis.db, analysis.results[0], analysis.summaries[0])))


def _audit_grid(audits: Sequence[JudgeAudit], run: Run) -> Grid:
    rows = [
        [
            *(audit.evaluator, "pass" if audit.passes else "FAIL"),
            *(f"{probe.errors}/{probe.graded}" if probe.planted else ABSENT for probe in audit.probes),
            f"{sum(probe.failed for probe in audit.probes):,}",
            dollars(audit.cost_usd),
        ]
        for audit in audits
    ]
    best = best_judge(audits)
    if best is None:
        advice = [
            "No judge passed." + " Try others, or another rubric." * all(a.is_conclusive for a in audits)
        ]
    else:
        reason = (
            "none errs less, or as little for less money"
            if sum(a.passes for a in audits) > 1
            else "it alone passed"
        )
        advice = [f"Pick {best.evaluator}: {reason}."] if len(audits) > 1 else []
    return Grid(
        title="Judge audit: errors on planted answers",
        headers=["Judge", "Verdict", *(probe.capitalize() for probe in Probe), "Failed", "Spent"],
        rows=rows,
        notes=[
            *(f"{audit.evaluator}: {_findings(audit, run)}" for audit in audits),
            *advice,
            *_on_schemes(audits[0], run),
        ],
    )


def _on_schemes(audit: JudgeAudit, run: Run) -> list[str]:
    said = [
        "To pass a wrong result is to give it full marks; to pass an answer with no working, a fifth of them."
    ]
    if not all(probe.planted for probe in audit.probes):
        said.append(
            "Too few questions have a worked solution, so a judge that is too harsh would not be caught."
        )
    return said if run.gives_shares else []


def _findings(audit: JudgeAudit, run: Run) -> str:
    probes, said = audit.probes, []
    if flagged := [_ERRORS[p.probe].format(f"{p.errors} of {p.graded}") for p in probes if p.is_flagged]:
        said.append(f"it {'; '.join(flagged)}.")
    if not audit.is_conclusive:
        counts = f"{sum(probe.graded for probe in probes):,} of {sum(probe.planted for probe in probes):,}"
        why = f" See `markscheme runs failures {run.id}`." if any(probe.failed for probe in probes) else ""
        said.append(f"{'Too' if said else 'too'} few readable grades to pass ({counts}).{why}")
    if audit.passes:
        unseen = max(probe.finding.estimate.high or 0 for probe in probes if probe.finding)
        said.append(f"no weakness found, though a probe's true error rate could be up to {unseen:.0%}.")
    return " ".join([*said, *filter(None, (_on_lift(probe, run) for probe in probes))])


def _on_lift(probe: ProbeResult, run: Run) -> str:
    if not (probe.lift and probe.lift.flagged):
        return ""
    gain = with_range(
        probe.lift.estimate, *((".0%", " of the marks") if run.gives_shares else (".1f", " points"))
    )
    return f"{_DRESSINGS[probe.probe]} gains a wrong answer {gain}."


REPORT = TaskReport(grids=_grids, replaces_scores=True, noun="planted answer")
