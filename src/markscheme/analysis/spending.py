"""Tokens and cost, by run, model and role."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.ledger import CostState
from markscheme.database.tables import costs
from markscheme.records import NANO
from markscheme.text import dollars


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

    @property
    def cost_usd(self) -> float | None:
        """Unknown if any reply's cost is: a part of the sum would read as the whole."""
        return None if self.unpriced_requests else self.known_usd


def load_spending(db: Database, run: Run) -> list[Spending]:
    is_settled = costs.c.state == CostState.SETTLED.value
    is_lost = costs.c.state == CostState.FORFEITED.value

    def count(condition: sa.ColumnElement[bool]) -> Any:
        return sa.func.count(sa.case((condition, 1)))

    def total(value: Any) -> Any:
        return sa.cast(sa.func.sum(value), sa.BigInteger)

    rows = db.read(
        sa.select(
            *(costs.c.model, costs.c.role),
            count(is_settled).label("requests"),
            count(is_lost | (costs.c.state == CostState.REFUSED.value)).label("failed_requests"),
            *(
                total(costs.c[name]).label(name)
                for name in ("prompt_tokens", "completion_tokens", "total_tokens")
            ),
            count(is_settled & costs.c.cost_nano.is_(None)).label("unpriced_requests"),
            total(costs.c.cost_nano).label("known_usd"),
            total(sa.case((is_lost, costs.c.worst_nano))).label("possibly_billed_usd"),
        )
        .where(costs.c.run_id == run.id)
        .group_by(costs.c.role, costs.c.model)
        .order_by(costs.c.role.desc(), costs.c.model)
    )
    in_dollars = ("known_usd", "possibly_billed_usd")
    return [
        Spending(**row._asdict() | {name: (getattr(row, name) or 0) / NANO for name in in_dollars})
        for row in rows
    ]


def total_cost(spending: Iterable[Spending]) -> float | None:
    amounts = [part.cost_usd for part in spending]
    return None if None in amounts else round(sum(filter(None, amounts)), 9)


def describe_cost(spending: Iterable[Spending]) -> str:
    """'$0.12', 'unknown', or where only some of it is known, 'over $0.12'."""
    parts = list(spending)
    known = sum(part.known_usd for part in parts)
    return f"over {dollars(known)}" if total_cost(parts) is None and known else dollars(total_cost(parts))


def describe_spent(spending: Iterable[Spending], cap_nano: int | None) -> str:
    """'spent $0.12 of $1.00, and up to $0.07 forfeited on lost replies'."""
    parts = list(spending)
    of_cap = "" if cap_nano is None else f" of {dollars(cap_nano / NANO)}"
    lost = sum(part.possibly_billed_usd for part in parts)
    return f"spent {describe_cost(parts)}{of_cap}" + (
        f", and up to {dollars(lost)} forfeited on lost replies" if lost else ""
    )
