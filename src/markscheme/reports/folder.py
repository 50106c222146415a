"""A run's folder: settings, JSON Lines and a summary, all copied from the database."""

import contextlib
import json
import logging
import os
import queue
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from pathlib import Path

from markscheme.analysis.tables import Analysis, iso_time
from markscheme.core.errors import StorageError
from markscheme.core.files import drafts_of, write_whole
from markscheme.core.machine import now
from markscheme.core.records import NANO, Job, Json
from markscheme.database import Database, changes, transcripts
from markscheme.database.batches import Run
from markscheme.database.owed import has_an_answer
from markscheme.reports import overview
from markscheme.reports.task_reports import report_for
from markscheme.work.unit import Outcome

log = logging.getLogger(__name__)

SETTINGS_FILE = "settings.json"
_APPEND_EVERY_SECONDS = 0.5
_POSITIONS_AT_ONCE = 200
_encode = json.JSONEncoder(ensure_ascii=False, default=iso_time).encode
# Python's own `splitlines` would take these for the end of a record.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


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
    _write_records(db, run, folder, before=None)
    finish(Analysis.of(db, [run]), folder)


def finish(analysis: Analysis, folder: Path) -> None:
    """Write what can only be written once the run has stopped. The analysis is of that one run."""
    db, run = analysis.db, analysis.results[0].run
    grids = overview.headline(analysis, in_full=True)
    grids += overview.sections(analysis, ["criterion", "evaluator", "speed", "cost"])
    title = f"{run.label}: run {run.id}, started {run.timestamp:%Y-%m-%d %H:%M} UTC"
    write_whole({folder / "summary.md": overview.as_markdown(title, grids)})
    _write_settings(run, folder)  # Its notes may have grown since it started.
    files = report.files if (report := report_for(run)) else {}
    with drafts_of(*(folder / name for name in files)) as drafts:
        for draft, records in zip(drafts, files.values(), strict=True):
            _append_lines(
                draft, (record for page in transcripts.pages(db, run) for record in records(db, run, page))
            )


class Follower:
    """Appends results to the folders as they are stored, on a thread of its own."""

    def __init__(self, db: Database, folders: Sequence[tuple[Run, Path]]) -> None:
        self._db, self._folders = db, folders
        self._began = now()
        self._stored: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="results folder", daemon=True)
        self._thread.start()

    def note(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.status and self._thread.is_alive():
                self._stored.put(outcome.job)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _follow(self) -> None:
        try:
            for run, folder in self._folders:
                # Afresh, since a kill may have left the files behind the database or in mid-line.
                _write_records(self._db, run, folder, before=self._began)
            while not self._closing.wait(_APPEND_EVERY_SECONDS):
                self._append()
            self._append()
        except (OSError, StorageError) as error:
            log.warning(
                "The results folder is incomplete (%s). `markscheme runs rebuild` rewrites it.", error
            )

    def _append(self) -> None:
        by_run = defaultdict(set)
        for _ in range(self._stored.qsize()):
            job = self._stored.get()
            by_run[job.run_id].add((job.position, job.repeat, job.evaluator_id))
        for run, folder in self._folders:
            jobs = by_run[run.id]
            for name, read, is_grade in _READERS:
                positions = sorted({job[0] for job in jobs if (job[2] is not None) == is_grade})
                for start in range(0, len(positions), _POSITIONS_AT_ONCE):
                    records = read(self._db, run, positions[start : start + _POSITIONS_AT_ONCE])
                    new = (r for r in records if (r["position"], r["repeat"], r.get("evaluator_id")) in jobs)
                    _append_lines(folder / name, new)


def _answers(db: Database, run: Run, positions: Collection[int]) -> list[Json]:
    """Without the checker's mark, which comes later and has its own line among the evaluations."""
    marks = ("final_answer", "correct", "checker_note", "marked_by")
    records = transcripts.answer_records(db, run, positions)
    return [{name: value for name, value in record.items() if name not in marks} for record in records]


_READERS = (("answers.jsonl", _answers, False), ("evaluations.jsonl", transcripts.grade_records, True))


def _write_settings(run: Run, folder: Path) -> None:
    settings = json.dumps(run_settings(run), indent=2, ensure_ascii=False)
    write_whole({folder / SETTINGS_FILE: settings + "\n"})


def _write_records(db: Database, run: Run, folder: Path, *, before: datetime | None) -> None:
    _write_settings(run, folder)
    with drafts_of(*(folder / name for name, _, _ in _READERS)) as drafts:
        for draft, read in zip(drafts, [read for _, read, _ in _READERS], strict=True):
            is_empty = before and not run.folder and not has_an_answer(db, run)
            pages = () if is_empty else transcripts.pages(db, run)
            records = (record for page in pages for record in read(db, run, page))
            _append_lines(draft, (r for r in records if not before or r["stored_at"] < before))


def _append_lines(path: Path, records: Iterable[Json]) -> None:
    size = path.stat().st_size if path.exists() else 0
    try:
        with path.open("a", encoding="utf-8", newline="\n") as file:
            for record in records:
                line = _encode({name: value for name, value in record.items() if name != "evaluator_id"})
                if not line.isascii():
                    line = _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
                file.write(line + "\n")
    except OSError:
        with contextlib.suppress(OSError):
            os.truncate(path, size)  # A full disk would leave half a line.
        raise
