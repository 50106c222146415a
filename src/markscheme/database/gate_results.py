"""What each gate made of each run, so that a run that failed one is not taken for a baseline."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from markscheme.core.machine import now
from markscheme.database.core import Database
from markscheme.database.tables import gate_results


def record(db: Database, results: Iterable[tuple[int, str, str, bool, str]]) -> None:
    """Each is a run's id, the gate, its terms, whether it passed, and why."""
    statements: list[sa.Executable] = []
    for run_id, gate, terms, passed, reason in results:
        key = {"run_id": run_id, "gate": gate, "terms": terms}
        statements.append(gate_results.delete().filter_by(**key))
        statements.append(gate_results.insert().values(**key, passed=passed, reason=reason, checked_at=now()))
    if statements:
        db.execute(*statements)


def runs_that_failed(db: Database) -> set[int]:
    return {run_id for (run_id,) in db.read(sa.select(gate_results.c.run_id).filter_by(passed=False))}


def of_run(db: Database, run_id: int) -> Sequence[tuple[str, bool, str]]:
    """Each gate, whether it passed, and why. Failures come first."""
    found = sa.select(*gate_results.c["gate", "passed", "reason"]).filter_by(run_id=run_id)
    return db.read(found.order_by(*gate_results.c["passed", "gate", "checked_at", "terms"]))
