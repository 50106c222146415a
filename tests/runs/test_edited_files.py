"""A file that changes after a run has read it."""

import re
import shlex

import pytest

from tests.support.provider import JUDGES, STUDENT, sums
from tests.support.workspace import job

RUBRIC = "Grade {{ answer }} against {{ solution }} for {{ question }}."
SCORER = """
from pathlib import Path
from markscheme import Criterion, Grade

with open("loads", "a") as loads:
    loads.write("x")

class Check:
    criteria = [Criterion(name="level", high=9)]

    def evaluate(self, question, answer):
        with open("marks", "a") as marks:
            marks.write("x")
        return Grade(scores={"level": %s})
"""


def advised(said):
    return shlex.split(re.search(r"change: markscheme (.*)", said.err)[1])


@pytest.mark.parametrize("again", [("--resume",), ("--resume", "--run", 1), ("--like", 1)])
@pytest.mark.parametrize(
    ("file", "content", "bought"), [("data/questions.json", sums(3), 2), ("rubric.md", RUBRIC + "!", 2)]
)
def test_an_edited_file_is_named_with_the_command_that_takes_the_change(
    workspace, provider, again, file, content, bought
):
    workspace.questions(2)
    workspace.run(*job("--evaluation-prompt", workspace.write("rubric.md", RUBRIC), judges=JUDGES[:1]))
    assert "has changed" not in workspace.run("run", "--resume")

    workspace.write(file, content)
    said, sold = workspace.run("run", *again), provider.sold
    assert f"{file} has changed" in said
    assert "has changed" not in workspace.run(*advised(said))
    assert again[0] == "--like" or provider.sold - sold == bought
    assert "has changed" not in workspace.run("run", "--resume")


def test_an_edited_student_prompt_is_taken_by_a_new_run(workspace, provider):
    workspace.questions(2)
    workspace.run(*job(judges=()))
    workspace.write("student_prompt.md", "Take care. {{ question }}")
    workspace.run(*advised(workspace.run("run", "--resume")))
    assert provider.requests[-1].prompt.startswith("Take care.")


def test_prompts_in_the_working_folder_are_used_unless_its_prompts_folder_has_them(workspace, provider):
    workspace.questions(1)
    workspace.write("student_prompt.md", "Mine. {{ question }}")
    workspace.write("evaluation_prompt.md", "My rubric. " + RUBRIC)
    said = workspace.run(*job(judges=JUDGES[:1]))
    assert [seen.prompt.partition(".")[0] for seen in provider.requests] == ["Mine", "My rubric"]
    assert "Using student_prompt.md from this folder" in said
    assert "Using evaluation_prompt.md from this folder" in said

    workspace.write("prompts/student_prompt.md", "Nested. {{ question }}")
    assert "not the student_prompt.md in this folder" in workspace.run(*job(judges=()))
    assert provider.asked(STUDENT)[-1].prompt.startswith("Nested.")


@pytest.mark.both_databases
def test_edited_metadata_is_marked_again_by_a_scorer_and_by_nobody_else(workspace, provider):
    def with_levels(*levels):
        workspace.questions([q | {"metadata": {"level": n}} for q, n in zip(sums(2), levels, strict=True)])

    def resumed():
        workspace.run("run", "--resume", "--data-dir", "data")
        return workspace.summary()["Check.level"], len((workspace.folder / "marks").read_text())

    with_levels(1, 1)
    workspace.write("a.py", SCORER % 'int(question.metadata["level"])')
    workspace.run(*job("--extra-evaluator", "a.py:Check"))
    with_levels(1, 5)
    assert resumed() == (3, 3)
    with_levels(1, 1)
    assert resumed() == (1, 3)
    assert provider.sold == 6


def test_two_scorers_of_one_name_get_a_column_each_and_each_file_runs_once(workspace):
    workspace.questions(2)
    scorers = [
        workspace.write(f"{name}.py", SCORER % level) + ":Check" for name, level in (("a", 1), ("b", 2))
    ]
    workspace.run(
        *job("--extra-evaluator", ",".join(scorers), student=f"{STUDENT},test/student-0", judges=())
    )
    summary = workspace.summary()
    assert (summary["a.Check.level"], summary["b.Check.level"]) == (1, 2)
    assert (workspace.folder / "loads").read_text() == "xx"


def test_a_failed_call_inside_a_scorer_fails_that_grade_alone(workspace, provider):
    workspace.questions(4)
    call = '__import__("markscheme").LLM("test/nobody") if "Item 1" in question.text else 1'
    workspace.run(*job("--extra-evaluator", workspace.write("a.py", SCORER % call) + ":Check"), status=1)
    assert (provider.sold, workspace.summary()["owed"]) == (12, 1)
    assert "no model test/nobody" in workspace.run("runs", "failures", 1)
