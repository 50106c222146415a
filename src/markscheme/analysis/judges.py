"""The judges' report card: how they agree with each other and with the checker, and what they cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from markscheme.analysis.breakdowns import Record, spelt_out
from markscheme.analysis.results import OVERALL, PASS_MARK, RunResults, alike_groups
from markscheme.analysis.statistics.agreement import krippendorff_alpha, self_preference
from markscheme.analysis.statistics.means import Estimate, Floats, judge_offsets, rate_interval
from markscheme.analysis.summary import RunSummary, total_cost
from markscheme.core.records import FAILURES, Status
from markscheme.database.batches import RunEvaluator


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeCard:
    evaluator: str
    graded: int
    failed: int
    leniency: float | None
    """Points of `overall` above the panel's mean. None if no other judge graded the same answers."""
    checker_agreement: Estimate | None
    passed_wrong: int
    failed_right: int
    """These two go by the checker's marks."""
    self_preference: Estimate | None
    is_a_student: bool
    cost_usd: float | None

    @property
    def failure_rate(self) -> float | None:
        return self.failed / (self.graded + self.failed) if self.graded + self.failed else None


@dataclass(frozen=True, slots=True, kw_only=True)
class PanelCard:
    """One set of judges, over all the runs in which they graded one set of questions."""

    run_ids: Sequence[int]
    agreement: Estimate | None
    """Krippendorff's alpha on `overall`."""
    judges: Sequence[JudgeCard]
    is_dealt_singly: bool = False


def report_cards(results: Sequence[RunResults], summaries: Sequence[RunSummary]) -> list[PanelCard]:
    by_run = {summary.run.id: summary for summary in summaries}
    return [
        _panel_card(group, [by_run[each.run.id] for each in group])
        for group in alike_groups(results)
        if group[0].judges
    ]


def card_records(cards: Sequence[PanelCard]) -> Iterator[Record]:
    for card in cards:
        for judge in card.judges:
            yield {
                "runs": " ".join(map(str, card.run_ids)),
                "evaluator": judge.evaluator,
                "evaluations": judge.graded,
                "failed_evaluations": judge.failed,
                "failure_rate": judge.failure_rate,
                "leniency": judge.leniency,
                **spelt_out("checker_agreement", judge.checker_agreement),
                "passed_wrong": judge.passed_wrong if judge.checker_agreement else None,
                "failed_right": judge.failed_right if judge.checker_agreement else None,
                **spelt_out("self_preference", judge.self_preference),
                **spelt_out("panel_agreement", card.agreement),
                "cost_usd": judge.cost_usd,
            }


def _panel_card(group: Sequence[RunResults], summaries: Sequence[RunSummary]) -> PanelCard:
    panel = group[0].run.judges
    grades = [[each.grades_by(judge) for judge in panel] for each in group]
    # Both are runs × questions × repeats × judges.
    overall = _aligned(group, [r.panel_scores(OVERALL, g) for r, g in zip(group, grades, strict=True)])
    rightness = _aligned(group, [np.stack([judge.rightness for judge in g], axis=2) for g in grades])
    marks = _aligned(group, [each.checked[:, :, None] for each in group])[..., 0]
    answers = overall.reshape(-1, len(panel))
    offsets, is_graded = judge_offsets(answers), ~np.isnan(answers)
    is_compared = is_graded[is_graded.sum(axis=1) > 1].any(axis=0)
    cards = []
    for place, judge in enumerate(panel):
        is_own = [_model_of(each.run.student.name) == _model_of(_name_of(judge)) for each in group]
        is_measurable = any(is_own) and not all(is_own) and len(panel) > 1
        favour = self_preference(overall, judge=place, own=is_own) if is_measurable else None
        passes, is_known = rightness[..., place] >= PASS_MARK, ~np.isnan(rightness[..., place] + marks)
        is_right = marks >= PASS_MARK
        cards.append(
            JudgeCard(
                evaluator=judge.name,
                graded=sum(g[place].statuses.count(Status.OK) for g in grades),
                failed=sum(g[place].statuses.count(*FAILURES) for g in grades),
                leniency=float(offsets[place]) if is_compared[place] else None,
                checker_agreement=rate_interval(_by_question(np.where(is_known, passes == is_right, np.nan))),
                passed_wrong=int((is_known & passes & ~is_right).sum()),
                failed_right=int((is_known & ~passes & is_right).sum()),
                self_preference=favour,
                is_a_student=any(is_own),
                cost_usd=cost_of_judge(judge, summaries),
            )
        )
    return PanelCard(
        run_ids=[each.run.id for each in group],
        agreement=krippendorff_alpha(_by_question(overall)) if len(panel) > 1 else None,
        judges=cards,
        is_dealt_singly=group[0].run.judges_per_answer == 1 and not is_compared.any(),
    )


def cost_of_judge(judge: RunEvaluator, summaries: Sequence[RunSummary]) -> float | None:
    """Costs are kept by model, so two judges that differ only in effort cannot be told apart."""
    model = _name_of(judge)
    if any(_name_of(other) == model and other.id != judge.id for other in summaries[0].run.paid):
        return None
    spending = (part for summary in summaries for part in summary.spending)
    return total_cost(part for part in spending if (part.role, part.model) == ("evaluator", model))


def _aligned(group: Sequence[RunResults], tables: Sequence[Floats]) -> Floats:
    """Each run's questions × repeats × values in one order of questions, padded to the most repeats."""
    questions, _, values = tables[0].shape
    stacked = np.full((len(tables), questions, max(table.shape[1] for table in tables), values), np.nan)
    for place, (results, table) in enumerate(zip(group, tables, strict=True)):
        stacked[place, :, : table.shape[1]] = table[np.argsort(results.versions)]
    return stacked


def _by_question(table: Floats) -> Floats:
    """From runs × questions × repeats (× judges) to questions × answers (× judges)."""
    runs, questions, repeats, *rest = table.shape
    return np.swapaxes(table, 0, 1).reshape(questions, runs * repeats, *rest)


def _name_of(judge: RunEvaluator) -> str:
    return judge.judge.name if judge.judge else judge.name


def _model_of(name: str) -> str:
    """`openai/gpt-4o` and `openai:gpt-4o` are one model, whoever serves it."""
    name = name.lower().removesuffix(":free")
    return name.rpartition("/")[2] if "/" in name else name.partition(":")[2] or name
