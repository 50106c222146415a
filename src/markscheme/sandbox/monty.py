"""Python where bubblewrap is missing: Monty interprets a subset of it, with no access to the machine."""

import ast
import builtins
import importlib
import importlib.util
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import pydantic_monty as monty

from markscheme.core.errors import SetupError
from markscheme.core.text import storable
from markscheme.sandbox.commands import keep
from markscheme.sandbox.language import Language
from markscheme.sandbox.process import CORES, MOST_OUTPUT_BYTES, TIMED_OUT, Outcome
from markscheme.sandbox.python_source import parse, syntax_error
from markscheme.sandbox.toolchain import Unsupported, Verdict

_PRELUDE = "def exit(status=0):\n    raise SystemExit(str(status or 0))\nquit = exit"
# Arguments cross between sessions as copies, so what a function did to them in place is copied back.
_STAND_IN = """
def {name}(*arguments, **keywords):
    result, after = _ask({name!r}, arguments, keywords)
    for mine, theirs in zip(arguments, after):
        if isinstance(mine, (list, dict, set)) and mine != theirs:
            mine.clear()
            mine.extend(theirs) if isinstance(mine, list) else mine.update(theirs)
    return result
"""
_DESCRIPTION = re.compile(r"<(function |[\w.]+ object)")
_ENDED_FROM_OUTSIDE = re.compile(r"SIG(INT|TERM|HUP|KILL)|0xc000013a", re.IGNORECASE)
_WAYS_OUT = ("sys.exit", "os._exit", "SystemExit")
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


class MontyToolchain:
    sandbox_name = "monty"
    version = f"Monty {monty.__version__}"

    def __init__(self, language: Language, *, keep_temps: bool) -> None:
        self.language, self._keep_temps = language, False
        if self.run("print('hello')").stdout != "hello\n":
            raise SetupError("Monty cannot run a program here. Reinstall pydantic-monty.")
        self._keep_temps = keep_temps

    def check(self, code: str) -> Verdict:
        error = syntax_error(code)
        return Verdict(passed=error is None, diagnostics=[error] if error else [])

    def verify(self, code: str) -> None:
        return None

    def run(self, code: str, stdin: str = "") -> Outcome:
        if fault := syntax_error(code):
            return Outcome(status=1, stderr=fault)
        printed = monty.CollectStreams(max_bytes=16 * MOST_OUTPUT_BYTES)
        lookup = {"input": _reader_of(stdin)}
        with self._sessions("run", code, 1) as (session,):
            try:
                session.feed_run(_adapted(code, "__main__"), print_callback=printed, external_lookup=lookup)
                failure = Outcome()
            except monty.MontyError as error:
                failure = Outcome() if str(error) == "SystemExit: 0" else _failure(error)
        stdout = storable("".join(text for stream, text in printed.output if stream == "stdout"))
        return failure if failure.failure else Outcome(stdout=stdout)

    def call(self, code: str, entry_point: str, arguments: Sequence[Any]) -> Outcome:
        with self._sessions("call", code, 1) as (session,):
            try:
                session.feed_run(_adapted(code, "solution"), print_callback=_discard)
                return Outcome(stdout=json.dumps(_Solution(session).call(entry_point, arguments, {})[0]))
            except monty.MontyError as error:
                return _failure(error)
            except (TypeError, ValueError, RecursionError) as error:
                return Outcome(status=1, stderr=f"The result is not JSON: {error}")

    def run_tests(
        self, code: str, *, names: Sequence[str], imports: str, tests: Sequence[str]
    ) -> list[str | None]:
        return [self._run_test(code, names, imports, test) for test in tests]

    def _run_test(self, code: str, names: Sequence[str], imports: str, test: str) -> str | None:
        """The test has an interpreter of its own, as it has a process of its own under CPython."""
        stand_ins = "".join(_STAND_IN.format(name=name) for name in names)
        with self._sessions("test", code, 2) as (session, tester):
            solution = _Solution(session)
            try:
                session.feed_run(_adapted(code, "solution"), print_callback=_discard)
                for source in (imports, stand_ins, test):
                    tester.feed_run(source, external_lookup={"_ask": solution.ask}, print_callback=_discard)
                errors = []
            except monty.MontyError as error:
                errors = [error]
        # A test may have caught an error that was really a gap, or a timeout.
        outcomes = [_failure(error) for error in (*solution.errors, *errors)]
        if errors and solution.lost_a_value:
            raise Unsupported("its tests use an object or a function as a value")
        failures = [outcome for outcome in outcomes if outcome.stopped] or (outcomes[-1:] if errors else [])
        return failures[0].failure if failures else None

    @contextmanager
    def _sessions(self, stage: str, code: str, count: int) -> Iterator[list[monty.MontySession]]:
        if self._keep_temps:
            keep(stage, code, {self.language.file: code})
        # Monty is slower than CPython, and is timed by the clock on the wall.
        seconds = 3 * self.language.seconds
        limits: monty.ResourceLimits = {
            "max_feed_duration_secs": seconds,
            "max_total_sleep_secs": seconds,
            "max_memory": self.language.memory_mb << 20,
            "max_suspensions": 10**6,
        }
        with CORES, ExitStack() as stack:
            try:
                pool = stack.enter_context(monty.Monty(max_processes=count, request_timeout=3 * seconds))
                sessions = [stack.enter_context(pool.checkout(limits=limits)) for _ in range(count)]
                for session in sessions:
                    session.feed_run(_PRELUDE)
            except (monty.MontyError, OSError, RuntimeError) as error:
                raise SetupError(f"Monty could not start: {error}. Reinstall pydantic-monty.") from error
            yield sessions


def _discard(stream: str, text: str) -> None:
    return


def _reader_of(stdin: str) -> Callable[..., str]:
    lines = iter(stdin.splitlines())

    def read_line(prompt: str = "") -> str:
        if prompt or (line := next(lines, None)) is None:
            raise NotImplementedError("input() with a prompt, or past the end, is not supported in Monty")
        return line

    return read_line


class _Solution:
    """A session that holds the student's code, as the tests' session reaches it."""

    def __init__(self, session: monty.MontySession) -> None:
        self._session = session
        self.errors: list[monty.MontyError] = []
        self.lost_a_value = False

    def call(self, name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        """The result, and the arguments as the call left them."""
        inputs = {"_arguments": arguments, "_keywords": keywords}
        source = f"{name}(*_arguments, **_keywords), _arguments"
        return self._session.feed_run(source, inputs=inputs, print_callback=_discard)

    def ask(self, name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        try:
            result = self.call(name, arguments, keywords)
        except monty.MontyError as error:
            self.errors.append(error)
            self.lost_a_value |= _is_opaque([arguments, keywords])
            raised = error.exception()
            raise (raised if isinstance(raised, Exception) else RuntimeError(str(error))) from error
        self.lost_a_value |= _is_opaque([arguments, keywords, result])
        return result


def _is_opaque(value: Any) -> bool:
    """Iterators, functions and instances leave a session only as a description of themselves."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_is_opaque, value))
    return isinstance(value, monty.MontyClassProxy) or bool(
        isinstance(value, str) and _DESCRIPTION.match(value)
    )


def _adapted(code: str, module_name: str) -> str:
    """Monty has no sys.exit, and its module is always `__main__`."""

    class Adapter(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            is_read = node.id == "__name__" and isinstance(node.ctx, ast.Load)
            return ast.Constant(module_name) if is_read else node

        def visit_Call(self, node: ast.Call) -> ast.AST:
            if ast.unparse(node.func) in _WAYS_OUT:
                node.func = ast.Name("exit", ast.Load())
            return self.generic_visit(node)

    try:
        return ast.unparse(Adapter().visit(tree)) if (tree := parse(code)) else code
    except (RecursionError, ValueError):
        return code


def _failure(error: monty.MontyError) -> Outcome:
    """Raise Unsupported where CPython might have carried on."""
    if isinstance(error, monty.MontyCrashedError):
        if error.timed_out:
            return Outcome(status=1, stopped=TIMED_OUT)
        # Ctrl-C reaches Monty's processes too, and must leave the grade owed.
        if _ENDED_FROM_OUTSIDE.search(str(error)):
            raise SetupError("Monty was interrupted while it ran a program.") from error
    if not isinstance(error, monty.MontyRuntimeError) or _is_gap(error.exception()):
        raise Unsupported(storable(str(error))[:500]) from error
    if isinstance(error.exception(), TimeoutError):
        return Outcome(status=1, stopped=TIMED_OUT)
    return Outcome(status=1, stderr=storable(str(error)))


def _is_gap(error: BaseException) -> bool:
    """Tell what Monty lacks from what a program got wrong, since only the second is a score."""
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
