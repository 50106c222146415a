"""What a new run would be, before it is started: its ceiling, and the stored runs that did its work."""

from collections.abc import Sequence
from dataclasses import dataclass

from markscheme.core.experiment import Experiment
from markscheme.database import Database
from markscheme.database.batches import Run, list_runs
from markscheme.database.reused_answers import question_ids
from markscheme.reports import opening
from markscheme.reports.grid import Grid
from markscheme.runs.invocation import invoke
from markscheme.runs.recorded import is_recorded
from markscheme.runs.source_files import answer_files


@dataclass(frozen=True, slots=True, kw_only=True)
class Quote:
    ceiling: Grid
    warnings: Sequence[str] = ()
    notices: Sequence[str] = ()
    runs: Sequence[Run] = ()
    """As planned. They are stored nowhere."""
    twins: Sequence[Run] = ()
    """The latest stored batch that buys the very same things."""
    overlapping: Run | None = None
    """The latest run that put some of these questions to one of these students."""


def quote(options: Experiment, db: Database | None) -> Quote:
    """Spends nothing. Raises InputError for whatever the run itself would refuse, a missing key aside."""
    stored = list_runs(db) if db and not options.resume else []
    with invoke(options.changed(dry_run=True)) as invocation:
        if invocation is None:
            return Quote(ceiling=Grid(title="Nothing is owed"))
        runs, canonical = invocation.runs, invocation.directory.canonical
        asked = set(question_ids(invocation.db, runs[0]))
        ceiling, warnings = opening.dry_run_of(invocation)[0], opening.warnings(invocation)
    students = {(run.student.kind, canonical(run.student.name)) for run in runs if not is_recorded(run)}
    alike = (run for run in reversed(stored) if (run.student.kind, canonical(run.student.name)) in students)
    return Quote(
        ceiling=ceiling,
        warnings=warnings,
        notices=invocation.notices,
        runs=runs,
        twins=_twins(stored, runs),
        overlapping=next((run for run in alike if db and not asked.isdisjoint(question_ids(db, run))), None),
    )


def _twins(stored: Sequence[Run], planned: Sequence[Run]) -> list[Run]:
    batches: dict[int, list[Run]] = {}
    for run in stored:
        if run.batch.fingerprint == planned[0].batch.fingerprint:
            batches.setdefault(run.batch.id, []).append(run)
    return next((runs for runs in reversed(batches.values()) if _shape(runs) == _shape(planned)), [])


def _shape(runs: Sequence[Run]) -> list[object]:
    """What a fingerprint misses: the changes that a resume has made, and what recorded answers say."""
    return [
        (
            run.student,
            run.question_count,
            run.judges_per_answer,
            [member.id for member in run.evaluators],
            None if (files := answer_files(run)) is None else list(files.values()),
        )
        for run in runs
    ]
