"""A run's folder: settings, JSON Lines and a summary, all copied from the database."""

import json
import re
from pathlib import Path

from markscheme.analysis.tables import Analysis, iso_time
from markscheme.core.files import drafts_of, write_whole
from markscheme.core.records import NANO, Json
from markscheme.database import Database, changes, transcripts
from markscheme.database.batches import Run
from markscheme.reports import overview
from markscheme.reports.json_lines import RunLines, append_lines
from markscheme.reports.task_reports import report_for

SETTINGS_FILE = "settings.json"


def folder_of(db: Database, run: Run, results_dir: Path) -> Path:
    """The run's folder, named and made on first use."""
    results_dir.mkdir(parents=True, exist_ok=True)
    if run.folder:
        folder = results_dir / Path(run.folder).name
        folder.mkdir(exist_ok=True)
        return folder
    model = re.sub(r"[^\w.-]+", "_", run.student.name or run.batch.kind)[-80:].strip("._")
    name = f"{model}_{run.timestamp:%Y%m%d_%H%M%S}"
    for attempt in range(1, 10_000):
        folder = results_dir / (name if attempt == 1 else f"{name}_{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    db.transact(lambda connection: changes.update_run(connection, run.id, folder=folder.name))
    return folder


def run_settings(run: Run) -> Json:
    """Everything that shaped the run. It holds no key and no address."""
    batch = run.batch
    return {
        "run": run.id,
        "label": run.label,
        "started_at": iso_time(run.timestamp),
        "questions": run.question_count,
        "repeats": batch.repeats,
        "seed": batch.seed,
        "max_cost": None if batch.cap_nano is None else batch.cap_nano / NANO,
        **batch.settings,
        "student": run.student.as_json(),
        "task": run.task,
        **{kind: run.notes[kind] for kind in ("ignored", "json_modes") if kind in run.notes},
        "evaluators": [
            {"name": member.name, **(member.judge.as_json() if member.judge else {}), **member.spec}
            for member in run.evaluators
        ],
    }


def rebuild(db: Database, run: Run, folder: Path) -> None:
    RunLines(db, run, folder).rewrite()
    finish(Analysis.of(db, [run]), folder)


def finish(analysis: Analysis, folder: Path) -> None:
    """Write what can only be written once the run has stopped. The analysis is of that one run."""
    db, run = analysis.db, analysis.results[0].run
    grids = overview.headline(analysis, in_full=True)
    grids += overview.sections(analysis, ["criterion", "evaluator", "speed", "cost"])
    title = f"{run.label}: run {run.id}, started {run.timestamp:%Y-%m-%d %H:%M} UTC"
    write_whole({folder / "summary.md": overview.as_markdown(title, grids)})
    write_settings(run, folder)  # Its notes may have grown since it started.
    files = report.files if (report := report_for(run)) else {}
    with drafts_of(*(folder / name for name in files)) as drafts:
        for draft, records in zip(drafts, files.values(), strict=True):
            append_lines(
                draft, (record for page in transcripts.pages(db, run) for record in records(db, run, page))
            )


def write_settings(run: Run, folder: Path) -> None:
    settings = json.dumps(run_settings(run), indent=2, ensure_ascii=False)
    write_whole({folder / SETTINGS_FILE: settings + "\n"})
