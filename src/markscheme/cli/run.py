"""`markscheme run`, which is also `python main.py`."""

import click

from markscheme.cli import tuning
from markscheme.cli.options import Command, experiment_options
from markscheme.core.experiment import Experiment


@click.command("run", cls=Command)
@click.argument("experiment_file", metavar="[FILE.yaml]", required=False)
@experiment_options(*Experiment.model_fields)
def command(experiment: Experiment, file: str | None = None) -> int:
    """Have models answer questions, and judges grade the answers.

    FILE.yaml is an experiment file, which holds these options. Running it again pays only for
    what has changed.

    \b
    Examples:
      markscheme run --student-model X,Y --evaluator-models A,B --max-cost 2
      markscheme run study.yaml
      markscheme run --resume
      markscheme run --resume --evaluator-models A,B,C    # pays only for C's grades

    Exit status: 0 finished, 1 stopped with work left to do, 2 bad input, 3 a gate failed,
    130 interrupted.
    """
    tuning.before_imports()
    from markscheme.api import gates, running
    from markscheme.reports.closing import show_results

    finished = running.run(experiment, experiment=file, show=show_results, before_work=tuning.before_work)
    gates.say_checks(finished.checks)
    return finished.exit_status
