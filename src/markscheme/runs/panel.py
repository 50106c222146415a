"""Choose a run's evaluators: the free ones that its questions bring, and the judges."""

import dataclasses
from collections.abc import Sequence

from markscheme.core.experiment import Experiment
from markscheme.database.batches import RunEvaluator
from markscheme.evaluators import CORRECT, build_evaluator, final_answer
from markscheme.evaluators.custom import custom_spec
from markscheme.evaluators.rubric import RubricJudge
from markscheme.llm.directory import DEFAULT_JUDGE_TOKENS, Directory
from markscheme.records import ModelSettings, Spec
from markscheme.resources import local_or_bundled, usual_prompt
from markscheme.text import numeric_digest, read_text

EVALUATION_PROMPT = "evaluation_prompt.md"
CHECKER: Spec = {"kind": "final_answer", "version": final_answer.VERSION}


def free_evaluators(specs: Sequence[Spec], options: Experiment) -> list[RunEvaluator]:
    """The first of them to give `correct` fills accuracy, and the user's own come first."""
    if options.extra_evaluator is not None:
        specs = [
            *map(custom_spec, options.extra_evaluator),
            *(spec for spec in specs if spec["kind"] != "custom"),
        ]
    members: dict[int, RunEvaluator] = {}
    for stored in specs:
        # An improved evaluator is a new one, so it marks the stored answers again at no cost.
        spec = CHECKER if stored["kind"] == CHECKER["kind"] else stored
        spec = custom_spec(spec["target"]) if spec["kind"] == "custom" else spec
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


def read_rubric(path: str | None, otherwise: str | None) -> str:
    """The evaluation prompt named, else the one in hand, else the usual file. Checked if it is read."""
    if otherwise and not path:
        return otherwise
    file = local_or_bundled(path) if path else usual_prompt(EVALUATION_PROMPT)
    text = read_text(file)
    RubricJudge(text, str(file))
    return text


def judges(
    names: Sequence[str],
    rubric: str,
    options: Experiment,
    directory: Directory,
    known: Sequence[RunEvaluator] = (),
) -> list[RunEvaluator]:
    """`known` are the judges that the run already has, whose settings stay unless the user changes them."""
    judge = RubricJudge(rubric)
    kept = {member.name: member.model for member in known if member.model}
    members: dict[int, RunEvaluator] = {}
    for name in names:
        wanted = ModelSettings(name=name, max_tokens=options.evaluator_max_tokens)
        model = kept.get(name) or directory.settings_for(name, wanted, DEFAULT_JUDGE_TOKENS)
        model = dataclasses.replace(
            model, temperature=judge.temperature, max_tokens=options.evaluator_max_tokens or model.max_tokens
        )
        # The token limit is no part of a judge's identity: raising it must not void its grades.
        spec = {
            "kind": "rubric",
            "model": directory.canonical(model.name),
            "reasoning_effort": model.reasoning_effort,
            "prompt": rubric,
        }
        member = RunEvaluator(
            id=numeric_digest(spec), name=name, spec=spec, criteria=judge.criteria, model=model
        )
        members.setdefault(member.id, member)
    return list(members.values())
