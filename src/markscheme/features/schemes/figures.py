"""What marked answers show: hard questions, missed points, and how far the judges can be trusted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from markscheme.analysis.results import alike_groups
from markscheme.analysis.statistics.means import Estimate, mean_interval
from markscheme.analysis.summary import RunSummary, Total
from markscheme.analysis.tables import Analysis
from markscheme.core.records import Question
from markscheme.core.text import shorten
from markscheme.database.batches import Run
from markscheme.features.schemes.column_names import MODEL_WRITTEN, WRITTEN_BY
from markscheme.features.schemes.marked import MarkedAnswer, Marking, identity_of, marked_answers
from markscheme.features.schemes.scheme import ROUNDING
from markscheme.features.schemes.written_points import every_point


@dataclass(slots=True, kw_only=True)
class QuestionFigures:
    name: str
    number: str
    opening: str
    available: float
    is_model_written: bool
    """Its scheme."""
    by_run: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Each marked answer's marks, as the judges gave them."""
    final_by_run: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    """The same, after any overruling."""
    overruled: set[int] = field(default_factory=set)
    """The runs in which a person has overruled a point."""
    gaps: dict[int, str] = field(default_factory=dict)
    """By run: why an answer has none."""
    flagged: set[int] = field(default_factory=set)
    """The runs with an award whose evidence was not found."""

    @property
    def awarded(self) -> list[float]:
        return [marks for of_run in self.by_run.values() for marks in of_run]


@dataclass(slots=True, kw_only=True)
class PointFigures:
    question: QuestionFigures
    wording: str
    weight: float = 0
    missed: float = 0
    """The answers that missed it, or incurred it. One on which two judges differ counts a half."""
    disputed: int = 0
    """The answers to which the judges gave it different marks."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    """Of one judge with the marks that a person awarded. Each answer counts once."""

    judge: str
    answers: int
    same: Estimate
    within_one: Estimate
    bias: Estimate
    """The judge's marks less the person's, for an answer."""


class Paper:
    """Runs with the same questions and judges, such as a class."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.runs: list[Run] = [results.run for results in analysis.results]
        self.unusable_marks = 0
        """A person's, that are not a mark for that question."""
        self._questions: dict[int, QuestionFigures] = {}
        self._points: dict[tuple[int, str], PointFigures] = {}
        self._differences: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._changes: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for run in self.runs:
            for answer in marked_answers(analysis.db, run):
                self._add(answer, identity_of(answer.question))

    @property
    def questions(self) -> list[QuestionFigures]:
        return list(self._questions.values())

    @property
    def points(self) -> list[PointFigures]:
        return list(self._points.values())

    def final_total(self, summary: RunSummary) -> Total | None:
        """The run's total, after any overruling."""
        change = sum(map(fmean, self._changes[summary.run.id].values()))
        return summary.total and replace(summary.total, awarded=summary.total.awarded + change)

    def most_missed(self) -> list[PointFigures]:
        missed = (point for point in self.points if point.missed)
        return sorted(missed, key=lambda p: (-p.missed, -p.missed / len(p.question.awarded), -p.weight))

    def most_disputed(self) -> list[PointFigures]:
        return sorted((p for p in self.points if p.disputed), key=lambda p: (-p.disputed, -p.weight))

    def agreements(self) -> list[Agreement]:
        found = []
        for judge, by_question in self._differences.items():
            gaps = [np.array(each) for each in by_question.values()]
            same, near = (_pooled([abs(each) <= most + ROUNDING for each in gaps], 0, 1) for most in (0, 1))
            bias = _pooled(gaps, -np.inf, np.inf)
            found.append(
                Agreement(judge=judge, answers=sum(map(len, gaps)), same=same, within_one=near, bias=bias)
            )
        return found

    def _add(self, answer: MarkedAnswer, key: int) -> None:
        if key not in self._questions:
            self._questions[key] = _figures_for(answer.question, answer.number, answer.scheme.marks)
        question = self._questions[key]
        if answer.awarded is None or answer.final is None:
            question.gaps[answer.run.id] = answer.why_unmarked
            return
        question.by_run[answer.run.id].append(answer.awarded)
        question.final_by_run[answer.run.id].append(answer.final)
        question.flagged |= {answer.run.id} if answer.is_to_check else set()
        question.overruled |= {answer.run.id} if answer.is_overruled else set()
        self._changes[answer.run.id][answer.position].append(answer.final - answer.awarded)
        self._add_points(answer, key)
        if (persons := answer.awarded_by_person) is None:
            self.unusable_marks += answer.persons_mark is not None
            return
        for marking in answer.markings:
            self._differences[marking.judge][key].append(marking.awarded - persons)

    def _add_points(self, answer: MarkedAnswer, key: int) -> None:
        given = [_marks_by_point(answer, marking) for marking in answer.markings]
        weights = dict(zip(given[0], (point.marks for point in answer.scheme.points), strict=False))
        are_short = [marking.awarded < answer.scheme.marks for marking in answer.markings]
        totals_differ = len({marking.awarded for marking in answer.markings}) > 1
        for wording in dict.fromkeys(wording for each in given for wording in each):
            point = self._points.setdefault(
                (key, wording), PointFigures(question=self._questions[key], wording=wording)
            )
            stated = [each[wording] for each in given if wording in each]
            point.weight = max(point.weight, abs(weights.get(wording, 0)), *map(abs, stated))
            # No marks is no miss for a penalty, nor for an alternative in an answer that has full marks.
            point.missed += fmean(
                marks < 0 or (marks == 0 and is_short and weights.get(wording, 1) > 0)
                for marks, is_short in zip((each.get(wording, 1) for each in given), are_short, strict=True)
            )
            # Judges who reach one total by points with different names have not disagreed.
            point.disputed += len({*stated, *([0] if totals_differ and len(stated) < len(given) else [])}) > 1


def papers(analysis: Analysis) -> Iterator[Paper]:
    for group in alike_groups([results for results in analysis.results if results.run.gives_shares]):
        yield Paper(analysis.only([results.run.id for results in group]))


def _figures_for(question: Question, number: str, available: float) -> QuestionFigures:
    return QuestionFigures(
        name=question.name,
        number=number,
        opening=shorten(question.text, 120),
        available=available,
        is_model_written=str(question.metadata.get(WRITTEN_BY, "")).startswith(MODEL_WRITTEN),
    )


def _marks_by_point(answer: MarkedAnswer, marking: Marking) -> dict[str, float]:
    marks: dict[str, float] = defaultdict(float)
    for award in marking.awards:
        marks[answer.wording_of(award)] += award.marks
    # A judge may list only what it awards. In a plain scheme, the rest is what was missed.
    known = () if answer.scheme.points else every_point(answer.scheme)
    return {**dict.fromkeys(known if marks.keys() <= set(known) else (), 0.0), **marks}


def _pooled(by_question: Sequence[np.ndarray], least: float, most: float) -> Estimate:
    """The mean over answers, with an interval that allows for those to one question being alike."""
    counts, sums = (
        np.array([each.size for each in by_question]),
        np.array([each.sum() for each in by_question]),
    )
    mean = float(sums.sum() / counts.sum())
    found = mean_interval(mean + (sums - mean * counts) / counts.mean())
    if found is None or found.low is None or found.high is None:
        return Estimate(mean, None, None, counts.size)
    return Estimate(mean, max(found.low, least), min(found.high, most), counts.size)
