"""`markscheme validate`: check question files without asking a model."""

from collections.abc import Sequence

import click

from markscheme.cli.options import Command, experiment_options
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment, QuestionOptions
from markscheme.core.records import Question
from markscheme.core.text import counted, shorten


@click.command("validate", cls=Command)
@click.argument("path", required=False)
@experiment_options(*QuestionOptions.model_fields)
def command(path: str | None, experiment: Experiment) -> None:
    """Check question files. This needs no key and spends nothing.

    PATH is a file or a folder. Default: benchmarking_data.

    \b
    Example:
      markscheme validate my-questions.csv
    """
    from markscheme.questions.findings import some
    from markscheme.reports.console import say, show
    from markscheme.reports.layouts import layout_lines
    from markscheme.runs.plan import read_suite
    from markscheme.runs.suggestions import suggestions
    from markscheme.runs.validation import validate

    suite = read_suite(experiment.changed(data_dir=path))
    for notice in suite.notices:
        say(notice, "yellow")
    for offer in suggestions(suite, experiment.changed(evaluator_models="none"), (), has_judges=False):
        say(offer, "yellow")
    found = validate(suite)
    _list(
        f"{counted(len(suite.questions), 'question')} in {counted(len(found.by_source), 'file')}",
        [f"{count:>7,}  {source}" for source, count in found.by_source.items()],
    )
    if suite.sheets:
        show(f"Answers by {some(list(suite.sheets), 10)}.")
    for line in layout_lines(suite.layouts):
        show(line)
    _list(
        f"\n{counted(len(found.unreadable_references), 'reference')} with no final answer that the checker "
        "can read, left to judges and out of accuracy. Box the answer, or add a final_answer column",
        [_named(question) for question in found.unreadable_references],
    )
    _list(
        f"\n{counted(len(found.missing_figures), 'question')} with a figure mentioned but not given. "
        "Add an image column, or describe the figure",
        [_named(question) for question in found.missing_figures],
    )
    failed = found.failed_references
    _list("\nReference solutions that fail", [f"{_named(question)}\n    {why}" for question, why in failed])
    ungraded = [f"{_named(question)}\n    {why}" for question, why in found.ungraded_references]
    _list("\nReference solutions that cannot be graded here", ungraded)
    if found.references_run:
        passed = found.references_run - len(failed)
        show(f"\nReference solutions marked correct: {passed:,} of {found.references_run:,}.")
    if failed:
        raise InputError(
            f"{counted(len(failed), 'reference solution')} failed. Correct the solution or its tests."
        )


def _named(question: Question) -> str:
    label = shorten(str(question.metadata.get("id", "")), 40)
    return f"  {question.source_file}{label and f' ({label})'}: {shorten(question.text, 70)}"


def _list(heading: str, lines: Sequence[str]) -> None:
    from markscheme.reports.console import show

    if lines:
        show(heading + ":", "bold")
        show("\n".join(lines))
