"""Runs compared on what they share: a leaderboard, and the gap between every pair."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from markscheme.analysis import sequential
from markscheme.analysis.measures import Measure, UnlikeRuns, choose_measure
from markscheme.analysis.results import RunResults, may_stop_early
from markscheme.analysis.statistics.means import ALPHA, Estimate, Floats, present
from markscheme.analysis.statistics.paired import (
    compare_pairs,
    deciding_interval,
    frontier,
    left_out,
    questions_needed,
    rank_ranges,
)
from markscheme.analysis.summary import RunSummary, bounded_gap
from markscheme.analysis.tables import Analysis
from markscheme.core.records import Criterion
from markscheme.core.text import printable
from markscheme.database.batches import Run, list_runs

_LONGEST_NAME = 60


@dataclass(kw_only=True, eq=False)
class Entry:
    """One run's line on the leaderboard."""

    name: str
    """Its label, cut if it is very long, and with its id where another run has the same."""
    results: RunResults
    summary: RunSummary
    positions: NDArray[np.intp]
    """Where each of the comparison's questions is in this run."""
    scores: Floats
    """One for each of the comparison's questions."""
    score: Estimate | None
    left_out: int
    """Finished answers that have no score: they or their grades failed, or the checker cannot say."""
    ranks: tuple[int, int] = (1, 1)
    """The best and the worst that it could hold."""
    is_on_frontier: bool = False
    """These two are filled in once every pair has been tested."""

    @property
    def run(self) -> Run:
        return self.results.run

    @property
    def cost_per_thousand(self) -> float | None:
        """The student's cost for 1,000 answers, so that runs of different lengths can be compared."""
        cost, answered = self.summary.student_cost_usd, self.summary.answered
        return 1000 * cost / answered if answered and cost is not None else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair:
    a: Entry
    b: Entry
    scale: Criterion
    find_gap: Callable[[], Estimate | None]
    """A betting interval is slow to find, and most of a big race's are never shown."""
    winner: Entry | None = None
    p_adjusted: float | None = None
    """Holm's. A betting sequence has none."""
    through: Entry | None = None
    """In a race: a run that beat the loser and was beaten in turn, where the two are not clear directly."""

    @property
    def gap(self) -> Estimate | None:
        """`a` minus `b`. None where no question has a score in both."""
        return self.find_gap()

    @property
    def left_out(self) -> int:
        """Questions with a score in only one of the two."""
        return left_out(self.a.scores, self.b.scores)

    @property
    def deciding(self) -> Estimate | None:
        """The gap to show people: its interval stays on the scale, and leaves out 0 just when one wins."""
        if self.gap and self.through:
            return dataclasses.replace(self.gap, low=None, high=None)
        if self.p_adjusted is None:
            return self.gap
        gap = deciding_interval(self.a.scores, self.b.scores, self.p_adjusted)
        return gap and bounded_gap(gap, self.scale, self.a.scores, self.b.scores)

    def questions_needed(self, gap: float) -> int | None:
        return questions_needed(self.a.scores - self.b.scores, gap)

    def reversed(self) -> "Pair":
        return dataclasses.replace(self, a=self.b, b=self.a, find_gap=lambda: self.gap and -self.gap)


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    analysis: Analysis
    measure: Measure
    entries: Sequence[Entry]
    """Best first."""
    pairs: Sequence[Pair]
    """Every pair, in the entries' order, with the better placed run as `a`."""
    is_sequential: bool
    """A run was free to stop early, so its gaps have betting intervals instead of Student's."""
    set_aside: Measure | None = None
    """The judges' score, where accuracy takes its place because the checker contradicts them."""

    @property
    def question_count(self) -> int:
        """The questions that every run has, with the same reference."""
        return len(self.entries[0].positions)


def compare_runs(analysis: Analysis, by: str | None = None) -> Comparison:
    """Raises UnlikeRuns where the runs share no question, or no evaluator that gives this score."""
    runs = [results.run for results in analysis.results]
    shared = reduce(np.intersect1d, (results.versions for results in analysis.results))
    if not shared.size:
        raise UnlikeRuns(
            f"No question is in every one of runs {', '.join(str(run.id) for run in runs)} with the same "
            "reference. Name runs on the same questions, or put a model through an earlier run's "
            "questions with `markscheme run --like RUN --student-model MODEL`."
        )
    measure, labels = choose_measure(runs, by), Counter(clipped(run.name) for run in runs)
    entries = [
        _entry(measure, *run, shared) for run in zip(analysis.results, analysis.summaries, strict=True)
    ]
    for entry in entries:
        entry.name += f" (run {entry.run.id})" if labels[entry.name] > 1 else ""
    # Two mean shares below 0 are both shown as 0, and the less bad still comes first.
    entries.sort(key=lambda e: (-e.score.value, -present(e.scores).mean()) if e.score else (np.inf, 0))
    batches = {run.batch.id for run in runs if may_stop_early(run)}
    race_sizes = {batch: len(list_runs(analysis.db, batch_id=batch)) for batch in batches}
    pairs = [*_tested_pairs(measure.scale, entries), *_betting_pairs(measure, entries, race_sizes)]
    pairs = _with_indirect_wins(entries, pairs) if batches else pairs
    entries = _placed(entries, pairs)
    either_way = {(pair.a, pair.b): pair for each in pairs for pair in (each, each.reversed())}
    in_order = [either_way[both] for both in combinations(entries, 2)]
    return Comparison(
        analysis=analysis, measure=measure, entries=entries, pairs=in_order, is_sequential=bool(batches)
    )


def clipped(text: str, width: int = _LONGEST_NAME) -> str:
    """One line, cut in the middle, since the names of models and their variants differ at the end."""
    line = " ".join(printable(text).split())
    return line if len(line) <= width else f"{line[: width // 2]}…{line[-((width - 1) // 2) :]}"


def _entry(measure: Measure, results: RunResults, summary: RunSummary, shared: NDArray[np.int64]) -> Entry:
    run, order = results.run, np.argsort(results.versions)
    positions = order[np.searchsorted(results.versions, shared, sorter=order)]
    scores, is_shared = measure.by_question(results), np.isin(results.versions, shared)
    is_whole = run.horizon is None
    score = (
        measure.mean(results, is_shared)
        if is_whole
        else sequential.anytime_mean(scores[is_shared], measure.scale, results.lowest_share)
    )
    return Entry(
        name=clipped(run.name),
        results=results,
        summary=summary,
        positions=positions,
        scores=scores[positions],
        left_out=int(measure.left_out(results)[is_shared].sum()),
        score=score,
    )


def _tested_pairs(scale: Criterion, entries: Sequence[Entry]) -> list[Pair]:
    """Among the runs of a fixed length. They get their share of the 5%, and betting pairs the rest."""
    fixed = [entry for entry in entries if not may_stop_early(entry.run)]
    tested = compare_pairs([entry.scores for entry in fixed])
    pairs = []
    for (first, a), (second, b) in combinations(enumerate(fixed), 2):
        gap = winner = p_value = None
        if test := tested.get((first, second)):
            share = math.comb(len(fixed), 2) / math.comb(len(entries), 2)
            gap, p_value = test.gap, min(1, test.p_value / share)
            winner = (a if gap.value > 0 else b) if p_value < ALPHA else None
        pairs.append(Pair(a=a, b=b, scale=scale, find_gap=_known(gap), winner=winner, p_adjusted=p_value))
    return pairs


def _betting_pairs(measure: Measure, entries: Sequence[Entry], race_sizes: Mapping[int, int]) -> list[Pair]:
    """The pairs with a run that was free to stop early, in the order in which it drew its questions."""
    racers = [entry for entry in entries if may_stop_early(entry.run)]
    if not racers:
        return []
    tables = {entry: measure.by_evaluator(entry.results)[entry.positions] for entry in entries}
    settled = {entry: measure.settled(entry.results)[entry.positions] for entry in entries}
    pairs = []
    for a, b in combinations(entries, 2):
        if a not in racers and b not in racers:
            continue
        drawn_by = min((entry for entry in (a, b) if entry in racers), key=lambda entry: entry.run.id)
        order = np.argsort(drawn_by.positions)
        order = order[: sequential.leading((settled[a] & settled[b])[order])]
        order = order[measure.counted(a.results)[a.positions[order]]]
        # Two runs of one race keep the bar that it set, whichever other runs are named with them.
        rivals = race_sizes[a.run.batch.id] if a.run.batch.id == b.run.batch.id else len(entries)
        sequence = sequential.pair_sequence(measure, rivals, drawn_by.results.lowest_share)
        for difference in present(sequential.paired_differences(tables[a][order], tables[b][order])):
            sequence.add(float(difference))
        winner = None if sequence.winner is None else (a, b)[sequence.winner]
        pairs.append(Pair(a=a, b=b, scale=measure.scale, find_gap=cache(sequence.interval), winner=winner))
    return pairs


def _with_indirect_wins(entries: Sequence[Entry], pairs: Sequence[Pair]) -> list[Pair]:
    """A beaten run stops, and may never be shown worse than the run that goes on to beat its victor.

    All the direct wins are right together 95 times in 100, and so is whatever follows from them.
    """
    through: dict[tuple[Entry, Entry], Entry | None] = {
        (pair.winner, pair.b if pair.winner is pair.a else pair.a): None for pair in pairs if pair.winner
    }
    for middle in entries:
        for top, bottom in permutations(entries, 2):
            if (top, middle) in through and (middle, bottom) in through and (bottom, top) not in through:
                through.setdefault((top, bottom), middle)

    def decided(pair: Pair) -> Pair:
        for winner, loser in ((pair.a, pair.b), (pair.b, pair.a)):
            if middle := through.get((winner, loser)):
                return dataclasses.replace(pair, winner=winner, through=middle)
        return pair

    return [decided(pair) for pair in pairs]


def _placed(entries: Sequence[Entry], pairs: Sequence[Pair]) -> list[Entry]:
    """Fill in each entry's ranks and its place on the frontier. Returns them best first."""
    won = (pair if pair.winner is pair.a else pair.reversed() for pair in pairs if pair.winner)
    ranks = rank_ranges(len(entries), [(entries.index(pair.a), entries.index(pair.b)) for pair in won])
    is_best_buy = frontier(
        [entry.score.value if entry.score else np.nan for entry in entries],
        [np.nan if entry.cost_per_thousand is None else entry.cost_per_thousand for entry in entries],
    )
    for entry, own_ranks, is_on in zip(entries, ranks, is_best_buy, strict=True):
        entry.ranks, entry.is_on_frontier = own_ranks, bool(is_on)
    # Means over different questions can mislead, so the first place goes to a run that none has beaten.
    leader = next((entry for entry in entries if entry.score and entry.ranks[0] == 1), entries[0])
    return sorted(entries, key=lambda entry: entry is not leader)


def _known(gap: Estimate | None) -> Callable[[], Estimate | None]:
    return lambda: gap
