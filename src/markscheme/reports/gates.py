"""What the gates made of each run, as a table."""

from markscheme.analysis.run_differences import reused
from markscheme.analysis.tables import Analysis
from markscheme.database import gate_results
from markscheme.reports.grid import Grid
from markscheme.reports.scores import name_of


def gates_grids(analysis: Analysis) -> list[Grid]:
    rows, notes = [], []
    for run in (results.run for results in analysis.results):
        stored = gate_results.of_run(analysis.db, run.id)
        # That nothing is owed and nothing failed is news only where no other gate was set.
        notable = [
            (gate, passed, why) for gate, passed, why in stored if gate.startswith("fail_") or not passed
        ]
        rows += [
            [name_of(run), gate, "passed" if ok else "FAILED", why] for gate, ok, why in notable or stored
        ]
        notes += [f"Run {run.id}: {reused(run)}."] if stored and reused(run) else []
    headers = ["Run", "Gate", "Result", "When it was checked"]
    return [Grid(title="Gates", headers=headers, rows=rows, text_columns=range(len(headers)), notes=notes)]
