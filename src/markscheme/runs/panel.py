"""Choose a run's evaluators: the free ones that its questions bring, and the judges."""

import dataclasses
from collections.abc import Collection, Iterable, Sequence

from markscheme.core.columns import require_columns, whole_row
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.protocols import Evaluator
from markscheme.core.records import CORRECT, Question, Spec, Suite
from markscheme.core.resources import named_prompt, usual_prompt
from markscheme.core.text import numeric_digest, read_text
from markscheme.database import Database
from markscheme.database.batches import Run, RunEvaluator, latest_marking
from markscheme.evaluators import build_evaluator, class_if_installed, evaluator_class
from markscheme.evaluators.custom import custom_spec
from markscheme.evaluators.final_answer import CHECKER
from markscheme.evaluators.rubric import rubric_spec
from markscheme.evaluators.settling import SETTLER
from markscheme.llm.directory import DEFAULT_JUDGE_TOKENS, Directory
from markscheme.runs.free_checks import checks_spec
from markscheme.students.model import model_specs

EVALUATION_PROMPT = "evaluation_prompt.md"
_SETTLING = " (settling)"


def suite_evaluators(suite: Suite, options: Experiment) -> list[Spec]:
    """Where no question has a reference, it is the checks that fill accuracy."""
    own = list(suite.evaluators or [CHECKER])
    if not (checks := checks_spec(options.check, suite.questions)):
        return own
    return [*own, checks] if suite.evaluators or any(q.solution for q in suite.questions) else [checks]


def require_their_columns(
    evaluators: Sequence[RunEvaluator], questions: Iterable[Question], of_answers: Collection[str]
) -> None:
    """`of_answers` are the columns that the run's answers have, or may come to have."""
    readers = {
        "The evaluation prompt" if member.judge else "--check": read
        for member in evaluators
        if (read := columns_read(member.spec))
    }
    known = (
        {*of_answers, *(name for question in questions for name in whole_row(question))} if readers else ()
    )
    for reader, names in readers.items():
        require_columns(names, known, reader)


def columns_read(spec: Spec) -> Collection[str]:
    """A user's own file is never run to find out, and nor need an evaluator still be installed."""
    kind = class_if_installed(spec)
    return () if kind is Evaluator or kind.is_users_own else build_evaluator(spec).columns


def free_evaluators(specs: Sequence[Spec], options: Experiment) -> list[RunEvaluator]:
    """The first of them to give `correct` fills accuracy, and the user's own come first."""
    if options.extra_evaluator is not None:
        others = (spec for spec in specs if not evaluator_class(spec).is_users_own)
        specs = [*map(custom_spec, options.extra_evaluator), *others]
    members: dict[int, RunEvaluator] = {}
    for stored in specs:
        # An improved evaluator is a new one, so it marks the stored answers again at no cost.
        spec = evaluator_class(stored).current(stored)
        criteria = list(build_evaluator(spec).criteria)
        gives_correct = any(criterion.name == CORRECT.name for criterion in criteria)
        member = RunEvaluator(
            id=numeric_digest(spec),
            name=spec.get("target", spec["kind"]).rpartition(":")[2],
            spec=spec,
            criteria=criteria,
            fills_accuracy=gives_correct and not any(other.fills_accuracy for other in members.values()),
        )
        members.setdefault(member.id, member)
    return list(members.values())


def changed_panel(
    db: Database, run: Run, suite: Suite | None, options: Experiment, directory: Directory
) -> list[RunEvaluator]:
    """The run's evaluators, with the changes that the options, and questions that were read again, make."""
    own = suite_evaluators(suite, options.over(run.batch.settings)) if suite else ()
    stored = [member.spec for member in run.evaluators if not member.judge]
    specs = [*(spec for spec in stored if evaluator_class(spec).is_users_own), *own] if own else stored
    evaluators = free_evaluators(specs, options)
    names = (
        [judge.name for judge in run.judges] if options.evaluator_models is None else options.evaluator_models
    )
    if names:
        in_hand = latest_marking(db, run)
        if (
            suite
            and "marking" in options.model_fields_set
            and (suite.marking or {}).get("kind", "rubric") != (in_hand or {}).get("kind")
        ):
            in_hand = suite.marking
        marking = read_marking(options.evaluation_prompt, in_hand)
        evaluators += judges(names, marking, options, directory, run.judges)
    return evaluators + settler(evaluators, options, directory, run.settler)


def settler(
    others: Sequence[RunEvaluator],
    options: Experiment,
    directory: Directory,
    known: RunEvaluator | None = None,
) -> list[RunEvaluator]:
    """The one that --settle-with names, or else the one that the run has, if any."""
    if options.judges_per_answer and not any(member.judge for member in others):
        raise InputError(
            "--judges-per-answer needs judges. Name them with --evaluator-models.", option="judges_per_answer"
        )
    name = options.settle_with or (known.name.removesuffix(_SETTLING) if known else "none")
    if name.lower() == "none":
        return []
    if not any(member.fills_accuracy and member.spec["kind"] == CHECKER["kind"] for member in others):
        raise InputError(
            "--settle-with finishes what the final-answer checker leaves, and this run's accuracy comes from "
            "elsewhere. Leave it out, or give --settle-with none.",
            option="settle_with",
        )
    kept = [dataclasses.replace(known, name=known.name.removesuffix(_SETTLING))] if known else []
    [member] = judges([name], SETTLER, options, directory, kept)
    return [dataclasses.replace(member, name=name + _SETTLING)]


def read_marking(path: str | None, otherwise: Spec | None) -> Spec:
    """The rubric in the evaluation prompt named, else the evaluator in hand, else the usual file's."""
    if otherwise and not path:
        return otherwise
    file = named_prompt("evaluation_prompt", path) if path else usual_prompt(EVALUATION_PROMPT)
    own = evaluator_class(otherwise).with_prompt(read_text(file), str(file)) if otherwise else None
    return own or rubric_spec(read_text(file), str(file))


def judges(
    names: Sequence[str],
    marking: Spec,
    options: Experiment,
    directory: Directory,
    known: Sequence[RunEvaluator] = (),
) -> list[RunEvaluator]:
    """`known` are the judges that the run already has, whose settings stay unless the user changes them."""
    evaluator, limit = build_evaluator(marking), options.evaluator_max_tokens
    kept = {member.name: member.judge for member in known}
    members: dict[int, RunEvaluator] = {}
    for name in names:
        judge = kept.get(name) or model_specs([name], {}, directory, DEFAULT_JUDGE_TOKENS)[0]
        judge = judge.changed(temperature=evaluator.temperature, max_tokens=limit or judge.max_tokens)
        # The token limit is no part of a judge's identity: raising it must not void its grades.
        effort = judge.settings["reasoning_effort"]
        spec = {**marking, "model": directory.canonical(judge.name), "reasoning_effort": effort}
        member = RunEvaluator(
            id=numeric_digest(spec), name=name, spec=spec, criteria=evaluator.criteria, judge=judge
        )
        members.setdefault(member.id, member)
    return list(members.values())
