"""Runs whose answers the user already held: made from their sheets, and brought up to date on a resume."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from markscheme.core.errors import InputError, flag
from markscheme.core.experiment import OF_A_STUDENT, Experiment
from markscheme.core.records import NOBODY, Job, Recorded, ResponderSpec, Sheet, Spec, Suite
from markscheme.core.resources import local_or_bundled
from markscheme.core.text import counted
from markscheme.database import Transaction
from markscheme.database.batches import PlannedRun, Run
from markscheme.database.recorded import store_recorded, stored_text
from markscheme.questions.findings import some
from markscheme.questions.loading import load_suite
from markscheme.tasks import build_task
from markscheme.tasks.chat import AS_WRITTEN

OPTIONS = ("answers", "answer_field", "model_field")
_ANSWER_COLUMNS = "answer_columns"


def read_recorded(options: Experiment) -> Suite:
    from markscheme.questions.recorded.loading import load_recorded

    joined = None
    if "data_dir" in options.given:
        whole = options.changed(limit=None, sample=None, where=None)
        joined = load_suite(local_or_bundled(options.data_dir), whole)
        if joined.uses_tools:
            raise InputError(
                f"{options.data_dir} is graded on tool calls, and --answers holds only text. "
                "Name a --student instead."
            )
        if any(
            build_task(task).most_turns > 1 for task in joined.tasks.values()
        ):  # Nobody is there to fix it.
            joined = load_suite(local_or_bundled(options.data_dir), whole.changed(fix_attempts=0))
    return load_recorded(options, joined, options.given.get("repeats"))


def refuse_unused_options(options: Experiment, *, has_student: bool, has_sheets: bool) -> None:
    if not has_sheets and (name := options.first_given(*OPTIONS)):
        raise InputError(f"{name} goes with a new run of --answers. Give that, or leave {name} out.")
    if not has_student and (unused := next((name for name in OF_A_STUDENT if name in options.given), None)):
        raise InputError(
            f"Recorded answers are not asked for, so {flag(unused)} would do nothing. Leave it out.",
            option=unused,
        )


def recorded_students(suite: Suite) -> tuple[list[ResponderSpec], Mapping[str, Spec], dict[str, object]]:
    """Their students, their one task, and what their runs note."""
    students = [ResponderSpec(name=name, kind=NOBODY.kind) for name in suite.sheets]
    return students, {"": next(iter(suite.tasks.values()), AS_WRITTEN)}, notes_of(suite)


def notes_of(suite: Suite) -> dict[str, object]:
    return {_ANSWER_COLUMNS: list(suite.answer_columns)}


def is_recorded(run: PlannedRun) -> bool:
    return _ANSWER_COLUMNS in run.notes


def answer_columns(run: PlannedRun) -> Sequence[str]:
    return list(run.notes.get(_ANSWER_COLUMNS, ()))


def store_sheet(
    connection: Transaction, run_id: int, run: PlannedRun, sheet: Sheet, places: Iterable[int]
) -> None:
    """`places` are those in the suite of the run's questions, by position."""
    given = (
        (Job(run_id, position, repeat), answer)
        for position, place in enumerate(places)
        for repeat, answer in enumerate(sheet.at(place))
    )
    store_recorded(connection, run.student.name, given, is_finished=build_task(run.task).is_student_prompt)


def update_sheet(connection: Transaction, run: Run, suite: Suite, names: Sequence[str]) -> list[str]:
    """Take in the answers that the run lacks. `names` are its questions', by position. Returns notices."""
    places = {question.name: place for place, question in enumerate(suite.questions)}
    sheet, counts = suite.sheets.get(run.student.name), {"new": 0, "edited": 0}

    def lacking() -> Iterator[tuple[Job, Recorded]]:
        for position, name in enumerate(names):
            held = sheet.at(places[name]) if sheet and name in places else [Recorded()] * run.batch.repeats
            for repeat, answer in enumerate(held):
                job = Job(run.id, position, repeat)
                if not answer.replies and position < run.question_count:
                    continue
                if (stored := stored_text(connection, job)) is None:
                    counts["new"] += bool(answer.replies)
                    yield job, answer
                else:
                    counts["edited"] += is_plain and stored != answer.replies[-1].text

    is_plain = build_task(run.task).is_student_prompt
    store_recorded(connection, run.student.name, lacking(), is_finished=is_plain)
    notices = [f"{counted(counts['new'], 'new answer')}."] if counts["new"] else []
    if counts["edited"]:
        notices.append(
            f"the file differs in {counted(counts['edited'], 'answer')}, and the run keeps what it graded. "
            "To grade the new text, start a new run."
        )
    return notices


def on_newcomers(suite: Suite, batch: Sequence[Run]) -> list[str]:
    known = {run.student.name for run in batch if is_recorded(run)}
    if not (known and (new := [name for name in suite.sheets if name not in known])):
        return []
    return [
        f"A resume adds no run for {some(new)}. "
        f"To grade theirs, start a new one with --where {shlex.quote(f'model={new[0]}')}."
    ]
