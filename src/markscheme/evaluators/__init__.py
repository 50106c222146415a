"""An evaluator turns a finished answer into scores. One file a kind, and one entry in KINDS."""

from collections.abc import Sequence
from typing import Protocol

from markscheme.kinds import build
from markscheme.records import Answer, Criterion, Grade, Question, Spec

KINDS = {
    "custom": "markscheme.evaluators.custom:CustomEvaluator",
    "final_answer": "markscheme.evaluators.final_answer:FinalAnswerChecker",
    "exact_text": "markscheme.evaluators.matching:ExactText",
    "number": "markscheme.evaluators.matching:Number",
    "json": "markscheme.evaluators.matching:SameJson",
    "program_output": "markscheme.evaluators.program_output:ProgramOutput",
    "program_tests": "markscheme.evaluators.program_tests:ProgramTests",
    "tool_chain": "markscheme.evaluators.tool_chain:ToolChain",
}

CORRECT = Criterion(name="correct", description="1 if the answer is right, else 0")


class Evaluator(Protocol):
    """Costs nothing, keeps no state, and is called from many threads at once."""

    criteria: Sequence[Criterion] = (CORRECT,)
    """The scores that it gives. `correct` is the one that can fill a run's accuracy."""

    def prepare(self) -> None:
        """Raise SetupError, before anything is spent, if this machine cannot do the grading."""
        return

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        """Scores, or Status.ABSTAINED with the reason. SetupError stops the run, and blames no model."""


def build_evaluator(spec: Spec) -> Evaluator:
    evaluator: Evaluator = build(spec, KINDS)
    return evaluator
