"""The pick among compared runs: exactly where the results settle it, and otherwise by replaying a race."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from markscheme.analysis.aims import Aim, GoodEnough, WithinGap, read_aim
from markscheme.analysis.comparison import Comparison, Entry
from markscheme.analysis.measures import usual_measure
from markscheme.analysis.pick_races import BarRace, Field, best_buy, race_for
from markscheme.analysis.results import Flags
from markscheme.analysis.sequential import is_one_draw, leading, lowest_score, paired_differences
from markscheme.analysis.statistics.finite_betting import ROOM_FOR_ROUNDING
from markscheme.analysis.statistics.means import Floats
from markscheme.database.batches import list_runs
from markscheme.database.recent_scores import price_of_an_answer
from markscheme.database.shares import lowest_share


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    aim: Aim
    among: Sequence[Entry]
    pick: Entry | None = None
    short: Sequence[Entry] = ()
    """The runs that are shown to fall short of the bar."""
    is_certain: bool = False
    """Otherwise it rests on bets, and is wrong at most one time in twenty."""

    @property
    def is_decided(self) -> bool:
        return self.pick is not None or len(self.short) == len(self.among)


def own_aim(comparison: Comparison) -> Aim | None:
    """The one that the latest of the runs was started with, unless it was for another score."""
    batch = max((entry.run.batch for entry in comparison.entries), key=lambda batch: batch.id)
    measure = usual_measure([entry.run for entry in comparison.entries if entry.run.batch.id == batch.id])
    if measure is None or measure.scale != comparison.measure.scale:
        return None
    return read_aim(measure, batch.settings.get("gap"), batch.settings.get("good_enough"))


def find_pick(comparison: Comparison, aim: Aim) -> Finding:
    entries = sorted(comparison.entries, key=lambda entry: entry.run.id)
    found = _Picker(comparison, entries).find(aim)
    # A race bought just enough to decide among its own runs, and older ones must not hide its pick.
    raced = [entry for entry in entries if entry.run.batch.id == entries[-1].run.batch.id]
    if not found.is_decided and 1 < len(raced) < len(entries) and aim == own_aim(comparison):
        own = _Picker(comparison, raced).find(aim)
        return own if own.is_decided else found
    return found


class _Picker:
    def __init__(self, comparison: Comparison, entries: Sequence[Entry]) -> None:
        self._db, self._measure, self._entries = comparison.analysis.db, comparison.measure, entries
        measure = comparison.measure
        self._tables: dict[Entry, Floats] = {}
        self._settled: dict[Entry, Flags] = {}
        for entry in entries:
            is_counted, at = measure.counted(entry.results), entry.positions
            self._tables[entry] = np.where(is_counted[:, None], measure.by_evaluator(entry.results), np.nan)[
                at
            ]
            self._settled[entry] = measure.settled(entry.results)[at]
        least = min(lowest_share(self._db, e.run) for e in entries) if measure.scale.is_share else 0
        self._lowest, self._highest = lowest_score(measure.scale, least), measure.scale.high

    def find(self, aim: Aim) -> Finding:
        if all(entry.run.horizon is None for entry in self._entries):
            found = self._within(aim) if isinstance(aim, WithinGap) else self._good_enough(aim)
            if found.is_decided:
                return dataclasses.replace(found, is_certain=True)
        return self._replay(aim)

    def _within(self, aim: WithinGap) -> Finding:
        """By the runs that are within the gap of every other, whatever the answers still owed may score."""

        def is_within(entry: Entry, rival: Entry) -> bool:
            gaps = paired_differences(self._tables[entry], self._tables[rival]) + aim.gap
            is_known = self._settled[entry] & self._settled[rival]
            return _least_sum(gaps, is_known, self._lowest - self._highest + aim.gap) >= -ROOM_FOR_ROUNDING

        rivals = [entry for entry in self._entries if entry.score or not self._settled[entry].all()]
        near = {
            entry.run.id: entry.score.value
            for entry in rivals
            if entry.score and all(is_within(entry, rival) for rival in rivals if rival is not entry)
        }
        prices = {entry.run.id: entry.cost_per_thousand for entry in rivals}
        return self._finding(aim, best_buy(near, prices) if near else None)

    def _good_enough(self, aim: GoodEnough) -> Finding:
        short, pick = [], None
        for entry in sorted(self._entries, key=_price_then_score):
            above, is_known = entry.scores - aim.bar, self._settled[entry]
            if entry.score and _least_sum(above, is_known, self._lowest - aim.bar) >= -ROOM_FOR_ROUNDING:
                pick = entry
                break
            if (
                not is_known.all()
                and _least_sum(-above, is_known, aim.bar - self._highest) <= ROOM_FOR_ROUNDING
            ):
                break
            short.append(entry)
        return Finding(aim=aim, among=self._entries, pick=pick, short=short)

    def _replay(self, aim: Aim) -> Finding:
        entries = self._entries
        drawn_by = min(entries, key=lambda entry: (entry.run.horizon is None, self._settled[entry].all()))
        is_whole = all(settled.all() for settled in self._settled.values())
        if not (is_whole or is_one_draw(self._db, drawn_by.run)):
            return self._finding(aim, None)
        order = np.argsort(drawn_by.positions)
        ready = {entry.run.id: leading(self._settled[entry][order]) for entry in entries}
        field = Field(
            ids=list(ready),
            questions=len(order),
            lowest=self._lowest,
            highest=self._highest,
            price=partial(price_of_an_answer, self._db),
            stops={
                entry.run.id: min(ready[entry.run.id], leading(entry.positions[order] < entry.run.horizon))
                for entry in entries
                if entry.run.horizon is not None
            },
            # Runs of one race keep the bar that it set, whichever of them are named.
            rivals=len(list_runs(self._db, batch_id=drawn_by.run.batch.id)),
        )
        race = race_for(aim, field)
        race.advance({entry.run.id: self._tables[entry][order] for entry in entries}, ready)
        reaches = race.reaches if isinstance(race, BarRace) else {}
        short = [entry for entry in entries if reaches.get(entry.run.id) is False]
        return dataclasses.replace(self._finding(aim, race.pick), short=short)

    def _finding(self, aim: Aim, run_id: int | None) -> Finding:
        pick = next((entry for entry in self._entries if entry.run.id == run_id and entry.score), None)
        return Finding(aim=aim, among=self._entries, pick=pick)


def _least_sum(values: Floats, is_known: Flags, lowest: float) -> float:
    """Should every value that is still to come be the lowest, or have no score at all."""
    return float(np.nansum(values[is_known])) + int(np.count_nonzero(~is_known)) * min(lowest, 0)


def _price_then_score(entry: Entry) -> tuple[float, float]:
    price = entry.cost_per_thousand
    return math.inf if price is None else price, -entry.score.value if entry.score else math.inf
