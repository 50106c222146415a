"""Runs inside the sandbox, beside a Python solution. It imports nothing of markscheme's.

    call FILE NAME    call one function with the JSON arguments on standard input, and print the result
    test FILE         run the tests on standard input, and print a verdict for each
    serve FILE        load the solution and answer the tests' requests

The tests and the solution never share a process. The solution cannot read the tests, patch what they
use, end them early with status 0 or hand them an object that equals everything: only plain values
cross, and anything else stays behind and is reached through a handle.
"""

import builtins
import importlib
import json
import numbers
import operator
import os
import sys
import types
from collections import deque
from collections.abc import Callable
from typing import IO, Any

CONTAINERS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
WRITTEN_AS_TEXT = {"Decimal": "decimal", "Fraction": "fractions", "complex": "builtins"}
SIGXCPU = 24
TIMES = ("datetime", "date", "time")
# A solution may only call what the tests hand it. With getattr it could walk to their secrets.
ASKED_OF_TESTS: dict[str, Callable[..., Any]] = {"call": operator.call}
ASKED_OF_SOLUTION: dict[str, Callable[..., Any]] = {
    **ASKED_OF_TESTS,
    **{action.__name__: action for action in (getattr, setattr, iter, next, len, bool, repr, str)},
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "contains", "eq", "lt")},
}


class SolutionEnded(BaseException):
    """Not an Exception, so that a test which expects an error does not take this for one."""


class Remote:
    """An object of the other process's."""

    def __init__(self, peer: "Peer", handle: int) -> None:
        vars(self).update(_peer=peer, _handle=handle)

    def __eq__(self, other: object) -> Any:
        return isinstance(other, Remote) and self._peer.ask("eq", self, other)

    def __hash__(self) -> int:
        return int(self._handle)

    def __getattr__(self, name: str) -> Any:
        return self._peer.ask("getattr", self, name)

    def __lt__(self, other: object) -> Any:
        return self._peer.ask("lt", self, other) if isinstance(other, Remote) else NotImplemented


def _forward(action: str) -> Callable[..., Any]:
    return lambda self, /, *arguments, **keywords: self._peer.ask(action, self, *arguments, **keywords)


for _action in ASKED_OF_SOLUTION.keys() - {"eq", "lt", "getattr"}:
    setattr(Remote, f"__{_action}__", _forward(_action))


class Peer:
    """One end of the pipes between the two processes. Each line is a request or its answer, in JSON."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], actions: dict[str, Any]) -> None:
        self.incoming, self.outgoing, self.actions = incoming, outgoing, actions
        self.lent: dict[int, Any] = {}
        self.borrowed: dict[int, Remote] = {}

    def ask(self, action: str, /, *arguments: Any, **keywords: Any) -> Any:
        self.send("ask", action, self.pack(arguments), self.pack(keywords))
        kind, first, second = self.serve()
        if kind == "raised":
            error = getattr(builtins, first, None)
            raise (error if isinstance(error, type) and issubclass(error, Exception) else Exception)(second)
        for mine, theirs in zip(arguments, self.unpack(second), strict=True):
            _copy_changes(mine, theirs)
        return self.unpack(first)

    def serve(self) -> Any:
        """Answer requests until something else arrives, and return that."""
        while True:
            if not (line := self.incoming.readline()):
                raise SolutionEnded("the program ended before its tests did")
            kind, *message = json.loads(line)
            if kind != "ask":
                return kind, *message
            arguments, keywords = self.unpack(message[1]), self.unpack(message[2])
            try:
                result = self.actions[message[0]](*arguments, **keywords)
                self.send("returned", self.pack(result), self.pack(arguments))
            except Exception as error:
                known = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
                self.send("raised", known.__name__, str(error))

    def send(self, *message: Any) -> None:
        try:
            self.outgoing.write(json.dumps(message).encode() + b"\n")
            self.outgoing.flush()
        except OSError:
            raise SolutionEnded("the program ended before its tests did") from None

    def pack(self, value: Any) -> Any:
        if isinstance(value, Remote):
            return ["yours", value._handle]
        if type(value).__module__ == "numpy":
            value = value.tolist()
        if value is None or isinstance(value, bool | str | float):
            return value
        if isinstance(value, numbers.Integral):
            return ["int", hex(int(value))]
        if isinstance(value, bytes | bytearray):
            return ["bytes", value.hex()]
        if isinstance(value, dict):
            return ["dict", [[self.pack(key), self.pack(item)] for key, item in value.items()]]
        for name, container in CONTAINERS.items():
            if isinstance(value, container):
                return [name, [self.pack(item) for item in value]]
        if (name := type(value).__name__) in (*WRITTEN_AS_TEXT, *TIMES):
            return [name, str(value)]
        self.lent[id(value)] = value
        return ["mine", id(value)]

    def unpack(self, packed: Any) -> Any:
        if not isinstance(packed, list):
            return packed
        kind, content = packed
        if kind in CONTAINERS:
            return CONTAINERS[kind](map(self.unpack, content))
        if kind in WRITTEN_AS_TEXT:
            return getattr(importlib.import_module(WRITTEN_AS_TEXT[kind]), kind)(content)
        if kind in TIMES:
            return getattr(importlib.import_module("datetime"), kind).fromisoformat(content)
        match kind:
            case "int":
                return int(content, 16)
            case "bytes":
                return bytes.fromhex(content)
            case "dict":
                return {self.unpack(key): self.unpack(item) for key, item in content}
            case "yours":
                return self.lent[content]
        return self.borrowed.setdefault(content, Remote(self, content))


def _copy_changes(mine: Any, theirs: Any) -> None:
    """Let a test see what a function did to its argument in place."""
    if type(mine) is list and mine != theirs:
        mine[:] = theirs
    elif type(mine) in (dict, set) and mine != theirs:
        mine.clear()
        mine.update(theirs)


def _load(file: str) -> dict[str, Any]:
    module = sys.modules["solution"] = types.ModuleType("solution")
    with open(file, "rb") as source:  # noqa: PTH123 (pathlib is slow to import)
        exec(compile(source.read(), file, "exec"), vars(module))  # noqa: S102
    return vars(module)


def _take_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the standard streams for ourselves: what the solution prints goes to standard error."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def call(file: str, name: str) -> None:
    incoming, outgoing = _take_streams()
    result = _load(file)[name](*json.load(incoming))
    outgoing.write(json.dumps(result, default=lambda value: value.tolist()).encode())
    outgoing.flush()


def serve(file: str) -> None:
    streams = _take_streams()
    names = _load(file)
    try:
        Peer(*streams, ASKED_OF_SOLUTION | {"find": names.__getitem__}).serve()
    except SolutionEnded:
        return


def test(file: str) -> None:
    import subprocess

    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE off: no ptrace, no /proc/PID/mem.
    incoming, outgoing = _take_streams()
    plan = json.load(incoming)
    command = [sys.executable, "-sPBXutf8", __file__, "serve", file]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)  # noqa: S603
    assert child.stdin and child.stdout  # noqa: S101
    peer = Peer(child.stdout, child.stdin, ASKED_OF_TESTS)
    for source in plan["tests"]:
        try:
            names: dict[str, Any] = {"__name__": "tests"}
            exec(plan["imports"], names)  # noqa: S102
            names.update({name: peer.ask("find", name) for name in plan["names"]})
            exec(compile(source, "tests", "exec"), names)  # noqa: S102
            failure = None
        except BaseException as error:
            failure = _describe(error, source)
            if isinstance(error, SolutionEnded):
                child.kill()
                failure += " (it ran out of time)" if child.wait() == -SIGXCPU else ""
        outgoing.write(f"\n{plan['seal']}{json.dumps(failure)}\n".encode())
        outgoing.flush()
    child.kill()


def _describe(error: BaseException, source: str) -> str:
    line, frame = "", error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == "tests":
            line = source.split("\n")[frame.tb_lineno - 1].strip()
        frame = frame.tb_next
    said = str(error) if isinstance(error, SolutionEnded) else f"{type(error).__name__}: {error}"
    return f"{said.removesuffix(': ')[:300]} at {line[:300]}" if line else said[:300]


if __name__ == "__main__":
    _modes: dict[str, Callable[..., None]] = {"call": call, "serve": serve, "test": test}
    _modes[sys.argv[1]](*sys.argv[2:])
