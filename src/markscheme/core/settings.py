"""Settings that are not flags: the environment, else `.env`, else `markscheme.toml`."""

import io
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.lent import is_lent
from markscheme.core.text import read_text

SETTINGS_FILE = "markscheme.toml"
NO_APPLICATIONS = "MARKSCHEME_NO_APPLICATIONS"
"""A variable that forbids a process to run an application's code. The web app sets it for its runs."""
_SECTIONS = ("defaults", "providers", "models", "students")


@dataclass(frozen=True, slots=True)
class Settings:
    # Never copied into os.environ, so that no child process inherits a key from it.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    file: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Where each variable was read from, in words."""

    @classmethod
    def load(cls, folder: Path = Path()) -> "Settings":
        """Read a folder's files: the working folder's, unless another is given."""
        environment = {name: value for name, value in os.environ.items() if value.strip()}
        dotenv = _read_dotenv(folder / ".env")
        origins = dict.fromkeys(dotenv, "the file .env") | {
            name: "the environment" + ", which overrides the one in .env" * (dotenv.get(name, value) != value)
            for name, value in environment.items()
        }
        return cls(dotenv | environment, _read_toml(folder / SETTINGS_FILE), origins)

    def variable(self, name: str | None) -> str | None:
        return self.variables.get(name or "", "").strip() or None

    def section(self, name: str) -> Mapping[str, Any]:
        table: Mapping[str, Any] = self.file.get(name, {})
        return table

    def default_for(self, flag: str) -> Any:
        """The user's standing value for a flag such as `--student-model`, or None."""
        name = flag.lstrip("-").replace("-", "_")
        defaults = {key.replace("-", "_"): value for key, value in self.section("defaults").items()}
        return self.variable(f"MARKSCHEME_{name.upper()}") or defaults.get(name)


def is_code(student: str) -> bool:
    return student.startswith(("python:", "command:"))


def application_kind(student: str, settings: Settings) -> str | None:
    """None for a model's name."""
    if is_lent(student):
        return "lent"
    if is_code(student):
        return student.partition(":")[0]
    return "service" if student in settings.section("students") else None


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(read_text(path)))
    return {name: value for name, value in values.items() if value}


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        document = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from error
    for name, table in document.items():
        if name not in _SECTIONS or not isinstance(table, dict):
            raise InputError(
                f"{path}: {name!r} is not a section. Put each setting under [defaults], "
                '[providers.NAME], [models."NAME"] or [students.NAME].'
            )
    return document
