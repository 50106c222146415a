"""The options as typed keywords, for editors and type checkers. A test keeps them in step with the flags."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

FilePath = str | PathLike[str]
Names = str | Sequence[str]
Files = FilePath | Sequence[FilePath]


class Options(TypedDict, total=False):
    data_dir: FilePath | None
    student_model: Names | None
    evaluator_models: Names | None
    judges_per_answer: int | None
    settle_with: str | None
    extra_evaluator: Names | None
    student_prompt: Files | None
    evaluation_prompt: FilePath | None
    answer_field: Names | None
    model_field: str | None
    marking: Literal["rubric", "scheme"] | None
    marks: float | None
    check: Names | None

    limit: int | None
    sample: int | None
    seed: int | None
    where: Names | None
    question_field: str | None
    solution_field: str | None
    context_field: Names | None
    options_field: Names | None
    answer_numbers: Literal["text", "from-0", "from-1"] | None
    skip_unreadable: bool | None
    missing_solutions: Literal["refuse", "skip", "judge"] | None

    tier: int | str | Sequence[int] | None
    problem: Names | None
    mode: Literal["full-spec", "spec-from-nl"] | None
    skill_md: FilePath | None
    fix_attempts: int | None
    keep_temps: bool | None
    unsafe_no_sandbox: bool | None
    technique: Names | None
    max_turns: int | None

    max_cost: float | None
    dry_run: bool | None
    pilot: int | None
    until_decided: bool | None
    gap: float | str | None
    good_enough: float | str | None
    resume: bool | None
    reuse: bool | None
    fresh: bool | None
    run: int | str | Sequence[int | str] | None
    retry_rejected: bool | None
    like: int | str | None
    label: str | None

    repeats: int | None
    max_tokens: int | None
    evaluator_max_tokens: int | None
    temperature: float | Sequence[float] | None
    reasoning_effort: Names | None
    hosts: Names | None
    app_version: str | int | None
    stream: bool | None

    parallel_answers: int | None
    parallel_evaluations: int | None
    engine: Literal["threads", "cluster"] | None
    parallel_per_worker: int | None
    service_tier: Literal["standard", "flex"] | None
    requests_per_minute: float | None
    timeout: float | None
    retries: int | None
    retry_wait: float | None

    fail_under: float | str | None
    fail_if_worse_than: int | FilePath | None
    max_drop: float | str | None
    max_failed: int | None

    db: FilePath | None
    results_dir: FilePath | None
    junit: FilePath | None
    summary: FilePath | None
    verbose: bool | None


class BenchmarkOptions(Options, total=False):
    """An `Experiment` declares `answers` itself, since it takes data frames too."""

    answers: Files | None
