"""A run's tokens and cost: by model and role, and attempt by attempt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from markscheme.core.records import NANO
from markscheme.database.batches import Run
from markscheme.database.core import Database
from markscheme.database.ledger import GOT_A_REPLY, IS_SPENT_HERE, CostState
from markscheme.database.tables import costs


@dataclass(frozen=True, slots=True, kw_only=True)
class Spending:
    model: str
    role: str
    requests: int
    """Attempts that got a reply, readable or not."""
    failed_requests: int
    prompt_tokens: int | None
    completion_tokens: int | None
    total_tokens: int | None
    known_usd: float
    unpriced_requests: int
    possibly_billed_usd: float
    """The most that attempts whose reply was lost could have cost."""
    is_spent: bool = True
    """Otherwise it was paid before this run, and counts only towards what the student costs."""
    is_of_an_application: bool = False
    """No cap covers it, and what its failed attempts cost is unknown."""

    @property
    def cost_usd(self) -> float | None:
        """Unknown if any reply's cost is: a part of the sum would read as the whole."""
        has_only_failed = self.is_of_an_application and not self.requests
        return None if self.unpriced_requests or has_only_failed else self.known_usd


def load_spending(db: Database, run: Run) -> list[Spending]:
    is_spent = IS_SPENT_HERE.label("is_spent")
    is_lost = costs.c.state == CostState.FORFEITED.value
    is_refused = costs.c.state == CostState.REFUSED.value
    is_uncovered = (costs.c.state == CostState.REPORTED.value) | (is_refused & costs.c.cost_nano.is_(None))

    def count(condition: sa.ColumnElement[bool]) -> Any:
        return sa.func.count(sa.case((condition, 1)))

    def total(value: Any) -> Any:
        return sa.cast(sa.func.sum(value), sa.BigInteger)

    rows = db.read(
        sa.select(
            *(costs.c.model, costs.c.role, is_spent),
            count(GOT_A_REPLY).label("requests"),
            count(is_lost | is_refused).label("failed_requests"),
            (count(is_uncovered) > 0).label("is_of_an_application"),
            *(total(c).label(c.name) for c in costs.c["prompt_tokens", "completion_tokens", "total_tokens"]),
            count(GOT_A_REPLY & costs.c.cost_nano.is_(None)).label("unpriced_requests"),
            total(costs.c.cost_nano).label("known_usd"),
            total(sa.case((is_lost, costs.c.worst_nano))).label("possibly_billed_usd"),
        )
        .where(costs.c.run_id == run.id)
        .group_by(costs.c.role, costs.c.model, sa.literal_column("is_spent"))
        .order_by(costs.c.role.desc(), costs.c.model)
    )
    in_dollars = ("known_usd", "possibly_billed_usd")
    return [
        Spending(**row._asdict() | {name: (getattr(row, name) or 0) / NANO for name in in_dollars})
        for row in rows
    ]


class Savings(NamedTuple):
    flex_usd: float
    cache_usd: float
    """Negative where writes cost more than reads saved."""


def load_savings(db: Database, runs: Sequence[Run]) -> Savings:
    """Against the full price, over the attempts whose saving is known."""
    sums = (
        sa.cast(sa.func.sum(saved), sa.BigInteger) for saved in costs.c["flex_saved_nano", "cache_saved_nano"]
    )
    [row] = db.read(sa.select(*sums).where(costs.c.run_id.in_([run.id for run in runs]), IS_SPENT_HERE))
    return Savings(*((nano or 0) / NANO for nano in row))


def load_attempts(db: Database, run: Run, end: int) -> Sequence[Any]:
    """Each request made for the positions before `end`. A `cost_nano` of None is unknown."""
    select = sa.select(*costs.c["model", "role", "position", "state", "cost_nano", "seconds"])
    return db.read(select.where(costs.c.run_id == run.id, costs.c.position < end, IS_SPENT_HERE))
