"""`markscheme audit`."""

import contextlib
import sys
from typing import Any

import click

from markscheme.cli.options import COUNT, DATA_DIR, DB, MAX_COST, Command, given, pace_options, section


@click.command("audit", cls=Command)
@section(
    "Common options",
    ("--evaluator-models", "MODEL,…", "The judges to test. Default: deepseek/deepseek-v3."),
    DATA_DIR,
    # Not --sample, whose standing default is meant for runs and would cost five times as much here.
    ("--count", COUNT, "Plant answers on N random questions, 10 or more. Default: 20."),
    MAX_COST,
    ("--dry-run", None, "Show the counts, a prompt and a ceiling on the cost. Spends nothing."),
    ("--resume", None, "Continue the latest unfinished audit, or show the latest one again."),
    ("--run", "RUN", "With --resume: the audit to continue, by id or label."),
    ("--json", None, "Print the findings as JSON."),
)
@section(
    "Questions and grading",
    ("--evaluation-prompt", "FILE", "The rubric. Default: prompts/evaluation_prompt.md."),
    ("--evaluator-max-tokens", COUNT, "A judge's reply. Default: 8192, or the model's most."),
    ("--limit", ("N", click.IntRange(1)), "Draw only from the first N questions in the files."),
    ("--seed", ("N", click.IntRange(0, 2**31)), "Fixes the sample. Default: 0."),
    ("--where", "KEY=VALUE…", "Only questions with this metadata, such as topic=Algebra."),
    ("--question-field", "NAME", "The column that holds the question."),
    ("--solution-field", "NAME", "The column that holds the solution."),
    ("--missing-solutions", click.Choice(["refuse", "skip", "judge"]), "Default: refuse; else left out."),
)
@pace_options
@section(
    "Storage and output",
    DB,
    ("--results-dir", "DIR", "Where the audit gets a folder. Default: benchmarking."),
    ("--verbose -v", None, "Explain each retry as it happens."),
)
def command(count: int | None, json: bool | None, verbose: bool | None, **flags: Any) -> int:
    """Test judges on planted answers, before paying for a run.

    Each judge grades empty talk, a wrong result, the same padded, the same with a hidden
    instruction, and the reference itself. No student is asked.

    \b
    Examples:
      markscheme audit --evaluator-models A,B --data-dir questions --max-cost 1
      markscheme audit --resume

    Exit status, whatever the verdicts: 0 nothing is owed, 1 work is owed, 2 bad input, 130 interrupted.
    """
    from markscheme.analysis.audit import audit_judges, audit_record
    from markscheme.reports import closing, opening
    from markscheme.reports.console import show_json
    from markscheme.reports.watching import watch
    from markscheme.runs.audit import plan_audit, resuming_an_audit
    from markscheme.runs.invocation import invoke
    from markscheme.runs.options import RunOptions

    options = RunOptions.from_flags(given(flags | {"sample": count}))
    with invoke(resuming_an_audit(options) if options.resume else options, plan_audit) as invocation:
        if invocation is None:
            return 0
        opening.announce(invocation)
        if options.dry_run:
            with contextlib.redirect_stdout(sys.stderr if json else sys.stdout):
                opening.show_dry_run(invocation)
            return 0
        finished = watch(invocation, verbose=bool(verbose))
        if json:
            analysis = finished.analysis
            show_json(audit_record(audit_judges(analysis.db, analysis.results[0], analysis.summaries[0])))
        else:
            closing.show_results(invocation, finished)
        closing.say_what_next(invocation, finished)
        return finished.exit_status
