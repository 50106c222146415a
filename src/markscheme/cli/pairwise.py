"""`markscheme pairwise`."""

import click

from markscheme.cli.options import Command, experiment_options, option
from markscheme.core.experiment import PACE, Experiment, options_in
from markscheme.core.text import listed


@click.command("pairwise", cls=Command)
@click.argument("names", metavar="RUN RUN…", nargs=-1)
@option("--baseline", metavar="RUN", help="Compare each run with this one only. Default: every pair.")
# Not the experiment's option, whose standing default is a rubric for one answer.
@option("--evaluation-prompt", "prompt", metavar="FILE", help="Default: prompts/pairwise_prompt.md.")
@option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@experiment_options(
    *("dry_run", "retry_rejected", "evaluator_max_tokens", "db", "results_dir", "verbose"),
    *(name for name in options_in(PACE) if name != "parallel_answers"),
    evaluator_models="The judges. Default: those that these pairs last had, else deepseek/deepseek-v3.",
    max_cost="Never spend more than this on these pairs, over all commands.",
    resume="Continue with the stored prompt, cap and pace. With no RUN: the latest unfinished pairs.",
    run="With --resume and no RUN: the pairs' own runs to continue, by id.",
)
def command(
    names: tuple[str, ...],
    baseline: str | None,
    prompt: str | None,
    as_json: bool | None,
    experiment: Experiment,
) -> int:
    """Have judges say which run's answers they prefer.

    They compare stored answers, blind and in both orders, and need no reference. Only verdicts
    that are not stored are bought.

    \b
    Examples:
      markscheme pairwise X Y --evaluator-models A --max-cost 1
      markscheme pairwise X Y Z --baseline OLD --evaluator-models A,B

    Exit status: 0 nothing is owed, 1 work is owed, 2 bad input, 130 interrupted.
    """
    from markscheme.api.pairwise import pairwise

    return pairwise(
        listed(names), baseline, experiment.changed(evaluation_prompt=prompt), as_json=bool(as_json)
    )
