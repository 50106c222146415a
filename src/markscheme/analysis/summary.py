"""One run's headline figures, cost and state: the same on the screen, in reports and in the web app."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from markscheme.analysis.doubted_judges import DoubtedJudge, doubted_judges
from markscheme.analysis.results import OVERALL, RunResults, load_results
from markscheme.analysis.statistics.means import (
    Estimate,
    Floats,
    mean_along,
    mean_interval,
    pass_all_k,
    pass_at_k,
    present,
    rate_interval,
)
from markscheme.core.records import FAILURES, FINAL, NANO, STUDENT, Criterion, Status
from markscheme.core.text import dollars
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.locks import is_running
from markscheme.database.spending import Spending, load_spending


@dataclass(frozen=True, slots=True, kw_only=True)
class Total:
    """Marks added up over the marked questions, each a mean of its repeats and judges."""

    awarded: float
    available: float
    unfounded: int
    """Awards whose evidence is not in the answer."""

    def __str__(self) -> str:
        return out_of(self.awarded, self.available)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSummary:
    run: Run
    expected_answers: int
    answered: int
    failed_answers: int
    """Whether for good or for now. None of them is in any mean."""
    rejected_answers: int
    missing_answers: int
    """Those that a file of recorded answers lacks. They are in no mean either."""
    cut_off: int
    expected_evaluations: int
    """Judges' grades, one of each answer that is stored or still to come."""
    graded: int
    failed_evaluations: int
    rejected_evaluations: int
    owed: int
    """Answers and grades, the free ones included."""

    criteria: Mapping[str, Estimate | None]
    overall: Estimate | None
    total: Total | None
    """Where `overall` is a share of the marks."""
    overall_unreferenced: Estimate | None
    """Questions judged with no reference, where the run also has some with one."""
    is_unreferenced: bool
    """No question has a reference."""
    doubted_judges: Sequence[DoubtedJudge]
    unjudged: int
    """Stored answers on which every judge failed."""
    accuracy: Estimate | None
    cannot_say: int
    unmarked: int
    """Stored answers on which the checker failed, or cannot say."""
    settled: int
    """Those that it left to a model, whose marks are in the accuracy."""
    pass_at_k: Estimate | None
    pass_all_k: Estimate | None
    """These two are for k = the repeats, where there are several."""
    other_scores: Mapping[str, Estimate | None]
    """Whatever else the free evaluators give."""

    latency_median: float | None
    latency_p95: float | None
    first_token_median: float | None
    tokens_per_second: float | None
    spending: Sequence[Spending]
    student_cost_usd: float | None
    """What its answers cost, here or wherever they were made."""
    cost_per_correct: float | None
    """The student's own cost, without the grading."""

    @property
    def has_only_failures(self) -> bool:
        return bool(self.failed_answers and not self.answered)

    @property
    def cost_usd(self) -> float | None:
        return total_cost(self.spending)


def summarise_run(db: Database, run: Run) -> RunSummary:
    return summarise(load_results(db, run), load_spending(db, run))


def summarise(results: RunResults, spending: Sequence[Spending]) -> RunSummary:
    run, answers, judges, checker = results.run, results.answers, results.judges, results.checker
    is_due = (np.arange(run.question_count) < run.end)[:, None]
    is_answered = answers.are(Status.OK)
    is_to_come = is_due & (~answers.are(*FINAL) | results.to_redo)
    is_gradable, paid = (
        is_answered | is_to_come,
        [grades for grades in results.grades if grades.evaluator.judge],
    )
    ungraded = sum(
        int((is_due & is_answered & ~is_to_come & ~results.is_done_by(grades, *FINAL)).sum())
        for grades in results.grades
    )
    settled = present(results.marks).size - present(results.checked).size
    accuracy, repeats = rate_interval(results.marks), run.batch.repeats
    student_cost = total_cost(part for part in spending if part.role == STUDENT)
    # Answers that the checker could not mark were paid for too, so they count at the marked ones' rate.
    right = accuracy.value * int(is_answered.sum()) if accuracy else 0
    timed = results.completion_tokens + results.latency_seconds >= 0
    seconds = float(results.latency_seconds[timed].sum())
    scale = results.criteria[0] if results.criteria else Criterion(name="")
    return RunSummary(
        run=run,
        expected_answers=int((is_due | answers.are(*FINAL)).sum()),
        answered=int(is_answered.sum()),
        failed_answers=answers.count(*FAILURES),
        rejected_answers=answers.count(Status.REJECTED),
        missing_answers=answers.count(Status.MISSING),
        cut_off=int(results.cut_off.sum()),
        expected_evaluations=sum(
            int((is_gradable & (results.is_dealt_to(j) | j.statuses.are(Status.OK))).sum()) for j in judges
        ),
        graded=sum(judge.statuses.count(Status.OK) for judge in judges),
        failed_evaluations=sum(judge.statuses.count(*FAILURES) for judge in paid),
        rejected_evaluations=sum(judge.statuses.count(Status.REJECTED) for judge in paid),
        owed=int(is_to_come.sum()) * (1 + len(run.graders_at(0))) + ungraded,
        criteria={c.name: bounded_mean(results.by_question(c.name), c) for c in results.criteria},
        overall=bounded_mean(results.by_question(OVERALL), scale),
        total=_total(results) if run.gives_shares else None,
        overall_unreferenced=bounded_mean(results.by_question(OVERALL, apart=True), scale),
        is_unreferenced=not results.has_reference.any(),
        doubted_judges=doubted_judges(results),
        unjudged=int(results.is_unscored_by(judges, *FAILURES).sum()),
        accuracy=accuracy,
        unmarked=checker.statuses.count(Status.ABSTAINED, *FAILURES) - settled if checker else 0,
        settled=settled,
        cannot_say=checker.statuses.count(Status.ABSTAINED) - settled if checker else 0,
        pass_at_k=pass_at_k(results.marks, repeats) if repeats > 1 else None,
        pass_all_k=pass_all_k(results.marks, repeats) if repeats > 1 else None,
        other_scores=_other_scores(results),
        latency_median=_percentile(results.latency_seconds, 50),
        latency_p95=_percentile(results.latency_seconds, 95),
        first_token_median=_percentile(results.first_token_seconds, 50),
        tokens_per_second=float(results.completion_tokens[timed].sum()) / seconds if seconds else None,
        spending=[part for part in spending if part.is_spent],
        student_cost_usd=student_cost,
        cost_per_correct=student_cost / right if right and student_cost is not None else None,
    )


def bounded_mean(values: Floats, scale: Criterion) -> Estimate | None:
    estimate = mean_interval(values)
    return estimate and estimate.within(scale.low, scale.high)


def bounded_gap(gap: Estimate, scale: Criterion, *scores: Floats) -> Estimate:
    """No wider than the scale; or than the scores, which a penalty or a judge's leniency can carry off it."""
    widest = float(np.ptp(np.concatenate([[scale.low, scale.high], *map(present, scores)])))
    return gap.within(-widest, widest)


def in_marks(marks: float) -> str:
    """'54', or as a mean of two judges, '54.5'."""
    return f"{marks:z,.2f}".rstrip("0").rstrip(".")


def out_of(awarded: float, available: float) -> str:
    return f"{in_marks(awarded)} of {in_marks(available)}"


def _total(results: RunResults) -> Total | None:
    tallies = results.tallies
    awarded, available, _ = np.nansum(mean_along(mean_along(tallies, 2), 1), axis=0).tolist()
    unfounded = int(np.nansum(tallies[..., 2]))
    return Total(awarded=awarded, available=available, unfounded=unfounded) if available else None


def _other_scores(results: RunResults) -> dict[str, Estimate | None]:
    scores: dict[str, Estimate | None] = {}
    for grades in results.grades:
        evaluator = grades.evaluator
        for criterion in () if evaluator.judge else evaluator.criteria:
            if evaluator.fills_accuracy and criterion.name == "correct":
                continue
            table = grades.of(criterion.name)
            is_rate = (criterion.low, criterion.high) == (0, 1) and np.isin(present(table), (0, 1)).all()
            estimate = rate_interval(table) if is_rate else bounded_mean(mean_along(table, 1), criterion)
            scores[f"{evaluator.name}.{criterion.name}"] = estimate
    return scores


def _percentile(values: Floats, percent: float) -> float | None:
    known = present(values)
    return float(np.percentile(known, percent)) if known.size else None


class RunState(StrEnum):
    RUNNING = "running"
    UNFINISHED = "unfinished"
    PILOTED = "piloted"
    DECIDED = "decided"
    COMPLETE = "complete"


def is_a_pilot(run: Run) -> bool:
    """Whether it ends before its last question, though no decision stopped it."""
    return run.horizon is None and run.end < run.question_count


def state_of(db: Database, summary: RunSummary) -> RunState:
    run = summary.run
    if summary.owed:
        return RunState.RUNNING if is_running(db, run.batch.id) else RunState.UNFINISHED
    if run.horizon is not None:
        return RunState.DECIDED
    return RunState.PILOTED if is_a_pilot(run) else RunState.COMPLETE


def total_cost(spending: Iterable[Spending]) -> float | None:
    amounts = [part.cost_usd for part in spending]
    return None if None in amounts else round(sum(filter(None, amounts)), 9)


def describe_cost(spending: Iterable[Spending]) -> str:
    """'$0.12', 'unknown', or where only some of it is known, 'over $0.12'."""
    parts = list(spending)
    known = sum(part.known_usd for part in parts)
    return f"over {dollars(known)}" if total_cost(parts) is None and known else dollars(total_cost(parts))


def describe_spent(spending: Iterable[Spending], cap_nano: int | None) -> str:
    """'spent $0.12 of $1.00, and up to $0.07 forfeited on lost replies'."""
    parts = list(spending)
    of_cap = "" if cap_nano is None else f" of {dollars(cap_nano / NANO)}"
    lost = sum(part.possibly_billed_usd for part in parts)
    own = [part for part in parts if part.is_of_an_application and cap_nano is not None]
    said = [f"spent {describe_cost(part for part in parts if part not in own)}{of_cap}"]
    if lost:
        said.append(f"up to {dollars(lost)} forfeited on lost replies")
    if own:
        amount = describe_cost(own).replace("unknown", "an unknown amount")
        said.append(f"outside the cap {amount} on your application")
    return ", and ".join(said)
