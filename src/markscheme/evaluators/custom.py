"""A user's own evaluator, a class or a function: `FILE.py:NAME`, `module:NAME`, or lent by a program."""

import functools
import importlib
import json
import math
import runpy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from markscheme.core import lent
from markscheme.core.errors import MarkschemeError, SetupError
from markscheme.core.protocols import Evaluator
from markscheme.core.records import CORRECT, Answer, Criterion, Grade, Question, Spec, Status
from markscheme.evaluators.function import FunctionScorer, is_a_scorer


class CustomEvaluator(Evaluator):
    is_users_own = True

    def __init__(self, target: str, version: object = None) -> None:
        """`version` is the one that the run's grades are stored under."""
        self._target, self._stored_version = target, version
        thing = lent.borrowed(target) if target.startswith(lent.PREFIX) else None
        try:
            self._own = _made(thing.thing, target) if thing else _load(target)
            self._evaluate = self._own.evaluate
        except (Exception, SystemExit) as error:
            raise SetupError(
                f"Cannot load the evaluator {target} ({type(error).__name__}: {error}). "
                "Name a function, or a class that has an evaluate method, as FILE.py:Class or module:Class."
            ) from error
        self.criteria = getattr(self._own, "criteria", (CORRECT,))
        self.version = getattr(self._own, "version", None)
        if thing and self.version is None:  # In a notebook it is edited often, and marking again is free.
            self.version = thing.deep_hash[:12]
        if not _are_usable(self.criteria):
            raise SetupError(
                f"The criteria of {target} cannot be used. Give a list of Criterion, each with its own name "
                "and a low below its high. One named correct runs from 0 to 1."
            )
        if not isinstance(self.version, int | str | None):
            raise SetupError(f"The version of {target} cannot be stored. Give a whole number, or text.")

    @classmethod
    def current(cls, spec: Spec) -> Spec:
        return custom_spec(spec["target"])

    def prepare(self) -> None:
        if self.version != self._stored_version:
            raise SetupError(
                f"{self._target} is version {self.version} here, and the run has version "
                f"{self._stored_version}. Put the same file on every machine, then use --resume."
            )
        try:
            getattr(self._own, "prepare", lambda: None)()
        except (Exception, SystemExit) as error:
            raise SetupError(f"{self._target} is not ready ({type(error).__name__}: {error}).") from error

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        try:
            return _storable(self._evaluate(question, answer))
        except SystemExit as error:  # It would end the thread, and the run would wait for ever.
            raise RuntimeError("evaluate called sys.exit") from error
        except MarkschemeError as error:  # From `LLM`, say. It is this grade's failure, not the run's.
            raise RuntimeError(str(error)) from error


def custom_spec(target: str) -> Spec:
    """The class's `version` is part of its identity, so raising it marks stored answers afresh."""
    source, _, name = target.rpartition(":")
    if source.endswith(".py"):
        target = f"{Path(source).expanduser().resolve()}:{name}"
    return {"kind": "custom", "target": target, "version": CustomEvaluator(target).version}


def forget_loaded() -> None:
    """Have the next use run each file again, since it or whatever it reads may have been edited."""
    _load.cache_clear()
    _run_file.cache_clear()


@functools.cache
def _load(target: str) -> Any:
    source, _, name = target.rpartition(":")
    if not source:
        raise ValueError("no class is named")
    names = _run_file(source) if source.endswith(".py") else vars(importlib.import_module(source))
    if name not in names:
        raise LookupError(f"it has no class {name}")
    return _made(names[name], target)


def _made(thing: Any, target: str) -> Any:
    if is_a_scorer(thing):
        return FunctionScorer(thing, target.rpartition(":")[2])
    return thing if hasattr(thing, "evaluate") and not isinstance(thing, type) else thing()


_run_file = functools.cache(runpy.run_path)


def _are_usable(criteria: object) -> bool:
    return (
        isinstance(criteria, Sequence)
        and all(isinstance(one, Criterion) and _is_usable(one) for one in criteria)
        and 0 < len({one.name for one in criteria}) == len(criteria)
    )


def _is_usable(criterion: Criterion) -> bool:
    name, ends = criterion.name, (criterion.low, criterion.high)
    if not (name and isinstance(name, str) and all(isinstance(end, int | float) for end in ends)):
        return False
    return ends == (0, 1) if name == CORRECT.name else -math.inf < ends[0] < ends[1] < math.inf


def _storable(grade: object) -> Grade:
    """Rows are committed many at a time, so one that cannot be written must not get that far."""
    if not isinstance(grade, Grade):
        raise TypeError(f"evaluate must return a Grade, not {type(grade).__name__}")
    if grade.status is Status.FAILED:
        raise RuntimeError(grade.feedback or "evaluate gave no reason")
    faults = {
        "status must be Status.OK or Status.ABSTAINED": (
            grade.status is not Status.OK and grade.status is not Status.ABSTAINED
        ),
        "scores must be numbers by name": not (
            isinstance(grade.scores, Mapping) and all(hasattr(n, "__float__") for n in grade.scores.values())
        ),
        "feedback must be text": not isinstance(grade.feedback, str),
        "final_answer must be text or None": not isinstance(grade.final_answer, str | None),
        "detail must be a dict that JSON can hold": not _is_json_object(grade.detail),
    }
    if fault := next((words for words, is_so in faults.items() if is_so), None):
        raise TypeError(f"a Grade's {fault}")
    return grade


def _is_json_object(value: object) -> bool:
    try:
        return json.dumps(value, allow_nan=False).startswith("{")
    except (TypeError, ValueError):
        return False
