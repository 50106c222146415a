"""What can be done with a program, wherever it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from markscheme.sandbox.language import Language
from markscheme.sandbox.process import Outcome


class Unsupported(Exception):
    """The program needs something that Monty lacks, so nobody can say here whether it is right."""

    @property
    def explanation(self) -> str:
        return (
            f"Not graded, as Monty cannot run this program ({self}). With bubblewrap, CPython would run it."
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    passed: bool
    diagnostics: Sequence[str] = ()
    counts: Mapping[str, int] = field(default_factory=dict)


class Toolchain(Protocol):
    """Each method raises SetupError for a fault of the machine's, and never for one of the program's."""

    language: Language
    sandbox_name: str
    version: str

    def check(self, code: str) -> Verdict: ...

    def verify(self, code: str) -> Verdict | None:
        """None where the language has no verifier."""

    def run(self, code: str, stdin: str = "") -> Outcome: ...

    def call(self, code: str, entry_point: str, arguments: Sequence[Any]) -> Outcome:
        """The result is in `stdout`, in the form that the language's `values` names."""

    def run_tests(
        self, code: str, *, names: Sequence[str], imports: str, tests: Sequence[str]
    ) -> list[str | None]:
        """Why each piece of Python test code failed, or None. It sees only `names` of the program."""
