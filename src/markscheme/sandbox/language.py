"""A language is data: the commands that check, verify and run a program, and how to read their output."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from markscheme.core.records import Json

BUILT_IN = ("python", "vera")
_DECLARED = Path(__file__).parent / "declared"

# A name without a slash or a leading dot cannot point outside the scratch folder or the search path.
_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.+-]*$", max_length=80)]
_Word = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=20_000)]
_Command = Annotated[list[_Word], Field(min_length=1, max_length=100)]
_Seconds = Annotated[int, Field(ge=1, le=600)]


class Strict(BaseModel):
    """A misspelt key is an error, not a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class JsonReport(Strict):
    """Where things are in the JSON that a command prints. A path has dots between its keys."""

    passed: str
    diagnostics: str
    describe: str
    """One diagnostic in words, with `{path}` for each of its fields."""
    counts: dict[str, str] = {}


class Stage(Strict):
    """Passes on exit status 0. Without `report`, whatever a failure printed is its diagnostics."""

    command: _Command
    report: JsonReport | None = None
    seconds: _Seconds = 30


class Language(Strict):
    name: _Name
    title: str = ""
    file: _Name
    tags: list[str] = []
    """Other names for the language after a code fence."""
    comment: str = ""
    """What starts a comment that runs to the end of its line."""
    guide: str = ""
    """What the student is told about the language, in the system prompt."""
    needs: list[_Name] = Field(min_length=1, max_length=20)
    """The installed programs that the commands use."""
    install: str = ""
    """What to tell a user who lacks them."""
    files: dict[_Name, str] = Field(default={}, max_length=20)
    version: _Command | None = None
    hello: str | None = None
    """A program that prints `hello`, which proves the commands before anything is spent."""
    check: Stage | None = None
    verify: Stage | None = None
    run: _Command
    call: _Command | None = None
    values: Literal["json", "words"] = "json"
    """How `call` takes arguments and gives a result: JSON on its streams, or plain words."""
    booleans: tuple[str, str] = ("false", "true")
    """How a result is printed, where values are words."""
    seconds: _Seconds = 10
    memory_mb: int = Field(default=1024, ge=64, le=8192)
    reserves_memory: bool = False
    """Whether the runtime maps far more addresses than it uses, as V8 and wasmtime do."""
    processes: int = Field(default=32, ge=8, le=256)

    @field_validator("files")
    @classmethod
    def _small(cls, files: dict[str, str]) -> dict[str, str]:
        if sum(map(len, files.values())) > 1_000_000:
            raise ValueError("a language's files may hold 1 MB in all")
        return files

    @classmethod
    def declared(cls, declaration: str | Json) -> Self:
        """A built-in language by name, one with some keys changed, or a whole new one."""
        keys = {"name": declaration} if isinstance(declaration, str) else dict(declaration)
        base = _built_in(keys["name"]) if keys.get("name") in BUILT_IN else {}
        return cls.model_validate(base | keys)

    @property
    def shown_name(self) -> str:
        return self.title or self.name

    @property
    def is_python(self) -> bool:
        return self.name == "python"

    @property
    def fence_tags(self) -> list[str]:
        return [self.name, *self.tags]

    def spec(self) -> Json:
        """All that a stored task or evaluator needs. The guide belongs to the prompt."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"guide"})


@cache
def _built_in(name: str) -> dict[str, Any]:
    declaration: dict[str, Any] = yaml.safe_load((_DECLARED / f"{name}.yaml").read_text(encoding="utf-8"))
    return declaration
