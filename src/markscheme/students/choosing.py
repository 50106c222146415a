"""From the names that a user gives, to the students of new runs and of resumed ones."""

from collections.abc import Sequence
from typing import cast

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.protocols import Task
from markscheme.core.records import Json, Question, ResponderSpec
from markscheme.core.settings import application_kind
from markscheme.core.text import shorten
from markscheme.llm.directory import Directory
from markscheme.students import STUDENTS, build_responder
from markscheme.students.apps.application import Application
from markscheme.students.model import MODEL_SETTINGS, model_specs


def chosen_students(
    options: Experiment, directory: Directory, usual: Sequence[str], default_tokens: int | None
) -> list[ResponderSpec]:
    """`usual` are the models to take if the user names no student: a suite's own, or the default."""
    if not options.student_model:
        return model_specs(usual, options.given, directory, default_tokens)
    return _named(options.student_model, options, options.given, directory, default_tokens)


def students_like(earlier: ResponderSpec, options: Experiment, directory: Directory) -> list[ResponderSpec]:
    if not options.student_model and (application := _application(earlier, directory)):
        if application.runs_code:
            raise InputError(
                f"That run's student is {earlier.name}, and code runs only when you name it. "
                "Add --student, with that application or another student."
            )
        return [_as_it_is_now(earlier.changed(version=None, own_version=None), options, directory)]
    names = options.student_model or [earlier.name]
    return _named(names, options, {**earlier.settings, **options.given}, directory)


def resumed_student(
    stored: ResponderSpec, options: Experiment, directory: Directory, *, has_answers: bool, owes_answers: bool
) -> ResponderSpec:
    """As it is to be stored from now on. Raises InputError if the run's answers would be a mixture."""
    if not (owes_answers and _application(stored, directory)):
        return stored
    current = _as_it_is_now(stored, options, directory)
    if has_answers and (change := change_between(stored, current)):
        raise InputError(
            f"{change} since the run began, and its answers would be a mixture. To finish this run, undo "
            "that change. To grade the application as it is now, start a new run: repeat the command that "
            "started this one."
        )
    return current


def change_between(before: ResponderSpec, after: ResponderSpec) -> str | None:
    """In words, if an application is no longer the same one."""
    for name in ("version", "own_version"):
        if (old := before.settings.get(name)) != (new := after.settings.get(name)):
            return f"The version of {before.name} has changed from {old or 'none'} to {new or 'none'}"
    return f"{before.name} has changed" if before.settings.get("hash") != after.settings.get("hash") else None


def require_askable(
    student: ResponderSpec, task: Task, questions: Sequence[Question], directory: Directory
) -> None:
    """Raise InputError for an application that cannot be given these questions."""
    if questions and (application := _application(student, directory)):
        application.require_askable(questions, task.next_step(questions[0], []))


def _named(
    names: Sequence[str], options: Experiment, wanted: Json, directory: Directory, tokens: int | None = None
) -> list[ResponderSpec]:
    kinds = {name: application_kind(name, directory.settings) for name in names}
    if options.app_version and not any(kinds.values()):
        raise InputError(
            "--app-version is for your own application, and no --student is one. Leave it out.",
            option="app_version",
        )
    # Models first, since a missing key is found sooner than an application is imported.
    students = model_specs([name for name in names if not kinds[name]], wanted, directory, tokens)
    for place, (name, kind) in enumerate(kinds.items()):
        if kind:
            settings = cast(type[Application], STUDENTS[kind]).locate(name, directory)
            located = ResponderSpec(name=name, kind=kind, settings=settings)
            students.insert(place, _as_it_is_now(located, options, directory))
    return students


def _as_it_is_now(spec: ResponderSpec, options: Experiment, directory: Directory) -> ResponderSpec:
    """Checked and, except in a dry run, loaded: so no run is stored of one that cannot be called."""
    application, stored = cast(Application, build_responder(spec, directory)), spec.settings
    if not options.dry_run:
        application.require_permission()
    spec = spec.changed(**application.as_it_is_now())
    typed_before = None if stored.get("version") == stored.get("own_version") else stored.get("version")
    spec = spec.changed(
        version=shorten(options.app_version or "", 100) or typed_before or spec.settings.get("own_version"),
        ignores=[
            name for name in MODEL_SETTINGS if name in options.given or name in stored.get("ignores", ())
        ],
    )
    build_responder(spec, directory).prepare()
    return spec


def _application(spec: ResponderSpec, directory: Directory) -> Application | None:
    responder = build_responder(spec, directory)
    return responder if isinstance(responder, Application) else None
