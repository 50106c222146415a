"""An evaluator turns a finished answer into scores. One file a kind, and one entry in KINDS."""

from markscheme.core.protocols import Evaluator
from markscheme.core.records import Spec
from markscheme.core.registry import build, load

KINDS = {
    "rubric": "markscheme.evaluators.rubric:RubricJudge",
    "custom": "markscheme.evaluators.custom:CustomEvaluator",
    "final_answer": "markscheme.evaluators.final_answer:FinalAnswerChecker",
    "exact_text": "markscheme.evaluators.matching:ExactText",
    "number": "markscheme.evaluators.matching:Number",
    "json": "markscheme.evaluators.matching:SameJson",
    "program_output": "markscheme.features.code.program_output:ProgramOutput",
    "program_tests": "markscheme.features.code.program_tests:ProgramTests",
    "tool_chain": "markscheme.features.chains.evaluator:ToolChain",
}


def build_evaluator(spec: Spec) -> Evaluator:
    """A judge's model is part of its identity, and no concern of the evaluator's."""
    evaluator: Evaluator = build(without_judge(spec), KINDS)
    return evaluator


def evaluator_class(spec: Spec) -> type[Evaluator]:
    found: type[Evaluator] = load(spec["kind"], KINDS)
    return found


def without_judge(spec: Spec) -> Spec:
    return {name: value for name, value in spec.items() if name not in ("model", "reasoning_effort")}
