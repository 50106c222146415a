"""Settings that are not flags: the environment, else `.env`, else `markscheme.toml`."""

import io
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.text import read_text

SETTINGS_FILE = "markscheme.toml"
_SECTIONS = ("defaults", "providers", "models")


@dataclass(frozen=True, slots=True)
class Settings:
    # Never copied into os.environ, so that no child process inherits a key from it.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    file: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls) -> "Settings":
        """Read the working folder's files."""
        environment = {name: value for name, value in os.environ.items() if value.strip()}
        return cls(_read_dotenv(Path(".env")) | environment, _read_toml(Path(SETTINGS_FILE)))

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
                '[providers.NAME] or [models."NAME"].'
            )
    return document
