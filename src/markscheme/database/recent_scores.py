"""What a race reads as it goes: a few questions' results for many runs at once, and their prices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from markscheme.core.records import NANO, STUDENT, Status
from markscheme.database.batches import RunEvaluator
from markscheme.database.core import Database
from markscheme.database.ledger import GOT_A_REPLY
from markscheme.database.scores import STATUS_CODES
from markscheme.database.tables import IS_CURRENT_GRADE, costs, evaluations, run_questions, score_named
from markscheme.database.tables import student_answers as answers


class RecentScores:
    """Building a query takes longer than running it on so few rows, so each is built once."""

    def __init__(self, db: Database, evaluators: Sequence[RunEvaluator], repeats: int) -> None:
        self._db, self._repeats = db, repeats
        self._answers = _statuses(answers).add_columns(sa.cast(answers.c.is_to_redo, sa.Integer))
        self._grades = {
            evaluator.id: _statuses(evaluations)
            .add_columns(*(score_named(each.name) for each in evaluator.criteria))
            .select_from(evaluations.join(run_questions, IS_CURRENT_GRADE))
            .where(evaluations.c.evaluator_id == evaluator.id)
            for evaluator in evaluators
        }

    def answers(self, run_ids: Sequence[int], span: range) -> NDArray[np.float64]:
        """Runs × questions × repeats × the status code, then whether it is to redo. The ids must rise."""
        return self._spread(self._answers, run_ids, span)

    def grades(self, run_ids: Sequence[int], span: range) -> dict[int, NDArray[np.float64]]:
        """By evaluator: runs × questions × repeats × the status code, then the score on each criterion."""
        return {key: self._spread(select, run_ids, span) for key, select in self._grades.items()}

    def _spread(
        self, select: sa.Select[*tuple[Any, ...]], run_ids: Sequence[int], span: range
    ) -> NDArray[np.float64]:
        found = self._db.read(select, {"run_ids": list(run_ids), "first": span.start, "last": span.stop - 1})
        rows = np.array([tuple(row) for row in found], float).reshape(-1, len(select.selected_columns))
        run, position, repeat = rows[:, :3].astype(int).T
        table = np.full((len(run_ids), len(span), self._repeats, rows.shape[1] - 3), np.nan)
        table[np.searchsorted(run_ids, run), position - span.start, repeat] = rows[:, 3:]
        return table


def _statuses(table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    code = sa.case({status.value: code for status, code in STATUS_CODES.items()}, value=table.c.status)
    return sa.select(*table.c["run_id", "position", "repeat"], code).where(
        table.c.run_id.in_(sa.bindparam("run_ids", expanding=True)),
        table.c.position.between(sa.bindparam("first"), sa.bindparam("last")),
    )


def price_of_an_answer(db: Database, run_id: int, questions: int) -> float | None:
    """The student's, in dollars, over the run's first questions. None if any reply's cost is unknown."""
    paid = sa.select(sa.func.count(), sa.func.count(costs.c.cost_nano), sa.func.sum(costs.c.cost_nano))
    paid = paid.filter_by(run_id=run_id, role=STUDENT).where(GOT_A_REPLY)
    [(replies, priced, nano)] = db.read(paid.where(costs.c.position < questions))
    stored = sa.select(sa.func.count(answers.c.position)).filter_by(run_id=run_id, status=Status.OK.value)
    [(answered,)] = db.read(stored.where(answers.c.position < questions))
    return float(nano) / NANO / answered if answered and 0 < replies == priced else None
