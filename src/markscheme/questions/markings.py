"""The ways to mark plain questions other than by the rubric. Features add them."""

from markscheme.core.experiment import QuestionOptions
from markscheme.core.protocols import Marking
from markscheme.core.registry import Registry

MARKINGS: Registry[Marking] = Registry("marking")


def chosen_marking(options: QuestionOptions) -> Marking | None:
    return MARKINGS[options.marking] if "marking" in options.question_choices else None
