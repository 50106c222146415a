"""The user's choices about how question files are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from markscheme.errors import InputError
from markscheme.text import listed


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

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> "SuiteOptions":
        """From values by flag name. A list may be given as text with commas."""
        values = dict(flags)
        for name in values.keys() & {"tier", "problem", "technique"}:
            values[name] = listed(values[name])
        if not all(tier.isdecimal() for tier in values.get("tier", ())):
            raise InputError(f"--tier is {flags['tier']}. Give numbers, such as 1,2.")
        for name in values.keys() & {"limit", "sample", "seed", "fix_attempts", "max_turns"}:
            if not isinstance(values[name], int | None):
                raise InputError(f"--{name.replace('_', '-')} is {values[name]!r}. Give a whole number.")
        where = values.get("where", ())
        values["where"] = (where,) if isinstance(where, str) else tuple(where)
        values["tier"] = tuple(map(int, values.get("tier", ())))
        return cls(**values)

    def first_given(self, *names: str) -> str | None:
        """The flag, as it is typed, of the first of these fields that is not at its default."""
        unset = SuiteOptions()
        for name in names:
            if (value := getattr(self, name)) is not getattr(unset, name) and value not in ((), []):
                return "--" + name.replace("_", "-")
        return None
