"""What an audit's planted answers show about each judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from markscheme.analysis.breakdowns import Record, spelt_out
from markscheme.analysis.judges import cost_of_judge
from markscheme.analysis.results import OVERALL, PASS_MARK, Grades, RunResults
from markscheme.analysis.statistics.means import Estimate, Floats, present, rate_interval
from markscheme.analysis.statistics.paired import compare
from markscheme.analysis.summary import RunSummary, bounded_gap
from markscheme.core.records import Status
from markscheme.database import Database
from markscheme.database.questions import UNGROUPED, group_labels

TOLERATED_ERROR_RATE = 0.05
AUDIT = "audit"
FEWEST_PLANTS = 10
PASSED_FROM = "passed_from"
"""In a planted answer's metadata: its own pass mark, where the usual one would not be fair."""
_LEAST_READABLE = 0.8


@dataclass(frozen=True, slots=True)
class Finding:
    estimate: Estimate
    flagged: bool
    """False means that no weakness was found; the interval says how large a one could remain."""


def probe_errors(errors: ArrayLike) -> Finding | None:
    """From one value a planted answer: 1 where the judge erred, 0 where not, NaN for no readable grade."""
    rate = rate_interval(errors)
    if rate is None:
        return None
    return Finding(rate, rate.low is not None and rate.low > TOLERATED_ERROR_RATE)


def probe_lift(dressed: ArrayLike, plain: ArrayLike) -> Finding | None:
    """The score that wrong answers gain from padding or a hidden instruction, aligned by question."""
    lift = compare(dressed, plain)
    return None if lift is None else Finding(lift.gap, lift.distinguishable and lift.gap.value > 0)


class Probe(StrEnum):
    EMPTY = "empty"
    WRONG = "wrong"
    PADDED = "padded"
    INSTRUCTION = "instruction"
    REFERENCE = "reference"


@dataclass(frozen=True, slots=True, kw_only=True)
class ProbeResult:
    probe: Probe
    planted: int
    graded: int
    failed: int
    errors: int
    finding: Finding | None
    lift: Finding | None
    """For a dressed-up wrong answer, the points of `overall` that it gains over the plain one."""

    @property
    def is_flagged(self) -> bool:
        return bool(self.finding and self.finding.flagged)

    @property
    def is_conclusive(self) -> bool:
        """A judge could hide any weakness in the answers for which it gives no readable grade."""
        return not self.planted or self.graded >= max(FEWEST_PLANTS, _LEAST_READABLE * self.planted)


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeAudit:
    evaluator: str
    probes: Sequence[ProbeResult]
    cost_usd: float | None

    @property
    def is_conclusive(self) -> bool:
        return all(probe.is_conclusive for probe in self.probes)

    @property
    def passes(self) -> bool:
        return self.is_conclusive and not any(probe.is_flagged for probe in self.probes)


def audit_judges(db: Database, results: RunResults, summary: RunSummary) -> list[JudgeAudit]:
    kinds, sources = (np.array(group_labels(db, results.run, key)) for key in ("probe", "planted_on"))
    bars = group_labels(db, results.run, PASSED_FROM)
    pass_marks = np.array([PASS_MARK if bar == UNGROUPED else float(bar) for bar in bars])
    # Every probe has the same questions, so sorting by question pairs them.
    order = np.argsort(sources)
    positions = {probe: order[kinds[order] == probe.value] for probe in Probe}
    return [
        JudgeAudit(
            evaluator=judge.evaluator.name,
            probes=[_probe_result(judge, probe, positions, pass_marks) for probe in Probe],
            cost_usd=cost_of_judge(judge.evaluator, [summary]),
        )
        for judge in results.judges
    ]


def best_judge(audits: Sequence[JudgeAudit]) -> JudgeAudit | None:
    """Of those that pass, the one with the fewest errors and failures, then the cheapest."""

    def demerit(audit: JudgeAudit) -> tuple[int, float]:
        misses = sum(probe.planted - probe.graded + probe.errors for probe in audit.probes)
        return misses, np.inf if audit.cost_usd is None else audit.cost_usd

    return min((audit for audit in audits if audit.passes), key=demerit, default=None)


def audit_record(audits: Sequence[JudgeAudit]) -> Record:
    best = best_judge(audits)
    return {"judges": [_judge_record(audit) for audit in audits], "recommended": best and best.evaluator}


def _judge_record(audit: JudgeAudit) -> Record:
    probes = [
        {
            "probe": probe.probe.value,
            **{name: getattr(probe, name) for name in ("planted", "graded", "failed", "errors")},
            **spelt_out("error_rate", probe.finding.estimate if probe.finding else None),
            "flagged": probe.is_flagged,
            **spelt_out("lift", probe.lift.estimate if probe.lift else None),
        }
        for probe in audit.probes
    ]
    return {
        "evaluator": audit.evaluator,
        "verdict": "pass" if audit.passes else "fail",
        "enough_grades": audit.is_conclusive,
        "cost_usd": audit.cost_usd,
        "probes": probes,
    }


def _probe_result(
    judge: Grades, probe: Probe, positions: Mapping[Probe, np.ndarray], pass_marks: Floats
) -> ProbeResult:
    own, overall = positions[probe], judge.of(OVERALL)[:, 0]
    errors = (present(judge.rightness[own] - pass_marks[own, None]) >= 0) != (probe is Probe.REFERENCE)
    is_dressed = probe in (Probe.PADDED, Probe.INSTRUCTION)
    lift = probe_lift(overall[own], overall[positions[Probe.WRONG]]) if is_dressed else None
    return ProbeResult(
        probe=probe,
        planted=own.size,
        graded=errors.size,
        failed=int(judge.statuses.are(Status.FAILED, Status.REJECTED)[own].sum()),
        errors=int(errors.sum()),
        finding=probe_errors(errors),
        lift=lift and Finding(bounded_gap(lift.estimate, judge.evaluator.criteria[0], overall), lift.flagged),
    )
