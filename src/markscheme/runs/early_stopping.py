"""`--until-decided`: stop buying for each run once it is beaten, and for the leader once it is alone."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence

import numpy as np

from markscheme.analysis.measures import choose_measure
from markscheme.analysis.results import load_results, may_stop_early
from markscheme.analysis.sequential import Race, leading
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted
from markscheme.database import Database, changes
from markscheme.database.batches import Run, RunEvaluator, list_runs
from markscheme.database.questions import file_order
from markscheme.runs.plan import Plan

log = logging.getLogger(__name__)

# A look reads all the results so far. Looking after each 2% more keeps the whole cost linear.
_GROWTH_BETWEEN_LOOKS = 1.02


class Referee:
    """Follows a batch's stored results. A resume replays them, and so reaches the same decisions."""

    def __init__(self, db: Database, batch_id: int) -> None:
        self._db, self._runs = db, list_runs(db, batch_id=batch_id)
        self._measure = choose_measure(self._runs)
        first = load_results(db, self._runs[0])
        self._counted = self._measure.counted(first)
        self._race = Race(self._measure, self._runs, first.lowest_share)
        # Only the first race decides, and it waits at a question that failed for now. This one skips
        # such questions, to learn when buying more would probably be a waste.
        self._forecast = Race(self._measure, self._runs, first.lowest_share)
        self._decided = set(self._race.ends)
        self._looked_at = 0

    def wants(self, run_id: int, position: int) -> bool:
        """Whether the run's work on this question is still worth buying."""
        if run_id in self._race.ends:
            return position < self._race.ends[run_id]
        is_held_up = self._race.position < self._forecast.position
        return not is_held_up or position < self._forecast.ends.get(run_id, position + 1)

    def look(self, finished: int, *, is_last: bool = False) -> None:
        """Take in the questions before position `finished`, on which no work is in flight."""
        if finished <= self._looked_at * (1 if is_last else _GROWTH_BETWEEN_LOOKS):
            return
        tables, ready = {}, {}
        for run in self._runs:
            results = load_results(self._db, dataclasses.replace(run, question_count=finished))
            tables[run.id] = np.where(
                self._counted[:finished, None], self._measure.by_evaluator(results), np.nan
            )
            ready[run.id] = leading(self._measure.settled(results))
        self._race.advance(tables, ready)
        self._forecast.advance(tables, dict.fromkeys(ready, finished))
        if new := {run: end for run, end in self._race.ends.items() if run not in self._decided}:
            self._db.transact(lambda connection: changes.set_horizons(connection, new))
            self._decided |= new.keys()
            for run in self._runs:
                if run.id in new and len(self._decided) < len(self._runs):
                    log.warning("%s is beaten after %s.", run.name, counted(new[run.id], "question"))
        self._looked_at = finished

    def why_paused(self) -> list[str]:
        if self._forecast.ends.keys() <= self._decided:
            return []
        return [
            f"Paused: a decision looks close, but it must wait for question {self._race.position + 1:,} "
            "of the draw, which failed or is unfinished. --resume tries it again; if it keeps failing, "
            "add --no-until-decided."
        ]


def for_new_batch(options: Experiment, plan: Plan, *, is_typed: bool) -> Experiment:
    """Refuse a race that cannot be run; or drop the setting, where it only came along with --like."""
    if not options.until_decided:
        return options
    if len(plan.runs) < 2 and not is_typed:
        return options.changed(until_decided=None)
    _require_a_race([run.evaluators for run in plan.runs])
    return options


def reopened_by_resume(
    db: Database,
    runs: Sequence[Run],
    options: Experiment,
    panels: Mapping[int, Sequence[RunEvaluator]],
    *,
    adds_questions: bool,
    changes_scores: bool,
) -> tuple[dict[int, None], list[str]]:
    """The horizons that a resume's changes undo, and what to tell the user. Refuses what is unsound."""
    was_on = may_stop_early(runs[0])
    is_on = was_on if options.until_decided is None else options.until_decided
    if not (was_on or is_on):
        return {}, []
    batch = list_runs(db, batch_id=runs[0].batch.id)
    undone = dict.fromkeys(run.id for run in batch if run.horizon is not None)
    changes_scores |= any(_deciders(panels[run.id]) != _deciders(run.evaluators) for run in runs)
    if len(runs) < len(batch) and (changes_scores or is_on != was_on):
        every = " ".join(f"--run {run.id}" for run in batch)
        raise InputError(f"Runs that are decided together must be changed together. Resume with {every}.")
    if not is_on:
        return undone, ["Early stopping is off, so every run goes on to its last question."]
    if adds_questions or not (was_on or _is_one_draw(db, runs[0])):
        raise InputError(
            "--until-decided needs all the questions in one random order, and those added to a run come "
            "last. Resume with --no-until-decided, or start a new run without --resume."
        )
    if changes_scores or not was_on:
        _require_a_race([panels[run.id] for run in runs])
    if not (changes_scores and was_on):
        return {}, []
    return undone, [
        "This changes the scores, so the race is replayed from the first question, and may need more "
        "answers. It is a second try: each one has its own 5% chance of a false winner."
    ]


def is_decided_by_checker(run: Run) -> bool:
    return may_stop_early(run) and not run.judges


def _deciders(panel: Sequence[RunEvaluator]) -> frozenset[int]:
    judges = frozenset(member.id for member in panel if member.judge)
    return judges or frozenset(member.id for member in panel if member.fills_accuracy)


def _require_a_race(panels: Sequence[Sequence[RunEvaluator]]) -> None:
    if len(panels) < 2:
        raise InputError("--until-decided needs two or more runs. Name several, as in --student-model X,Y.")
    if not frozenset.intersection(*map(_deciders, panels)):
        raise InputError(
            "--until-decided needs a judge or a checker that every run shares. Add --evaluator-models."
        )


def _is_one_draw(db: Database, run: Run) -> bool:
    """Whether the questions are still in the order that one shuffle gave them, with none added since."""
    return file_order(db, run) == changes.asking_order(run.question_count, run.batch.seed)
