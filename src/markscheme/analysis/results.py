"""A run's stored results as arrays of numbers, with no text loaded. Every figure is computed from these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from markscheme.analysis.statistics.dealt_judges import dealt_question_means
from markscheme.analysis.statistics.means import Floats, mean_along, question_means
from markscheme.core.records import TALLIES, Criterion, Status
from markscheme.database import Database, scores
from markscheme.database.batches import Run, RunEvaluator
from markscheme.database.shares import lowest_share

OVERALL, ACCURACY = "overall", "accuracy"
PASS_MARK = 0.7 - 1e-9
"""The share of the scale from which a judge is taken to call an answer right, less room for rounding."""
Flags = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Statuses:
    codes: Floats
    """Questions × repeats, NaN where nothing is stored."""

    def are(self, *statuses: Status) -> Flags:
        return np.isin(self.codes, [scores.STATUS_CODES[status] for status in statuses])

    def count(self, *statuses: Status) -> int:
        return int(self.are(*statuses).sum())


@dataclass(frozen=True, kw_only=True)
class Grades:
    """What one evaluator made of a run's answers."""

    evaluator: RunEvaluator
    statuses: Statuses
    scores: Floats
    """Questions × repeats × criteria. NaN, never 0, wherever there is no score."""
    tallies: Floats
    """Questions × repeats × TALLIES, where the score is a share."""

    def of(self, name: str) -> Floats:
        """Questions × repeats, for a criterion or for `overall`, their mean."""
        names = [criterion.name for criterion in self.evaluator.criteria]
        return self.scores[:, :, names.index(name)] if name in names else mean_along(self.scores, 2)

    @property
    def rightness(self) -> Floats:
        """A judge's `correctness` (`overall`, if the rubric has none), scaled to run from 0 to 1."""
        names = (criterion.name for criterion in self.evaluator.criteria)
        name = next((name for name in names if name.lower() == "correctness"), OVERALL)
        scale = self.evaluator.criteria[0]
        return (self.of(name) - scale.low) / (scale.high - scale.low)


@dataclass(frozen=True, kw_only=True)
class RunResults:
    """The first axis of every array is the question's position in the run; the second, the repeat."""

    run: Run
    versions: NDArray[np.int64]
    """Equal across runs for the same question with the same reference."""
    has_reference: Flags
    answers: Statuses
    cut_off: Flags
    to_redo: Flags
    """Cut off, and owed again under a higher limit. They count until they are replaced."""
    latency_seconds: Floats
    first_token_seconds: Floats
    completion_tokens: Floats
    grades: Sequence[Grades]
    lowest_share: float = 0
    """That any of its questions allows, asked yet or not. Loaded only for a run that may stop early."""

    @property
    def judges(self) -> list[Grades]:
        return [grades for grades in self.grades if grades.evaluator.judge and not grades.evaluator.settles]

    @property
    def checker(self) -> Grades | None:
        return next((grades for grades in self.grades if grades.evaluator.fills_accuracy), None)

    @property
    def tallies(self) -> Floats:
        """Questions × repeats × judges × TALLIES. The run must give shares."""
        return np.stack([judge.tallies for judge in self.judges], axis=2)

    @property
    def criteria(self) -> Sequence[Criterion]:
        """The rubric's. A run's judges all have the same one."""
        return self.run.judges[0].criteria if self.run.judges else ()

    @cached_property
    def counted(self) -> Flags:
        """The questions behind the judges' means. Those with no reference are apart, unless all are so."""
        return self.has_reference if self.has_reference.any() else ~self.has_reference

    @property
    def settler(self) -> Grades | None:
        return next((grades for grades in self.grades if grades.evaluator.settles), None)

    @cached_property
    def checked(self) -> Floats:
        """1 right, 0 wrong, NaN where the checker has not said."""
        return self.checker.of("correct") if self.checker else np.full(self.cut_off.shape, np.nan)

    @cached_property
    def marks(self) -> Floats:
        """The checker's; and where it cannot say, those of any model that settles them."""
        if not (self.settler and self.checker):
            return self.checked
        return np.where(self.checker.statuses.are(Status.ABSTAINED), self.settler.of("correct"), self.checked)

    def is_dealt_to(self, grades: Grades) -> Flags:
        """Questions × 1: whether the question is this evaluator's to grade."""
        deal, positions = self.run.deal, np.arange(len(self.versions))[:, None]
        return (
            np.isin(positions % len(deal), deal[grades.evaluator.id])
            if grades.evaluator.id in deal
            else positions >= 0
        )

    def is_done_by(self, grades: Grades, *statuses: Status) -> Flags:
        """Questions × repeats: whether its grade has one of these statuses, or none is due from it."""
        return grades.statuses.are(*statuses) | ~self.is_dealt_to(grades)

    def is_unscored_by(self, panel: Sequence[Grades], *ends: Status) -> Flags:
        """Questions × repeats: whether every grade that was due from these has come to such an end."""
        has_ended = np.any(
            [np.zeros_like(self.cut_off), *(each.statuses.are(*ends) for each in panel)], axis=0
        )
        is_over = [self.is_done_by(each, *ends) & ~each.statuses.are(Status.OK) for each in panel]
        return np.asarray(np.all([has_ended, *is_over], axis=0))

    @property
    def rightness(self) -> Floats:
        """The judges' mean `rightness` for each answer. The run must have a judge."""
        return mean_along(np.stack([judge.rightness for judge in self.judges], axis=2), 2)

    def grades_by(self, evaluator: RunEvaluator) -> Grades:
        return next(grades for grades in self.grades if grades.evaluator.id == evaluator.id)

    def panel_scores(self, name: str, judges: Sequence[Grades] | None = None) -> Floats:
        """Questions × repeats × judges."""
        tables = [judge.of(name) for judge in (self.judges if judges is None else judges)]
        return np.stack(tables, axis=2) if tables else np.full((*self.cut_off.shape, 1), np.nan)

    def by_question(
        self, name: str, judges: Sequence[Grades] | None = None, *, apart: bool = False
    ) -> Floats:
        """One figure a question: a criterion, `overall` or `accuracy`. `apart` gives the uncounted ones."""
        if name == ACCURACY:
            return mean_along(self.marks, 1)
        left_out = self.counted if apart else ~self.counted
        table = np.where(left_out[:, None, None], np.nan, self.panel_scores(name, judges))
        return dealt_question_means(table) if self.run.deal else question_means(table)


def alike_groups(results: Sequence[RunResults]) -> list[list[RunResults]]:
    """The runs, grouped so that those together have the same questions, references and evaluators."""
    groups: dict[object, list[RunResults]] = {}
    for each in results:
        setting = (np.sort(each.versions).tobytes(), frozenset(member.id for member in each.run.evaluators))
        groups.setdefault(setting, []).append(each)
    return list(groups.values())


def may_stop_early(run: Run) -> bool:
    return bool(run.batch.settings.get("until_decided"))


def load_results(db: Database, run: Run) -> RunResults:
    versions, has_reference = scores.question_arrays(db, run)
    codes, cut_off, to_redo, latency, first_token, tokens = scores.answer_arrays(db, run)
    return RunResults(
        run=run,
        versions=versions,
        has_reference=has_reference == 1,
        answers=Statuses(codes=codes),
        cut_off=cut_off == 1,
        to_redo=to_redo == 1,
        latency_seconds=latency,
        first_token_seconds=first_token,
        completion_tokens=tokens,
        grades=load_panel(db, run, run.evaluators),
        lowest_share=lowest_share(db, run) if run.gives_shares and may_stop_early(run) else 0,
    )


def load_grades(db: Database, run: Run, evaluator: RunEvaluator) -> Grades:
    return load_panel(db, run, [evaluator])[0]


def load_panel(
    db: Database, run: Run, evaluators: Sequence[RunEvaluator], only: Sequence[int] | None = None
) -> list[Grades]:
    """With `only`, the grades at other positions are left as if there were none."""
    tallied = [
        replace(each, criteria=[*each.criteria, *TALLIES]) if any(c.is_share for c in each.criteria) else each
        for each in evaluators
    ]
    panel = []
    for each, table in zip(evaluators, scores.grade_arrays(db, run, tallied, only), strict=True):
        codes, given, counts = np.split(table, [1, 1 + len(each.criteria)], axis=2)
        statuses = Statuses(codes=codes[:, :, 0])
        panel.append(Grades(evaluator=each, statuses=statuses, scores=given, tallies=counts))
    return panel
