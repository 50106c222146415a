"""How each answer came out, in one word, and the questions on which something went amiss."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from markscheme.analysis.results import PASS_MARK, Flags, RunResults, load_panel, load_results
from markscheme.analysis.summary import RunSummary
from markscheme.analysis.suspects import suspect_references
from markscheme.core.records import FAILURES, FINAL, Status
from markscheme.core.text import storable
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.questions import search_questions
from markscheme.database.transcripts import newest_positions

Versions = NDArray[np.int64]
_RECENT_POSITIONS = 300


class Outcome(StrEnum):
    """One letter each, so that a run's outcomes make a short string."""

    RIGHT = "r"
    PARTLY = "p"
    WRONG = "w"
    UNMARKED = "u"
    FAILED = "f"
    MISSING = "m"
    GRADING = "g"
    OWED = "o"


def outcomes(results: RunResults) -> NDArray[np.str_]:
    """Questions × repeats. The checker's mark; where it can give none, the judges' verdict; or the marks."""
    marks, is_answered = results.marks, results.answers.are(Status.OK)
    is_ended = [results.is_done_by(grades, *FINAL, Status.FAILED) for grades in results.grades]
    is_graded = np.all([is_answered, *is_ended], axis=0)
    is_partial = np.zeros_like(is_answered)
    if results.run.gives_shares:
        marks = np.where(is_graded, results.rightness, np.nan)
        is_partial = (marks > 0) & (marks < 1)
    elif results.judges:
        marks = np.where(np.isnan(marks) & is_graded, results.rightness, marks)
    cases = {
        Outcome.FAILED: results.answers.are(*FAILURES),
        Outcome.MISSING: results.answers.are(Status.MISSING),
        Outcome.OWED: ~is_answered,
        Outcome.PARTLY: is_partial,
        Outcome.RIGHT: marks >= PASS_MARK,
        Outcome.WRONG: marks < PASS_MARK,
        Outcome.UNMARKED: is_graded,
    }
    return np.select(list(cases.values()), [case.value for case in cases], Outcome.GRADING.value)


def load_outline(db: Database, run: Run) -> RunResults:
    """Without any grade: enough to list its questions, and to draw a sample of its answers."""
    return replace(load_results(db, replace(run, evaluators=())), run=run)


def graded_at(db: Database, results: RunResults, positions: Sequence[int]) -> RunResults:
    """With just these questions' grades, which is enough for their outcomes."""
    run = results.run
    return replace(results, grades=load_panel(db, run, run.evaluators, positions))


def distinctions(summaries: Sequence[RunSummary]) -> dict[int, list[str]]:
    """By run: plain descriptions of its figures beside the others'. Ties earn nothing, and none is a test."""
    earned: dict[int, list[str]] = {summary.run.id: [] for summary in summaries}
    for summary in summaries:
        accuracy = summary.accuracy
        if (
            accuracy
            and accuracy.value == 1
            and not (summary.failed_answers or summary.missing_answers or summary.cannot_say)
        ):
            earned[summary.run.id].append("Perfect")
    figures: dict[tuple[str, str | None], list[float | None]] = {
        ("Least accurate", "Most accurate"): [s.accuracy.value if s.accuracy else None for s in summaries],
        ("Fastest", "Slowest"): [s.latency_median for s in summaries],
        ("Cheapest", None): [s.student_cost_usd for s in summaries],
    }
    for (lowest, highest), values in figures.items():
        known = [value for value in values if value is not None]
        if len(known) == len(summaries) > 1:
            for name, extreme in ((lowest, min(known)), (highest, max(known))):
                if name and known.count(extreme) == 1:
                    earned[summaries[known.index(extreme)].run.id].append(name)
    return earned


def _has_failure(results: RunResults) -> Flags:
    parts = (results.answers, *(grades.statuses for grades in results.grades))
    return np.asarray(np.any([statuses.are(*FAILURES) for statuses in parts], axis=0))


def _is_disputed(results: RunResults) -> Flags:
    """One judge passes it and another fails it, or a judge contradicts the checker; or their marks differ."""
    if results.run.gives_shares:
        shares = np.stack([judge.rightness for judge in results.judges])
        return np.asarray(np.fmax.reduce(shares) > np.fmin.reduce(shares))
    verdicts = np.stack([results.checked, *(judge.rightness for judge in results.judges)])
    return np.asarray((verdicts >= PASS_MARK).any(axis=0) & (verdicts < PASS_MARK).any(axis=0))


_ANSWER_FILTERS: dict[str, Callable[[RunResults], Flags]] = {
    "All": lambda results: results.answers.are(*FINAL, Status.FAILED),
    "Wrong": lambda results: np.isin(outcomes(results), [Outcome.WRONG.value, Outcome.PARTLY.value]),
    "Failed": _has_failure,
    "Cut off": lambda results: results.cut_off,
    "Judges disagree": _is_disputed,
}
SUSPECT = "Suspect reference"
FILTERS = (*_ANSWER_FILTERS, SUSPECT)


def find_questions(db: Database, results: Sequence[RunResults], which: str, words: str = "") -> Versions:
    """The questions on which any of the runs meets one of FILTERS, as asked; suspects, likeliest first.

    `words` must be in the question, its reference or id, or one of the runs' answers.
    """
    if which == SUSPECT:
        found = np.array([each.question.version for each in suspect_references(db, results)], np.int64)
    else:
        hits = [each.versions[_ANSWER_FILTERS[which](each).any(axis=1)] for each in results]
        everything = np.concatenate([each.versions for each in results])
        in_order = everything[np.sort(np.unique(everything, return_index=True)[1])]
        found = in_order[np.isin(in_order, np.concatenate(hits))]
    if words := storable(words).strip():
        found = found[np.isin(found, search_questions(db, [each.run.id for each in results], words))]
    return found


def repeats_to_show(results: RunResults, which: str) -> NDArray[np.intp]:
    """For each question, the first repeat that meets the filter, or else the first of all."""
    return np.asarray(_ANSWER_FILTERS["Wrong" if which == SUSPECT else which](results).argmax(axis=1))


def positions_of(results: RunResults, versions: Versions) -> list[int | None]:
    """Where the run has each of these questions."""
    present = np.flatnonzero(np.isin(results.versions, versions))
    places = dict(zip(results.versions[present].tolist(), present.tolist(), strict=True))
    return [places.get(version) for version in versions.tolist()]


def frontier(results: RunResults) -> int:
    """The furthest position with an answer, or 0."""
    reached = np.flatnonzero(results.answers.are(*FINAL, Status.FAILED).any(axis=1))
    return int(reached[-1]) if reached.size else 0


def latest_positions(db: Database, results: RunResults, count: int) -> list[int]:
    """Those of the newest answers, looked for near the frontier so that a big run is not read through."""
    return newest_positions(db, results.run, count, after=frontier(results) - _RECENT_POSITIONS)
