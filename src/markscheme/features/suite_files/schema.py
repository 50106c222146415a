"""The keys of a suite file. Nothing here can name a module, an address or a file on this machine."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from markscheme.core.text import shorten
from markscheme.questions.entries import is_model_name
from markscheme.sandbox.language import BUILT_IN, Language, Strict

_MOST_TESTS = 1000


def _model_name(name: str) -> str:
    if not is_model_name(name):
        raise ValueError(f"{shorten(name, 60)!r} is not a model's name, such as openai:gpt-4o")
    return name


def _text(value: Any) -> Any:
    """YAML turns a bare `no` into false and `1.10` into 1.1, and what was typed cannot be had back."""
    return str(value) if type(value) is int else value


def _language(value: Any) -> Language:
    if not isinstance(value, dict) and value not in BUILT_IN:
        raise ValueError(f"name {' or '.join(BUILT_IN)}, or declare another language as docs/code.md shows")
    return Language.declared(value)


Models = Annotated[list[Annotated[str, AfterValidator(_model_name)]], Field(max_length=100)]
Text = Annotated[str, BeforeValidator(_text)]
Tolerance = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ExactText(Strict):
    kind: Literal["exact_text"]
    ignore_case: bool = False


class Number(Strict):
    kind: Literal["number"]
    tolerance: Tolerance | None = None


class WithoutOptions(Strict):
    kind: Literal["json", "final_answer", "program_tests"]


class ProgramOutput(Strict):
    kind: Literal["program_output"]
    compare: Literal["text", "number", "json"] = "text"
    tolerance: Tolerance | None = None


class Rubric(Strict):
    kind: Literal["rubric"]
    judges: Models = Field(default=[])
    criteria: dict[str, str] = Field(min_length=1)
    scale: tuple[int | float, int | float] = (0, 10)


Marker = Annotated[
    ExactText | Number | WithoutOptions | ProgramOutput | Rubric,
    Field(discriminator="kind"),
    BeforeValidator(lambda value: {"kind": value} if isinstance(value, str) else value),
]


class Test(Strict):
    args: list[JsonValue] | None = None
    expected: JsonValue = None
    input: Text = ""
    output: Text | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        is_call = self.model_fields_set == {"args", "expected"} and self.args is not None
        if not is_call and (self.output is None or self.model_fields_set - {"input", "output"}):
            raise ValueError("a test has either args and expected, or input and output")
        return self


class Case(Strict):
    id: Text | None = None
    tier: int | None = None
    vars: dict[str, Text] = Field(default={})
    expected: JsonValue = None
    reference: Text | None = None
    entry_point: str | None = Field(default=None, pattern=r"^[A-Za-z_$][\w$]*$")
    tests: list[Test] = Field(default=[], max_length=_MOST_TESTS)
    test_code: str | None = None
    metadata: dict[str, JsonValue] = Field(default={})


class SuiteFile(Strict):
    suite: Text = ""
    description: str = ""
    system: str = ""
    prompt: str = Field(min_length=1)
    models: Models = Field(default=[])
    max_tokens: int | None = Field(default=None, ge=1, le=10_000_000)
    language: Annotated[Language, BeforeValidator(_language)] | None = None
    fix_attempts: int = Field(default=1, ge=0, le=20)
    evaluators: list[Marker] = Field(min_length=1, max_length=10)
    cases: list[Any] = Field(min_length=1)
