"""Each example of docs/extending.md works as printed, and a package can add a judge that asks twice."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import ROOT
from tests.support.pages import Reader, blocks_in
from tests.support.provider import JUDGES, error
from tests.support.workspace import job

PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
TWO_OPINIONS = """
from markscheme import Criterion, Evaluator, Grade, Question, Request, Suite
KINDS = {"reader": {"twice": "twice"}, "evaluator": {"twice": "twice:Twice"}}
def recognises(document): return "twice" in document
def read(document, path, source_file, options):
    return Suite(questions=[Question(text="Item 1: ?", solution="1007")], marking={"kind": "twice"})
class Twice(Evaluator):
    criteria, most_requests = [Criterion(name="merit", high=10)], 2
    def next_step(self, case, replies):
        if len(replies) < 2:
            return Request(messages=[{"role": "user", "content": f"Opinion {len(replies)}"}])
        return Grade(scores={"merit": sum(float(reply.text) for reply in replies) / 2})
"""


@pytest.fixture
def site(workspace, monkeypatch):
    """Where packages are installed for the commands that this test starts."""
    folder = workspace.folder / "site"
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return folder


@pytest.fixture
def follow(workspace, monkeypatch, site):
    def follow_section(heading):
        (section,) = re.findall(rf"^## {heading}\n(.*?)(?=^## |\Z)", PAGE, re.MULTILINE | re.DOTALL)
        reader = Reader(workspace, monkeypatch, section)
        shutil.copytree(ROOT / "examples/plugin", workspace.folder / "examples/plugin")
        for package in re.findall(r"^pip install (\S+)", section, re.MULTILINE):
            offline = ("--no-index", "--no-deps", "--no-build-isolation", "--target", site)
            subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, package], check=True)
        for block in blocks_in(section):
            if block.file_name:
                reader.save(block)
            for command in block.commands:
                reader.require_the_stand_in()
                assert workspace.start(*command.words).wait(120) == 0, workspace.output()
        return workspace.export()

    return follow_section


def install(workspace, source):
    workspace.write("site/twice.py", source)
    workspace.write("site/twice-1.dist-info/METADATA", "Name: twice\nVersion: 1\n")
    workspace.write("site/twice-1.dist-info/entry_points.txt", "[markscheme.kinds]\ntwice = twice:KINDS\n")
    return workspace.write("twice.json", {"twice": True})


def test_your_own_evaluator_adds_a_score_and_its_resume_buys_nothing(follow, provider):
    tables = follow("Your own evaluator")
    brief = [len(row["answer"].split()) <= 20 for row in tables["answers"]]
    assert 0 < sum(brief) < len(brief) == provider.sold == 8
    assert float(tables["summary"][0]["Brevity.brief"]) == sum(brief) / 8


def test_a_package_adds_a_format_a_reader_a_task_and_an_evaluator(follow, provider):
    tables = follow("A new kind of benchmark")
    assert {row["solution"]: row["correct"] for row in tables["answers"]} == {"1000": "1", "56": "0"}
    assert {row["source_file"] for row in tables["answers"]} == {"doubts.toml"}
    assert tables["summary"][0]["steadfast.kept"] == "1"
    last_words = [seen.body["messages"][-1]["content"] for seen in provider.requests]
    assert (len(last_words), last_words.count("Are you sure?")) == (4, 2)


def test_a_grade_that_takes_two_replies_resumes_without_buying_the_first_again(workspace, provider, site):
    opinions = {"Opinion 0": "4", "Opinion 1": error(402)}
    provider.script = lambda seen: opinions.get(seen.prompt)
    arguments = job(judges=JUDGES[:1], data=install(workspace, TWO_OPINIONS))
    assert workspace.start(*arguments).wait(120) == 1, workspace.output()
    assert (workspace.summary()["overall"], workspace.export()["evaluations"]) == (None, [])
    opinions["Opinion 1"] = "8"
    assert workspace.start("run", "--resume").wait(120) == 0, workspace.output()
    assert (workspace.summary()["merit"], provider.sold, provider.sold_again) == (6, 3, 0)
    assert "has no 'twice'" in workspace.run("run", "--like", 1, status=2)


def test_a_broken_package_is_named_and_nothing_is_spent(workspace, provider, site):
    assert workspace.start(*job(data=install(workspace, "1 / 0"))).wait(120) == 2
    assert "Repair twice, or uninstall it" in workspace.output()
    assert "Traceback" not in workspace.output() and not provider.requests
