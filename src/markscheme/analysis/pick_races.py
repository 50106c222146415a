"""Races that end in a pick. Their claims are about the runs' own questions: what the full run would say.

Each is a function of the results in the order of the draw, so that a resume or `compare` can replay it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from markscheme.analysis.aims import Aim, GoodEnough, WithinGap
from markscheme.analysis.sequential import paired_differences
from markscheme.analysis.statistics.finite_betting import FiniteBets
from markscheme.analysis.statistics.means import ALPHA, Floats, mean_along

QUESTIONS_TO_PRICE = 10
_SAME_PRICE = 1.1
"""A run that is dearer than another by less than this is not passed over for its price."""
_SCORES_TO_SET_ASIDE = 30
"""A run with no score yet is given up once a rival has so many, or it would keep the race going for ever."""
_A_HAIR = 1e-8
"""A mean that is exactly at the bar reaches it, so falling short is by at least this."""
_VALUES_AT_ONCE = 100_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Field:
    """The runs in a race, and what they are raced on."""

    ids: Sequence[int]
    questions: int
    lowest: float
    highest: float
    """The bounds of one question's score."""
    price: Callable[[int, int], float | None]
    """Of an answer, from a run's id and how many of its first questions to go by."""
    stops: Mapping[int, int] = field(default_factory=dict)
    """For runs that were stopped earlier, how many questions they have."""
    rivals: int = 0
    """How many runs share the chance of a wrong pick, if more than these."""

    def stop_of(self, run: int) -> int:
        return self.stops.get(run, self.questions)


def best_buy(scores: Mapping[int, float], prices: Mapping[int, float | None]) -> int:
    """Of runs that would all do: the cheapest; or of those at about its price, the best."""
    known = {run: price for run in scores if (price := prices[run]) is not None}
    cheap = [run for run in known if known[run] <= _SAME_PRICE * min(known.values())]
    return max(cheap or scores, key=scores.__getitem__)


class GapRace:
    """Drops a run once another is shown to beat it. Picks one that is shown within the gap of all left.

    A wrong pick needs a false win against the true best, so only its K - 1 pairs share the 5%.
    """

    def __init__(self, aim: WithinGap, field: Field) -> None:
        self.position = 0
        self.ends: dict[int, int] = {}
        """By run: how many questions it needed, once that is known."""
        self.pick: int | None = None
        self._field, self._left, self._span = field, list(field.ids), field.highest - field.lowest
        count = len(field.ids)
        # One bet for each ordered pair that the first is no worse, and one that it is within the gap.
        self._head_starts = np.array([0, aim.gap / self._span])[:, None, None]
        lowest = np.broadcast_to(self._head_starts - 1, (2, count, count))
        self._bets = FiniteBets(field.questions, lowest, ALPHA / max(count - 1, field.rivals - 1, 1))
        self._scored = np.zeros(count)

    def limit(self, run: int) -> int:
        """How many of its questions are worth buying, as things stand."""
        return self.ends.get(run, self._field.stop_of(run))

    def advance(self, tables: Mapping[int, Floats], ready: Mapping[int, int]) -> None:
        """Go on until a contender's next question is not among its first `ready` ones."""
        while self._left:
            start, stops = self.position, {run: self._field.stop_of(run) for run in self._left}
            end = min(ready[run] if ready[run] < stop else max(stops.values()) for run, stop in stops.items())
            end = min(end, start + max(1, _VALUES_AT_ONCE // len(stops) ** 2))
            if end <= start:
                return
            scores = np.stack([tables[run][start:end] for run in self._left])
            gaps = paired_differences(scores[:, None], scores[None]) / self._span
            self._bets.add(gaps + self._head_starts[..., None])
            self.position = end
            self._decide(tables, start, self._unscored_at(scores, start))

    def _unscored_at(self, scores: Floats, start: int) -> Floats:
        """For each pair, when the first run had many scores and the second still none."""
        counts = self._scored[:, None] + np.cumsum(~np.isnan(scores).all(axis=2), axis=1)
        self._scored, taken = counts[:, -1], start + 1 + np.arange(counts.shape[1])
        has_many = (counts >= _SCORES_TO_SET_ASIDE) | ((counts > 0) & (taken == self._field.questions))
        return np.asarray(np.where(has_many[:, None] & (counts == 0), taken, np.inf).min(axis=2))

    def _decide(self, tables: Mapping[int, Floats], now: int, unscored_at: Floats) -> None:
        """Act on the bets won since `now`, in the order in which they were won."""
        while True:
            stops = np.array([self._field.stop_of(run) for run in self._left])
            times = np.stack([*self._bets.shown_at, unscored_at])
            times[times > np.minimum.outer(stops, stops)] = np.inf
            is_self = np.eye(len(stops), dtype=bool)
            picked_at = np.where(is_self, now, times[1]).max(axis=1)
            beaten_at = np.where(is_self, np.inf, np.minimum(times[:2].max(axis=0), times[2])).min(axis=0)
            if math.isinf(next_event := min(picked_at.min(), beaten_at.min())):
                break
            now = max(now, int(next_event))
            if picked_at.min() <= now:
                shown = [run for run, at in zip(self._left, picked_at, strict=True) if at <= now]
                self._finish(tables, now, shown, by_price=True)
                return
            # Runs with scores on different questions can beat each other in a circle.
            kept = np.flatnonzero(beaten_at > now) if beaten_at.max() > now else np.array([0])
            self.ends |= {run: now for place, run in enumerate(self._left) if place not in kept}
            self._left, self._scored = [self._left[place] for place in kept], self._scored[kept]
            self._bets.keep(slice(None), *np.ix_(kept, kept))
            unscored_at = unscored_at[np.ix_(kept, kept)]
        if min(self.position, stops.min()) == self._field.questions and self._scored.any():
            self._finish(tables, self.position, self._left, by_price=False)

    def _finish(
        self, tables: Mapping[int, Floats], now: int, among: Sequence[int], *, by_price: bool
    ) -> None:
        means = {run: float(mean_along(mean_along(tables[run][:now], 1), 0)) for run in among}
        prices = {run: self._field.price(run, now) if by_price and len(among) > 1 else None for run in among}
        self.pick = best_buy(means, prices)
        self.ends |= dict.fromkeys(self._left, now)
        self._left, self.position = [], now


class BarRace:
    """Prices every run on a few questions, then tries them one at a time from the cheapest.

    A run is tried until it is shown to reach the bar or to fall short. Only one of these can be false,
    so each of the K runs has a Kth of the 5%.
    """

    def __init__(self, aim: GoodEnough, field: Field) -> None:
        self.position = 0
        self.ends: dict[int, int] = {}
        self.pick: int | None = None
        self.reaches: dict[int, bool] = {}
        """For the runs that have been tried to the end."""
        self.on_trial: int | None = None
        self._field, self._bar, self._span = field, aim.bar, field.highest - field.lowest
        lowest = np.array([field.lowest - aim.bar, aim.bar - field.highest]) / self._span - [0, _A_HAIR]
        alpha = ALPHA / max(len(field.ids), field.rivals)
        self._bets = {run: FiniteBets(field.questions, lowest, alpha) for run in field.ids}
        self._few = {run: min(QUESTIONS_TO_PRICE, field.stop_of(run)) for run in field.ids}
        self._prices: dict[int, float] = {}

    def limit(self, run: int) -> int:
        return self.ends.get(run, self._field.stop_of(run) if run == self.on_trial else self._few[run])

    def advance(self, tables: Mapping[int, Floats], ready: Mapping[int, int]) -> None:
        if not self._prices:
            if waiting := [ready[run] for run, few in self._few.items() if ready[run] < few]:
                self.position = min(waiting)
                return
            self._prices = {run: self._price(run, few) for run, few in self._few.items()}
        while left := [run for run in self._field.ids if self.reaches.get(run, True)]:
            run = self.on_trial = min(left, key=self._prices.__getitem__)
            if run in self.reaches:
                self.pick, self.ends = run, self._few | self.ends
                break
            if not self._try(run, tables[run], min(ready[run], self._field.stop_of(run))):
                return
            # More answers give a truer price, by which another run may be the cheaper after all.
            self._prices[run] = self._price(run, self.ends[run])
        self.on_trial = None

    def _try(self, run: int, table: Floats, ready: int) -> bool:
        """Whether it is now known if the run reaches the bar."""
        bets = self._bets[run]
        if bets.seen < ready:
            above = (mean_along(table[bets.seen : ready], 1) - self._bar) / self._span
            bets.add(np.stack([above, -above - _A_HAIR]))
        self.position = bets.seen
        reached_at, short_at = bets.shown_at.tolist()
        if math.isinf(at := min(reached_at, short_at)) and bets.seen < self._field.questions:
            return False
        self.reaches[run] = reached_at == at < math.inf
        self.ends[run] = max(int(min(at, bets.seen)), self._few[run])
        return True

    def _price(self, run: int, questions: int) -> float:
        price = self._field.price(run, questions)
        return math.inf if price is None else price


def race_for(aim: Aim, field: Field) -> GapRace | BarRace:
    return GapRace(aim, field) if isinstance(aim, WithinGap) else BarRace(aim, field)
