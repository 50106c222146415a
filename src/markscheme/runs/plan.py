"""Turn options and files into the runs of a new batch, checking everything before anything is spent."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import sqlalchemy as sa

from markscheme.core.experiment import Experiment
from markscheme.database import Database, changes, tables
from markscheme.database.batches import (
    BENCHMARK,
    Run,
    RunEvaluator,
    latest_rubric,
    list_runs,
    stored_questions,
)
from markscheme.database.rows import batch_values, run_values
from markscheme.errors import InputError
from markscheme.evaluators import build_evaluator
from markscheme.llm.directory import DEFAULT_MODEL, DEFAULT_STUDENT_TOKENS, Directory
from markscheme.records import Json, ModelSettings, Question, Spec, Suite
from markscheme.resources import local_or_bundled, on_usual_prompt, usual_prompt
from markscheme.runs import panel, source_files
from markscheme.suites.loading import load_suite
from markscheme.tasks import build_task
from markscheme.tasks.chat import ChatTask
from markscheme.text import digest, printable, read_text

STUDENT_PROMPT = "student_prompt.md"


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedRun:
    label: str
    student: ModelSettings
    task: Spec
    evaluators: Sequence[RunEvaluator]
    notes: Json = dataclasses.field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    kind: str = BENCHMARK
    runs: Sequence[PlannedRun]
    questions: Sequence[Question]
    notices: Sequence[str] = ()


def read_suite(options: Experiment) -> Suite:
    return load_suite(local_or_bundled(options.data_dir), options)


def plan_benchmark(options: Experiment, directory: Directory) -> Plan:
    suite = read_suite(options)
    tasks = tasks_for(suite, options)
    # A suite that marks its own answers needs no paid judge, unless one is named.
    usual_judges = suite.judges or ([DEFAULT_MODEL] if suite.rubric or not suite.tasks else [])
    names = usual_judges if options.evaluator_models is None else options.evaluator_models
    evaluators = panel.free_evaluators(suite.evaluators or [panel.CHECKER], options)
    rubric = panel.read_rubric(options.evaluation_prompt, suite.rubric) if names else ""
    wanted = _student_settings(options, ModelSettings(name=""))
    students = [
        directory.settings_for(name, wanted, suite.max_tokens or DEFAULT_STUDENT_TOKENS)
        for name in options.student_model or suite.models or [DEFAULT_MODEL]
    ]
    evaluators += panel.judges(names, rubric, options, directory) if names else []
    usual = {"student_prompt": not suite.tasks, "evaluation_prompt": names and not suite.rubric}
    unnamed = [option for option, is_used in usual.items() if is_used and not getattr(options, option)]
    paths = {"data_dir": [options.data_dir]} | {option: [""] for option in unnamed} | named_paths(options)
    notes = {"sources": source_files.snapshot(paths), "is_labelled": bool(options.label)}
    runs = _runs(students, tasks, evaluators, options.label, directory, notes)
    notices = [*suite.notices, *(line for option in unnamed for line in on_usual_prompt(f"{option}.md"))]
    return Plan(runs=runs, questions=suite.questions, notices=notices)


def named_paths(options: Experiment) -> dict[str, list[str]]:
    """The files that the options name, by option."""
    scorers = [target.rpartition(":")[0] for target in options.extra_evaluator or ()]
    paths = {
        "data_dir": [options.given.get("data_dir")],
        "student_prompt": options.student_prompt or [],
        "evaluation_prompt": [options.evaluation_prompt],
        "extra_evaluator": [source for source in scorers if source.endswith(".py")],
    }
    return {option: named for option, given in paths.items() if (named := [path for path in given if path])}


def with_sources_read(run: Run, options: Experiment, whole: Experiment) -> Json:
    """The run's notes, once the files that these options have it read again are taken in."""
    paths = named_paths(options)
    if options.question_choices:
        paths["data_dir"] = [whole.data_dir]
    return {**run.notes, "sources": run.notes.get("sources", {}) | dict(source_files.snapshot(paths))}


def plan_like(db: Database, earlier: Run, options: Experiment, directory: Directory) -> Plan:
    """A new run with an earlier one's stored questions and settings, except where the options differ."""
    if earlier.batch.settings.get("suite", {}).get("unsafe_no_sandbox") and not options.unsafe_no_sandbox:
        raise InputError(
            f"Run {earlier.id} ran its programs with no sandbox. To do so again, add --unsafe-no-sandbox; "
            "otherwise start the run without --like."
        )
    if options.names_questions:
        suite = read_suite(options.over(earlier.batch.settings))
    else:
        in_file_order = sorted(stored_questions(db, earlier), key=lambda stored: stored[1])
        own_task = {} if earlier.task["kind"] == "chat" else {"": earlier.task}
        suite = Suite(kind="stored", questions=[stored[2] for stored in in_file_order], tasks=own_task)
    is_same_task = not (suite.tasks or options.student_prompt) and earlier.task["kind"] == "chat"
    tasks = {"": earlier.task} if is_same_task else tasks_for(suite, options)
    wanted = _student_settings(options, earlier.student)
    names = options.student_model or [earlier.student.name]
    students = [directory.settings_for(name, wanted, DEFAULT_STUDENT_TOKENS) for name in names]
    evaluators = changed_panel(db, earlier, suite.evaluators, options, directory)
    notes = with_sources_read(earlier, options, options.over(earlier.batch.settings))
    fresh = {"sources": notes["sources"], "is_labelled": bool(options.label)}
    if is_same_task and "prompt_file" in notes:
        fresh["prompt_file"] = notes["prompt_file"]
    runs = _runs(students, tasks, evaluators, options.label, directory, fresh)
    if not (options.label or options.student_model) and len(runs) == 1:
        kept = {**runs[0].notes, "is_labelled": notes.get("is_labelled")}
        runs = [dataclasses.replace(runs[0], label=earlier.label, notes=kept)]
    return Plan(runs=runs, questions=suite.questions, notices=suite.notices)


def changed_panel(
    db: Database, run: Run, own: Sequence[Spec], options: Experiment, directory: Directory
) -> list[RunEvaluator]:
    """The run's evaluators, with the changes that the options and a suite's `own` evaluators make."""
    stored = [member.spec for member in run.evaluators if not member.model]
    specs = [*(spec for spec in stored if spec["kind"] == "custom"), *own] if own else stored
    evaluators = panel.free_evaluators(specs, options)
    names = (
        [judge.name for judge in run.judges] if options.evaluator_models is None else options.evaluator_models
    )
    if names:
        rubric = panel.read_rubric(options.evaluation_prompt, latest_rubric(db, run))
        evaluators += panel.judges(names, rubric, options, directory, run.judges)
    return evaluators


def tasks_for(suite: Suite, options: Experiment) -> Mapping[str, Spec]:
    """Each way of asking, by the name that tells its run from the others."""
    if suite.tasks:
        if options.student_prompt:
            raise InputError(f"{suite.kind} questions bring their own prompt. Leave out --student-prompt.")
        return suite.tasks
    files = [local_or_bundled(name) for name in options.student_prompt or ()] or [
        usual_prompt(STUDENT_PROMPT)
    ]
    stems = Counter(file.stem for file in set(files))
    return {file.stem if stems[file.stem] == 1 else file.as_posix(): _chat_task(file) for file in files}


def check_machine(plan: Plan) -> None:
    """Raise SetupError if a compiler or a sandbox is missing, so that no run is left half made."""
    for run in plan.runs:
        build_task(run.task).prepare()
        for member in run.evaluators:
            if not member.model:
                build_evaluator(member.spec).prepare()


def fingerprint(plan: Plan, options: Experiment) -> str:
    """Equal for two commands that would buy the same things."""
    runs = [
        (dataclasses.asdict(run.student), run.task, [member.id for member in run.evaluators])
        for run in plan.runs
    ]
    questions = sum(question.version for question in plan.questions)
    return digest([plan.kind, runs, questions, options.repeats])


def store_plan(db: Database, plan: Plan, options: Experiment) -> list[Run]:
    started = tables.now()
    batch = batch_values(
        started,
        kind=plan.kind,
        fingerprint=fingerprint(plan, options),
        seed=options.seed,
        repeats=options.repeats,
        horizon=options.pilot,
        cap_nano=options.cap_nano,
        settings=options.to_remember(),
    )

    def store(connection: sa.Connection) -> int:
        batch_id = changes.insert_returning_id(connection, tables.batches, batch)
        run_ids = []
        for run in plan.runs:
            values = run_values(batch_id, run.label, run.student, run.task, started, 0) | {"notes": run.notes}
            run_ids.append(changes.insert_returning_id(connection, tables.runs, values))
            changes.set_evaluators(connection, run_ids[-1], run.evaluators)
        changes.append_questions(connection, run_ids, plan.questions, seed=options.seed)
        return batch_id

    return list_runs(db, batch_id=db.transact(store))


def _chat_task(file: Path) -> Spec:
    text = read_text(file)
    ChatTask(text, str(file))
    return {"kind": "chat", "prompt": text}


def _student_settings(options: Experiment, base: ModelSettings) -> ModelSettings:
    names = [setting.name for setting in dataclasses.fields(ModelSettings)]
    return dataclasses.replace(
        base, **{name: value for name, value in options.given.items() if name in names}
    )


def _runs(
    students: Sequence[ModelSettings],
    tasks: Mapping[str, Spec],
    evaluators: Sequence[RunEvaluator],
    label: str | None,
    directory: Directory,
    notes: Json,
) -> list[PlannedRun]:
    distinct = {
        (directory.canonical(student.name), student.reasoning_effort): student for student in students
    }
    times_named = Counter(student.name for student in distinct.values())
    runs = []
    for student, (variant, task) in itertools.product(distinct.values(), tasks.items()):
        effort = (
            f"@{student.reasoning_effort}"
            if student.reasoning_effort and times_named[student.name] > 1
            else ""
        )
        model = "" if label and len(distinct) == 1 else student.name + effort
        parts = filter(None, (label, model, variant if len(tasks) > 1 else ""))
        own = dict(notes)
        if variant and task["kind"] == "chat":
            own["prompt_file"] = PurePath(variant).name
        runs.append(
            PlannedRun(
                label=printable(" ".join(parts)), student=student, task=task, evaluators=evaluators, notes=own
            )
        )
    return runs
