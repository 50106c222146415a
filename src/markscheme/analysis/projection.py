"""The whole run's cost and time, projected from the questions that a pilot finished."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from markscheme.analysis.results import Flags, RunResults
from markscheme.analysis.statistics.means import Estimate, Floats
from markscheme.analysis.statistics.pilot import projected_total
from markscheme.analysis.tables import Analysis
from markscheme.database.tables import costs
from markscheme.records import FINAL, NANO, Status


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    name: str
    role: str
    cost_usd: Estimate | None
    seconds: Estimate | None
    share_cut_off: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Projection:
    piloted: int
    parts: Sequence[Part]
    cost_usd: Estimate | None
    seconds: Estimate | None


def project(analysis: Analysis, pool_sizes: tuple[int, int]) -> Projection:
    """The runs are of one batch, so a position is the same question in each."""
    end = min(results.run.end for results in analysis.results)
    questions = analysis.results[0].run.question_count
    # A question left half done would make the run look cheaper than it is.
    is_whole = np.all([_finished(results)[:end] for results in analysis.results], axis=0)
    spent: dict[tuple[str, str], Floats] = {}  # By name and role: dollars and seconds for each question.
    cut_off = {}
    for results in analysis.results:
        run = results.run
        cut_off[run.label, "student"] = results.cut_off.sum() / max(results.answers.count(Status.OK), 1)
        amount = sa.case((costs.c.state != "forfeited", costs.c.cost_nano), else_=0)
        attempts = sa.select(costs.c.model, costs.c.role, costs.c.position, amount, costs.c.seconds)
        for model, role, position, nano, seconds in analysis.db.read(
            attempts.where(costs.c.run_id == run.id, costs.c.position < end).order_by(costs.c.role.desc())
        ):
            table = spent.setdefault((run.label if role == "student" else model, role), np.zeros((end, 2)))
            shared_by = pool_sizes[0 if role == "student" else 1]
            table[position] += np.nan if nano is None else nano / NANO, (seconds or 0) / shared_by

    def total(tables: Sequence[Floats], column: int) -> Estimate | None:
        values = sum((table[is_whole, column] for table in tables), np.zeros(is_whole.sum()))
        return None if np.isnan(values).any() else projected_total(values, questions)

    pools = [
        total([t for (_, role), t in spent.items() if role == pool], 1) for pool in ("student", "evaluator")
    ]
    return Projection(
        piloted=int(is_whole.sum()),
        parts=[
            Part(
                name=key[0],
                role=key[1],
                cost_usd=total([t], 0),
                seconds=total([t], 1),
                share_cut_off=cut_off.get(key),
            )
            for key, t in sorted(spent.items(), key=lambda item: item[0][1] != "student")
        ],
        cost_usd=total(list(spent.values()), 0),
        seconds=max(filter(None, pools), key=lambda estimate: estimate.value, default=None),
    )


def _finished(results: RunResults) -> Flags:
    is_done = results.answers.are(*FINAL)
    for judge in results.judges:
        is_done &= judge.statuses.are(*FINAL, Status.FAILED) | ~results.answers.are(Status.OK)
    return np.asarray(is_done.all(axis=1))
