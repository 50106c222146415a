"""Turn options and files into the runs of a new batch, checking everything before anything is spent."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.records import Json, Question, ResponderSpec, Sheet, Spec, Suite
from markscheme.core.resources import local_or_bundled, named_prompt, on_usual_prompt, usual_prompt
from markscheme.core.text import digest, printable
from markscheme.database import Database, Transaction, changes
from markscheme.database.batches import BENCHMARK, PlannedRun, Run, RunEvaluator
from markscheme.database.questions import stored_questions
from markscheme.evaluators import build_evaluator
from markscheme.llm.directory import DEFAULT_MODEL, Directory
from markscheme.questions.loading import load_suite
from markscheme.runs import panel, recorded, source_files
from markscheme.runs.suggestions import suggestions
from markscheme.students import build_responder
from markscheme.students.choosing import chosen_students, students_like
from markscheme.tasks import build_task
from markscheme.tasks.chat import AS_WRITTEN, chat_spec, columns_in

STUDENT_PROMPT = "student_prompt.md"
ANYWHERE = {"keep_temps": False, "unsafe_no_sandbox": False}
"""Laid over a task, it leaves what shapes an answer: where a program ran does not."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    kind: str = BENCHMARK
    runs: Sequence[PlannedRun]
    questions: Sequence[Question]
    notices: Sequence[str] = ()
    sheets: Mapping[str, Sheet] = dataclasses.field(default_factory=dict)
    """Recorded answers, by their run's student."""
    repeats: int | None = None
    """Where those settle it."""


def read_suite(options: Experiment, tasks: Iterable[Spec] = ()) -> Suite:
    """`tasks` are those of the runs that it is read again for."""
    if options.answers:
        return recorded.read_recorded(options)
    read = {column for task in tasks for column in build_task(task).columns}
    read.update(column for file in _student_prompts(options) for column in columns_in(file))
    return load_suite(local_or_bundled(options.data_dir), options, sorted(read))


def _student_prompts(options: Experiment) -> list[Path]:
    named = [named_prompt("student_prompt", name) for name in options.student_prompt]
    return named or ([] if options.resume or options.like else [usual_prompt(STUDENT_PROMPT)])


def layouts_of(suite: Suite | None) -> dict[str, object]:
    """Notes for a run, so that a resume can say what is sent without reading the files again."""
    if not (suite and suite.layouts):
        return {}
    later = max(len(question.later_turns) for question in suite.questions)
    return {"layouts": list(suite.layouts)} | ({"most_turns": 1 + later} if later else {})


def plan_benchmark(options: Experiment, directory: Directory) -> Plan:
    is_asking = bool(options.student_model or not options.answers)
    recorded.refuse_unused_options(options, has_student=is_asking, has_sheets=bool(options.answers))
    suite = read_suite(options)
    tasks = tasks_for(suite, options) if is_asking else {}
    names = usual_judges(suite, options) if options.evaluator_models is None else options.evaluator_models
    evaluators = panel.free_evaluators(panel.suite_evaluators(suite, options), options)
    marking = panel.read_marking(options.evaluation_prompt, suite.marking) if names else None
    usual_models = suite.models or [DEFAULT_MODEL]
    students = chosen_students(options, directory, usual_models, suite.max_tokens) if is_asking else []
    evaluators += panel.judges(names, marking, options, directory) if marking else []
    evaluators += panel.settler(evaluators, options, directory)
    _require_columns(evaluators, suite, students, directory)
    unprompted = [
        student for student in students if not build_responder(student, directory).takes_usual_prompt
    ]
    usual = {
        "student_prompt": not suite.tasks and len(unprompted) < len(students),
        "evaluation_prompt": names and not suite.marking,
    }
    unnamed = [option for option, is_used in usual.items() if is_used and not getattr(options, option)]
    paths = source_files.of_questions(options) | {option: [""] for option in unnamed}
    notes = {
        "sources": source_files.snapshot(options, paths),
        "is_labelled": bool(options.label),
    } | layouts_of(suite)
    label = options.label
    runs = _runs(students, tasks, evaluators, label, notes, is_alone=len(students) == 1 and not suite.sheets)
    if not (suite.tasks or options.student_prompt):
        runs = [_unprompted(run) if run.student in unprompted else run for run in runs]
    if suite.sheets:
        givers, task, noted = recorded.recorded_students(suite)
        runs = (
            _runs(givers, task, evaluators, label, notes | noted, is_alone=len(givers) == 1 and not runs)
            + runs
        )
    notices = [*suite.notices, *(line for option in unnamed for line in on_usual_prompt(f"{option}.md"))]
    notices += suggestions(suite, options, unnamed, has_judges=bool(names))
    repeats = suite.repeats if suite.sheets else None
    return Plan(runs=runs, questions=suite.questions, notices=notices, sheets=suite.sheets, repeats=repeats)


def usual_judges(suite: Suite, options: Experiment) -> Sequence[str]:
    """A suite that marks its own answers needs no paid judge, and nor do recorded answers."""
    is_wanted = suite.marking or (options.evaluation_prompt if suite.sheets else not suite.tasks)
    return suite.judges or ([DEFAULT_MODEL] if is_wanted else [])


def plan_like(db: Database, earlier: Run, options: Experiment, directory: Directory) -> Plan:
    """A new run with an earlier one's stored questions and settings, except where the options differ."""
    if earlier.batch.settings.get("suite", {}).get("unsafe_no_sandbox") and not options.unsafe_no_sandbox:
        raise InputError(
            f"Run {earlier.id} ran its programs with no sandbox. To do so again, add --unsafe-no-sandbox; "
            "otherwise start the run without --like."
        )
    if options.answers or (recorded.is_recorded(earlier) and not options.student_model):
        raise InputError(
            "--like asks a student the questions of an earlier run, so with recorded answers it needs a "
            "--student and no --answers. To grade other answers, leave out --like."
        )
    if options.names_questions:
        suite = read_suite(options.over(earlier.batch.settings), [earlier.task])
    else:
        in_file_order = sorted(stored_questions(db, earlier), key=lambda stored: stored[1])
        own_task = {} if is_prompted(earlier.task) else {"": earlier.task}
        suite = Suite(
            kind="stored",
            questions=[stored[2] for stored in in_file_order],
            tasks=own_task,
            layouts=earlier.notes.get("layouts", ()),
        )
    is_same_task = not (suite.tasks or options.student_prompt) and is_prompted(earlier.task)
    tasks = {"": earlier.task} if is_same_task else tasks_for(suite, options)
    students = students_like(earlier.student, options, directory)
    evaluators = panel.changed_panel(
        db, earlier, suite if options.names_questions else None, options, directory
    )
    _require_columns(evaluators, suite, students, directory)
    notes = source_files.with_sources_read(earlier, options)
    fresh = {"sources": notes["sources"], "is_labelled": bool(options.label)}
    if is_same_task and "prompt_file" in notes:
        fresh["prompt_file"] = notes["prompt_file"]
    runs = _runs(
        students, tasks, evaluators, options.label, fresh | layouts_of(suite), is_alone=len(students) == 1
    )
    if not (options.label or options.student_model) and len(runs) == 1:
        kept = {**runs[0].notes, "is_labelled": notes.get("is_labelled")}
        runs = [dataclasses.replace(runs[0], label=earlier.label, notes=kept)]
    return Plan(runs=runs, questions=suite.questions, notices=suite.notices)


def tasks_for(suite: Suite, options: Experiment) -> Mapping[str, Spec]:
    """Each way of asking, by the name that tells its run from the others."""
    if suite.tasks:
        if options.student_prompt:
            raise InputError(f"{suite.kind} questions bring their own prompt. Leave out --student-prompt.")
        return suite.tasks
    files = _student_prompts(options) or [usual_prompt(STUDENT_PROMPT)]
    stems = Counter(file.stem for file in set(files))
    return {
        file.stem if stems[file.stem] == 1 else file.as_posix(): chat_spec(file, suite.questions)
        for file in files
    }


def check_machine(plan: Plan) -> None:
    """Raise SetupError if a compiler or a sandbox is missing, so that no run is left half made."""
    for run in plan.runs:
        build_task(run.task).prepare()
        for member in run.evaluators:
            build_evaluator(member.spec).prepare()


def fingerprint(plan: Plan, options: Experiment) -> str:
    """Equal for two commands that would buy the same things."""
    runs = [(run.student.as_json(), run.task, [member.id for member in run.evaluators]) for run in plan.runs]
    questions = sum(question.version for question in plan.questions)
    return digest([plan.kind, runs, questions, options.repeats])


def store_plan(db: Database, plan: Plan, options: Experiment) -> list[Run]:
    def store_sheets(connection: Transaction, run_ids: Sequence[int]) -> None:
        for run_id, run in zip(run_ids, plan.runs, strict=True):
            if recorded.is_recorded(run):
                places = changes.asking_order(len(plan.questions), options.seed)
                recorded.store_sheet(connection, run_id, run, plan.sheets[run.student.name], places)

    return changes.create_batch(
        *(db, plan.runs, plan.questions, store_sheets),
        kind=plan.kind,
        fingerprint=fingerprint(plan, options),
        seed=options.seed,
        repeats=plan.repeats or options.repeats,
        horizon=options.pilot,
        cap_nano=options.cap_nano,
        settings=options.to_remember(),
    )


def is_prompted(task: Spec) -> bool:
    return build_task(task).is_student_prompt


def _require_columns(
    evaluators: Sequence[RunEvaluator], suite: Suite, students: Sequence[ResponderSpec], directory: Directory
) -> None:
    """One student's is enough: beside it, a bare model is graded as having returned none."""
    returned = {column for student in students for column in build_responder(student, directory).columns}
    panel.require_their_columns(evaluators, suite.questions, returned | {*suite.answer_columns})


def _unprompted(run: PlannedRun) -> PlannedRun:
    sources = {option: files for option, files in run.notes["sources"].items() if option != "student_prompt"}
    notes = {name: note for name, note in run.notes.items() if name != "prompt_file"} | {"sources": sources}
    return dataclasses.replace(run, task=AS_WRITTEN, notes=notes)


def _runs(
    students: Sequence[ResponderSpec],
    tasks: Mapping[str, Spec],
    evaluators: Sequence[RunEvaluator],
    label: str | None,
    notes: Json,
    *,
    is_alone: bool,
) -> list[PlannedRun]:
    times_named = Counter(
        name for name, _ in {(s.name, s.settings.get("reasoning_effort")) for s in students}
    )
    runs = []
    for student, (variant, task) in itertools.product(students, tasks.items()):
        effort = times_named[student.name] > 1 and student.settings.get("reasoning_effort")
        model = "" if label and is_alone else student.name + (f"@{effort}" if effort else "")
        name = printable(" ".join(filter(None, (label, model, variant if len(tasks) > 1 else ""))))
        own = {**notes, "prompt_file": PurePath(variant).name} if variant and is_prompted(task) else notes
        own = {**own, "variant": variant} if len(tasks) > 1 else own
        runs.append(PlannedRun(label=name, student=student, task=task, evaluators=evaluators, notes=own))
    return runs
