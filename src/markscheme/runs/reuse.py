"""`--reuse`: give a run the replies that other batches hold for the same endpoint, request and repeat."""

import contextlib
import dataclasses
import functools
from collections import defaultdict
from collections.abc import Sequence

from markscheme.core.columns import row_of
from markscheme.core.errors import InputError, MarkschemeError
from markscheme.core.experiment import Experiment
from markscheme.core.protocols import Responder
from markscheme.core.records import STUDENT, Job, Json, Question, Request
from markscheme.core.text import counted, digest
from markscheme.database import Database, Transaction, changes
from markscheme.database.batches import BENCHMARK, PlannedRun, Run, list_runs
from markscheme.database.questions import questions_at
from markscheme.database.reused_answers import copy_answers, question_ids, replies_held
from markscheme.database.reused_grades import HeldGrades, is_same_endpoint
from markscheme.evaluators import build_evaluator, evaluator_class
from markscheme.llm.directory import Directory
from markscheme.runs.plan import ANYWHERE
from markscheme.runs.recorded import is_recorded
from markscheme.students import build_responder
from markscheme.tasks import TASKS, build_task

_PAGE = 500


def with_endpoints(run: PlannedRun, directory: Directory) -> PlannedRun:
    noted = {str(key): build_responder(spec, directory).endpoint() for key, spec in run.responders.items()}
    return dataclasses.replace(run, notes={**run.notes, "endpoints": noted})


def existing_database(location: str) -> Database | None:
    try:
        return Database(location, create=False)
    except InputError:
        return None


def is_reusable(run: PlannedRun, directory: Directory) -> bool:
    return is_recorded(run) or build_responder(run.student, directory).identity() is not None


def offer(
    db: Database, runs: Sequence[Run], directory: Directory, history: Database | None = None
) -> list[str]:
    """What to tell a user who is about to buy answers that are stored, in `history` if not beside these."""
    held = (_held_answers(db, run, directory, history or db) for run in runs)
    count = sum(len(copies) for of_run in held for _, copies in of_run)
    if not count:
        return []
    return [f"Earlier runs hold {count:,} of these answers. Add --reuse, or this run pays for them again."]


def offer_in_a_dry_run(
    db: Database, runs: Sequence[Run], options: Experiment, directory: Directory
) -> list[str]:
    """Its runs are in a database of their own, and it must work even where the user's cannot be read."""
    if options.reuse or options.fresh or options.resume or options.like or runs[0].batch.kind != BENCHMARK:
        return []
    with contextlib.suppress(MarkschemeError), Database(options.db, create=False) as history:
        return offer(db, runs, directory, history)
    return []


def reuse(db: Database, runs: Sequence[Run], directory: Directory) -> list[str]:
    """Copy whatever is owed and held. Returns what to tell the user."""
    answers = grades = 0
    for run in runs:
        held = _held_answers(db, run, directory, db)
        for source, copies in held:
            db.transact(functools.partial(_copy, run=run, source=source, copies=copies))
            answers += len(copies)
        # A scorer of the user's may read anything, and may have been edited.
        built_in = (member for member in run.evaluators if not evaluator_class(member.spec).is_users_own)
        others = HeldGrades(db, run, {member.id: build_evaluator(member.spec).columns for member in built_in})
        judges = {judge.id for judge in run.judges}
        # Most grades lie beside their answers, and looking there first spares a search of every run.
        for beside in [*(source for source, _ in held), None]:
            for start in range(0, run.end, _PAGE):
                copied = others.copy(range(start, min(start + _PAGE, run.end)), source=beside)
                grades += sum(job.evaluator_id in judges for job in copied)
    unseen = dict.fromkeys(run.student.name for run in runs if not is_reusable(run, directory))
    reused = f"Reusing {counted(answers, 'stored answer')} and {counted(grades, 'grade')}."
    return [reused] * bool(answers or grades) + [
        f"{name} declares no version, so every run asks it. With --app-version, its answers can be reused."
        for name in unseen
    ]


def _copy(connection: Transaction, run: Run, source: Run, copies: dict[Job, Job]) -> None:
    oldest = f"{copy_answers(connection, source, copies):%Y-%m-%d}"

    def noted(before: Json) -> Json:
        return {
            "answers": before.get("answers", 0) + len(copies),
            "since": min(before.get("since", oldest), oldest),
        }

    changes.change_note(connection, run.id, "reused", noted)
    if STUDENT in source.notes.get("flex_served", {}):  # Its times come with the answers.
        changes.change_note(connection, run.id, "flex_served", lambda before: {**before, STUDENT: True})


def _held_answers(
    db: Database, run: Run, directory: Directory, history: Database
) -> list[tuple[Run, dict[Job, Job]]]:
    """By the run that holds them: the latest whole answer, or else the latest part of a conversation."""
    student = build_responder(run.student, directory)
    identity = student.identity()
    sources = [
        other
        for other in (reversed(list_runs(history)) if identity else ())
        if (history is not db or other.batch.id != run.batch.id)
        and (other.student.kind, other.task.get("kind", "") in TASKS) == (run.student.kind, True)
        and build_responder(other.student, directory).identity() == identity
        and is_same_endpoint(run, other, None)
    ]
    if not sources:
        return []
    keys, begun = _RequestKeys(student), {(row.position, row.repeat) for row in replies_held(db, run)}
    wanted = defaultdict(list)
    for position, key in enumerate(keys.of(db, run)[: run.end]):
        for repeat in (repeat for repeat in range(run.batch.repeats) if (position, repeat) not in begun):
            wanted[key, repeat].append(Job(run.id, position, repeat))
    found: dict[Job, Job] = {}
    for source in (source for source in sources if wanted):
        of_source = keys.of(history, source)
        for row in replies_held(history, source):
            held, origin = (of_source[row.position], row.repeat), Job(source.id, row.position, row.repeat)
            if held in wanted and not row.is_to_redo:
                jobs = wanted.pop(held) if row.is_whole else [job for job in wanted[held] if job not in found]
                found |= dict.fromkeys(jobs, origin)
    by_run: dict[int, dict[Job, Job]] = defaultdict(dict)
    for job, origin in found.items():
        by_run[origin.run_id][job] = origin
    return [(source, by_run[source.id]) for source in sources if source.id in by_run]


class _RequestKeys:
    """Equal for two questions of which a student would be asked the very same."""

    def __init__(self, student: Responder) -> None:
        self._student = student
        self._known: dict[str, dict[int, str]] = defaultdict(dict)

    def of(self, db: Database, run: Run) -> list[str]:
        """By position."""
        task, way = build_task(run.task), digest({**run.task, **ANYWHERE})
        known, ids = self._known[way], question_ids(db, run)

        def key(question: Question) -> str:
            first = task.next_step(question, []) if task.is_student_prompt else None
            # What another kind of task sends later depends on more than its first request shows.
            sent = (
                [first.messages, question.later_turns] if isinstance(first, Request) else [way, question.name]
            )
            return digest([sent, self._student.columns_given(row_of(question))])[:32]

        new = [position for position, question_id in enumerate(ids) if question_id not in known]
        for start in range(0, len(new), _PAGE):
            for position, question in questions_at(db, run.id, new[start : start + _PAGE]).items():
                known[ids[position]] = key(question)
        return [known[question_id] for question_id in ids]
