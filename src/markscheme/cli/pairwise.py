"""`markscheme pairwise`."""

import click

from markscheme.cli.options import Command, experiment_options, option
from markscheme.core.experiment import PACE, Experiment, options_in
from markscheme.core.text import listed


@click.command("pairwise", cls=Command)
@click.argument("names", metavar="RUN RUN…", nargs=-1)
@option("--baseline", metavar="RUN", help="Compare each run with this one only. Default: every pair.")
# Not the experiment's option, whose standing default is a rubric for one answer.
@option(
    "--evaluation-prompt",
    "prompt",
    metavar="FILE",
    help="The judges' prompt. Default: prompts/pairwise_prompt.md.",
)
@option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@experiment_options(
    *("dry_run", "retry_rejected", "evaluator_max_tokens", "db", "results_dir", "verbose"),
    *(name for name in options_in(PACE) if name != "parallel_answers"),
    evaluator_models="The judges. Default: the last ones used on these runs, or deepseek/deepseek-v3.",
    max_cost="Never spend more than this many dollars on these pairs, counting earlier commands.",
    resume="Continue with the same settings. With no RUN, it continues the latest unfinished pairs.",
    run="With --resume and no RUN: the comparisons to continue, by their ids in `markscheme runs`.",
)
def command(
    names: tuple[str, ...],
    baseline: str | None,
    prompt: str | None,
    as_json: bool | None,
    experiment: Experiment,
) -> int:
    """Have judges say which run's answers they prefer.

    The judges see two stored answers in both orders, without the models' names, and need no
    solution. You never pay again for a verdict that is stored.

    \b
    Examples:
      markscheme pairwise X Y --evaluator-models A --max-cost 1
      markscheme pairwise X Y Z --baseline OLD --evaluator-models A,B

    Exit status: 0 finished, 1 stopped with work left to do, 2 bad input, 130 interrupted.
    """
    from markscheme.api.pairwise import pairwise

    return pairwise(
        listed(names), baseline, experiment.changed(evaluation_prompt=prompt), as_json=bool(as_json)
    )
