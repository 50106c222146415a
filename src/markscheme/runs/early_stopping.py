"""`--until-decided`, `--gap` and `--good-enough`: stop buying for each run once its part is decided."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from functools import partial

from markscheme.analysis.aims import Aim, read_aim
from markscheme.analysis.measures import choose_measure, usual_measure
from markscheme.analysis.pick_races import BarRace, Field, GapRace, race_for
from markscheme.analysis.results import may_stop_early
from markscheme.analysis.scoreboard import Scoreboard
from markscheme.analysis.sequential import Race, is_one_draw, lowest_score
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted
from markscheme.database import Database, changes
from markscheme.database.batches import PlannedRun, Run, RunEvaluator, list_runs
from markscheme.database.recent_scores import price_of_an_answer
from markscheme.runs.plan import Plan

log = logging.getLogger(__name__)

# A look takes about as much CPU as a call to each run, and one that comes late wastes a few calls.
_QUESTIONS_BETWEEN_LOOKS, _GROWTH_BETWEEN_LOOKS = 3, 1.02
_FEWEST_AHEAD = 4


class Referee:
    """Follows a batch's stored results. A resume replays them, and so reaches the same decisions."""

    def __init__(self, db: Database, batch_id: int) -> None:
        self._db, self._runs = db, list_runs(db, batch_id=batch_id)
        self._measure, self._batch = choose_measure(self._runs), self._runs[0].batch
        self._aim = read_aim(self._measure, *map(self._batch.settings.get, ("gap", "good_enough")))
        self._board = Scoreboard(db, self._runs, self._measure)
        # Only the first race decides, and it waits at a question that failed for now. The other skips
        # such questions, to learn when buying more would probably be a waste.
        self._race, self._forecast = self._new_race(), self._new_race()
        self._decided = {run.id for run in self._runs if run.horizon is not None}
        self._limits: dict[int, int] = {}
        self._next_look = 0.0
        self._advance()

    def wants(self, run_id: int, position: int) -> bool:
        """Whether the run's work on this question is worth buying now."""
        return position < self._limits[run_id]

    def furthest_ahead(self, finished: int, answer_window: int) -> int:
        """How many questions may be under way, counting from the first unfinished one."""
        if self._aim is None:
            return 2 * answer_window + finished // 4
        buying = sum(limit > finished for limit in self._limits.values())
        return max(_FEWEST_AHEAD, 2 * answer_window // max(buying, 1)) + finished // 8

    def look(self, finished: int, *, is_last: bool = False) -> bool:
        """Take in the questions before position `finished`, on which no wanted work is in flight.

        True if it is now the turn of a run whose questions were being passed over.
        """
        if finished < self._next_look and not is_last:
            return False
        before = self._limits
        self._board.read_up_to({run: min(limit, finished) for run, limit in before.items()})
        self._advance()
        has_turned = any(limit > before[run] for run, limit in self._limits.items())
        later = max(finished + _QUESTIONS_BETWEEN_LOOKS, finished * _GROWTH_BETWEEN_LOOKS)
        self._next_look = 0 if has_turned else later
        return has_turned

    def why_paused(self) -> list[str]:
        if self._forecast.ends.keys() <= self._decided:
            return []
        return [
            f"Paused: a decision looks close, but it must wait for question {self._race.position + 1:,} "
            "in the order of asking, which failed or is unfinished. --resume tries it again; if it keeps "
            "failing, add --no-until-decided."
        ]

    def _new_race(self) -> Race | GapRace | BarRace:
        if self._aim is None:
            return Race(self._measure, self._runs, self._board.lowest_share)
        field = Field(
            ids=[run.id for run in self._runs],
            questions=self._runs[0].question_count,
            lowest=lowest_score(self._measure.scale, self._board.lowest_share),
            highest=self._measure.scale.high,
            price=partial(price_of_an_answer, self._db),
            stops={run.id: run.horizon for run in self._runs if run.horizon is not None},
        )
        return race_for(self._aim, field)

    def _advance(self) -> None:
        race, forecast = self._race, self._forecast
        race.advance(self._board.tables, self._board.settled)
        forecast.advance(self._board.tables, self._board.read)
        # A pilot is of every run, even one whose turn has not come.
        pilot = self._batch.horizon or 0
        ends = forecast.ends | race.ends
        self._limits = {run.id: ends.get(run.id, max(forecast.limit(run.id), pilot)) for run in self._runs}
        if new := {run: end for run, end in race.ends.items() if run not in self._decided}:
            self._db.transact(lambda connection: changes.set_horizons(connection, new))
            self._decided |= new.keys()
            for run in self._runs:
                if run.id in new and len(self._decided) < len(self._runs):
                    log.warning(
                        "%s %s after %s.", run.name, self._fate(run), counted(new[run.id], "question")
                    )

    def _fate(self, run: Run) -> str:
        if isinstance(self._race, BarRace):
            return "is good enough" if self._race.reaches[run.id] else "falls short"
        return "is beaten" if self._board.has_a_score(run.id) else "has no score, and is set aside"


def for_new_batch(options: Experiment, plan: Plan, *, is_typed: bool) -> Experiment:
    """Refuse a race that cannot be run; or drop the setting, where it only came along with --like."""
    if options.until_decided and len(plan.runs) < 2 and not is_typed:
        return options.changed(until_decided=None, gap=None, good_enough=None)
    if options.until_decided:
        _require_a_race([run.evaluators for run in plan.runs], options)
    _aim_of(plan.runs, options)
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
    whole = options.over(runs[0].batch.settings)
    aim = _aim_of([dataclasses.replace(run, evaluators=panels[run.id]) for run in runs], whole)
    if not (was_on or is_on):
        return {}, []
    batch = list_runs(db, batch_id=runs[0].batch.id)
    undone = dict.fromkeys(run.id for run in batch if run.horizon is not None)
    changes_scores |= any(_deciders(panels[run.id]) != _deciders(run.evaluators) for run in runs)
    changes_scores |= any(
        min(whole.judges_per_answer or len(run.judges), len(run.judges)) != run.judges_per_answer
        for run in runs
    )
    changes_aim = aim != _aim_of(runs, Experiment().over(runs[0].batch.settings))
    if len(runs) < len(batch) and (changes_scores or changes_aim or is_on != was_on):
        every = " ".join(f"--run {run.id}" for run in batch)
        raise InputError(f"Runs that are decided together must be changed together. Resume with {every}.")
    if not is_on:
        return undone, ["Early stopping is off, so every run goes on to its last question."]
    if adds_questions or not (was_on or is_one_draw(db, runs[0])):
        raise InputError(
            "--until-decided needs all the questions in one random order, and those added to a run come "
            "last. Resume with --no-until-decided, or start a new run without --resume."
        )
    if changes_scores or changes_aim or not was_on:
        _require_a_race([panels[run.id] for run in runs], whole)
    if not ((changes_scores or changes_aim) and was_on):
        return {}, []
    return undone, [
        f"This changes {'the scores' if changes_scores else 'what is to be decided'}, so the runs are "
        "compared again from the first question, and may need more answers. It is a second try: each one has "
        f"its own 5% chance of a {'wrong pick' if aim else 'false winner'}."
    ]


def is_decided_by_checker(run: Run) -> bool:
    return may_stop_early(run) and not run.judges


def _aim_of(runs: Sequence[PlannedRun], options: Experiment) -> Aim | None:
    """Refuses a gap or a bar that is off the scale of the score that would decide."""
    measure = usual_measure(runs)
    return read_aim(measure, options.gap, options.good_enough) if measure else None


def _deciders(panel: Sequence[RunEvaluator]) -> frozenset[int]:
    judges = frozenset(member.id for member in panel if member.judge and not member.settles)
    return judges or frozenset(member.id for member in panel if member.fills_accuracy or member.settles)


def _require_a_race(panels: Sequence[Sequence[RunEvaluator]], options: Experiment) -> None:
    flag = "--good-enough" if options.good_enough else "--gap" if options.gap else "--until-decided"
    if len(panels) < 2 and not options.good_enough:
        raise InputError(f"{flag} needs two or more runs. Name several, as in --student-model X,Y.")
    if not frozenset.intersection(*map(_deciders, panels)):
        raise InputError(f"{flag} needs a judge or a checker that every run shares. Add --evaluator-models.")
