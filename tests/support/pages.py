"""Follow a page of the docs as its reader would, in a scratch folder, against the stand-in provider."""

import contextlib
import dataclasses
import io
import json
import os
import re
import shlex
import sys
import tomllib
from dataclasses import dataclass
from unittest import mock

from markscheme.core.settings import SETTINGS_FILE, Settings
from markscheme.llm.providers import known_providers
from tests.support.chains import worker
from tests.support.needs import ROOT
from tests.support.provider import CRITERIA, KEY, STUDENT, sums
from tests.support.schemes import examiner

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_OUR_PROGRAM = re.compile(r"(?:\S+[/\\])?(?:markscheme|python3? (?:-m markscheme|(main|analyze)\.py))(?: |$)")
_SCRIPTS = {"main": ["run"], "analyze": ["analyze"], None: []}
_QUESTIONS = 12  # An audit needs 10, and a pilot of 10 should leave some to resume.
_DEFAULT_MODELS = ("deepseek/deepseek-chat", "openai/gpt-4o-mini")


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def file_name(self):
        """A block is a file if its first line is a comment that names one. Other TOML is the settings."""
        named = re.match(r"# (\S+\.\w+)\n", self.text)
        return named[1] if named else SETTINGS_FILE if self.language == "toml" else None

    @property
    def commands(self):
        """The lines that start markscheme, as Commands."""
        if self.language not in ("sh", "bash", "shell", "console", ""):
            return []
        lines = self.text.replace("\\\n", " ").splitlines()
        parts = (part for line in lines for part in line.removeprefix("$ ").split(" && "))
        return [command for part in parts if (command := command_in(part))]


@dataclass(frozen=True)
class Command:
    words: list[str]
    input_file: str | None = None

    def __str__(self):
        return shlex.join(["markscheme", *self.words])


def command_in(line):
    if not (program := _OUR_PROGRAM.match(line.strip())):
        return None
    words = _SCRIPTS[program[1]] + shlex.split(line.strip()[program.end() :], comments=True)
    end = next((at for at, word in enumerate(words) if word in ("<", ">", "|", "||")), len(words))
    return Command(words[:end], words[end + 1] if words[end : end + 1] == ["<"] else None)


def blocks_in(text):
    return [Block(*found) for found in FENCE.findall(text)]


class Reader:
    """Has a key for every provider, a few questions, and a stand-in at every provider's address."""

    def __init__(self, workspace, monkeypatch, text):
        self.workspace, self.provider, self._monkeypatch = workspace, workspace.provider, monkeypatch
        self._settings, self._names = "", {"__name__": "__main__"}
        monkeypatch.delenv("MARKSCHEME_DB")
        monkeypatch.setenv("HF_ENDPOINT", self.provider.url)
        workspace.write("benchmarking_data/sums.json", sums(_QUESTIONS))
        # Any word of an example may be a model's name, with or without a provider's prefix.
        examples = " ".join(block.text for block in blocks_in(text))
        for word in {*_DEFAULT_MODELS, *re.findall(r"[\w./:-]+", examples)}:
            self.provider.offer(word)
            self.provider.offer(word.partition(":")[2] or word)
        for variable in re.findall(r"\w+_API_KEY", examples):
            monkeypatch.setenv(variable, KEY)
        self.provider.script = self._any_model
        self.redirect()

    def save(self, block):
        if block.file_name == SETTINGS_FILE:
            self._settings = block.text
            self.redirect()
        else:
            self.workspace.write(block.file_name, block.text)

    def redirect(self, *more_providers):
        """Write the page's settings, with the stand-in's address for every provider."""
        address = f'base_url = "{self.provider.url}"'
        text = re.sub(r"(?m)^base_url *=.*\n", "", self._settings)
        declared = tomllib.loads(text).get("providers", {})
        built_in = known_providers(Settings())
        text += "".join(f"\n[providers.{n}]" for n in [*built_in, *more_providers] if n not in declared)
        self.workspace.write(SETTINGS_FILE, re.sub(r"(?m)^\[providers\..*\]", rf"\g<0>\n{address}", text))
        for provider in built_in.values():
            if provider.key_variable:
                self._monkeypatch.setenv(provider.key_variable, KEY)

    def require_the_stand_in(self):
        addresses = {provider.base_url for provider in known_providers(Settings.load()).values()}
        assert addresses == {self.provider.url}, "Not run: a provider's address is not the stand-in's."
        assert "MARKSCHEME_DB" not in os.environ

    def run(self, command):
        self.require_the_stand_in()
        typed = (self.workspace.folder / command.input_file).read_bytes() if command.input_file else b""
        with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), encoding="utf-8")):
            return self.workspace.run(*command.words, status=None)

    def execute(self, block):
        self.require_the_stand_in()
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(block.text, "<docs>", "exec"), self._names)  # noqa: S102

    def _any_model(self, seen):
        """Whatever its name, a model asked for a grade gives one, and otherwise answers as STUDENT does."""
        if marked := examiner(seen):
            return marked
        if form := seen.body.get("response_format"):
            names = form.get("json_schema", {}).get("schema", {}).get("properties", CRITERIA)
            if "verdict" in names:
                return json.dumps({"feedback": "Checked.", "verdict": "AB"[len(seen.prompt) % 2]})
            return json.dumps({name: 3 + len(seen.prompt) % 3 for name in names} | {"feedback": "Checked."})
        if "weigh_crate" in json.dumps(seen.body):
            return worker(seen)
        return self.provider.usual(dataclasses.replace(seen, body=seen.body | {"model": STUDENT}))
