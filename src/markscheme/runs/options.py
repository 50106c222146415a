"""What the user asked for. None means "not given", so that a resume can tell a change from a default."""

import dataclasses
import math
import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from markscheme.database.core import DEFAULT_DATABASE
from markscheme.errors import InputError
from markscheme.llm.retry import RetryPolicy
from markscheme.records import NANO
from markscheme.suites.options import SuiteOptions
from markscheme.text import listed

Options = TypeVar("Options", "RunOptions", SuiteOptions)

DEFAULT_DATA_DIR = "benchmarking_data"
DEFAULT_RESULTS_DIR = "benchmarking"
DEFAULT_PARALLEL_ANSWERS = 5
DEFAULT_PARALLEL_EVALUATIONS = 3

# Kept with the batch and reused by a resume. What shapes an answer is kept with each run instead.
_REMEMBERED = (
    "data_dir",
    "results_dir",
    "parallel_answers",
    "parallel_evaluations",
    "engine",
    "parallel_per_worker",
    "requests_per_minute",
    "timeout",
    "retries",
    "retry_wait",
    "until_decided",
)
_LISTS = ("student_model", "evaluator_models", "extra_evaluator", "student_prompt", "hosts", "run")
_FRACTIONAL = ("temperature", "max_cost", "requests_per_minute", "timeout", "retry_wait")
_RANGES = {
    "repeats": (1, 1_000),
    "max_tokens": (1, 10_000_000),
    "evaluator_max_tokens": (1, 10_000_000),
    "temperature": (0, 2),
    "max_cost": (0, 1_000_000_000),
    "pilot": (2, math.inf),
    "parallel_answers": (1, 4_096),
    "parallel_evaluations": (1, 4_096),
    "parallel_per_worker": (1, 4_096),
    "requests_per_minute": (0.01, 1e9),
    "timeout": (0.01, 604_800),
    "retries": (0, 1_000),
    "retry_wait": (0, 3_600),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class RunOptions:
    """Each field is the flag of the same name."""

    student_model: Sequence[str] | None = None
    evaluator_models: Sequence[str] | None = None
    extra_evaluator: Sequence[str] | None = None
    data_dir: str | None = None
    suite: SuiteOptions = field(default_factory=SuiteOptions)
    student_prompt: Sequence[str] | None = None
    evaluation_prompt: str | None = None
    label: str | None = None

    repeats: int | None = None
    max_tokens: int | None = None
    evaluator_max_tokens: int | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    hosts: Sequence[str] | None = None
    stream: bool | None = None

    max_cost: float | None = None
    pilot: int | None = None
    until_decided: bool | None = None
    dry_run: bool = False

    resume: bool = False
    run: Sequence[str] | None = None
    like: str | None = None
    retry_rejected: bool = False

    parallel_answers: int | None = None
    parallel_evaluations: int | None = None
    engine: str | None = None
    parallel_per_worker: int | None = None
    requests_per_minute: float | None = None
    timeout: float | None = None
    retries: int | None = None
    retry_wait: float | None = None

    db: str = field(default=DEFAULT_DATABASE, repr=False)
    results_dir: str | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            kind = numbers.Real if name in _FRACTIONAL else numbers.Integral
            if value is not None and not (isinstance(value, kind) and low <= float(value) <= high):
                span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
                raise InputError(
                    f"{flag(name)} is {value!r}. Give a "
                    f"{'' if name in _FRACTIONAL else 'whole '}number {span}."
                )
        if self.engine not in (None, "threads", "cluster"):
            raise InputError(f"--engine is {self.engine!r}. Give threads or cluster.")
        if self.label is not None and (self.label.strip().isdigit() or not self.label.strip()):
            raise InputError("--label needs a letter in it, since a number names a run by its id.")
        if not self.resume and (self.run or self.retry_rejected):
            raise InputError(
                f"{'--run' if self.run else '--retry-rejected'} goes with --resume. Add that flag."
            )
        if self.resume and self.like:
            raise InputError("--like starts a new run and --resume continues an old one. Give only one.")

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> "RunOptions":
        """From values by flag name, the suite's among them. A list may be given as text with commas."""
        values = {name: _tidied(name, value) for name, value in flags.items() if value is not None}
        of_suite = {setting.name for setting in dataclasses.fields(SuiteOptions)}
        if unknown := values.keys() - of_suite - {setting.name for setting in dataclasses.fields(cls)}:
            raise InputError(f"There is no option {min(unknown)!r}. `markscheme run --help` lists them.")
        suite = values.pop("suite", None) or SuiteOptions.from_flags(
            {name: values.pop(name) for name in of_suite & {*values}}
        )
        return cls(**values, suite=suite)

    @property
    def cap_nano(self) -> int | None:
        return None if self.max_cost is None else round(self.max_cost * NANO)

    @property
    def is_on_cluster(self) -> bool:
        return self.engine == "cluster"

    @property
    def pool_sizes(self) -> tuple[int, int]:
        return (
            self.parallel_answers or DEFAULT_PARALLEL_ANSWERS,
            self.parallel_evaluations or DEFAULT_PARALLEL_EVALUATIONS,
        )

    @property
    def retry_policy(self) -> RetryPolicy:
        names = [setting.name for setting in dataclasses.fields(RetryPolicy)]
        return RetryPolicy(**{name: value for name, value in given(self).items() if name in names})

    def to_remember(self) -> dict[str, Any]:
        settings = {name: value for name, value in given(self).items() if name in _REMEMBERED}
        return settings | {"suite": given(self.suite)}

    def over(self, remembered: Mapping[str, Any]) -> "RunOptions":
        """These options, with a batch's remembered ones wherever none was given."""
        suite = SuiteOptions.from_flags({**remembered.get("suite", {}), **given(self.suite)})
        return RunOptions(**{**remembered, **given(self), "suite": suite})


def _tidied(name: str, value: Any) -> Any:
    if name not in _LISTS:
        return os.fspath(value) if isinstance(value, os.PathLike) else value
    names = listed(value)
    if name == "evaluator_models" and [part.lower() for part in names] == ["none"]:
        return ()
    if not names and value not in ([], ()):
        raise InputError(f"{flag(name)} is empty. Give it a value, or leave it out.")
    return names


def given(options: Options) -> dict[str, Any]:
    """The options that differ from their defaults."""
    blank = type(options)()
    values = {setting.name: getattr(options, setting.name) for setting in dataclasses.fields(options)}
    return {name: value for name, value in values.items() if value != getattr(blank, name)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
