"""Find an installed program, and the least of the file system that it needs in order to start."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_OVERRIDES = {"vera": "VERA_PATH"}
# Never a whole prefix: beside these lie pip.conf, ~/.local/share and, at worst, the user's project.
_PARTS_OF_AN_INSTALLATION = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")


def find_program(name: str) -> str | None:
    """`python` is the interpreter that runs markscheme. Programs installed beside it come before PATH."""
    if name == "python":
        return sys.executable
    chosen = os.environ.get(_OVERRIDES[name]) if name in _OVERRIDES else None
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    found = shutil.which(chosen or name, path=folders)
    return str(Path(found).absolute()) if found else None


def installation(program: str) -> list[str]:
    """The paths to show, read-only, to a sandbox that runs this program."""
    paths: list[Path] = []
    for file in _files_behind(Path(program)):
        prefix = file.parent.parent
        if file.parent.name == "bin" and prefix != Path.home():
            paths += [prefix / part for part in _PARTS_OF_AN_INSTALLATION]
        else:
            paths.append(file)
        if file == Path(sys.executable):
            # A virtual environment made by copying has no link to the Python that it came from.
            paths += [Path(sys.base_prefix, part) for part in _PARTS_OF_AN_INSTALLATION]
    return [str(path) for path in dict.fromkeys(paths) if path.exists()]


def _files_behind(program: Path) -> Iterator[Path]:
    """The program, each link on the way to it, and the same for a script's interpreter."""
    seen: set[Path] = set()
    file: Path | None = program
    while file and file not in seen and file.exists():
        seen.add(file)
        yield file
        if file.is_symlink():
            file = Path(os.path.normpath(file.parent / file.readlink()))
        else:
            file = _interpreter(file)


def _interpreter(script: Path) -> Path | None:
    with script.open("rb") as content:
        start = os.fsdecode(content.read(1024))
    if not start.startswith("#!"):
        return None
    if "'''exec'" in start:
        # How installers start a script when its interpreter's path is long or has a space.
        return script.with_name("python")
    words = start[2:].partition("\n")[0].split()
    if len(words) > 1 and Path(words[0]).name == "env":
        words = [find_program(words[-1]) or words[0]]
    return Path(words[0]) if words else None
