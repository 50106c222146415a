"""A race's scores, question by question, kept up to date by reading only what is new."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from markscheme.analysis.measures import Measure
from markscheme.analysis.results import Grades, RunResults, Statuses, load_results
from markscheme.analysis.sequential import leading
from markscheme.analysis.statistics.means import Floats
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.recent_scores import RecentScores


class Scoreboard:
    """For the runs of one batch, oldest first, while one command works on them."""

    def __init__(self, db: Database, runs: Sequence[Run], measure: Measure) -> None:
        self._runs, self._measure = {run.id: run for run in runs}, measure
        self.tables: dict[int, Floats] = {}
        """By run: questions × evaluators."""
        self.settled: dict[int, int] = {}
        """By run: how many of its first questions no resume will change."""
        for run in runs:
            stored = load_results(db, run)
            self._counted = measure.counted(stored)[:, None]
            self.tables[run.id] = np.where(self._counted, measure.by_evaluator(stored), np.nan)
            self.settled[run.id] = leading(measure.settled(stored))
        self.read = dict(self.settled)
        """By run: how many of its first questions this command will not change."""
        self.lowest_share, self._stored = stored.lowest_share, stored
        deciding = {
            member.id: member
            for run in runs
            for member in run.evaluators
            if member.id in measure.evaluator_ids or (measure.is_rate and member.settles)
        }
        self._recent = RecentScores(db, list(deciding.values()), runs[0].batch.repeats)
        self._round_of_judges = math.lcm(*(len(run.deal) or 1 for run in runs))

    def has_a_score(self, run_id: int) -> bool:
        return not np.isnan(self.tables[run_id]).all()

    def read_up_to(self, ends: Mapping[int, int]) -> None:
        """For each run, the questions before this position, on which no work may be in flight."""
        if not (ids := [run for run in self._runs if ends[run] > self.read[run]]):
            return
        first = min(self.read[run] for run in ids)
        # Judges are dealt by position, so a stretch must begin where their round does.
        span = range(first - first % self._round_of_judges, max(ends[run] for run in ids))
        answers, grades = self._recent.answers(ids, span), self._recent.grades(ids, span)
        for place, run in enumerate(ids):
            part = self._part(self._runs[run], answers[place], {key: t[place] for key, t in grades.items()})
            new = slice(self.read[run], ends[run])
            within = slice(new.start - span.start, new.stop - span.start)
            scores = self._measure.by_evaluator(part)[within]
            self.tables[run][new] = np.where(self._counted[new], scores, np.nan)
            if self.settled[run] == new.start:
                self.settled[run] += leading(self._measure.settled(part)[within])
            self.read[run] = new.stop

    def _part(self, run: Run, answers: Floats, tables: Mapping[int, Floats]) -> RunResults:
        """A stretch of a run's results, with only what a measure reads of them."""
        grades = [
            Grades(
                evaluator=member,
                statuses=Statuses(codes=table[:, :, 0]),
                scores=table[:, :, 1:],
                tallies=table[:, :, :0],
            )
            for member in run.evaluators
            if (table := tables.get(member.id)) is not None
        ]
        return dataclasses.replace(
            self._stored,
            run=run,
            versions=self._stored.versions[: len(answers)],
            answers=Statuses(codes=answers[:, :, 0]),
            to_redo=answers[:, :, 1] == 1,
            grades=grades,
        )
