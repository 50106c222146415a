"""Runs that may stop early: who is beaten and when, and intervals that hold wherever they stopped."""

import dataclasses
import math
import sys
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from markscheme.analysis.measures import Measure, headline_name, shared_measures
from markscheme.analysis.results import ACCURACY, Flags, RunResults
from markscheme.analysis.statistics.betting import BettingSequence
from markscheme.analysis.statistics.means import ALPHA, Estimate, Floats, mean_along, present
from markscheme.analysis.summary import RunSummary
from markscheme.core.records import Criterion
from markscheme.database import Database, changes
from markscheme.database.batches import Run
from markscheme.database.questions import file_order


def pair_sequence(measure: Measure, runs: int, lowest_share: float = 0) -> BettingSequence:
    """For one pair among so many runs, which all share the chance of a false winner."""
    return BettingSequence(
        span=measure.scale.high - lowest_score(measure.scale, lowest_share), alpha=ALPHA / math.comb(runs, 2)
    )


def paired_differences(first: Floats, second: Floats) -> Floats:
    """From two tables of questions × evaluators. Leniency cancels, since each judge is set against itself."""
    return mean_along(first - second, -1)


def leading(flags: Flags) -> int:
    """How many are true before the first that is not."""
    return len(flags) if flags.all() else int(flags.argmin())


def is_one_draw(db: Database, run: Run) -> bool:
    """Whether the questions are still in the order that one shuffle gave them, with none added since."""
    return file_order(db, run) == changes.asking_order(run.question_count, run.batch.seed)


class Race:
    """A batch's runs, question by question in the order of the draw. A beaten run takes no further part."""

    def __init__(self, measure: Measure, runs: Sequence[Run], lowest_share: float = 0) -> None:
        self.position = 0
        self.ends = {run.id: run.horizon for run in runs if run.horizon is not None}
        """By run: how many questions it needed, once that is known."""
        self._ids = [run.id for run in runs]
        self._pairs = {
            pair: pair_sequence(measure, len(runs), lowest_share) for pair in combinations(self._ids, 2)
        }

    def limit(self, run: int) -> int:
        """How many of its questions are worth buying, as things stand."""
        return self.ends.get(run, sys.maxsize)

    def advance(self, tables: Mapping[int, Floats], ready: Mapping[int, int]) -> None:
        """Go on until a contender's next question is not among its first `ready` ones."""
        while len(left := self._contenders()) > 1 and all(self.position < ready[run] for run in left):
            scores, beaten = np.array([tables[run][self.position] for run in left]), set()
            gaps = paired_differences(scores[:, None], scores[None]).tolist()
            for a, b in combinations(range(len(left)), 2):
                sequence = self._pairs[left[a], left[b]]
                sequence.add(gaps[a][b])
                if sequence.winner is not None:
                    beaten.add(left[a if sequence.winner else b])
            self.position += 1
            self.ends |= dict.fromkeys(beaten, self.position)
        if len(left) == 1:
            self.ends.setdefault(left[0], self.position)

    def _contenders(self) -> list[int]:
        return [run for run in self._ids if self.position < self.ends.get(run, math.inf)]


def anytime_mean(values: Floats, scale: Criterion, lowest_share: float = 0) -> Estimate | None:
    """A mean of values in the order of the draw, with an interval that holds wherever they stop."""
    lowest = lowest_score(scale, lowest_share)
    middle = (lowest + scale.high) / 2
    sequence = BettingSequence(span=scale.high - middle)
    # Taking off a judge's leniency can carry a score just past the end of its scale.
    for value in np.clip(present(values), lowest, scale.high).tolist():
        sequence.add(value - middle)
    if (found := sequence.interval()) is None:
        return None
    mean = float(np.clip(present(values).mean(), scale.low, scale.high))
    if found.low is None or found.high is None:
        return Estimate(mean, None, None, found.count)
    low = min(max(found.low + middle, scale.low), mean)
    return Estimate(mean, low, max(found.high + middle, mean), found.count)


def lowest_score(scale: Criterion, lowest_share: float) -> float:
    """A bet is sound only within the true bounds, and penalties can take a share far below its scale."""
    return lowest_share if scale.is_share else scale.low


def with_anytime_means(results: RunResults, summary: RunSummary) -> RunSummary:
    """The same figures, with a decided run's t and Wilson intervals replaced by betting ones."""
    if results.run.horizon is None:
        return summary
    means = {
        name: anytime_mean(measure.by_question(results), measure.scale, results.lowest_share)
        for name, measure in shared_measures([results.run]).items()
    }
    return dataclasses.replace(
        summary,
        overall=means.get(headline_name([results.run])),
        accuracy=means.get(ACCURACY),
        criteria={name: means[name] for name in summary.criteria},
        other_scores={name: means[name] for name in summary.other_scores},
    )
