"""Pick the runs to resume, and apply the user's changes so that only the difference is owed."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

from markscheme.core.columns import row_of, values_in, whole_row
from markscheme.core.errors import InputError, flag
from markscheme.core.experiment import Experiment, QuestionOptions
from markscheme.core.records import Json, Question, Spec, Status, Suite
from markscheme.core.text import counted, numeric_digest, shorten
from markscheme.database import Database, Transaction, changes, ledger
from markscheme.database.batches import BENCHMARK, Run, RunEvaluator, current, find_run, list_runs
from markscheme.database.job_inputs import Inputs
from markscheme.database.owed import (
    has_an_answer,
    is_unfinished,
    owe_cut_off_answers,
    owed_jobs,
    owes_an_answer,
)
from markscheme.database.questions import stored_questions
from markscheme.evaluators import class_if_installed, evaluator_class, is_outdated
from markscheme.llm.directory import Directory
from markscheme.runs import early_stopping, recorded
from markscheme.runs.cost_estimate import require_prices
from markscheme.runs.panel import changed_panel, columns_read, require_their_columns
from markscheme.runs.plan import ANYWHERE, is_prompted, layouts_of, read_suite, tasks_for
from markscheme.runs.source_files import with_sources_read
from markscheme.students import build_responder
from markscheme.students.choosing import resumed_student
from markscheme.tasks import build_task

# Any of these may make work owed on a batch that was finished, or must be checked against it.
_CHANGES = {
    *(
        "evaluator_models",
        "extra_evaluator",
        "evaluation_prompt",
        "judges_per_answer",
        "settle_with",
        "data_dir",
        *QuestionOptions.model_fields,
    ),
    *("max_tokens", "retry_rejected", "until_decided", "gap", "good_enough"),
    *("student_prompt", "temperature", "reasoning_effort", "hosts", "repeats", "label", "app_version"),
}


def runs_to_resume(db: Database, options: Experiment, directory: Directory) -> list[Run]:
    """Runs of one batch. Empty if nothing was named or changed, and nothing is owed anywhere."""
    if options.run:
        return _named_runs(db, options.run, options.student_model, directory)
    has_changes = bool(_CHANGES & options.given.keys())
    known = [
        run for run in current(list_runs(db, kind=BENCHMARK if has_changes else None)) if run.is_resumable
    ]
    known.sort(key=lambda run: -run.batch.id)
    candidates = [list(runs) for _, runs in itertools.groupby(known, lambda run: run.batch.id)]
    if options.student_model:
        candidates = [
            found for runs in candidates if (found := _of_students(runs, options.student_model, directory))
        ]
    if not candidates and (options.student_model or has_changes):
        whose = f" of {' with '.join(options.student_model)}" if options.student_model else ""
        raise InputError(
            f"{db.location} has no run{whose} to resume. `markscheme runs` lists what there is; "
            "to start a new run, leave out --resume."
        )
    return next(
        (runs for runs in candidates if has_changes or any(is_unfinished(db, run) for run in runs)), []
    )


def _named_runs(
    db: Database, names: Sequence[str], students: Sequence[str] | None, directory: Directory
) -> list[Run]:
    runs = list({run.id: run for run in (find_run(db, name) for name in names)}.values())
    if len({run.batch.id for run in runs}) > 1:
        raise InputError("Those runs were started by different commands. Resume them one at a time.")
    if not runs[0].is_resumable:
        raise InputError(f"Run {runs[0].id} is not a benchmark, so it cannot be resumed. Name another.")
    if students and not _of_students(runs, students, directory):
        raise _refusal(runs[0], "student_model", runs[0].student.name)
    return sorted(runs, key=lambda run: run.id)


def apply_changes(db: Database, runs: Sequence[Run], options: Experiment, directory: Directory) -> list[str]:
    """Check every change, then make them all in one transaction. Returns what to tell the user."""
    batch, whole = runs[0].batch, options.over(runs[0].batch.settings)
    if batch.kind != BENCHMARK and (changed := sorted(_CHANGES & options.given.keys() - {"retry_rejected"})):
        raise InputError(f"This {batch.kind} run resumes as it was started. Leave out {flag(changed[0])}.")
    is_asking = not all(map(recorded.is_recorded, runs))
    recorded.refuse_unused_options(
        options,
        has_student=is_asking,
        has_sheets=any(map(recorded.is_recorded, list_runs(db, batch_id=batch.id))),
    )
    reading = whole.changed(repeats=batch.repeats)
    suite = read_suite(reading, [run.task for run in runs]) if options.names_questions else None
    tasks, panels, edits, students = {}, {}, {}, {}
    for run in runs:
        _refuse_other_answers(run, options)
        tasks[run.id] = _same_task(run, options, suite)
        panels[run.id] = changed_panel(db, run, suite, options, directory)
        if suite or options.evaluation_prompt:
            questions = suite.questions if suite else (stored for _, _, stored in stored_questions(db, run))
            require_their_columns(
                panels[run.id],
                questions,
                [
                    *build_responder(run.student, directory).columns,
                    *recorded.answer_columns(run),
                    *(suite.answer_columns if suite else ()),
                ],
            )
        if early_stopping.is_decided_by_checker(run) and options.until_decided is not False:
            panels[run.id] = _with_its_own_checker(run, panels[run.id])
        edits[run.id] = _differences(db, run, suite.questions, directory) if suite else None
        owes_answers = bool(
            owes_an_answer(db, run) or options.retry_rejected or ((edit := edits[run.id]) and edit.new)
        )
        students[run.id] = resumed_student(
            run.student, options, directory, has_answers=has_an_answer(db, run), owes_answers=owes_answers
        )
        if _is_raised(run, options):
            _refuse_a_futile_limit(run, directory)
    horizons, of_the_race = early_stopping.reopened_by_resume(
        db,
        runs,
        options,
        panels,
        adds_questions=any(edit and edit.new for edit in edits.values()),
        changes_scores=options.retry_rejected
        or any(_is_raised(run, options) for run in runs)
        or any(edit and edit.regraded for edit in edits.values())
        or any(_is_marked_again(run, edits[run.id]) for run in runs),
    )
    cap_nano = batch.cap_nano if options.cap_nano is None else options.cap_nano
    if options.cap_nano is not None:
        require_prices(directory, [dataclasses.replace(run, evaluators=panels[run.id]) for run in runs])

    layouts = layouts_of(suite)
    notes = {run.id: {**with_sources_read(run, options), **layouts} for run in runs}
    for run in runs:
        notes[run.id] |= _endpoints_with_newcomers(run, panels[run.id], directory)
    for run in filter(recorded.is_recorded, runs):
        notes[run.id] |= recorded.notes_of(suite) if suite else {}
    newcomers = recorded.on_newcomers(suite, list_runs(db, batch_id=batch.id)) if suite else []

    def apply(connection: Transaction) -> list[str]:
        notices = [*(suite.notices if suite else ()), *newcomers, *of_the_race]
        changes.set_horizons(connection, horizons)
        changes.update_batch(
            connection,
            batch.id,
            cap_nano=cap_nano,
            horizon=options.pilot or batch.horizon,
            settings=whole.to_remember(),
        )
        for run in runs:
            changes.update_run(
                connection,
                run.id,
                student=students[run.id].as_json(),
                task=tasks[run.id],
                notes=notes[run.id],
            )
            said = _change_run(connection, run, options, panels[run.id], edits[run.id])
            if suite and recorded.is_recorded(run) and (edit := edits[run.id]):
                said += recorded.update_sheet(connection, run, suite, edit.names(run))
            notices += [f"{run.label}: {notice}" for notice in said]
        ledger.open_epoch(connection, batch.id)
        return notices

    return db.transact(apply)


def _endpoints_with_newcomers(run: Run, panel: Sequence[RunEvaluator], directory: Directory) -> Json:
    """With no address noted, a judge's grades would be reused for the same name at any other."""
    known = {member.id for member in run.evaluators}
    new = {
        str(member.id): build_responder(member.judge, directory).endpoint()
        for member in panel
        if member.judge and member.id not in known
    }
    return {"endpoints": new | run.notes.get("endpoints", {})} if new else {}


def _with_its_own_checker(run: Run, panel: Sequence[RunEvaluator]) -> list[RunEvaluator]:
    """New marks would replay the race, which can cost money that nobody asked to spend."""
    old = run.checker
    newer = evaluator_class(old.spec).current(old.spec) if old and is_outdated(old.spec) else None
    return [old if old and member.fills_accuracy and member.spec == newer else member for member in panel]


def end_a_finished_pilot(db: Database, runs: Sequence[Run]) -> None:
    """Go on to the other questions only once the pilot, with any changes just made to it, has been tried."""
    inputs, batch = Inputs(db), runs[0].batch
    # Marks that a newer checker owes are no change of the user's.
    free = (member for run in runs for member in run.evaluators if not member.judge)
    built_in = {member.id for member in free if not class_if_installed(member.spec).is_users_own}
    owed = (job for run in runs for job in owed_jobs(db, run, 0, run.end))
    for job in (job for job in owed if job.evaluator_id not in built_in):
        stored = inputs.to_answer(job) if job.evaluator_id is None else inputs.to_grade(job)
        if stored.status is not Status.FAILED:
            return
    db.transact(lambda connection: changes.update_batch(connection, batch.id, horizon=None))


@dataclasses.dataclass(frozen=True, slots=True)
class _Differences:
    new: list[Question]
    replaced: dict[int, tuple[Question, Question]]
    """By position: as stored, and as it now is."""
    regraded: int
    absent: int
    stored_names: list[str]

    def names(self, run: Run) -> list[str]:
        """Of the run's questions by position, once the new ones are added."""
        order = changes.asking_order(len(self.new), run.batch.seed + run.question_count)
        return [*self.stored_names, *(self.new[place].name for place in order)]


def _differences(db: Database, run: Run, questions: Sequence[Question], directory: Directory) -> _Differences:
    unmatched, names = {question.name: question for question in questions}, []
    replaced, regraded, absent, asked_with = {}, 0, 0, build_task(run.task).columns
    student = build_responder(run.student, directory)

    def as_given(question: Question) -> object:
        return values_in(row_of(question), asked_with), student.columns_given(row_of(question))

    for position, _, stored in stored_questions(db, run):
        names.append(stored.name)
        current = unmatched.pop(names[-1], None)
        if current is None:
            absent += 1
        elif current != stored:
            if as_given(current) != as_given(stored):
                raise InputError(
                    f"{current.source_file}: a column that the student is given has changed for "
                    f"'{shorten(current.text, 40)}', so the answers of run {run.id} would be a mixture. "
                    "Undo that edit, or start a new run without --resume."
                )
            replaced[position] = stored, current
            regraded += current.version != stored.version
    return _Differences(list(unmatched.values()), replaced, regraded, absent, names)


def _change_run(
    connection: Transaction,
    run: Run,
    options: Experiment,
    evaluators: Sequence[RunEvaluator],
    differences: _Differences | None,
) -> list[str]:
    notices = []
    changes.set_evaluators(connection, run.id, evaluators)
    if dropped := {judge.name for judge in run.judges} - {member.name for member in evaluators}:
        notices.append(
            f"{', '.join(sorted(dropped))} will no longer judge. The grades are kept, so going back is free."
        )
    if _is_raised(run, options):
        changes.update_run(
            connection, run.id, student=run.student.changed(max_tokens=options.max_tokens).as_json()
        )
        notices.append(f"{counted(owe_cut_off_answers(connection, run.id), 'cut-off answer')} to redo.")
    if options.retry_rejected:
        notices.append(
            f"{counted(changes.reopen_rejected(connection, run.id), 'rejected request')} to try again."
        )
    if differences:
        used = changes.evaluators_used(connection, run.id) if differences.replaced else {}
        readers = {key: _reader(spec) for key, spec in used.items()}
        relabelled = set()
        for position, (old, new) in differences.replaced.items():
            changes.replace_question(connection, run.id, position, new)
            for key, as_read in readers.items():
                if as_read and as_read(old) != as_read(new):
                    changes.swap_grades(connection, run.id, position, key, as_read(old), as_read(new))
                    relabelled |= {position} if old.version == new.version else set()
        changes.append_questions(
            connection, [run.id], differences.new, seed=run.batch.seed, start=run.question_count
        )
        if differences.new or differences.regraded:
            edited = counted(differences.regraded, "edited solution")
            notices.append(f"{counted(len(differences.new), 'new question')} and {edited}.")
        if relabelled:
            notices.append(f"{counted(len(relabelled), 'question')} with edited metadata, to mark again.")
        if differences.absent:
            notices.append(
                f"the run keeps {counted(differences.absent, 'question')} that the files no longer give. "
                "To drop a question, start a new run."
            )
    return notices


def _is_marked_again(run: Run, differences: _Differences | None) -> bool:
    """Whether an edit of metadata alone can change the score that a race goes by."""
    pairs = differences.replaced.values() if differences else ()
    readers = (_reader(member.spec) for member in (run.judges or filter(None, [run.checker])) if pairs)
    return any(as_read(old) != as_read(new) for as_read in filter(None, readers) for old, new in pairs)


def _reader(spec: Spec) -> Callable[[Question], tuple[int, int]] | None:
    """If it reads more of a question than the version covers: that version, and one that covers it all."""
    if class_if_installed(spec).is_users_own:
        return lambda q: (q.version, numeric_digest([q.version, q.metadata, q.source_file]))
    if columns := columns_read(spec):
        return lambda q: (q.version, numeric_digest([q.version, values_in(whole_row(q), columns)]))
    return None


def _is_raised(run: Run, options: Experiment) -> bool:
    has_a_limit = "max_tokens" in run.student.settings
    return has_a_limit and (options.max_tokens or 0) > (run.student.max_tokens or 0)


def _refuse_other_answers(run: Run, options: Experiment) -> None:
    """One run must not hold answers that were asked for in two ways."""
    student = run.student
    stored = {**student.settings, "repeats": run.batch.repeats}
    stored.pop("max_tokens", None)
    for name, value in options.given.items():
        allowed = [list(value)] if name == "hosts" else value if isinstance(value, tuple) else [value]
        if name in stored and stored[name] not in allowed:
            raise _refusal(run, name, stored[name])
    if options.max_tokens and options.max_tokens < (student.max_tokens or 0):
        raise _refusal(run, "max_tokens", student.max_tokens, "A resume can only raise it")
    if options.label and not run.label.startswith(options.label):
        raise InputError(f"Run {run.id} is labelled {run.label!r}. To pick a run by its label, use --run.")


def _same_task(run: Run, options: Experiment, suite: Suite | None) -> Spec:
    """The run's task as the files and flags now give it. Only where its programs run may have changed."""
    is_as_recorded = recorded.is_recorded(run) and not (suite and suite.tasks)
    if is_as_recorded or not (
        options.student_prompt or (suite and (suite.tasks or not is_prompted(run.task)))
    ):
        return run.task
    for offered in tasks_for(suite or Suite(questions=()), options).values():
        if {**offered, **ANYWHERE} == {**run.task, **ANYWHERE}:
            return offered
    raise InputError(
        f"Run {run.id} was asked with another prompt or mode, and its answers would be a mixture. "
        "Leave that change out, or start a new run without --resume."
    )


def _refuse_a_futile_limit(run: Run, directory: Directory) -> None:
    before = run.student.max_tokens or 0
    if (most := build_responder(run.student, directory).token_limit(before + 1)) <= before:
        raise InputError(
            f"{run.student.name} writes at most {most:,} tokens, which run {run.id} already allows. "
            "A higher limit would only buy the same answers again, so leave --max-tokens out."
        )


def _refusal(
    run: Run, name: str, stored: object, reason: str = "Its answers would be a mixture"
) -> InputError:
    was = f"no {flag(name)}" if stored is None or stored is False else f"{flag(name)} {stored}"
    return InputError(
        f"Run {run.id} was started with {was}. {reason}: leave {flag(name)} out, "
        "or start a new run without --resume."
    )


def _of_students(runs: Sequence[Run], names: Sequence[str], directory: Directory) -> list[Run]:
    """The runs of these students, or none unless every one of them is there."""

    def is_of(run: Run, name: str) -> bool:
        model = directory.canonical(run.student.name)
        with_effort = name.removesuffix(f"@{run.student.settings.get('reasoning_effort')}")
        return model in (directory.canonical(name), directory.canonical(with_effort))

    if not all(any(is_of(run, name) for run in runs) for name in names):
        return []
    return [run for run in runs if any(is_of(run, name) for name in names)]
