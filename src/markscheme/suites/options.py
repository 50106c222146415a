"""The user's choices about how question files are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class SuiteOptions:
    """Each field is the flag of the same name."""

    question_field: str | None = None
    solution_field: str | None = None
    missing_solutions: Literal["refuse", "skip", "judge"] = "refuse"
    where: Sequence[str] = ()
    limit: int | None = None
    sample: int | None = None
    seed: int = 0

    # Code suites
    tier: Sequence[int] = ()
    problem: Sequence[str] = ()
    mode: Literal["full-spec", "spec-from-nl"] | None = None
    skill_md: str | None = None
    fix_attempts: int | None = None
    keep_temps: bool = False
    unsafe_no_sandbox: bool = False

    # Tool-call suites
    technique: Sequence[str] = ()
    max_turns: int | None = None
