"""Where the bundled prompts, questions, examples and migrations are."""

from pathlib import Path

from markscheme.core.errors import InputError, flag

_PACKAGE = Path(__file__).resolve().parents[1]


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


def named_prompt(option: str, given: str) -> Path:
    """The prompt that an option names: a file, or a bundled one by a short name such as `prose`."""
    if not given.isidentifier() or Path(given).is_file():
        return local_or_bundled(given)
    short = local_or_bundled(f"prompts/{given}_{option}.md")
    if not short.is_file():
        known = sorted(
            path.name.removesuffix(f"_{option}.md") for path in bundled("prompts").glob(f"*_{option}.md")
        )
        message = (
            f"{flag(option)} is {given!r}, which is no file. Give a file, or one of: {', '.join(known)}."
        )
        raise InputError(message, option=option)
    return short


def usual_prompt(name: str) -> Path:
    """The working folder's `prompts/NAME`, else its `NAME`, else the bundled one."""
    own = (path for path in (Path("prompts", name), Path(name)) if path.is_file())
    return next(own, bundled(f"prompts/{name}"))


def on_usual_prompt(name: str) -> list[str]:
    """What to say of a prompt that lies in the working folder itself, and was not named."""
    if not Path(name).is_file():
        return []
    if usual_prompt(name) == Path(name):
        return [f"Using {name} from this folder."]
    option = flag(name.removesuffix(".md"))
    return [f"Using prompts/{name}, not the {name} in this folder. To use that one: {option} {name}"]
