"""The one score that runs are set side by side on, from the evaluators that they all share."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markscheme.analysis.results import ACCURACY, OVERALL, Flags, Grades, RunResults
from markscheme.analysis.statistics.means import Estimate, Floats, mean_along, rate_interval
from markscheme.analysis.summary import bounded_mean
from markscheme.core.errors import InputError
from markscheme.core.records import FINAL, Criterion, Status
from markscheme.database.batches import PlannedRun, Run


class UnlikeRuns(InputError):
    """These runs have too little in common to be ranked together."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Measure:
    name: str
    """`overall`, `accuracy`, a criterion of the judges, or a free evaluator's `name.score`."""
    scale: Criterion
    evaluator_ids: frozenset[int]
    is_judged: bool = False

    @property
    def span(self) -> float:
        return self.scale.high - self.scale.low

    @property
    def is_rate(self) -> bool:
        return self.name == ACCURACY

    @property
    def is_percentage(self) -> bool:
        return self.is_rate or self.scale.is_share

    def by_question(self, results: RunResults) -> Floats:
        if self.is_judged:
            return results.by_question(self.name, self._grades(results))
        return self.by_evaluator(results)[:, 0]

    def by_evaluator(self, results: RunResults) -> Floats:
        """Questions × evaluators. Unlike `by_question`, a row never moves when later questions come in."""
        if self.is_rate:
            return mean_along(results.marks, 1)[:, None]
        return np.stack([mean_along(g.of(self.scale.name), 1) for g in self._grades(results)], axis=1)

    def counted(self, results: RunResults) -> Flags:
        return results.counted if self.is_judged else np.ones_like(results.has_reference)

    def settled(self, results: RunResults) -> Flags:
        """The questions whose score, or lack of one, no resume will change."""
        is_final = results.answers.are(*FINAL) & ~results.to_redo
        for grades in self._grades(results):
            is_final &= results.is_done_by(grades, *FINAL) | ~results.answers.are(Status.OK)
        return np.asarray(is_final.all(axis=1))

    def left_out(self, results: RunResults) -> Flags:
        """Questions × repeats: the answers that have ended with no score."""
        ends = (Status.FAILED, Status.REJECTED, Status.ABSTAINED)
        is_unscored = results.is_unscored_by(self._grades(results), *ends)
        return np.asarray(results.answers.are(*ends, Status.MISSING) | is_unscored)

    def mean(self, results: RunResults, among: Sequence[int] | Flags) -> Estimate | None:
        """Over the questions at these positions."""
        if self.is_rate:
            return rate_interval(results.marks[among])
        return bounded_mean(self.by_question(results)[among], self.scale)

    def _grades(self, results: RunResults) -> list[Grades]:
        shared = (grades for grades in results.grades if grades.evaluator.id in self.evaluator_ids)
        if self.is_rate:
            return [
                *(grades for grades in shared if grades.evaluator.fills_accuracy),
                *filter(None, [results.settler]),
            ]
        return sorted(shared, key=lambda grades: grades.evaluator.id)


def shared_measures(runs: Sequence[PlannedRun]) -> dict[str, Measure]:
    """Every score that all these runs were given in the same way, by name."""
    ids = frozenset.intersection(*(frozenset(member.id for member in run.evaluators) for run in runs))
    measures = []
    if judges := [judge for judge in runs[0].judges if judge.id in ids]:
        criteria, panel = judges[0].criteria, frozenset(judge.id for judge in judges)
        overall = Criterion(
            name=OVERALL,
            low=sum(criterion.low for criterion in criteria) / len(criteria),
            high=sum(criterion.high for criterion in criteria) / len(criteria),
        )
        measures += [
            Measure(name=scale.name, scale=scale, evaluator_ids=panel, is_judged=True)
            for scale in (criteria if runs[0].gives_shares else (overall, *criteria))
        ]
    checkers = [run.checker for run in runs if run.checker]
    # Two versions of one checker may be compared, and the comparison says that they differ.
    if len(checkers) == len(runs) and len({c.spec.get("target", c.name) for c in checkers}) == 1:
        versions = frozenset(checker.id for checker in checkers)
        measures.append(Measure(name=ACCURACY, scale=Criterion(name="correct"), evaluator_ids=versions))
    measures += [
        Measure(name=f"{member.name}.{scale.name}", scale=scale, evaluator_ids=frozenset([member.id]))
        for member in runs[0].evaluators
        if member.id in ids and not member.judge
        for scale in member.criteria
        if not (member.fills_accuracy and scale.name == "correct")
    ]
    return {measure.name: measure for measure in measures}


def headline_name(runs: Sequence[PlannedRun]) -> str:
    """Of the judges' score: the share that they give, or else the mean of their criteria."""
    judged = [run for run in runs if run.judges]
    return judged[0].judges[0].criteria[0].name if judged and all(r.gives_shares for r in judged) else OVERALL


def usual_measure(runs: Sequence[PlannedRun]) -> Measure | None:
    """The one that a race goes by, if the runs share it."""
    return shared_measures(runs).get(headline_name(runs) if any(run.judges for run in runs) else ACCURACY)


def choose_measure(runs: Sequence[Run], name: str | None = None) -> Measure:
    """By default the judges' overall score, or accuracy where no run has a judge."""
    measures, headline = shared_measures(runs), headline_name(runs)
    name = name or (OVERALL if any(run.judges for run in runs) else ACCURACY)
    name = headline if name == OVERALL else name
    if name in measures:
        return measures[name]
    of_judges = {OVERALL, *(c.name for run in runs for judge in run.judges for c in judge.criteria)}
    if name in of_judges and headline not in measures and any(run.judges for run in runs):
        otherwise = " Or compare them with --by accuracy." if ACCURACY in measures else ""
        raise UnlikeRuns(_offer_to_regrade(runs) + otherwise)
    if name == ACCURACY and any(run.checker for run in runs):
        markers = ", ".join(f"run {run.id} by {run.checker.name if run.checker else 'none'}" for run in runs)
        raise UnlikeRuns(
            f"These runs were marked by different checkers: {markers}. Name runs that share one."
        )
    choices = f"Choose from {', '.join(measures)}" if measures else "Name runs that were graded alike"
    raise UnlikeRuns(f"There is no score {name!r} that every one of these runs has. {choices}.")


def _offer_to_regrade(runs: Sequence[Run]) -> str:
    latest = max((run for run in runs if run.judges), key=lambda run: run.id)
    wanted = latest.judges[0]
    commands = {}
    for run in runs:
        if wanted.id not in {judge.id for judge in run.judges}:
            panel = ",".join(dict.fromkeys(judge.name for judge in (*run.judges, wanted)))
            # Runs that are decided together can only be changed together.
            is_raced = run.batch.settings.get("until_decided")
            ids = [r.id for r in runs if r.batch.id == run.batch.id] if is_raced else [run.id]
            named = ",".join(map(str, ids))
            command = f"markscheme run --resume --run {named} --evaluator-models {shlex.quote(panel)}"
            is_other_rubric = run.judges and run.rubrics != latest.rubrics
            commands[named] = command + (
                f" --evaluation-prompt RUBRIC_OF_RUN_{latest.id}" if is_other_rubric else ""
            )
            if run.gives_shares != latest.gives_shares:
                commands[named] = f"{command} --marking {'scheme' if latest.gives_shares else 'rubric'}"
    return (
        f"Runs {', '.join(str(run.id) for run in runs)} share no judge (the same model with the same "
        "rubric), so a gap between them could be the judges' leniency. To grade the stored answers again, "
        f"which buys only the missing grades: {'; '.join(f'`{command}`' for command in commands.values())}."
    )


def read_amount(text: str, flag: str) -> tuple[float, bool]:
    """A number or a percentage from the command line: its value, and whether it was a percentage."""
    number = text.strip().removesuffix("%")
    try:
        value = float(number)
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise InputError(f"{flag} is {text!r}. Give a number such as 7.5, or a percentage such as 80%.")
    return (value, False) if number == text.strip() else (value / 100, True)
