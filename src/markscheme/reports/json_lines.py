"""A run's answers and grades as JSON Lines, copied from the database as they are stored."""

import contextlib
import json
import logging
import os
import queue
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from markscheme.analysis.tables import iso_time
from markscheme.core.errors import StorageError
from markscheme.core.files import drafts_of
from markscheme.core.machine import now
from markscheme.core.records import FINAL, Job, Json
from markscheme.core.text import digest
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.database.owed import has_an_answer
from markscheme.work.unit import Outcome

log = logging.getLogger(__name__)

_ANSWERS, _GRADES = "answers.jsonl", "evaluations.jsonl"
_TALLY = ".tally.json"
"""What the two files hold. While the database agrees with it, a resume need not write them again."""
_APPEND_EVERY_SECONDS = 0.5
_POSITIONS_AT_ONCE = 200
_encode = json.JSONEncoder(ensure_ascii=False, default=iso_time).encode
# Python's own `splitlines` would take these for the end of a record.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


class RunLines:
    """One run's two files."""

    def __init__(self, db: Database, run: Run, folder: Path) -> None:
        self._db, self._run, self._folder = db, run, folder
        self._finished: Counter[int | None] = Counter()
        """The lines that no later one will replace: by evaluator, and under None the answers."""

    def catch_up(self, began: datetime) -> None:
        """Have the files hold what was stored before. A kill or an edit may have left them otherwise."""
        self._finished = transcripts.count_finished(self._db, self._run, before=began)
        with contextlib.suppress(FileNotFoundError):
            if (self._folder / _TALLY).read_bytes() == self._tally():
                return
        self.rewrite(before=began)

    def rewrite(self, before: datetime | None = None) -> None:
        db, run = self._db, self._run
        is_new = before and not run.folder and not has_an_answer(db, run)
        self._finished = Counter()
        with drafts_of(*(self._folder / name for name in _READERS)) as drafts:
            for draft, read in zip(drafts, _READERS.values(), strict=True):
                pages = () if is_new else transcripts.pages(db, run)
                records = (record for page in pages for record in read(db, run, page))
                append_lines(
                    draft, self._counted(r for r in records if not before or r["stored_at"] < before)
                )
        (self._folder / _TALLY).write_bytes(self._tally())

    def append(self, jobs: Collection[Job]) -> None:
        keys = {(job.position, job.repeat, job.evaluator_id) for job in jobs}
        for name, read in _READERS.items():
            positions = sorted(
                {job.position for job in jobs if (job.evaluator_id is None) == (name == _ANSWERS)}
            )
            for start in range(0, len(positions), _POSITIONS_AT_ONCE):
                records = read(self._db, self._run, positions[start : start + _POSITIONS_AT_ONCE])
                new = (r for r in records if (r["position"], r["repeat"], r.get("evaluator_id")) in keys)
                append_lines(self._folder / name, self._counted(new))
        (self._folder / _TALLY).write_bytes(self._tally())

    def _counted(self, records: Iterable[Json]) -> Iterator[Json]:
        for record in records:
            if record["status"] in FINAL:
                self._finished[record.get("evaluator_id")] += 1
            yield record

    def _tally(self) -> bytes:
        run = self._run
        tally = {
            "bytes": {name: (self._folder / name).stat().st_size for name in _READERS},
            "finished": {str(key or "answers"): count for key, count in self._finished.items() if count},
            "of": digest([run.id, [each.id for each in run.evaluators], run.notes.get("sources")]),
        }
        return json.dumps(tally, sort_keys=True).encode()


class Follower:
    """Appends results to the folders as they are stored, on a thread of its own."""

    def __init__(self, db: Database, folders: Sequence[tuple[Run, Path]]) -> None:
        self._lines = {run.id: RunLines(db, run, folder) for run, folder in folders}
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
            for lines in self._lines.values():
                lines.catch_up(self._began)
            while not self._closing.wait(_APPEND_EVERY_SECONDS):
                self._append()
            self._append()
        except (OSError, StorageError) as error:
            log.warning(
                "The results folder is incomplete (%s). `markscheme runs rebuild` rewrites it.", error
            )

    def _append(self) -> None:
        by_run = defaultdict(list)
        for _ in range(self._stored.qsize()):
            job = self._stored.get()
            by_run[job.run_id].append(job)
        for run_id, jobs in by_run.items():
            self._lines[run_id].append(jobs)


def _answers(db: Database, run: Run, positions: Collection[int]) -> list[Json]:
    """Without the checker's mark, which comes later and has its own line among the evaluations."""
    marks = ("final_answer", "correct", "checker_note", "marked_by")
    records = transcripts.answer_records(db, run, positions)
    return [{name: value for name, value in record.items() if name not in marks} for record in records]


_READERS: dict[str, Callable[[Database, Run, Collection[int]], Sequence[Json]]] = {
    _ANSWERS: _answers,
    _GRADES: transcripts.grade_records,
}


def append_lines(path: Path, records: Iterable[Json]) -> None:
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
