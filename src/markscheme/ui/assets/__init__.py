"""The app's own styles, script and logo."""

from functools import cache
from pathlib import Path

ASSETS = Path(__file__).parent


@cache
def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
