"""`markscheme run`, which is also `python main.py`."""

from typing import Any

import click

from markscheme.cli import tuning
from markscheme.cli.gates import gate_options, take_gate_flags
from markscheme.cli.options import (
    COUNT,
    DATA_DIR,
    DB,
    MAX_COST,
    Command,
    given,
    pace_options,
    section,
    suite_options,
)
from markscheme.suites.options import SuiteOptions


@click.command("run", cls=Command)
@section(
    "Common options",
    ("--student-model --model", "MODEL,…", "The models to test, a run each. Default: deepseek/deepseek-v3."),
    ("--evaluator-models", "MODEL,…", "The judges, or none. Default: deepseek/deepseek-v3."),
    DATA_DIR,
    MAX_COST,
    ("--dry-run", None, "Show the counts, the prompts and a ceiling on the cost. Spends nothing."),
    ("--pilot", COUNT, "Do N random questions and estimate the whole run; --resume does the rest."),
    ("--until-decided/--no-until-decided", None, "Stop buying for each model as soon as it is beaten."),
    ("--resume", None, "Continue the latest unfinished run, or apply changes to the latest one."),
)
@section(
    "Earlier runs",
    ("--run", "RUN,…", "With --resume: the runs to continue, by id or label."),
    ("--retry-rejected", None, "With --resume: also try again what failed for good."),
    ("--like", "RUN", "Start a new run with that one's stored questions and settings."),
    ("--label", "TEXT", "A name for the run. Default: the model."),
)
@section(
    "Asking and grading",
    ("--student-prompt", "FILE,…", "Several give a run each. Default: prompts/student_prompt.md."),
    ("--evaluation-prompt", "FILE", "The rubric. Default: prompts/evaluation_prompt.md."),
    ("--extra-evaluator", "FILE.py:CLASS,…", "Your own free evaluator."),
    ("--repeats", COUNT, "Ask each question N times. Default: 1."),
    ("--max-tokens", COUNT, "A student's reply, reasoning included. Default: 16384, or the model's most."),
    ("--evaluator-max-tokens", COUNT, "A judge's reply. Default: 8192, or the model's most."),
    ("--temperature", ("T", float), "The students'. Default: the provider's."),
    (
        "--reasoning-effort",
        "LEVEL",
        "The students', such as low or high. MODEL@high sets it for any one model.",
    ),
    ("--hosts", "HOST,…", "Have OpenRouter serve the students from these hosts only."),
    ("--stream", None, "Stream the students' replies, to measure the time to first token."),
)
@suite_options
@pace_options
@gate_options
@section(
    "Storage and output",
    DB,
    ("--results-dir", "DIR", "Where each run gets a folder. Default: benchmarking."),
    ("--verbose -v", None, "Explain each retry as it happens."),
)
def command(suite_options: SuiteOptions, verbose: bool | None, **flags: Any) -> int:
    """Have models answer questions, and judges grade the answers.

    \b
    Examples:
      markscheme run --student-model X,Y --evaluator-models A,B --max-cost 2
      markscheme run --resume
      markscheme run --resume --evaluator-models A,B,C    # buys only C's grades

    Exit status: 0 nothing is owed, 1 stopped with work owed, 2 bad input, 3 a gate failed,
    130 interrupted.
    """
    tuning.before_imports()
    from markscheme.analysis.gates import Gates, check_gates
    from markscheme.database import Database
    from markscheme.database.batches import list_runs
    from markscheme.reports import closing, gating, opening
    from markscheme.reports.console import say
    from markscheme.reports.watching import watch
    from markscheme.runs.invocation import invoke
    from markscheme.runs.options import RunOptions

    gates = Gates(**take_gate_flags(flags))
    options = RunOptions.from_flags(given(flags) | {"suite": suite_options})
    with invoke(options) as invocation:
        tuning.before_work()
        if invocation is None:
            say("Nothing is owed: every run is complete.")
            with Database(options.db, create=False) as database:
                if every_run := list_runs(database):
                    closing.say_edits(database, list_runs(database, batch_id=every_run[-1].batch.id))
            return gating.gate_latest_batch(options, gates)
        gating.require_usable(invocation, gates)
        if options.resume or options.like:
            closing.say_edits(invocation.db, invocation.runs, options.like)
        opening.announce(invocation)
        if invocation.options.dry_run:
            opening.show_dry_run(invocation)
            return 0
        finished = watch(invocation, verbose=bool(verbose))
        closing.show_results(invocation, finished)
        closing.say_what_next(invocation, finished)
        checks = gating.record_checks(invocation.db, check_gates(finished.analysis, gates))
        gate_status = gating.say_checks(checks)
        return finished.exit_status or gate_status
