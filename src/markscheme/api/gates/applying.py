"""Find the baseline, put each run through each gate, and keep the results."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from markscheme.analysis.results import RunResults
from markscheme.analysis.summary import RunSummary
from markscheme.analysis.tables import Analysis
from markscheme.api.gates import ci_files, pairing, unmarked
from markscheme.api.gates.baseline_file import read_baseline
from markscheme.api.gates.checks import Check, count_failed, few_failed, is_complete, is_high_enough
from markscheme.api.gates.drop import is_no_worse
from markscheme.api.gates.messages import exit_status
from markscheme.core.errors import InputError, MarkschemeError
from markscheme.core.experiment import Experiment
from markscheme.database import Database, changes, gate_results
from markscheme.database.batches import BENCHMARK, Run, runs_called
from markscheme.reports.closing import command_line
from markscheme.reports.console import say
from markscheme.runs.invocation import Invocation


def apply(analysis: Analysis, gates: Experiment, by: str | None = None) -> list[Check]:
    """Check every gate on every run but the baseline, record the results, and write them out for CI."""
    require_valid(gates)
    checks = _recorded(analysis.db, _check(analysis, gates, by))
    try:
        ci_files.write(checks or [is_complete(summary) for summary in analysis.summaries], analysis, gates)
    except MarkschemeError as error:
        if not exit_status(checks):
            raise
        say(str(error), "yellow")  # The failed gate is the greater news.
    return checks


def require_valid(options: Experiment) -> None:
    """What can be checked with no run."""
    if options.max_drop is not None and options.fail_if_worse_than is None:
        raise InputError("--max-drop needs a baseline. Add --fail-if-worse-than RUN|FILE.", option="max_drop")
    if not options.dry_run:
        ci_files.require_writable(options)


def require_usable(invocation: Invocation) -> None:
    """Try the gates before anything is bought. If they cannot be applied, a new batch is not kept."""
    db, options = invocation.db, invocation.options
    if not options.has_gates or options.dry_run:
        return
    try:
        checks = _check(Analysis.of(db, invocation.runs), options, None)
    except InputError:
        for run in () if options.resume else invocation.runs:
            changes.delete_run(db, run)
        raise
    # So that a run that is killed before its gates does not become a baseline unchecked.
    _recorded(db, [check for check in checks if check.gate == "complete"])


def find_baseline(db: Database, name: str | None, runs: Sequence[Run]) -> Run | None:
    """A label means its latest run that has failed no gate, and is not the only one being checked.

    None where there is no baseline, or it is a file.
    """
    if name is None:
        return None
    try:
        named = runs_called(db, name, kind=BENCHMARK)
    except InputError as error:
        if name.lower().endswith(".json") or os.path.isfile(_as_path(name)):  # noqa: PTH113  # It never raises.
            return None
        raise InputError(f"{error} Nor is there a baseline file of that name.") from None
    others = [run for run in named if [checked.id for checked in runs] != [run.id]]
    if not others:
        raise InputError(
            f"--fail-if-worse-than {name} is run {named[0].id}, the only one being checked, so the gate "
            "could never fail. Name an earlier run; `markscheme runs` lists them."
        )
    failed = set() if name == str(named[0].id) else gate_results.runs_that_failed(db)
    if found := next((run for run in others if run.id not in failed), None):
        return found
    raise InputError(
        f"Every other run called {name!r} has failed a gate, or not finished one, so none is a baseline. "
        f"To take one all the same, name it by its id: --fail-if-worse-than {others[0].id}."
    )


def _as_path(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  # It never raises.


def _recorded(db: Database, checks: list[Check]) -> list[Check]:
    try:
        gate_results.record(db, ((c.run.id, c.gate, c.terms, c.passed, c.reason) for c in checks))
    except MarkschemeError as error:
        if exit_status(checks):
            say(f"The failed gate is not on record, so its run could become a baseline. {error}", "yellow")
    return checks


def _check(analysis: Analysis, gates: Experiment, by: str | None) -> list[Check]:
    """Raises InputError for a gate that cannot be applied."""
    if not gates.has_gates:
        return []
    db, name = analysis.db, gates.fail_if_worse_than
    stored = find_baseline(db, name, [results.run for results in analysis.results])
    file = _as_path(name) if name is not None and not stored else None
    pair = _against_file(file, by) if file else _against_run(db, stored, by) if stored else None
    terms = " ".join(filter(None, [str(stored.id if stored else file), by, gates.max_drop]))

    def of_scores(results: RunResults, summary: RunSummary) -> Iterator[Check]:
        if gates.fail_under is not None:
            yield is_high_enough(results, summary, gates.fail_under, by)
        if pair:
            yield is_no_worse(db, pair(Analysis(db, [results], [summary])), gates.max_drop, terms)

    checks, allowed = [], gates.max_failed or 0
    for results, summary in zip(analysis.results, analysis.summaries, strict=True):
        if stored and results.run.id == stored.id:
            continue
        scored, doubted = list(of_scores(results, summary)), unmarked.in_doubt(db, results)
        if (count := int(doubted.sum())) and (needed := count + sum(count_failed(results))) > allowed:
            scored = [
                unmarked.overturned(check, count, needed) if check.passed and not worst.passed else check
                for check, worst in zip(
                    scored, of_scores(unmarked.as_if_wrong(results, doubted), summary), strict=True
                )
            ]
        checks += [is_complete(summary), few_failed(results, allowed), *scored]
    return [check if check.passed else _with_next_steps(db, check, file) for check in checks]


def _against_file(file: Path, by: str | None) -> Callable[[Analysis], pairing.Pairing]:
    saved = read_baseline(file)
    return lambda checked: pairing.with_file(checked, saved, file, by)


def _against_run(db: Database, run: Run, by: str | None) -> Callable[[Analysis], pairing.Pairing]:
    base = Analysis.of(db, [run])
    return lambda checked: pairing.with_stored_run(checked, base, by)


def _with_next_steps(db: Database, check: Check, file: Path | None) -> Check:
    run = str(check.run.id)
    steps = [f"To see the run: {command_line(db, 'runs', 'show', run)}"]
    if check.worst:
        steps = [f"To read an answer: {command_line(db, 'runs', 'answer', run, check.worst[0].id)}"]
        if file:
            steps.append(f"To accept the change: {command_line(db, 'baseline', 'save', run, str(file))}")
    return dataclasses.replace(check, next_steps=steps)
