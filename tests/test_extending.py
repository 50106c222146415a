"""Each example of docs/extending.md works as printed, on a copy of the package where it changes that."""

import re
import shutil

import pytest

from tests.support.needs import ROOT
from tests.support.pages import Reader, blocks_in

PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")


@pytest.fixture
def follow(workspace, monkeypatch):
    def follow_section(heading):
        (section,) = re.findall(rf"^## {heading}\n(.*?)(?=^## |\Z)", PAGE, re.MULTILINE | re.DOTALL)
        reader, is_changed = Reader(workspace, monkeypatch, section), False
        shutil.copytree(ROOT / "src", workspace.folder / "src")
        shutil.copytree(ROOT / "prompts", workspace.folder / "prompts")
        monkeypatch.setenv("PYTHONPATH", str(workspace.folder / "src"))
        for block in blocks_in(section):
            if block.file_name:
                reader.save(block)
            elif block.language == "diff":
                apply(block.text, workspace.folder)
                reader.redirect(*re.findall(r'Provider\(name="(\w+)"', block.text))
                is_changed = True
            for command in block.commands:
                if is_changed:
                    reader.require_the_stand_in()
                    assert workspace.start(*command.words).wait(120) == 0, workspace.output()
                else:
                    assert (said := reader.run(command)).status == 0, said.err
        return workspace.export()

    return follow_section


def apply(diff, folder):
    heading, *lines = diff.splitlines(keepends=True)
    before, after = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    path = folder / heading.removeprefix("+++").strip()
    source = path.read_text(encoding="utf-8")
    assert source.count(before) == 1, f"{path.name} no longer has the lines shown:\n{before}"
    path.write_text(source.replace(before, after), encoding="utf-8")


def test_your_own_evaluator_adds_a_score_and_its_resume_buys_nothing(follow, provider):
    tables = follow("Your own evaluator")
    brief = [len(row["answer"].split()) <= 20 for row in tables["answers"]]
    assert 0 < sum(brief) < len(brief) == provider.sold == 8
    assert float(tables["summary"][0]["Brevity.brief"]) == sum(brief) / 8


def test_a_provider_takes_one_table_or_one_entry(follow, provider):
    rows = follow("A provider")["summary"]
    assert [(row["student_model"], row["answered"]) for row in rows] == [
        ("lab:qwen3-32b", "8"),
        ("acme:large", "8"),
    ]
    assert (len(provider.asked("qwen3-32b")), len(provider.asked("large"))) == (8, 8)


def test_a_file_format_takes_one_file_and_one_entry(follow):
    (row,) = follow("A file format")["answers"]
    assert (row["source_file"], row["topic"], row["correct"]) == ("sums.toml", "Powers of ten", "1")


def test_a_built_in_evaluator_marks_a_suite_file(follow):
    rows = follow("A built-in evaluator")["answers"]
    assert {row["solution"]: row["correct"] for row in rows} == {"1000": "1", "56": "0"}


def test_a_task_holds_its_own_conversation(follow, provider):
    rows = follow("A task")["answers"]
    assert {row["solution"]: row["correct"] for row in rows} == {"1000": "1", "56": "0"}
    last_words = [seen.body["messages"][-1]["content"] for seen in provider.requests]
    assert (len(last_words), last_words.count("Are you sure?")) == (4, 2)
