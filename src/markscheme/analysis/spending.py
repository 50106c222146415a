"""What was spent, as a total and in words."""

from collections.abc import Iterable

from markscheme.core.records import NANO
from markscheme.core.text import dollars
from markscheme.database.spending import Spending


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
