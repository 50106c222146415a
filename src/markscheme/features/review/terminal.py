"""A review in the terminal: marking answers one by one, or through a sheet."""

import sys
from collections.abc import Sequence
from pathlib import Path

from markscheme.analysis.comparable_runs import latest_batch
from markscheme.analysis.tables import Analysis
from markscheme.core.conversations import as_asked
from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.database.batches import chosen_runs
from markscheme.features.review import label_sheet, sampling
from markscheme.features.review.sampling import Item, Sample
from markscheme.reports import overview
from markscheme.reports.console import console, plain, say, show
from markscheme.reports.grid import show_grids

_MARKS = {"y": 1.0, "n": 0.0, "p": 0.5, "s": None}
_WORDS = {"yes": "y", "no": "n", "partly": "p", "skip": "s", "back": "b", "quit": "q"}
_PROMPT = "Is it right? [y]es [n]o [p]artly [s]kip [b]ack [q]uit: "


def review(db: Database, names: Sequence[str], count: int | None, *, again: bool, export: str | None) -> None:
    analysis = Analysis.of(db, chosen_runs(db, names) if names else latest_batch(db))
    sample = sampling.sample_of(db, analysis.results, count or sampling.DEFAULT_SAMPLE)
    if export is None:
        _sit(db, sample, again=again)
        show_grids(overview.sections(analysis, ["labels"]))
    else:
        label_sheet.export_sheet(db, sample, Path(export).expanduser())
        has_schemes = any(results.run.gives_shares for results in analysis.results)
        wanted = "the marks that you award" if has_schemes else "1 (right), 0 (wrong) or 0.5"
        say(
            f"Wrote {counted(len(sample.jobs), 'answer')} in {export}. From the top, put {wanted} "
            "under 'mark'; then use `markscheme review --import`."
        )


def take_sheet(db: Database, path: Path) -> None:
    done = label_sheet.import_sheet(db, path)
    for notice in done.notices:
        say(notice, "yellow")
    say(
        f"Stored {counted(done.new, 'new mark')}; {done.changed:,} changed, "
        f"{done.unchanged:,} as before, {done.blank:,} left blank."
    )
    show_grids(overview.sections(Analysis.of(db, chosen_runs(db, done.run_ids)), ["labels"]))


def _sit(db: Database, sample: Sample, *, again: bool) -> None:
    jobs, seen = sample.jobs, set(sample.seen)

    def next_due(start: int) -> int:
        return next((at for at in range(start, len(jobs)) if again or jobs[at] not in seen), len(jobs))

    place = next_due(0)
    while place < len(jobs):
        item = sampling.load_item(db, jobs[place])
        _show(item, f"{place + 1:,} of {len(jobs):,}")
        key = _ask(item)
        if key == "q":
            break
        if key not in ("b", ""):
            mark = _MARKS[key] if key in _MARKS else item.share_for(key)
            sampling.save_labels(db, [(item, item.relabelled(mark))])
            seen.add(item.job)
        place = max(place - 1, 0) if key == "b" else next_due(place + 1)
    rest = "The same command continues." if len(seen) < len(jobs) else "--count draws more; --again corrects."
    say(f"\n{len(seen):,} of {counted(len(jobs), 'answer')} reviewed. {rest}\n")


def _show(item: Item, progress: str) -> None:
    show(f"\n──── {progress} ────", "bold cyan")
    question = as_asked(item.question) + (
        "\n[It has an image, not shown here.]" if item.question.image else ""
    )
    passages = {"Question": question, "Reference": item.reference or "(none)", "Answer": item.answer}
    for heading, text in passages.items():
        show(heading, "bold")
        console().print(plain(f"{text.strip() or '(empty)'}\n"))
    if item.label:
        mark = item.label.mark
        given = {1.0: "right", 0.0: "wrong", 0.5: "partly right", None: "skipped"}.get(mark, str(mark))
        given = f"{item.marks_given:g} of {item.out_of:g}" if item.out_of and mark is not None else given
        show(f"Your mark: {given}. Enter keeps it.", "dim")


def _ask(item: Item) -> str:
    """A letter of the prompt, a number of marks, or nothing to keep the mark. The end of the input quits."""
    prompt = f"How many marks, out of {item.out_of:g}? Or [s]kip [b]ack [q]uit: " if item.out_of else _PROMPT
    letters = ("s", "b", "q") if item.out_of else tuple(_WORDS.values())
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        word = line.strip().lower() if line else "q"
        key = _WORDS.get(word, word)
        if key in letters or (item.label and not key) or (item.out_of and item.share_for(key) is not None):
            return key
