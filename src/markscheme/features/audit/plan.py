"""Plan an audit: one run with no student, whose answers are planted and whose judges are on trial."""

import dataclasses
import random
from collections import Counter
from collections.abc import Sequence

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.records import NOBODY, Question
from markscheme.core.resources import on_usual_prompt
from markscheme.core.text import counted, printable
from markscheme.database import Database
from markscheme.database.batches import PlannedRun, find_run, list_runs
from markscheme.database.owed import is_unfinished
from markscheme.evaluators.final_answer import FinalAnswerChecker
from markscheme.features.audit.figures import AUDIT, FEWEST_PLANTS, PASSED_FROM, Probe
from markscheme.features.audit.planted_answers import plants_for, plants_for_a_scheme
from markscheme.features.schemes.scheme import Scheme
from markscheme.llm.directory import DEFAULT_MODEL, Directory
from markscheme.runs import panel
from markscheme.runs.plan import Plan, layouts_of, read_suite

DEFAULT_SAMPLE = 20


def plan_audit(options: Experiment, directory: Directory) -> Plan:
    wanted = DEFAULT_SAMPLE if options.sample is None else options.sample
    if wanted < FEWEST_PLANTS:
        raise InputError(f"--count is {wanted}, too few to show a weakness. Give {FEWEST_PLANTS} or more.")
    if options.evaluator_models is not None and not options.evaluator_models:
        raise InputError("An audit needs a judge to test. Name one or more with --evaluator-models.")
    # The sample is drawn here, so that a question that cannot be used is replaced by another.
    suite = read_suite(options.changed(sample=None))
    marking = panel.read_marking(options.evaluation_prompt, suite.marking)
    names = options.evaluator_models or suite.judges or [DEFAULT_MODEL]
    judges = panel.judges(names, marking, options, directory)
    FinalAnswerChecker().prepare()
    planted, skipped = _plant(suite.questions, wanted, options.seed)
    counts = Counter(question.metadata["probe"] for question in planted)
    drawn = counts[Probe.EMPTY]
    if drawn < FEWEST_PLANTS and drawn == len(suite.questions) and suite.questions[0].marks_available:
        raise InputError(
            f"An audit needs {FEWEST_PLANTS} questions, and {options.data_dir} gives {drawn}. Add some."
        )
    if drawn < FEWEST_PLANTS:
        raise InputError(
            f"An audit needs {FEWEST_PLANTS} questions whose reference ends in a number or a choice that the "
            f"checker can read, and {options.data_dir} gives {drawn}. "
            "Name other questions with --data-dir, or check the judges with `markscheme review` after a run."
        )
    if counts[Probe.REFERENCE] < FEWEST_PLANTS:  # Too few worked solutions to show anything.
        planted = [question for question in planted if question.metadata["probe"] != Probe.REFERENCE]
    each = len(planted) // drawn if len(planted) % drawn == 0 else f"up to {len(Probe)}"
    notice = f"Planting {each} answers on each of {counted(drawn, 'random question')}."
    if skipped:
        notice += f" {counted(skipped, 'other')} had no result that could be made surely wrong."
    usual = [] if options.evaluation_prompt or suite.marking else on_usual_prompt(panel.EVALUATION_PROMPT)
    label = printable(judges[0].name) if len(judges) == 1 else counted(len(judges), "judge")
    run = PlannedRun(
        label=label, student=NOBODY, task={"kind": "planted"}, evaluators=judges, notes=layouts_of(suite)
    )
    return Plan(kind=AUDIT, runs=[run], questions=planted, notices=[*suite.notices, *usual, notice])


def resuming_an_audit(options: Experiment) -> Experiment:
    """The options, naming the audit to continue: the latest unfinished one, else the latest."""
    with Database(options.db, create=False) as db:
        audits = list_runs(db, kind=AUDIT)
        if not audits:
            raise InputError(f"{db.location} has no audit to resume. To start one, leave out --resume.")
        chosen = [find_run(db, name, kind=AUDIT) for name in options.run or ()]
        chosen = chosen or [next((run for run in reversed(audits) if is_unfinished(db, run)), audits[-1])]
    return options.changed(run=[str(run.id) for run in chosen])


def _plant(questions: Sequence[Question], wanted: int, seed: int) -> tuple[list[Question], int]:
    """A question for each planted answer, and how many were passed over."""
    planted: list[Question] = []
    drawn = skipped = 0
    for question in random.Random(seed).sample(list(questions), len(questions)):  # noqa: S311
        if drawn == wanted:
            break
        if scheme := Scheme.of(question):
            found = plants_for_a_scheme(question, scheme, drawn)
            plants = {probe: (text, {PASSED_FROM: share}) for probe, (text, share) in found.items()}
        else:
            plants = {probe: (text, {}) for probe, text in (plants_for(question, drawn) or {}).items()}
        history = {"history": question.history} if question.history else {}
        drawn, skipped = drawn + bool(plants), skipped + (not plants)
        planted += [
            dataclasses.replace(
                question,
                inputs={"planted": answer, **history},
                metadata={"probe": probe.value, "planted_on": question.name, **bar},
            )
            for probe, (answer, bar) in plants.items()
        ]
    return planted, skipped
