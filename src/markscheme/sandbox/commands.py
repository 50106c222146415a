"""A toolchain made of a language's declared commands."""

import json
import re
import secrets
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from markscheme.core.errors import SetupError
from markscheme.core.files import write_whole
from markscheme.core.text import digest, shorten
from markscheme.sandbox.installed_programs import find_program
from markscheme.sandbox.language import JsonReport, Language, Stage
from markscheme.sandbox.process import Outcome, SandboxJob
from markscheme.sandbox.toolchain import Verdict

KEPT_FOLDER = "markscheme-temps"
_DRIVER = "python_driver.py"
_MOST_DIAGNOSTICS = 20
_DIAGNOSTIC_CHARACTERS = 4000


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    def run(self, job: SandboxJob) -> Outcome: ...


class CommandToolchain:
    def __init__(self, language: Language, sandbox: Sandbox, *, keep_temps: bool) -> None:
        """Raise SetupError unless the language's commands are installed and work in this sandbox."""
        self.language, self.sandbox_name = language, sandbox.name
        self._sandbox, self._keep_temps = sandbox, False
        self._programs = {name: self._find(name) for name in language.needs}
        self.version = self._read_version()
        self._say_hello()
        self._keep_temps = keep_temps

    def check(self, code: str) -> Verdict:
        stage = self.language.check
        return self._judge("check", stage, code) if stage else Verdict(passed=True)

    def verify(self, code: str) -> Verdict | None:
        stage = self.language.verify
        return self._judge("verify", stage, code) if stage else None

    def run(self, code: str, stdin: str = "") -> Outcome:
        return self._execute("run", self._filled(self.language.run), code, stdin=stdin)

    def call(self, code: str, entry_point: str, arguments: Sequence[Any]) -> Outcome:
        words = [value if isinstance(value, str) else json.dumps(value) for value in arguments]
        command = self._filled(self.language.call or (), entry_point, words)
        stdin = json.dumps(arguments) if self.language.values == "json" else ""
        return self._execute("call", command, code, stdin=stdin)

    def run_tests(
        self, code: str, *, names: Sequence[str], imports: str, tests: Sequence[str]
    ) -> list[str | None]:
        # Only the process that runs the tests learns the seal, so only it can report a pass.
        seal = secrets.token_hex(16)
        plan = json.dumps({"seal": seal, "names": names, "imports": imports, "tests": tests})
        command = ["python", "-sPBXutf8", _DRIVER, "test", self.language.file]
        outcome = self._execute("test", command, code, stdin=plan)
        failures: list[str | None] = []
        for line in outcome.stdout.split("\n")[:-1]:
            if line.startswith(seal):
                failure = json.loads(line.removeprefix(seal))
                last_words = outcome.stderr.strip().rpartition("\n")[2] if failure else ""
                failures.append(f"{failure} ({shorten(last_words, 200)})" if last_words else failure)
        return failures + [outcome.failure or "The test never ran."] * (len(tests) - len(failures))

    def _find(self, name: str) -> str:
        if path := find_program(name):
            return path
        remedy = self.language.install or "install it, and put it on PATH"
        raise SetupError(
            f"{self.language.shown_name} needs the program {name!r}, which was not found: {remedy}."
        )

    def _read_version(self) -> str:
        if not self.language.version:
            return ""
        outcome = self._execute("version", self.language.version, "")
        self._expect(not outcome.failure, "ask for its version", outcome.failure or "")
        return shorten((outcome.stdout or outcome.stderr).strip().partition("\n")[0], 100)

    def _say_hello(self) -> None:
        if hello := self.language.hello:
            verdict = self.check(hello)
            self._expect(verdict.passed, "check a correct program", " ".join(verdict.diagnostics))
            outcome = self.run(hello)
            said = outcome.failure or f"it printed {outcome.stdout!r}, not 'hello'"
            self._expect(
                not outcome.failure and outcome.stdout.strip() == "hello", "run a correct program", said
            )

    def _expect(self, holds: bool, attempt: str, said: str) -> None:
        if not holds:
            raise SetupError(
                f"{self.language.shown_name} does not work here (sandbox: {self.sandbox_name}). "
                f"Trying to {attempt} gave: {shorten(said, 600)} "
                "Repair its installation or its declaration; docs/sandbox.md says what the sandbox can see."
            )

    def _filled(self, template: Sequence[str], entry_point: str = "", words: Sequence[str] = ()) -> list[str]:
        command: list[str] = []
        for word in template:
            filled = word.replace("{file}", self.language.file).replace("{entry_point}", entry_point)
            command += words if word == "{arguments}" else [filled]
        return command

    def _execute(
        self, stage: str, command: Sequence[str], code: str, *, stdin: str = "", seconds: int | None = None
    ) -> Outcome:
        language = self.language
        for name, path in self._programs.items():
            if not Path(path).exists():
                raise SetupError(f"{name} was at {path} and has gone. Put it back, then use --resume.")
        driver = {_DRIVER: _driver_source()} if language.is_python and _DRIVER in command else {}
        job = SandboxJob(
            command=[self._programs.get(command[0], command[0]), *command[1:]],
            files={**language.files, **driver, language.file: code + "\n"},
            programs=list(self._programs.values()),
            stdin=stdin,
            cpu_seconds=seconds or language.seconds,
            memory_mb=language.memory_mb,
            reserves_memory=language.reserves_memory,
            processes=language.processes,
        )
        outcome = self._sandbox.run(job)
        if self._keep_temps:
            streams = {"stdin": stdin, "stdout": outcome.stdout, "stderr": outcome.stderr}
            keep(stage, code, {**job.files, "command": shlex.join(job.command) + "\n", **streams})
        return outcome

    def _judge(self, name: str, stage: Stage, code: str) -> Verdict:
        outcome = self._execute(name, self._filled(stage.command), code, seconds=stage.seconds)
        if stage.report and not outcome.stopped and (verdict := _read_report(stage.report, outcome)):
            return verdict
        if not outcome.failure and not stage.report:
            return Verdict(passed=True)
        printed = "" if outcome.stopped else (outcome.stdout + outcome.stderr).strip()
        said = printed[:_DIAGNOSTIC_CHARACTERS] or outcome.failure or f"The {name} printed no report."
        return Verdict(passed=False, diagnostics=[said])


def keep(stage: str, code: str, files: Mapping[str, str]) -> None:
    """Copy one step's files to a folder of its own, beside the other steps of the same program."""
    try:
        program = Path(KEPT_FOLDER, digest(code)[:12])
        program.mkdir(parents=True, exist_ok=True)
        folder = tempfile.mkdtemp(prefix=f"{stage}-", dir=program)
        write_whole({Path(folder, name): text for name, text in files.items()})
    except OSError as error:
        raise SetupError(f"--keep-temps could not write to {KEPT_FOLDER}: {error}.") from error


@cache
def _driver_source() -> str:
    return Path(__file__).with_name(_DRIVER).read_text(encoding="utf-8")


def _read_report(report: JsonReport, outcome: Outcome) -> Verdict | None:
    try:
        document = json.loads(outcome.stdout)
    except (ValueError, RecursionError):
        return None
    found = _at(document, report.diagnostics)
    entries = found[:_MOST_DIAGNOSTICS] if isinstance(found, list) else []
    counts = {name: _at(document, path) for name, path in report.counts.items()}
    return Verdict(
        passed=_at(document, report.passed) is True and outcome.status == 0,
        diagnostics=[_describe(report.describe, entry) for entry in entries],
        counts={name: count for name, count in counts.items() if isinstance(count, int)},
    )


def _describe(template: str, diagnostic: Any) -> str:
    text = re.sub(r"\{([\w.]+)\}", lambda field: str(_at(diagnostic, field[1]) or ""), template)
    return text.strip()[:_DIAGNOSTIC_CHARACTERS]


def _at(document: Any, path: str) -> Any:
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document
