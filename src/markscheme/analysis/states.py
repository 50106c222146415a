"""Where a run stands: running, complete, or why not."""

from enum import StrEnum

from markscheme.analysis.summary import RunSummary
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.locks import is_running


class RunState(StrEnum):
    RUNNING = "running"
    UNFINISHED = "unfinished"
    PILOTED = "piloted"
    DECIDED = "decided"
    COMPLETE = "complete"


def is_a_pilot(run: Run) -> bool:
    """Whether it ends before its last question, though no decision stopped it."""
    return run.horizon is None and run.end < run.question_count


def state_of(db: Database, summary: RunSummary) -> RunState:
    run = summary.run
    if summary.owed:
        return RunState.RUNNING if is_running(db, run.batch.id) else RunState.UNFINISHED
    if run.horizon is not None:
        return RunState.DECIDED
    return RunState.PILOTED if is_a_pilot(run) else RunState.COMPLETE
