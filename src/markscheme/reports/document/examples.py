"""A few real answers, side by side, where the two runs that matter most differ."""

from collections.abc import Sequence
from dataclasses import dataclass

from markscheme.analysis.comparison import Comparison, Entry
from markscheme.analysis.run_differences import divergences
from markscheme.analysis.verdict import amount
from markscheme.core.text import shorten
from markscheme.database.transcripts import answer_records
from markscheme.reports.grid import Grid

_SHOWN = 3
_LONGEST_QUESTION, _LONGEST_REFERENCE, _LONGEST_ANSWER = 400, 200, 700


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    question: str
    reference: str
    answers: Sequence[tuple[str, str, str]]
    """Whose it is, its score, and its text."""


def examples(comparison: Comparison, pick: Entry | None) -> list[Example]:
    """The pick, or else the leader, beside the best of the rivals that lasted longest."""
    first = pick or comparison.entries[0]
    pairs = [
        pair if pair.a is first else pair.reversed() for pair in comparison.pairs if first in (pair.a, pair.b)
    ]
    if not pairs:
        return []
    pair, shown = max(pairs, key=lambda pair: pair.b.run.end), []
    for found in divergences(comparison.analysis.db, pair, _SHOWN):
        answers, reference = [], ""
        for entry, score in ((pair.a, found.a), (pair.b, found.b)):
            records = answer_records(comparison.analysis.db, entry.run, [int(entry.positions[found.index])])
            record = next((each for each in records if each["answer"]), records[0])
            reference, text = record["solution"] or "", _ends_of(record["answer"] or "", _LONGEST_ANSWER)
            answers.append((entry.name, _score_text(comparison, score, len(records)), text))
        question = _ends_of(found.question, _LONGEST_QUESTION)
        shown.append(
            Example(question=question, reference=_ends_of(reference, _LONGEST_REFERENCE), answers=answers)
        )
    return shown


def as_grid(title: str, shown: Sequence[Example]) -> Grid:
    rows = [[shorten(each.question, 120), *answer] for each in shown for answer in each.answers]
    return Grid(
        title=title, headers=["Question", "Run", "Score", "Answer"], rows=rows, text_columns=(0, 1, 3)
    )


def _score_text(comparison: Comparison, score: float, repeats: int) -> str:
    if repeats > 1:
        return f"{amount(comparison.measure, score)} over {repeats} answers, of which this is one"
    return (
        ("right" if score else "wrong") if comparison.measure.is_rate else amount(comparison.measure, score)
    )


def _ends_of(text: str, width: int) -> str:
    """Cut in the middle, since a worked answer ends with its result."""
    text = text.strip()
    return text if len(text) <= width else f"{text[: width // 2]} […] {text[-width // 2 :]}"
