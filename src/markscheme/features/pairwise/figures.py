"""Stored verdicts as win rates, ratings, and the signs that a judge goes by position or by length."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from markscheme.analysis.results import Flags
from markscheme.analysis.statistics.means import ALPHA, Estimate, Floats, mean_along, present
from markscheme.analysis.statistics.paired import holm
from markscheme.analysis.statistics.preferences import bradley_terry, p_of_even_match, win_rate
from markscheme.core.records import FAILURES, Status
from markscheme.core.text import digest
from markscheme.database import Database, pairs
from markscheme.database.batches import Run, list_runs
from markscheme.database.pairs import PAIRWISE, AnswerKey, Stamp
from markscheme.features.pairwise.comparisons import shared_keys
from markscheme.features.pairwise.judge import VOTES

_LIKE_LENGTH = 0.8
"""The shorter of two answers of like length is at least this share of the longer."""
_FEWEST_RATED = 3


@dataclass(frozen=True, slots=True)
class Judge:
    id: int
    name: str
    prompt: str

    @property
    def prompt_id(self) -> str:
        return digest(self.prompt)[:6]


@dataclass(frozen=True, kw_only=True)
class Verdicts:
    """Some judges' verdicts on one pair of runs. The first axis of each array is the pair of answers."""

    run: Run
    """The pair's own."""
    a: Run
    b: Run
    judges: Sequence[Judge]
    questions: Sequence[str]
    lengths: NDArray[np.int64]
    """In characters: a's, then b's."""
    is_identical: Flags
    votes: Floats
    """× judges × (with a's answer shown first, with b's). 1 is for a, −1 for b, and NaN no verdict."""
    has_failed: Flags
    """× judges."""
    left_out: int
    """Answers with no counterpart in the other run."""

    @cached_property
    def outcomes(self) -> Floats:
        """× judges: 1 where a won, ½ for a tie."""
        return np.asarray((np.sign(self.votes.sum(axis=2)) + 1) / 2)

    @property
    def counts(self) -> dict[str, int]:
        ends = {"wins": 1, "losses": 0, "ties": 0.5}
        counts = {name: int((self.outcomes == end).sum()) for name, end in ends.items()}
        counts["failed"] = int(self.has_failed.sum())
        return counts | {"not_judged": self.outcomes.size - sum(counts.values())}

    @cached_property
    def by_question(self) -> dict[str, float]:
        """a's mean outcome over repeats and judges, wherever there is one."""
        return self._means(self.outcomes)

    @cached_property
    def win_rate(self) -> Estimate | None:
        return win_rate(list(self.by_question.values()))

    @property
    def like_length_rate(self) -> Estimate | None:
        is_like = self.lengths.min(axis=1) >= _LIKE_LENGTH * self.lengths.max(axis=1)
        return win_rate(list(self._means(np.where(is_like[:, None], self.outcomes, np.nan)).values()))

    def of(self, judges: Sequence[Judge]) -> "Verdicts":
        places = [self.judges.index(judge) for judge in judges]
        return dataclasses.replace(
            self, judges=judges, votes=self.votes[:, places], has_failed=self.has_failed[:, places]
        )

    def better_first(self) -> "Verdicts":
        return self.reversed() if self.win_rate and self.win_rate.value < 0.5 else self

    def reversed(self) -> "Verdicts":
        return dataclasses.replace(
            self, a=self.b, b=self.a, lengths=self.lengths[:, ::-1], votes=-self.votes[:, :, ::-1]
        )

    def _means(self, outcomes: Floats) -> dict[str, float]:
        shares: dict[str, list[float]] = {}
        for name, share in zip(self.questions, mean_along(outcomes, 1).tolist(), strict=True):
            if not np.isnan(share):
                shares.setdefault(name, []).append(share)
        return {name: sum(each) / len(each) for name, each in shares.items()}


@dataclass(frozen=True, slots=True, kw_only=True)
class Leanings:
    """Counts of the pairs of answers that were put to a judge in both orders."""

    judged: int
    first_twice: int
    second_twice: int
    longer_won: int
    shorter_won: int

    @property
    def position_rate(self) -> float | None:
        return (self.first_twice + self.second_twice) / self.judged if self.judged else None

    @property
    def longer_rate(self) -> float | None:
        decided = self.longer_won + self.shorter_won
        return self.longer_won / decided if decided else None


def leanings(verdicts: Iterable[Verdicts]) -> Leanings:
    counts = np.zeros(5, int)
    for each in verdicts:
        votes = each.votes[~each.is_identical]
        for_longer = np.sign(each.lengths[:, :1] - each.lengths[:, 1:]) * (each.outcomes - 0.5)
        by_position = [(votes == both).all(axis=2).sum() for both in ((1, -1), (-1, 1))]
        counts += [present(votes[:, :, 0]).size, *by_position, (for_longer > 0).sum(), (for_longer < 0).sum()]
    judged, first, second, longer, shorter = counts.tolist()
    return Leanings(
        judged=judged, first_twice=first, second_twice=second, longer_won=longer, shorter_won=shorter
    )


@dataclass(frozen=True)
class Preferences:
    pairs: Sequence[Verdicts]
    """By the judges that each pair now has, and with the better run as `a`."""

    @cached_property
    def runs(self) -> dict[int, Run]:
        return {run.id: run for pair in self.pairs for run in (pair.a, pair.b)}

    @cached_property
    def is_clear(self) -> list[bool]:
        """For each pair, whether chance is unlikely to explain its lead, allowing for the number of pairs."""
        return [
            bool(p < ALPHA)
            for p in holm([p_of_even_match(list(each.by_question.values())) for each in self.pairs])
        ]

    @cached_property
    def rated_pairs(self) -> list[Verdicts]:
        """The largest group that has the same judges and links its runs, if those are three or more."""
        groups: list[tuple[set[Judge], set[int], list[Verdicts]]] = []
        for pair in (pair for pair in self.pairs if pair.win_rate):
            panel, ids, members = set(pair.judges), {pair.a.id, pair.b.id}, [pair]
            for group in [group for group in groups if group[0] == panel and group[1] & ids]:
                groups = [other for other in groups if other is not group]
                ids, members = ids | group[1], members + group[2]
            groups.append((panel, ids, members))
        rated = [group for group in groups if len(group[1]) >= _FEWEST_RATED]
        return max(rated, key=lambda group: len(group[1]))[2] if rated else []

    @cached_property
    def ratings(self) -> dict[int, Estimate]:
        """By run, best first."""
        if not (rated := sorted(self.rated_pairs, key=lambda pair: pair.run.id)):
            return {}
        ids = sorted({run.id for pair in rated for run in (pair.a, pair.b)})
        questions = sorted({name for pair in rated for name in pair.by_question})
        shares = [[pair.by_question.get(name, np.nan) for pair in rated] for name in questions]
        fitted = bradley_terry([(ids.index(pair.a.id), ids.index(pair.b.id)) for pair in rated], shares)
        return dict(sorted(zip(ids, fitted, strict=True), key=lambda entry: -entry[1].value))

    @cached_property
    def by_judge(self) -> dict[Judge, "Preferences"]:
        judges = dict.fromkeys(judge for pair in self.pairs for judge in pair.judges)
        return {
            judge: Preferences([pair.of([judge]) for pair in self.pairs if judge in pair.judges])
            for judge in judges
        }

    def name_of(self, run: Run) -> str:
        """Its label, with as much more as tells it from the others."""
        for way in ("label", "name"):
            if sum(getattr(other, way) == getattr(run, way) for other in self.runs.values()) == 1:
                return str(getattr(run, way))
        return f"{run.name} (run {run.id})"


def preferences_among(db: Database, runs: Sequence[Run], *, with_former_judges: bool = False) -> Preferences:
    """Of every pair of these benchmark runs that has been compared."""
    ids = {run.id for run in runs}
    own = [run for run in list_runs(db, kind=PAIRWISE) if ids >= set(run.notes["pair"])]
    return preferences_in(db, own, with_former_judges=with_former_judges)


def preferences_in(
    db: Database, pair_runs: Sequence[Run], *, with_former_judges: bool = False
) -> Preferences:
    """A pair is left out once either of its runs has been deleted."""
    ids = {run_id for run in pair_runs for run_id in run.notes["pair"]}
    sides = {
        run.id: (run, pairs.answer_stamps(db, run)) for run in (list_runs(db) if ids else ()) if run.id in ids
    }
    found = []
    for run in (run for run in pair_runs if sides.keys() >= set(run.notes["pair"])):
        every = _load(db, run, *(sides[run_id] for run_id in run.notes["pair"]))
        panel = every.of(every.judges[: len(run.judges)]).better_first()
        found.append((every if every.a is panel.a else every.reversed()) if with_former_judges else panel)
    return Preferences(found)


def _load(db: Database, run: Run, *sides: tuple[Run, Mapping[AnswerKey, Stamp]]) -> Verdicts:
    """Its present judges come first. A verdict on an answer that has since been replaced is none."""
    (a, of_a), (b, of_b) = sides
    keys = {key: row for row, key in enumerate(shared_keys(of_a, of_b))}
    lengths, is_identical = np.zeros((len(keys), 2), np.int64), np.zeros(len(keys), bool)
    current = {}
    for position, facts in pairs.comparisons_in(db, run).items():
        key: AnswerKey = tuple(facts["key"])
        if key in keys and facts["stamps"] == [list(of_a[key]), list(of_b[key])]:
            current[position] = keys[key], facts["first"]
            lengths[keys[key]], is_identical[keys[key]] = facts["lengths"], facts["is_identical"]
    stored = [row for row in pairs.verdicts_in(db, run, VOTES) if row.position in current]
    former = pairs.evaluators_by_id(
        db, {row.evaluator_id for row in stored} - {judge.id for judge in run.judges}
    )
    judges = [Judge(each.id, each.name, each.spec["prompt"]) for each in (*run.judges, *former)]
    columns = {judge.id: column for column, judge in enumerate(judges)}
    votes, has_failed = np.full((len(keys), len(judges), 2), np.nan), np.zeros((len(keys), len(judges)), bool)
    for judge_id, position, status, in_order, swapped in stored:
        row, is_b_first = current[position]
        has_failed[row, columns[judge_id]] = status in FAILURES
        if status == Status.OK:
            votes[row, columns[judge_id]] = (-swapped, -in_order) if is_b_first else (in_order, swapped)
    votes[is_identical], has_failed[is_identical] = 0, False
    return Verdicts(
        run=run,
        a=a,
        b=b,
        judges=judges,
        questions=[name for name, _ in keys],
        lengths=lengths,
        is_identical=is_identical,
        votes=votes,
        has_failed=has_failed,
        left_out=len(of_a.keys() | of_b.keys()) - len(keys),
    )
