"""Keep the environment's secrets out of an application's errors, which are stored and logged."""

import os
import re
from collections.abc import Iterable

from markscheme.core.settings import Settings

SECRET_NAME = re.compile(r"key|token|secret|passw|credential|auth|cookie|dsn", re.IGNORECASE)
_SHORTEST_SECRET = 8  # A shorter value, such as "true", is also an ordinary word.
_PASSWORD_IN_A_URL = re.compile(r"(://[^:/\s@]{0,200}:)[^/\s@]{1,500}@")


class Scrubber:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.also: dict[str, str] = {}
        """More secrets, by their variables' names."""

    def __call__(self, text: str) -> str:
        # Read each time, since an application may add to the environment from a file of its own.
        environment = os.environ.copy()
        secrets = [
            (name, value)
            for name, value in (*self._settings.variables.items(), *environment.items())
            if SECRET_NAME.search(name) or not (name in environment or name.startswith("MARKSCHEME_"))
        ]
        return _PASSWORD_IN_A_URL.sub(r"\1***@", without([*secrets, *self.also.items()], text))


def without(secrets: Iterable[tuple[str, str]], text: str) -> str:
    """Each variable's value gives way to its name. The longest goes first, since it may hold another."""
    for name, value in sorted(secrets, key=lambda secret: -len(secret[1])):
        if len(value.strip()) >= _SHORTEST_SECRET:
            text = text.replace(value.strip(), f"[{name}]")
    return text
