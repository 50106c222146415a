"""`markscheme review`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from markscheme.cli.options import Command, db_option, option
from markscheme.core.errors import InputError
from markscheme.core.text import counted, listed

if TYPE_CHECKING:
    from markscheme.database import Database
    from markscheme.features.review.sampling import Item, Sample

_MARKS = {"y": 1.0, "n": 0.0, "p": 0.5, "s": None}
_WORDS = {"yes": "y", "no": "n", "partly": "p", "skip": "s", "back": "b", "quit": "q"}
_PROMPT = "Is it right? [y]es [n]o [p]artly [s]kip [b]ack [q]uit: "


@click.command("review", cls=Command)
@click.argument("names", metavar="[RUN]...", nargs=-1)
@option("--count", metavar="N", type=click.IntRange(1), help="Answers to draw from each run. Default: 50.")
@option("--again", is_flag=True, help="Start from the first answer, to correct earlier marks.")
@option("--export", metavar="FILE.csv", help="Write the sample as a sheet for someone to mark.")
@option("--import", "sheet", metavar="FILE", help="Store the marks in such a sheet, CSV or Excel.")
@db_option
def command(
    names: tuple[str, ...], count: int | None, again: bool, export: str | None, sheet: str | None, db: str
) -> None:
    """Mark a random sample of answers yourself, blind, to correct the judges' score.

    By default it takes the runs of the latest batch. Each mark is stored at once, and the
    next sitting continues where this one stopped.

    \b
    Examples:
      markscheme review
      markscheme review 3 --count 100 --export sample.csv
      markscheme review --import sample.csv
    """
    from markscheme.analysis.tables import Analysis
    from markscheme.database import Database
    from markscheme.features.review import label_sheet, sampling
    from markscheme.reports import overview
    from markscheme.reports.console import say
    from markscheme.reports.grid import show_grids

    if sheet is not None and (names or count or again or export is not None):
        raise InputError("--import goes alone: the sheet itself says which answers its marks are for.")
    with Database(db, create=False) as database:
        if sheet is not None:
            done = label_sheet.import_sheet(database, Path(sheet).expanduser())
            for notice in done.notices:
                say(notice, "yellow")
            say(
                f"Stored {counted(done.new, 'new mark')}; {done.changed:,} changed, "
                f"{done.unchanged:,} as before, {done.blank:,} left blank."
            )
            runs = sampling.runs_to_review(database, done.run_ids)
        else:
            runs = sampling.runs_to_review(database, listed(names))
            sample = sampling.sample_of(database, runs, count or sampling.DEFAULT_SAMPLE)
            if export is not None:
                label_sheet.export_sheet(sampling.items_of(database, sample), Path(export).expanduser())
                say(
                    f"Wrote {counted(len(sample.jobs), 'answer')} in {export}. From the top, put 1 (right), "
                    "0 (wrong) or 0.5 under 'mark'; then use `markscheme review --import`."
                )
                return
            _sit(database, sample, again=again)
        show_grids(overview.sections(Analysis.of(database, runs), ["labels"]))


def _sit(db: "Database", sample: "Sample", *, again: bool) -> None:
    from markscheme.features.review.sampling import Label, load_item, save_labels
    from markscheme.reports.console import say

    jobs, seen = sample.jobs, set(sample.seen)

    def next_due(start: int) -> int:
        return next((at for at in range(start, len(jobs)) if again or jobs[at] not in seen), len(jobs))

    place = next_due(0)
    while place < len(jobs):
        item = load_item(db, jobs[place])
        _show(item, f"{place + 1:,} of {len(jobs):,}")
        key = _ask(may_keep=item.label is not None)
        if key == "q":
            break
        if key in _MARKS:
            save_labels(db, [(item, Label(mark=_MARKS[key], note=item.label.note if item.label else ""))])
            seen.add(item.job)
        place = max(place - 1, 0) if key == "b" else next_due(place + 1)
    rest = "The same command continues." if len(seen) < len(jobs) else "--count draws more; --again corrects."
    say(f"\n{len(seen):,} of {counted(len(jobs), 'answer')} reviewed. {rest}\n")


def _show(item: "Item", progress: str) -> None:
    from markscheme.reports.console import console, plain, show

    show(f"\n──── {progress} ────", "bold cyan")
    question = item.question.text + ("\n[It has an image, not shown here.]" if item.question.image else "")
    passages = {"Question": question, "Reference": item.reference or "(none)", "Answer": item.answer}
    for heading, text in passages.items():
        show(heading, "bold")
        console().print(plain(f"{text.strip() or '(empty)'}\n"))
    if item.label:
        mark = item.label.mark
        given = {1.0: "right", 0.0: "wrong", 0.5: "partly right", None: "skipped"}.get(mark, str(mark))
        show(f"Your mark: {given}. Enter keeps it.", "dim")


def _ask(*, may_keep: bool) -> str:
    """A letter of the prompt, or nothing to keep the mark. The end of the input is a quit."""
    while True:
        click.echo(_PROMPT, nl=False, err=True)
        line = sys.stdin.readline()
        word = line.strip().lower() if line else "q"
        if (key := _WORDS.get(word, word)) in _WORDS.values() or (may_keep and not key):
            return key
