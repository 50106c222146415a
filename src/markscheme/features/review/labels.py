"""A person's marks on a random sample of a run's answers, and the score that they correct."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from markscheme.analysis.breakdowns import Record, of_run, spelt_out
from markscheme.analysis.results import OVERALL, PASS_MARK, Grades, RunResults, load_grades
from markscheme.analysis.statistics.correction import corrected_mean
from markscheme.analysis.statistics.means import Estimate, Floats, mean_along, present, rate_interval
from markscheme.analysis.summary import bounded_mean
from markscheme.analysis.tables import Analysis, Table
from markscheme.core.records import CORRECT, MARKS, Status
from markscheme.core.text import numeric_digest
from markscheme.database import Database
from markscheme.database.batches import Run, RunEvaluator, has_evaluator
from markscheme.database.shares import lowest_share

PERSON = RunEvaluator(
    id=numeric_digest({"kind": "person"}), name="person", spec={"kind": "person"}, criteria=[CORRECT]
)
"""On no run's panel, so its marks are never owed and enter no mean."""
FEWEST_LABELS = 6
_HALF_A_MARK = 0.5 - 1e-9
_LEAST_SEEN = 0.8
"""The share of a stretch of the draw that must have been looked at, for it to count as the sample."""

Indices = NDArray[np.intp]


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    run: Run
    sampled: int
    """Marks in the random sample."""
    gaps: int
    """Answers in the sample that were skipped or left blank. The interval allows for any mark on them."""
    outside: int
    """Marks on other answers, which are not used."""
    uncorrected: Estimate | None
    """The share that the judges pass; without judges, that the checker does. With schemes, the marks."""
    agreement: Estimate | None
    """How often that verdict, or that mark, was the person's."""
    corrected: Estimate | None
    """The mean mark, were the person to mark every question. None with too small a sample."""


def draw(results: RunResults) -> tuple[Indices, Indices]:
    """The position and repeat of one answer to each answered question, in the order in which to mark them.

    Any start of it is a uniform sample. A version is a hash, so the order owes nothing to any grade,
    is the same in every sitting, and takes in questions that the run gains later at random places.
    """
    is_answered = results.answers.are(Status.OK)
    order = np.argsort(results.versions)
    positions = order[is_answered[order].any(axis=1)]
    return positions, is_answered.argmax(axis=1)[positions]


def load_labels(db: Database, run: Run) -> Grades:
    return load_grades(db, run, PERSON)


def corrections(db: Database, results: Sequence[RunResults]) -> list[Correction]:
    """For each of the runs that has any label."""
    if not has_evaluator(db, PERSON.id):
        return []
    labelled = ((each, load_labels(db, each.run)) for each in results)
    return [_correct(db, each, labels) for each, labels in labelled if labels.statuses.count(Status.OK)]


def _records(analysis: Analysis) -> Iterator[Record]:
    for correction in corrections(analysis.db, analysis.results):
        yield of_run(correction.run) | {
            "sampled": correction.sampled,
            "gaps": correction.gaps,
            "outside_sample": correction.outside,
            "uncorrected": correction.uncorrected and correction.uncorrected.value,
            "agreement": correction.agreement and correction.agreement.value,
            **spelt_out("corrected", correction.corrected),
        }


def _correct(db: Database, results: RunResults, labels: Grades) -> Correction:
    drawn = draw(results)
    size = _sample_size(labels.statuses.are(Status.OK, Status.ABSTAINED)[drawn])
    marks = labels.of(CORRECT.name)[drawn]
    marks[size:] = np.nan
    sampled = present(marks).size
    judged = results.rightness if results.judges else results.marks
    if results.run.gives_shares:
        uncorrected = bounded_mean(results.by_question(OVERALL), MARKS)
        available = mean_along(results.tallies[..., 1], 2)[drawn]
        is_same = abs(judged[drawn] - marks) * available < _HALF_A_MARK
    else:
        uncorrected = rate_interval(np.where(np.isnan(judged), np.nan, judged >= PASS_MARK))
        is_same = (judged[drawn] >= PASS_MARK) == (marks >= PASS_MARK)
    agrees = np.where(np.isnan(marks + judged[drawn]), np.nan, is_same)
    lowest = lowest_share(db, results.run)
    return Correction(
        run=results.run,
        sampled=sampled,
        gaps=size - sampled,
        outside=labels.statuses.count(Status.OK) - sampled,
        uncorrected=uncorrected,
        agreement=rate_interval(agrees),
        corrected=_corrected(marks, judged[drawn], size, lowest) if sampled >= FEWEST_LABELS else None,
    )


def _sample_size(is_seen: NDArray[np.bool_]) -> int:
    """The longest start of the draw that is nearly all seen. Marks scattered further on were chosen."""
    is_whole = is_seen & (np.cumsum(is_seen) >= _LEAST_SEEN * np.arange(1, is_seen.size + 1))
    return int(np.flatnonzero(is_whole)[-1]) + 1 if is_whole.any() else 0


def _corrected(marks: Floats, judged: Floats, size: int, lowest: float) -> Estimate | None:
    # An ungraded answer stays in, with a neutral guess: those that a judge fails on are no random part.
    guesses = np.nan_to_num(judged, nan=present(judged).mean() if present(judged).size else 0)
    is_gap = np.isnan(marks) & (np.arange(marks.size) < size)
    filled = (np.where(is_gap, fill, marks) for fill in (np.nan, lowest, 1))
    middle, worst, best = (corrected_mean(each, guesses, low=lowest) for each in filled)
    ends = [end for each in (middle, worst, best) if each for end in (each.low, each.high) if end is not None]
    return middle and Estimate(max(middle.value, 0), max(min(ends), 0), max(*ends, 0), middle.count)


_COLUMNS = "run label student_model sampled gaps outside_sample agreement uncorrected corrected"
TABLE = Table(f"{_COLUMNS} corrected_low corrected_high", _records)
