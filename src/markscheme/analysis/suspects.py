"""What deserves a second look: references that the students outvote, and marks that the judges dispute.

These are queues for a person. Nothing here changes a score.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markscheme.analysis.breakdowns import Record
from markscheme.analysis.results import PASS_MARK, RunResults
from markscheme.analysis.statistics.means import mean_along, present
from markscheme.analysis.statistics.suspicion import REFERENCE, Suspicion, models_are_weak, suspicion
from markscheme.core.protocols import Evaluator
from markscheme.core.records import Question, Status
from markscheme.database import Database
from markscheme.database.questions import questions_at
from markscheme.database.transcripts import grades_at
from markscheme.evaluators import class_if_installed
from markscheme.evaluators.final_answer import reference_answer

MOST_LISTED = 1000
_MOST_SOLVED = 200
"""Algebra is slow, so only this many of the likeliest questions get it. The others go by equal text."""
_MOST_FORMS = 8
_VOTED = ("position", "repeat", "question_version", "status", "final_answer")


class Place(NamedTuple):
    run_id: int
    position: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Suspect:
    places: Sequence[Place]
    """The question, in each run that has it with this reference."""
    question: Question
    reference: str
    rival: str
    """What the students said instead."""
    rival_share: float
    reference_share: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Dispute:
    place: Place
    repeat: int
    question: Question
    is_right: bool
    """By the checker. The judges say the opposite."""
    judged: float
    """The judges' mean correctness, on their own scale."""


class _Vote(NamedTuple):
    model: str
    is_right: bool
    result: str | None
    """A wrong answer's result, where one was found."""


def suspect_references(db: Database, results: Sequence[RunResults]) -> list[Suspect]:
    """Questions on which two or more answers agree and outvote the reference, likeliest first."""
    places, votes = _votes(db, results)
    checkers = {r.run.id: class_if_installed(r.run.checker.spec) for r in results if r.run.checker}

    def promise(version: int) -> float:
        """Midway between its suspicion by equal text, and that if all its wrong results were the same."""
        found = _groups_by_text(votes[version])
        return sum(_weigh(votes[version], each).score for each in (found, dict.fromkeys(found, 1)))

    outvoted = []
    for rank, version in enumerate(sorted(votes, key=promise, reverse=True)):
        groups = _groups_by_text(votes[version])
        if rank < _MOST_SOLVED:
            groups = _merged(groups, checkers[places[version][0].run_id])
        weighed = _weigh(votes[version], groups)
        rivals = [v.result for v in votes[version] if v.result and groups[v.result] == weighed.rival]
        if len(rivals) > 1 and weighed.score > 1e-9:
            outvoted.append((weighed, places[version], Counter(rivals).most_common(1)[0][0]))
    outvoted = sorted(outvoted, key=lambda entry: -entry[0].score)[:MOST_LISTED]
    questions = _questions_at(db, (where[0] for _, where, _ in outvoted))
    return [
        Suspect(
            places=where,
            question=questions[where[0]],
            reference=_reference_of(questions[where[0]]),
            rival=rival,
            rival_share=weighed.rival_share,
            reference_share=weighed.reference_share,
        )
        for weighed, where, rival in outvoted
    ]


def students_are_weak(results: Sequence[RunResults]) -> bool:
    """Whether their shared slips will crowd bad references out of the list."""
    rates = [float(marks.mean()) for each in results if (marks := present(each.marks)).size]
    return models_are_weak(rates)


def disputed_answers(db: Database, results: Sequence[RunResults]) -> list[Dispute]:
    """Answers that the judges pass and the checker marks wrong, or the reverse; the widest gaps first."""
    found = []
    for each in results:
        if not (each.judges and each.checker):
            continue
        rightness, scale = each.rightness, each.criteria[0]
        is_disputed = (rightness >= PASS_MARK) != (each.checked >= PASS_MARK)
        gaps = np.nan_to_num(np.abs(rightness - each.checked)) * is_disputed
        for index in np.argsort(-gaps, axis=None, kind="stable")[: min(MOST_LISTED, np.count_nonzero(gaps))]:
            at = divmod(int(index), gaps.shape[1])
            judged = float(scale.low + rightness[at] * (scale.high - scale.low))
            found.append((gaps[at], Place(each.run.id, at[0]), at[1], rightness[at] < PASS_MARK, judged))
    found = sorted(found, key=lambda entry: -entry[0])[:MOST_LISTED]
    questions = _questions_at(db, (entry[1] for entry in found))
    return [
        Dispute(place=place, repeat=repeat, question=questions[place], is_right=bool(is_right), judged=judged)
        for _, place, repeat, is_right, judged in found
    ]


def suspect_records(suspects: Sequence[Suspect]) -> Iterator[Record]:
    for suspect in suspects:
        yield {
            "runs": " ".join(str(place.run_id) for place in suspect.places),
            "question_id": suspect.question.name,
            "source_file": suspect.question.source_file,
            "question": suspect.question.text,
            "reference": suspect.reference,
            "rival": suspect.rival,
            "rival_share": suspect.rival_share,
            "reference_share": suspect.reference_share,
        }


def dispute_records(disputes: Sequence[Dispute]) -> Iterator[Record]:
    for dispute in disputes:
        yield {
            "run": dispute.place.run_id,
            "question_id": dispute.question.name,
            "repeat": dispute.repeat,
            "correct": int(dispute.is_right),
            "judged": dispute.judged,
        }


def _doubtful_versions(results: Sequence[RunResults]) -> list[int]:
    """From the marks alone: the questions with two wrong answers or more, and more wrong than right."""
    marked = [each for each in results if each.checker]
    if not marked:
        return []
    versions, rows = np.unique(np.concatenate([each.versions for each in marked]), return_inverse=True)
    models = list(dict.fromkeys(each.run.student.name for each in marked))
    cells = rows * len(models) + np.concatenate(
        [np.full(each.versions.size, models.index(each.run.student.name)) for each in marked]
    )

    def tally(flags: Iterable[np.ndarray]) -> np.ndarray:
        weights = np.concatenate([table.sum(axis=1) for table in flags])
        return np.bincount(cells, weights, versions.size * len(models)).reshape(-1, len(models))

    wrong, right = tally(r.marks < PASS_MARK for r in marked), tally(r.marks >= PASS_MARK for r in marked)
    cast = tally(r.checker.statuses.are(Status.OK, Status.ABSTAINED) for r in marked if r.checker)
    lead = mean_along((wrong - right) / np.where(cast, cast, np.nan), 1)
    return [int(version) for version in versions[(lead > 0) & (wrong.sum(axis=1) > 1)]]


def _votes(
    db: Database, results: Sequence[RunResults]
) -> tuple[Mapping[int, list[Place]], Mapping[int, list[_Vote]]]:
    """By the version of each doubtful question: where it is, and what each answer to it came to."""
    doubtful = _doubtful_versions(results)
    places, votes = defaultdict(list), defaultdict(list)
    for each in results:
        if not each.checker:
            continue
        positions = np.flatnonzero(np.isin(each.versions, doubtful)).tolist()
        for position in positions:
            places[int(each.versions[position])].append(Place(each.run.id, position))
        grades = grades_at(db, each.run.id, each.checker.evaluator.id, positions, *_VOTED)
        for position, repeat, version, status, result in grades:
            if status in (Status.OK, Status.ABSTAINED):
                mark = float(each.marks[position, repeat])
                wrong_result = result.strip() if result and mark < PASS_MARK else None
                votes[version].append(_Vote(each.run.student.name, mark >= PASS_MARK, wrong_result))
    return places, votes


def _groups_by_text(votes: Sequence[_Vote]) -> dict[str, int]:
    """A number for each wrong result, the commonest first."""
    counts = Counter(vote.result for vote in votes if vote.result)
    return {result: group for group, (result, _) in enumerate(counts.most_common(), REFERENCE + 1)}


def _merged(groups: Mapping[str, int], checker: type[Evaluator]) -> dict[str, int]:
    """One group for 1/2 and 0.5."""
    merged, leaders = dict(groups), list[str]()
    for result in list(groups)[:_MOST_FORMS]:
        if leader := next((leader for leader in leaders if checker.is_same_result(leader, result)), None):
            merged[result] = merged[leader]
        else:
            leaders.append(result)
    return merged


def _weigh(votes: Sequence[_Vote], groups: Mapping[str, int]) -> Suspicion:
    by_model = defaultdict(list)
    for vote in votes:
        by_model[vote.model].append(REFERENCE if vote.is_right else groups.get(vote.result or ""))
    return suspicion(by_model.values()) or Suspicion(rival=None, rival_share=0, reference_share=0)


def _reference_of(question: Question) -> str:
    return reference_answer(question) or question.final_answer or question.solution or ""


def _questions_at(db: Database, places: Iterable[Place]) -> dict[Place, Question]:
    by_run = defaultdict(list)
    for run_id, position in places:
        by_run[run_id].append(position)
    return {
        Place(run_id, position): question
        for run_id, positions in by_run.items()
        for position, question in questions_at(db, run_id, positions).items()
    }
