"""An experiment written in Python, whose questions, students and scorers may be the program's own objects."""

import dataclasses
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from markscheme.api import gates, running
from markscheme.api.background import keep_files
from markscheme.api.experiment_file import read_experiment
from markscheme.api.python.keywords import FilePath, Files, Names, Options
from markscheme.api.python.results import NoResults, Results
from markscheme.core import lent
from markscheme.core.errors import InputError, MarkschemeError
from markscheme.core.experiment import Experiment as Settled
from markscheme.core.records import Question
from markscheme.core.text import shorten

if TYPE_CHECKING:
    import pandas as pd

Rows = Iterable[Mapping[str, Any] | Question | str]
Student = str | Callable[..., Any]
_KEYWORDS = {
    "data_dir": "questions",
    "student_model": "students",
    "evaluator_models": "judges",
    "extra_evaluator": "scorers",
}


class Experiment:
    """Questions, who answers them and how they are graded. Running it again buys only what has changed."""

    def __init__(
        self,
        questions: "FilePath | Rows | pd.DataFrame | None" = None,
        students: Student | Sequence[Student] | Mapping[str, Callable[..., Any]] | None = None,
        *,
        judges: Names | None = None,
        scorers: object | Sequence[object] | Mapping[str, object] | None = None,
        answers: "Files | Rows | pd.DataFrame | None" = None,
        name: str = "",
        **options: Unpack[Options],
    ) -> None:
        """A student is a model's name or a function. A scorer is a function, or an object with `evaluate`.

        There is no judge unless one is named. The other options are the flags of `markscheme run`.
        With a `name`, only its latest version shows by default in `compare` and `analyze`.
        """
        self._name, self._lent = name, dict[str, Any]()
        self._files: dict[str, bytes] = {}
        own = {
            "data_dir": self._table("questions", questions),
            "answers": self._table("answers", answers),
            "student_model": self._named("students", students),
            "extra_evaluator": self._named("scorers", scorers),
            "evaluator_models": judges,
        }
        if twice := next((key for key in own if own[key] is not None and key in options), None):
            raise InputError(f"{twice} and {_KEYWORDS[twice]} are the same option. Give only one.")
        self._options: dict[str, Any] = {
            key: value for key, value in own.items() if value is not None
        } | dict(options)
        if self._options.get("marking") is None and self._options.get("evaluation_prompt") is None:
            self._options.setdefault("evaluator_models", "none")
        if scorers is not None or judges is not None:
            self._options.setdefault("missing_solutions", "judge")
        with _as_keywords():
            if Settled(**self._options).is_on_cluster and self._lent:
                raise InputError(
                    "Workers cannot reach this program's functions. Name their file: python:app.py:answer."
                )

    @classmethod
    def from_file(cls, path: FilePath, **options: Unpack[Options]) -> Self:
        """The experiment in a YAML file, with these options over its own."""
        experiment = cls()
        settled, experiment._name = read_experiment(os.fspath(path), options)
        experiment._options = settled.given
        return experiment

    def run(self, *, quiet: bool = False, fresh: bool = False, resume: bool = False) -> Results:
        """`fresh` asks everything again. `resume` finishes the last run, even of an unversioned function.

        Bad input raises MarkschemeError before anything is spent; a failed gate raises AssertionError.
        Ctrl-C stores the replies in flight first.
        """
        __tracebackhide__ = True
        changes: dict[str, Any] = {"fresh": True, "reuse": None} if fresh else {}
        changes |= {"resume": True, "pilot": None} if resume else {}
        with _as_keywords(), lent.lending(self._lent):
            options = self._with_files(Settled(**self._options | changes))
            finished = running.run(options, experiment=self._name, quiet=quiet)
        if finished.ending.is_signalled:
            raise KeyboardInterrupt
        gates.raise_if_failed(finished.checks)
        if finished.is_dry:
            return NoResults(options.db)
        results = Results(options.db, [summary.run.id for summary in finished.summaries])
        results.stop_reasons = finished.ending.reasons
        return results

    def _with_files(self, options: Settled) -> Settled:
        """Rows are kept as a file, which is read as any other, and which a later resume can read again."""
        folder = Path(options.results_dir).expanduser() / "from-python"
        for name, content in self._files.items():
            kept = keep_files([(f"{name}.jsonl", content)], folder) / f"{name}.jsonl"
            options = options.changed(**{"answers" if name == "answers" else "data_dir": kept})
        return options

    def _table(self, name: str, given: Any) -> Any:
        is_paths = (
            name == "answers"
            and isinstance(given, list | tuple)
            and all(isinstance(one, str | os.PathLike) for one in given)
        )
        if given is None or isinstance(given, str | os.PathLike) or (is_paths and given):
            return given
        if hasattr(given, "columns") and hasattr(given, "reset_index"):
            named = [level for level in given.index.names if level and level not in given.columns]
            given = (given.reset_index(named) if named else given).to_dict("records")
        elif hasattr(given, "to_dicts"):  # Polars.
            given = given.to_dicts()
        if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
            raise InputError(
                f"{name} is a {type(given).__name__}. Give a path, a list of rows or a data frame."
            )
        lines = [_as_line(row, f"{name}[{number}]") for number, row in enumerate(given)]
        if not lines:
            raise InputError(f"{name} is empty. Give at least one row.")
        self._files[name] = "\n".join(lines).encode()
        return name

    def _named(self, role: str, given: Any) -> list[str] | None:
        if given is None:
            return None
        several = given if isinstance(given, list | tuple) else [given]
        names = []
        for label, thing in given.items() if isinstance(given, Mapping) else ((None, one) for one in several):
            if isinstance(thing, str) and label is None:
                names.append(thing)
                continue
            if not (callable(thing) or (role == "scorers" and hasattr(thing, "evaluate"))):
                raise InputError(f"{role} holds {shorten(repr(thing), 40)}. Give names or functions.")
            called = label or getattr(getattr(thing, "func", thing), "__name__", type(thing).__name__)
            names.append(lent.PREFIX + re.sub(r"[^\w.-]+", "_", str(called)).strip("_"))
            if self._lent.setdefault(names[-1], thing) is not thing:
                raise InputError(
                    f"Two functions are named {called}. Give {role} as a mapping, with a label for each."
                )
        return names


def _as_line(row: Any, place: str) -> str:
    if isinstance(row, Question):
        row = {
            "question": row.text,
            "solution": row.solution,
            "final_answer": row.final_answer,
            **row.metadata,
        }
    elif dataclasses.is_dataclass(row) and not isinstance(row, type):
        row = dataclasses.asdict(row)
    if not isinstance(row, str | Mapping):
        raise InputError(
            f'{place} is a {type(row).__name__}. Give a mapping such as {{"question": …, "solution": …}}.'
        )
    try:
        return json.dumps({"question": row} if isinstance(row, str) else dict(row), default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{place} cannot be stored: {error}. Use text for its keys.") from None


def _plain(value: Any) -> Any:
    """NumPy's values are Python's own; pandas' missing ones are None; anything else is its text."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


@contextmanager
def _as_keywords() -> Iterator[None]:
    """Errors name the keyword, and not the flag."""
    try:
        yield
    except MarkschemeError as error:
        if error.option:
            error.args = (error.worded(_KEYWORDS.get(error.option, error.option)),)
        raise
