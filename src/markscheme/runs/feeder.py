"""Page through the owed work in question order, and keep an engine supplied with a bounded window of it."""

import itertools
import logging
from collections import Counter, deque
from collections.abc import Iterator, Sequence

from markscheme.core.records import Job, Status
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.owed import owed_jobs
from markscheme.engines import Engine, Lane
from markscheme.runs.budget import Budget
from markscheme.runs.circuit_breakers import Breakers
from markscheme.runs.early_stopping import Referee
from markscheme.work.unit import Halt, Outcome

log = logging.getLogger(__name__)

_POSITIONS_A_PAGE = 500
_LONGEST_BACKLOG = 2_000


class Feeder:
    """Each unit is tried once an invocation, so a failure waits for the next `--resume`."""

    def __init__(
        self,
        db: Database,
        runs: Sequence[Run],
        engine: Engine,
        *,
        start: int,
        pool_sizes: tuple[int, int],
        budget: Budget | None,
        referee: Referee | None,
        is_flex: bool = False,
    ) -> None:
        self._db, self._engine, self._budget, self._referee = db, engine, budget, referee
        self._is_flex = is_flex
        self._runs = {run.id: run for run in runs}
        self._lanes: dict[tuple[int, int | None], Lane] = {}
        for run in runs:
            self._lanes[run.id, None] = Lane("student", run.label)
            for member in run.evaluators:
                self._lanes[run.id, member.id] = Lane("judge" if member.judge else "free", member.name)
        self._live_lanes = set(self._lanes.values())
        answering, judging = pool_sizes
        self._answer_window, self._judge_window = 2 * answering, 2 * judging + answering
        self._backlog: Counter[Lane] = Counter()
        self._open: Counter[int] = Counter()
        self._collected: deque[Outcome] = deque()
        self._breakers = Breakers(db, pool_sizes)
        self._start, self._questions = start, self._owed_by_question(start)
        self._fed_to = dict.fromkeys(self._runs, start)
        """By run. One that waits for its turn is passed over, and taken up from here."""
        self._next: list[Job] = []
        self._unfed = start
        """Every question before this one has been handed to the engine, or passed over."""
        self._is_stopping = False
        self.is_capped = False
        self.reasons: list[str] = []
        """Why work was left undone, for the user."""

    def stop(self, reason: str) -> None:
        if not self._is_stopping:
            self._is_stopping = True
            self.reasons.append(reason)
            self._engine.stop()

    def step(self, wait_seconds: float) -> list[Outcome] | None:
        """Top the engine up, and take in what it has finished. None once nothing is left to wait for."""
        self._feed()
        if not self._open:
            if self._referee and not self._is_stopping:
                if self._referee.look(self._unfed, is_last=True):
                    self._go_back()
                    return []
                self.reasons += [] if self.is_capped else self._referee.why_paused()
            return None
        # Held here until taken in, so that an error over one outcome does not lose the others.
        self._collected += self._engine.collect(wait_seconds)
        outcomes = list(self._collected)
        while self._collected:
            self._take_in(self._collected.popleft())
        return outcomes

    def _owed_by_question(self, start: int) -> Iterator[list[Job]]:
        end = max(run.end for run in self._runs.values())
        for first in range(start, end, _POSITIONS_A_PAGE):
            jobs = [
                job
                for run in self._runs.values()
                if not self._referee or self._referee.wants(run.id, first)
                for job in owed_jobs(self._db, run, first, first + _POSITIONS_A_PAGE)
                if job.position >= self._fed_to[run.id]
            ]
            jobs.sort(key=lambda job: job.position)
            for position, group in itertools.groupby(jobs, lambda job: job.position):
                self._unfed = position
                yield list(group)
        self._unfed = end

    def _feed(self) -> None:
        if self._referee and not self._is_stopping:
            if self._referee.look(self._first_unfinished()):
                self._go_back()
            self._next = [job for job in self._next if self._is_wanted(job)]
        while not self._is_stopping and self._has_room():
            if not self._next:
                if (jobs := next(self._questions, None)) is None:
                    return
                self._next = [job for job in jobs if self._is_wanted(job)]
            elif self._budget and not self._budget.admits(self._next, self._open):
                if self._open:
                    return
                # What is left may still grade answers that are already stored.
                self.is_capped, self._next = True, []
            else:
                for job in self._next:
                    self._submit(job)
                    self._fed_to[job.run_id] = job.position + 1
                self._unfed, self._next = self._next[0].position + 1, []

    def _go_back(self) -> None:
        self._questions, self._unfed, self._next = self._owed_by_question(self._start), self._start, []

    def _first_unfinished(self) -> int:
        return min([self._unfed, *self._open])

    def _is_wanted(self, job: Job) -> bool:
        if self._referee and not self._referee.wants(job.run_id, job.position):
            return False
        return self._lane(job) in self._live_lanes and not (self.is_capped and job.evaluator_id is None)

    def _has_room(self) -> bool:
        if self._referee:
            # Results count in the order of the draw, so work far ahead of a slow one may be wasted.
            first = self._first_unfinished()
            if self._unfed - first >= self._referee.furthest_ahead(first, self._answer_window):
                return False
        answering = sum(waiting for lane, waiting in self._backlog.items() if lane.pool == "student")
        if self._is_flex and not self._budget:  # One student may wait hours for capacity.
            students = [self._backlog[lane] for lane in self._live_lanes if lane.pool == "student"]
            answering = min(students, default=0) * len(students)
        judging = [self._backlog[lane] for lane in self._live_lanes if lane.pool == "judge"] or [0]
        # Answers keep pace with the quickest judge, so that a throttled one starves nobody.
        # Under a cap they wait for the slowest, whose grades the money must still cover.
        pace = max(judging) if self._budget else min(judging)
        longest = max(self._backlog.values(), default=0)
        is_bounded = longest < _LONGEST_BACKLOG + self._judge_window
        return answering < self._answer_window and pace < self._judge_window and is_bounded

    def _lane(self, job: Job) -> Lane:
        return self._lanes[job.run_id, job.evaluator_id]

    def _submit(self, job: Job) -> None:
        lane = self._lane(job)
        if lane in self._live_lanes and not self._is_stopping:
            self._backlog[lane] += 1
            self._open[job.position] += 1
            self._engine.submit(job, lane)

    def _take_in(self, outcome: Outcome) -> None:
        job, lane = outcome.job, self._lane(outcome.job)
        self._backlog[lane] -= 1
        self._open[job.position] -= 1
        if not self._open[job.position]:
            del self._open[job.position]
        if job.evaluator_id is None and outcome.status is Status.OK:
            for grading in self._runs[job.run_id].grading_of(job):
                self._submit(grading)
        if outcome.halt is Halt.RUN:
            self.stop(outcome.message)
        elif outcome.halt is Halt.CAP:
            self.is_capped = True
            if self._budget:
                self._budget.note_refused(job)
            self._next = [job for job in self._next if self._is_wanted(job)]
        elif outcome.status and lane in self._live_lanes and (trip := self._breakers.note(lane, outcome)):
            if trip.stops_the_run:
                self.stop(trip.message)
            else:
                log.warning("%s", trip.message)
                self.reasons.append(trip.message)
                self._live_lanes.remove(lane)
                self._engine.drop(lane)
