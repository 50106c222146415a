"""Where the bundled prompts, questions, examples and migrations are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def bundled(relative: str) -> Path:
    """A wheel holds the bundled folders inside the package; a checkout has them at its root."""
    inside = _PACKAGE / "_bundled"
    return (inside if inside.is_dir() else _PACKAGE.parents[1]) / relative


def local_or_bundled(path: str | Path) -> Path:
    """The path as given if it exists, else the bundled one of that name if there is one."""
    given = Path(path).expanduser()
    is_bundled_name = given.parts[:1] in {("prompts",), ("benchmarking_data",), ("examples",)}
    if is_bundled_name and not given.exists() and bundled(str(given)).exists():
        return bundled(str(given))
    return given
