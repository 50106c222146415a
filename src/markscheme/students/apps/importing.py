"""Import an application's file from the very bytes that were hashed, once for each invocation."""

import hashlib
import sys
import threading
import types
import weakref
from pathlib import Path

from markscheme.core.errors import SetupError

_lock = threading.Lock()
_imported: weakref.WeakKeyDictionary[object, dict[Path, tuple[types.ModuleType, str]]] = (
    weakref.WeakKeyDictionary()
)
_not_theirs: dict[Path, set[str]] = {}
"""By each application's folder, the modules that were there before its first import."""


def import_once(path: Path, source: bytes, invocation: object) -> tuple[types.ModuleType, str]:
    """The module, and the hash of its source. Raises whatever its code does."""
    with _lock:
        known = _imported.setdefault(invocation, {})
        if path not in known:
            if not known:
                _forget_neighbours()
            _refuse_shared_names(path, {other.parent for other in known} - {path.parent})
            _not_theirs.setdefault(path.parent, set(sys.modules))
            sys.path[:] = [str(path.parent), *(entry for entry in sys.path if entry != str(path.parent))]
            # Under its own name, such as `app`, it could displace another module.
            module = types.ModuleType(f"application_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
            module.__file__, sys.modules[module.__name__] = str(path), module
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))  # noqa: S102
            known[path] = module, hashlib.sha256(source).hexdigest()
        return known[path]


def _forget_neighbours() -> None:
    """A worker or a notebook outlives an edit to the modules that an application imports."""
    for folder, before in _not_theirs.items():
        theirs = _imported_from(folder) - before
        for name in [name for name in list(sys.modules) if name.partition(".")[0] in theirs]:
            del sys.modules[name]


def _refuse_shared_names(path: Path, other_folders: set[Path]) -> None:
    """Python has one module of each name, so two versions would quietly be one."""
    for folder in other_folders:
        for name in sorted(_imported_from(folder)):
            if (path.parent / f"{name}.py").exists() or (path.parent / name).is_dir():
                raise SetupError(
                    f"{folder} and {path.parent} each have a module named {name}, and one process can "
                    "import only one. Run them one at a time, then use `markscheme compare`."
                )


def _imported_from(folder: Path) -> set[str]:
    def is_there(name: str, module: types.ModuleType) -> bool:
        own = getattr(module, "__dict__", {})
        return own.get("__file__") == str(folder / f"{name}.py") or str(folder / name) in own.get(
            "__path__", ()
        )

    return {name for name, module in sys.modules.copy().items() if "." not in name and is_there(name, module)}
