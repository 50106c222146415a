"""A tool-call run's figures by the length of the chain, and where each chain first went wrong."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from markscheme.analysis.breakdowns import Record
from markscheme.analysis.results import Flags, RunResults
from markscheme.analysis.statistics.means import Estimate, Floats, mean_along, present, rate_interval
from markscheme.core.records import NANO, Status
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.database.ledger import CostState
from markscheme.database.questions import group_labels
from markscheme.database.spending import load_attempts
from markscheme.features.chains.tool_calls import TECHNIQUES

MARKER = "tool_chain"


@dataclass(frozen=True, slots=True, kw_only=True)
class ChainFigures:
    """Over some of a run's finished chains. A failed one is in none of these."""

    chains: int
    accuracy: Estimate | None
    prefix: float | None
    tool_order: float | None
    arguments: float | None
    seconds: float | None
    cost_usd: float | None
    """These two are means for one chain, over all its turns."""


def technique_of(run: Run) -> str | None:
    """None for a run of any other kind."""
    return next((name for name, kind in TECHNIQUES.items() if kind == run.task.get("kind")), None)


class Chains:
    def __init__(self, db: Database, results: RunResults) -> None:
        self.run, self._results = results.run, results
        self._lengths = np.array([int(label) for label in group_labels(db, self.run, "length")])
        self._grades = next(grades for grades in results.grades if grades.evaluator.name == MARKER)
        self._costs = _cost_by_position(db, self.run)

    @property
    def lengths(self) -> list[int]:
        return sorted(set(self._lengths.tolist()))

    def figures(self, lengths: Sequence[int]) -> ChainFigures:
        among: Flags = np.isin(self._lengths, lengths)
        is_answered = self._results.answers.are(Status.OK)
        # Costs are kept by question, so a question counts once all its repeats are finished.
        spent = self._costs[among & is_answered.all(axis=1)]
        is_priced = spent.size and not np.isnan(spent).any()
        return ChainFigures(
            chains=int(is_answered[among].sum()),
            accuracy=rate_interval(self._results.marks[among]),
            prefix=_mean(self._grades.of("prefix")[among]),
            tool_order=_mean(self._grades.of("tool_order")[among]),
            arguments=_mean(self._grades.of("arguments")[among]),
            seconds=_mean(self._results.latency_seconds[among]),
            cost_usd=float(spent.mean()) / self.run.batch.repeats if is_priced else None,
        )


def chain_records(db: Database, run: Run, positions: Collection[int]) -> Iterator[Record]:
    """Each marked chain: its scores, its `length`, and its `first_wrong` call if it has one."""
    for grade in transcripts.grade_records(db, run, positions):
        if grade["evaluator"] == MARKER and grade["status"] == Status.OK:
            yield {
                **{name: grade[name] for name in ("run", "question_id", "repeat")},
                "technique": technique_of(run),
                **grade["scores"],
                **grade["detail"],
            }


def _mean(table: Floats) -> float | None:
    known = present(mean_along(table, 1))
    return float(known.mean()) if known.size else None


def _cost_by_position(db: Database, run: Run) -> Floats:
    """The student's, in dollars. NaN where any reply's is unknown."""
    nano: dict[int, float] = defaultdict(float)
    for attempt in load_attempts(db, run, run.question_count):
        if attempt.role == "student" and attempt.state in (CostState.SETTLED, CostState.REPORTED):
            nano[attempt.position] += np.nan if attempt.cost_nano is None else attempt.cost_nano
    return np.array([nano.get(position, np.nan) / NANO for position in range(run.question_count)])
