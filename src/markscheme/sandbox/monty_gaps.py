"""Tell what Monty lacks from what a program got wrong, since only the second is a score."""

import builtins
import importlib
import importlib.util
import re
import sys

_ADMITS_A_GAP = re.compile(
    r"\bmonty\b|not (yet )?(supported|implemented) (in|by|for)\b(?! between)", re.IGNORECASE
)
_MISSING_ATTRIBUTE = re.compile(r"'([\w.]+)'(?: object)? has no attribute '(\w+)'")
_MISSING_IMPORT = re.compile(r"No module named '(\w+)|cannot import name '(\w+)' from '([\w.]+)'")
# Asking CPython what a module holds means importing it, so the model must not choose the module freely.
_SAFE_TO_INSPECT = (
    "builtins", "collections", "dataclasses", "datetime", "decimal", "fractions", "functools", "heapq",
    "itertools", "json", "math", "operator", "os", "random", "re", "string", "sys", "time", "typing",
)  # fmt: skip


def is_gap(error: BaseException) -> bool:
    message = str(error)
    if isinstance(error, PermissionError) or _ADMITS_A_GAP.search(message):
        return True
    if message == "'list' object is not an iterator":  # Monty's generator expressions are lists.
        return True
    if isinstance(error, NameError):
        return any(hasattr(builtins, name) for name in re.findall(r"'(\w+)'", message))
    if isinstance(error, ImportError) and (missing := _MISSING_IMPORT.search(message)):
        if missing[1]:
            return missing[1] in sys.stdlib_module_names or importlib.util.find_spec(missing[1]) is not None
        return _cpython_has(missing[3], missing[2])
    if isinstance(error, AttributeError) and (missing := _MISSING_ATTRIBUTE.search(message)):
        return _cpython_has(missing[1], missing[2])
    return False


def _cpython_has(owner: str, attribute: str) -> bool:
    modules = {name: importlib.import_module(name) for name in _SAFE_TO_INSPECT}
    if owner in sys.stdlib_module_names:
        return owner not in modules or hasattr(modules[owner], attribute)
    kinds = (getattr(module, owner.rpartition(".")[2], None) for module in modules.values())
    return any(isinstance(kind, type) and hasattr(kind, attribute) for kind in kinds)
