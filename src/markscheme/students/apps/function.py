"""`python:FILE.py:FUNCTION`: a function of the user's, sync or async, called in this process."""

import asyncio
import copy
import functools
import hashlib
import inspect
import logging
import threading
import traceback
import types
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from markscheme.core.errors import InputError, SetupError
from markscheme.core.records import Json
from markscheme.core.text import announce, shorten
from markscheme.llm.directory import Directory
from markscheme.llm.failures import CallFailure
from markscheme.students.apps.application import Application, Asked, in_a_thread, read_file, result_by
from markscheme.students.apps.importing import import_once
from markscheme.students.apps.printing import keep_our_requests_off_the_screen, printing_to

log = logging.getLogger(__name__)

_QUESTION, _MESSAGES, _ROW = "question", "messages", "row"
_starting_the_loop = threading.Lock()


class Function(Application):
    @classmethod
    def locate(cls, name: str, directory: Directory) -> Json:
        file, _, function = name.removeprefix("python:").rpartition(":")
        if not (file.endswith(".py") and function.isidentifier()):
            raise InputError(f"{name} does not name a file and a function. Write it as python:app.py:answer.")
        path = str(Path(file).expanduser().resolve())
        return {"path": path, "function": function, "returns_context": True, "returns_cost": True}

    def as_it_is_now(self) -> Json:
        if not self._directory.may_run_code:  # A dry run, which does without the version.
            return {"hash": hashlib.sha256(read_file(Path(self._stored["path"]))).hexdigest()}
        module, source_hash = self._import()
        version = vars(module).get("version")
        is_declared = isinstance(version, str | int | float)  # It may be importlib's function, say.
        return {
            "hash": source_hash,
            "own_version": shorten(str(version), 100) if is_declared else None,
            "takes_row": self._takes_row(vars(module).get(self._stored["function"])),
        }

    def _takes_row(self, function: object) -> bool:
        return callable(function) and _ROW in _parameters(function, self.name).values()

    def columns_given(self, row: Json) -> Json:
        return row if self._stored.get("takes_row") else {}

    def _import(self) -> tuple[types.ModuleType, str]:
        path = Path(self._stored["path"])
        source = read_file(path)
        try:
            with printing_to(lambda text: announce(self._scrub(text))):
                return import_once(path, source, self._directory)
        except SetupError:
            raise
        except (Exception, SystemExit) as error:
            raise SetupError(
                f"Cannot import {path}. {self._failure_from(error)} Correct that, then try again."
            ) from None
        finally:
            keep_our_requests_off_the_screen()

    def _load(self) -> None:
        module, name = self._import()[0], self._stored["function"]
        function = vars(module).get(name)
        if not callable(function):
            own = [
                key
                for key, value in vars(module).items()
                if inspect.isfunction(value) and value.__module__ == module.__name__
            ]
            raise SetupError(
                f"{self._stored['path']} has no function {name}. "
                + (f"Name one of: {', '.join(own)}." if own else f"Add def {name}(question).")
            )
        self._take(function)

    def _take(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._parameters = _parameters(function, self.name)
        self.takes_messages = _MESSAGES in self._parameters.values()

    def _call(self, asked: Asked, deadline: float) -> object:
        text = asked.latest if self.takes_messages else asked.whole
        values = {_QUESTION: text, _MESSAGES: list(asked.messages), _ROW: asked.row}
        # Copies, since a function that appends to its messages must not change the next attempt's.
        given = {key: copy.deepcopy(values[role]) for key, role in self._parameters.items()}
        returned = result_by(deadline, in_a_thread(lambda: self._begin(given)))
        if not inspect.isawaitable(returned):
            return returned
        with _starting_the_loop:
            loop = _shared_loop()
        return result_by(deadline, asyncio.run_coroutine_threadsafe(self._finish(returned), loop))

    def _begin(self, given: dict[str | int, Any]) -> object:
        by_place = [value for key, value in given.items() if isinstance(key, int)]
        by_name = {key: value for key, value in given.items() if isinstance(key, str)}
        try:
            with printing_to(self._log):
                return self._function(*by_place, **by_name)
        except BaseException as error:
            raise self._failure_from(error) from None

    async def _finish(self, begun: Awaitable[object]) -> object:
        try:
            with printing_to(self._log):
                return await begun
        except BaseException as error:  # Left alone, sys.exit() would end the loop for every call.
            raise self._failure_from(error) from None

    def _log(self, printed: str) -> None:
        log.info("%s printed: %s", self.name, self._scrub(printed))

    def _failure_from(self, error: BaseException) -> CallFailure:
        told = traceback.TracebackException.from_exception(error)
        told.stack[:] = [
            frame for frame in told.stack if Path(frame.filename).parent != Path(__file__).parent
        ]
        path = Path(self._stored.get("path") or (told.stack[0].filename if told.stack else ""))
        lines = [frame.lineno for frame in told.stack if frame.filename == str(path)]
        place = f" ({path.name}, line {lines[-1]})" if lines else ""
        words = shorten(self._scrub(f"{type(error).__name__}: {told}".removesuffix(": ")), 400)
        if isinstance(error, SyntaxError) and not lines:
            words = f"SyntaxError: {error}"
        return self._failure(f"{words}{place}.", "".join(told.format()))


def _parameters(function: Callable[..., Any], name: str) -> dict[str | int, str]:
    """What each parameter gets, by its name or its place. One with a default is otherwise left alone."""
    try:
        declared = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return {0: _QUESTION}
    named = [each for each in declared if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    if declared and not named:
        return {0 if declared[0].kind is declared[0].VAR_POSITIONAL else _QUESTION: _QUESTION}
    roles = {each.name: each.name for each in named if each.name in (_QUESTION, _MESSAGES, _ROW)}
    required = [each.name for each in named if each.name not in roles and each.default is each.empty]
    if not named or len(required) + (_QUESTION in roles) > 1:
        raise SetupError(
            f"{name} takes ({', '.join(each.name for each in named)}). Give it one parameter for the "
            "question; and if it needs them, `row` for the other columns and `messages` for the conversation."
        )
    if required or not roles:
        roles[(required or [named[0].name])[0]] = _QUESTION
    return {
        place if each.kind is each.POSITIONAL_ONLY else each.name: roles[each.name]
        for place, each in enumerate(named)
        if each.name in roles
    }


@functools.cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """One for every call, since a client that a module keeps works only on the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="applications", daemon=True).start()
    return loop
