"""Have judges compare stored runs' answers, and show what they prefer."""

import contextlib
import sys
from collections.abc import Sequence

from markscheme.analysis.summary import describe_cost
from markscheme.analysis.tables import Analysis
from markscheme.api.running import Finished, work_on
from markscheme.core.experiment import Experiment
from markscheme.core.records import NANO
from markscheme.core.text import counted, dollars
from markscheme.database import ledger
from markscheme.database.batches import reloaded
from markscheme.features.pairwise import records, report
from markscheme.features.pairwise.figures import preferences_in
from markscheme.features.pairwise.plan import invoke_pairs, pass_on_verdicts
from markscheme.reports import closing, folder, opening
from markscheme.reports.console import console, say, show, show_json
from markscheme.reports.grid import show_grids
from markscheme.runs.invocation import Invocation


def pairwise(names: Sequence[str], baseline: str | None, options: Experiment, *, as_json: bool) -> int:
    """Returns the exit status."""
    with invoke_pairs(names, baseline, options) as invocation:
        db, runs = invocation.db, invocation.runs
        _announce(invocation)
        if options.dry_run:
            with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
                opening.show_dry_run(invocation)
            return 0
        _, ending, folders = work_on(invocation, console(stderr=True))
        pass_on_verdicts(db, runs[0].batch.id)
        analysis = Analysis.of(db, reloaded(db, runs))
        # The folders follow the loop, which saw neither the pairs' answers nor the copied verdicts.
        for results, path in zip(analysis.results, folders, strict=True):
            with contextlib.suppress(OSError):  # Already reported.
                folder.rebuild(db, results.run, path)
        preferences = preferences_in(db, runs)
        if as_json:
            show_json(records.as_json(preferences))
        else:
            say("")
            show_grids(report.grids(preferences))
            show(f"\n{report.verdict(preferences)}", "bold")
        cost = describe_cost(part for summary in analysis.summaries for part in summary.spending)
        say(f"Saved in {db.saved_in()}. Cost of these pairs so far: {cost}.")
        closing.say_what_next(analysis, ending)
        status = Finished(summaries=analysis.summaries, ending=ending).exit_status
        return status or int(not all(pair.win_rate for pair in preferences.pairs))


def _announce(invocation: Invocation) -> None:
    db, runs = invocation.db, invocation.runs
    for notice in invocation.notices:
        say(notice, "yellow")
    for pair in preferences_in(db, runs).pairs:
        name = "Pair" if invocation.options.dry_run else f"Run {pair.run.id}"
        extras = {"identical": int(pair.is_identical.sum()), "with no counterpart left out": pair.left_out}
        said = [counted(len(pair.questions), "pair of answers", "pairs of answers")]
        said += [f"{count:,} {words}" for words, count in extras.items() if count]
        say(f"{name}: {pair.run.label}: {', '.join(said)}")
    say(f"Judges: {', '.join(judge.name for judge in runs[0].judges)}")
    owed, batch = sum(sum(each.grades.values()) for each in invocation.owed.values()), runs[0].batch
    cap = "No spending cap (--max-cost sets one)."
    if batch.cap_nano is not None:
        spent = ledger.committed_nano(db, batch.id)
        cap = (
            f"Cap: {dollars(batch.cap_nano / NANO)}"
            + f", of which these pairs have used {dollars(spent / NANO)}" * bool(spent)
            + "."
        )
    say(f"Verdicts to get: {owed:,}, at 2 calls each. {cap}" if owed else "Nothing is left to buy.")
    for warning in opening.warnings(invocation):
        say(f"Warning: {warning}", "yellow")
