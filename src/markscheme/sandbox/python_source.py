"""Read Python source, without running any of it."""

import ast
import re
import textwrap
import threading
import warnings

_MOST_CHARACTERS = 200_000
_FUTURE_IMPORT = re.compile(r"^from __future__ import .*\n", re.MULTILINE)
# The warning filters belong to the process, and CPython 3.11's parser is not safe to share either.
_ONE_AT_A_TIME = threading.Lock()


def parse(code: str) -> ast.Module | None:
    try:
        return _parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def syntax_error(code: str) -> str | None:
    try:
        _parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"{type(error).__name__}: {error}"
    return None


def _parse(code: str) -> ast.Module:
    if len(code) > _MOST_CHARACTERS:
        raise ValueError(f"the program is longer than {_MOST_CHARACTERS:,} characters")
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        # Compiling finds what parsing does not, such as a `return` outside a function.
        compile(code, "solution.py", "exec", dont_inherit=True)
        return ast.parse(code)


def completed(starter: str, code: str, entry_point: str) -> str:
    """The program made of a file that ends in a function's heading, and a reply to it.

    The reply may be the whole function, with or without the file's imports and helpers, or only its body.
    """
    starter = starter.rstrip() + "\n"
    heading = rf"^(?:async +)?def +{re.escape(entry_point)}\b|^{re.escape(entry_point)} *="
    if re.search(heading, whole := textwrap.dedent(code), re.MULTILINE):
        # The starter's own function has a docstring for a body, and is replaced.
        return "".join(_FUTURE_IMPORT.findall(whole)) + starter + "\n\n" + _FUTURE_IMPORT.sub("", whole)
    if code[0].isspace():
        return starter + code
    # Either the body was written at the margin, or only its first line lost its indentation on the way.
    bodies = (textwrap.indent(code, "    "), "    " + code)
    return starter + next((body for body in bodies if parse(starter + body)), bodies[0])


def names_bound(tree: ast.Module) -> set[str]:
    """The functions and classes that a module defines."""
    return {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}


def names_needed(tree: ast.Module) -> list[str]:
    """The names that some code reads and nowhere sets, built-in ones included, in order of appearance."""
    read, given = [], set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(ctx=ast.Load()):
                read.append((node.lineno, node.col_offset, node.id))
            case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                given.add(name)
            case ast.alias():
                given.add(node.asname or node.name.partition(".")[0])
    return list(dict.fromkeys(name for *_, name in sorted(read) if name not in given))
