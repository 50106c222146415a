"""The built-in evaluators. An evaluator turns a finished answer into scores."""

from markscheme.core.protocols import Evaluator
from markscheme.core.records import Spec
from markscheme.core.registry import Registry, arguments_of

EVALUATORS: Registry[type[Evaluator]] = Registry(
    "evaluator",
    {
        "rubric": f"{__name__}.rubric:RubricJudge",
        "custom": f"{__name__}.custom:CustomEvaluator",
        "final_answer": f"{__name__}.final_answer:FinalAnswerChecker",
        "same_answer": f"{__name__}.settling:Settler",
        "checks": f"{__name__}.checks:Checks",
        "exact_text": f"{__name__}.matching:ExactText",
        "number": f"{__name__}.matching:Number",
        "json": f"{__name__}.matching:SameJson",
    },
)


def evaluator_class(spec: Spec) -> type[Evaluator]:
    return EVALUATORS[spec["kind"]]


def class_if_installed(spec: Spec) -> type[Evaluator]:
    """For stored grades, which outlast the package that gave them."""
    return evaluator_class(spec) if spec["kind"] in EVALUATORS else Evaluator


def build_evaluator(spec: Spec) -> Evaluator:
    """A judge's model is part of its identity, and no concern of the evaluator's."""
    return evaluator_class(spec)(**arguments_of(spec, "model", "reasoning_effort"))


def is_outdated(spec: Spec) -> bool:
    """Whether a newer version is installed. A user's own file is never run to find out."""
    kind = class_if_installed(spec)
    return not kind.is_users_own and kind.current(spec) != spec
