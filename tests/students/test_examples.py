"""examples/application works as its files say."""

import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.applications import grade
from tests.support.needs import ROOT


@pytest.fixture
def examples(workspace):
    shutil.copytree(ROOT / "examples/application", workspace.folder, dirs_exist_ok=True)
    return workspace


def test_all_three_get_the_same_five_of_six_with_no_key(examples, monkeypatch):
    monkeypatch.delenv("OPENROUTER_API_KEY")
    students = f"python:help_desk.py:answer,help-desk,command:{shlex.quote(sys.executable)} command.py"
    with subprocess.Popen([sys.executable, "service.py", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            declared = (examples.folder / "markscheme.toml").read_text()
            examples.write("markscheme.toml", declared.replace("8765", server.stdout.readline().split()[-1]))
            grade(examples, student=students, data="questions.csv")
        finally:
            server.kill()
    assert [float(row["accuracy"]) for row in examples.export()["summary"]] == pytest.approx([5 / 6] * 3)


def test_a_judge_sees_the_context_that_was_returned(examples, provider):
    provider.offer("judge")
    provider.script = lambda _: (
        '{"feedback": "Fine.", "groundedness": 9, "correctness": 9, "completeness": 9}'
    )
    student, rubric = "python:help_desk.py:answer_with_context", ("--evaluation-prompt", "grounded")
    grade(examples, *rubric, "--limit", 1, student=student, judges=["judge"], data="questions.csv")
    assert "You may return a bicycle within 30 days." in provider.requests[0].prompt
    assert examples.summary()["overall"] == 9
