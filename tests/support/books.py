"""Hold the product's books against the stand-in provider's own bill."""

import pytest

from markscheme.database.batches import list_runs
from markscheme.database.spending import load_savings, load_spending


def assert_true_books(workspace, kind="benchmark"):
    """Returns the savings."""
    with workspace.database() as db:
        runs = list_runs(db, kind=kind)
        spent = sum(part.cost_usd for run in runs for part in load_spending(db, run) if part.is_spent)
        savings = load_savings(db, runs)
    bill = workspace.provider
    assert (spent, *savings) == pytest.approx((bill.spent, bill.saved["flex"], bill.saved["cache"]), abs=1e-7)
    return savings
