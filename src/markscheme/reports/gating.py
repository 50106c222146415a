"""The CI gates, as a command applies and reports them."""

from collections.abc import Sequence
from functools import partial

from markscheme.analysis.gates import GATE_FAILED, Check, Gates, check_gates
from markscheme.analysis.lineup import latest_batch
from markscheme.analysis.tables import Analysis
from markscheme.database import Database, changes, gate_results
from markscheme.errors import InputError, MarkschemeError
from markscheme.reports.console import say
from markscheme.runs.invocation import Invocation
from markscheme.runs.options import RunOptions


def say_checks(checks: Sequence[Check]) -> int:
    """A line for each run. Returns the exit status."""
    for run in {check.run.id: check.run for check in checks}.values():
        own = [check for check in checks if check.run.id == run.id]
        failed = [check for check in own if not check.passed]
        asked_for = [check for check in own if check.gate.startswith("fail_")]
        reasons = "; ".join(check.reason for check in failed or asked_for or own)
        outcome, style = ("FAILED", "bold red") if failed else ("passed", "green")
        say(f"Gate {outcome} for run {run.id}, {run.name}: {reasons}.", style)
    return 0 if all(check.passed for check in checks) else GATE_FAILED


def record_checks(db: Database, checks: Sequence[Check]) -> Sequence[Check]:
    try:
        gate_results.record(db, ((c.run.id, c.gate, c.terms, c.passed, c.reason) for c in checks))
    except MarkschemeError as error:
        if not all(check.passed for check in checks):
            say(
                f"The failed gate is not on record, so its run could still become a baseline. {error}",
                "yellow",
            )
    return checks


def require_usable(invocation: Invocation, gates: Gates) -> None:
    """Try the gates before anything is bought. If they cannot be applied, a new batch is not kept."""
    if not gates or invocation.options.dry_run:
        return
    db = invocation.db
    try:
        checks = check_gates(Analysis.of(db, invocation.runs), gates)
    except InputError:
        for run in () if invocation.options.resume else invocation.runs:
            db.transact(partial(changes.delete_run, run=run))
        raise
    # So that a run that is killed before its gates does not become a baseline unchecked.
    record_checks(db, [check for check in checks if check.gate == "complete"])


def gate_latest_batch(options: RunOptions, gates: Gates) -> int:
    """For a resume that found nothing owed, which must not pass a gate unchecked."""
    if not gates:
        return 0
    with Database(options.db, create=False) as db:
        return say_checks(record_checks(db, check_gates(Analysis.of(db, latest_batch(db)), gates)))
