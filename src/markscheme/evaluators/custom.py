"""A user's own evaluator, named on the command line as `FILE.py:Class` or `module:Class`."""

import importlib
import runpy
from pathlib import Path

from markscheme.errors import SetupError
from markscheme.evaluators import CORRECT, Evaluator
from markscheme.records import Answer, Grade, Question, Spec


class CustomEvaluator(Evaluator):
    def __init__(self, target: str, version: object = None) -> None:
        source, _, name = target.rpartition(":")
        try:
            names = (
                runpy.run_path(source) if source.endswith(".py") else vars(importlib.import_module(source))
            )
            self._own = names[name]()
            self._evaluate = self._own.evaluate
        except Exception as error:
            raise SetupError(
                f"Cannot load the evaluator {target} ({type(error).__name__}: {error}). "
                "Name a class that has an evaluate method, as FILE.py:Class or module:Class."
            ) from error
        self.criteria = getattr(self._own, "criteria", (CORRECT,))
        self.version = getattr(self._own, "version", None)

    def prepare(self) -> None:
        getattr(self._own, "prepare", lambda: None)()

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        grade: Grade = self._evaluate(question, answer)
        return grade


def custom_spec(target: str) -> Spec:
    """The class's `version` is part of its identity, so raising it marks stored answers afresh."""
    source, _, name = target.rpartition(":")
    if source.endswith(".py"):
        target = f"{Path(source).resolve()}:{name}"
    return {"kind": "custom", "target": target, "version": CustomEvaluator(target).version}
