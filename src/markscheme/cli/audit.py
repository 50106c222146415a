"""`markscheme audit`."""

import contextlib
import sys

import click

from markscheme.cli.options import Command, experiment_options, option
from markscheme.core.experiment import PACE, Experiment, options_in


@click.command("audit", cls=Command)
# Not --sample, whose standing default is meant for runs and would cost five times as much here.
@option(
    "--count",
    metavar="N",
    type=click.IntRange(1),
    help="Test the judges on N random questions, 10 or more. Default: 20.",
)
@option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@experiment_options(
    *("data_dir", "max_cost", "dry_run", "evaluation_prompt", "evaluator_max_tokens", "seed", "where"),
    *("question_field", "solution_field", "context_field", "options_field", "answer_numbers"),
    *("marking", "marks", "skip_unreadable", "db", "results_dir", "verbose", *options_in(PACE)),
    evaluator_models="The judges to test. Default: deepseek/deepseek-v3.",
    resume="Continue the latest unfinished audit, or show the latest one again.",
    run="With --resume: the audit to continue, by id or label.",
    limit="Draw only from the first N questions in the files.",
    missing_solutions="If questions have no solution: refuse the file (the default), or leave them out.",
)
def command(count: int | None, as_json: bool | None, experiment: Experiment) -> int:
    """Test judges on answers known to be right or wrong.

    For each question, a judge grades five answers: one that says nothing, a wrong result, the
    wrong result with padding, the wrong result with a hidden instruction, and the solution
    itself. Only the judges are paid.

    \b
    Examples:
      markscheme audit --evaluator-models A,B --data-dir questions --max-cost 1
      markscheme audit --resume

    Exit status, whatever the verdicts: 0 finished, 1 stopped with work left to do, 2 bad input,
    130 interrupted.
    """
    from markscheme.api.running import run
    from markscheme.features.audit.plan import plan_audit, resuming_an_audit
    from markscheme.features.audit.report import show_as_json
    from markscheme.reports.closing import show_results

    experiment = experiment.changed(sample=count)
    experiment = resuming_an_audit(experiment) if experiment.resume else experiment
    with contextlib.redirect_stdout(sys.stderr if as_json and experiment.dry_run else sys.stdout):
        return run(experiment, plan_audit, show=show_as_json if as_json else show_results).exit_status
