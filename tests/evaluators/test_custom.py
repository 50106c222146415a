"""A user's own evaluator, through --extra-evaluator."""

import textwrap

import pytest

from markscheme.core.errors import SetupError
from markscheme.evaluators import build_evaluator
from markscheme.evaluators.custom import custom_spec, forget_loaded
from tests.support.provider import STUDENT, is_right, total
from tests.support.workspace import job

CHECKERS_ACCURACY = sum(is_right(STUDENT, number) for number in range(6)) / 6
OWN = ("--extra-evaluator", "mine.py:Mine")


def write_evaluator(workspace, body, *attributes):
    """`body` may use `number`, which is the question's, from 0 to 5."""
    lines = [
        "import sys",
        "from markscheme import Criterion, Grade, Status",
        "class Mine:",
        *(f"    {attribute}" for attribute in attributes),
        "    def evaluate(self, question, answer):",
        "        number = int(question.text.split()[1].rstrip(':'))",
        textwrap.indent(body, " " * 8),
    ]
    workspace.write("mine.py", "\n".join(lines))
    workspace.questions(6)


def test_its_own_criteria_become_columns_and_leave_accuracy_to_the_checker(workspace):
    criteria = "criteria = [Criterion(name='size', low=0, high=10)]"
    write_evaluator(workspace, "return Grade(scores={'size': number})", criteria)
    workspace.run(*job(*OWN, judges=()))
    row = workspace.summary()
    assert (row["Mine.size"], row["accuracy"]) == pytest.approx((2.5, CHECKERS_ACCURACY))


def test_its_correct_fills_accuracy_and_an_abstention_is_left_out(workspace):
    body = "return Grade(status=Status.ABSTAINED) if number > 3 else Grade(scores={'correct': number == 0})"
    write_evaluator(workspace, body)
    workspace.run(*job(*OWN, judges=()))
    row = workspace.summary()
    assert (row["accuracy"], row["cannot_say"], row["owed"]) == (0.25, 2, 0)
    assert row["final_answer.correct"] == pytest.approx(CHECKERS_ACCURACY)


def test_it_can_be_added_to_a_finished_run_and_a_new_version_marks_again_for_free(workspace, provider):
    workspace.questions(6)
    workspace.run(*job())
    sold, accuracies = provider.sold, []
    for version, mark, picking in [(1, 1, OWN), (1, 0, OWN), (2, 0, OWN), (3, 1, ("--run", 1))]:
        write_evaluator(workspace, f"return Grade(scores={{'correct': {mark}}})", f"version = {version}")
        workspace.run("run", "--resume", *picking)
        accuracies.append(workspace.summary()["accuracy"])
    assert (accuracies, provider.sold) == ([1, 1, 0, 1], sold)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("raise KeyError('oops')", "KeyError: 'oops'"),
        ("sys.exit(3)", "sys.exit"),
        ("return Grade(scores={'correct': 2})", "correct = 2"),
        ("return Grade(scores={'correct': -1})", "correct = -1"),
        ("return Grade(scores={'correct': float('nan')})", "correct = nan"),
        ("return Grade(scores={'correct': 0, 'unheard_of': 0})", "unheard_of"),
        ("return Grade(scores={'correct': '0'})", "scores"),
        ("return False", "must return a Grade"),
        ("return Grade(status=Status.STARTED)", "status"),
        ("return Grade(status=Status.FAILED, feedback='No network')", "No network"),
        ("return Grade(scores={'correct': 0}, feedback=None)", "feedback"),
        ("return Grade(scores={'correct': 0}, final_answer=42)", "final_answer"),
        ("return Grade(scores={'correct': 0}, detail={'seen': {1, 2}})", "detail"),
    ],
)
def test_a_fault_is_a_failure_that_stays_owed_and_never_a_score(workspace, provider, fault, words):
    write_evaluator(workspace, f"if number == 0: {fault}\nreturn Grade(scores={{'correct': 1}})")
    workspace.run(*job(*OWN, judges=()), status=1)
    row = workspace.summary()
    assert (row["accuracy"], row["answered"], row["owed"]) == (1, 6, 1)
    assert words in workspace.run("runs", "failures", 1)

    write_evaluator(workspace, "return Grade(scores={'correct': 0})")
    workspace.run("run", "--resume")
    assert (workspace.summary()["accuracy"], provider.sold) == (pytest.approx(5 / 6), 6)


@pytest.mark.parametrize(
    ("target", "attribute", "words"),
    [
        ("absent.py:Mine", "pass", "absent.py"),
        ("mine.py", "pass", "FILE.py:Class"),
        ("mine.py:Yours", "pass", "no class Yours"),
        ("mine.py:Grade", "pass", "evaluate"),
        ("mine.py:Mine", "def broken(", "SyntaxError"),
        ("mine.py:Mine", "sys.exit()", "SystemExit"),
        ("mine.py:Mine", "criteria = ['size']", "criteria"),
        ("mine.py:Mine", "criteria = []", "criteria"),
        ("mine.py:Mine", "criteria = [Criterion(name='size', low=1, high=1)]", "criteria"),
        ("mine.py:Mine", "criteria = [Criterion(name='size', high=float('inf'))]", "criteria"),
        ("mine.py:Mine", "criteria = [Criterion(name='size')] * 2", "criteria"),
        ("mine.py:Mine", "criteria = [Criterion(name='correct', high=10)]", "from 0 to 1"),
        ("mine.py:Mine", "version = object()", "version"),
        ("mine.py:Mine", "def prepare(self): raise OSError('no dictionary')", "no dictionary"),
    ],
)
def test_one_that_cannot_work_is_refused_before_anything_is_spent(
    workspace, provider, target, attribute, words
):
    write_evaluator(workspace, "return Grade()", attribute)
    assert words in workspace.run(*job("--extra-evaluator", target), status=2)
    assert provider.requests == []


def test_it_can_be_named_by_its_module(workspace, monkeypatch):
    write_evaluator(workspace, "return Grade(scores={'correct': 1})")
    (workspace.folder / "mine.py").rename("installed_marks.py")
    monkeypatch.syspath_prepend(workspace.folder)
    workspace.run(*job("--extra-evaluator", "installed_marks:Mine", judges=()))
    assert workspace.summary()["accuracy"] == 1


def test_its_scores_can_be_read_after_its_file_has_gone(workspace):
    write_evaluator(workspace, "return Grade(scores={'correct': 1})")
    workspace.run(*job(*OWN, judges=()))
    (workspace.folder / "mine.py").unlink()
    assert workspace.summary()["accuracy"] == 1


def test_a_worker_with_another_version_of_the_file_refuses_to_mark(workspace):
    write_evaluator(workspace, "return Grade()", "version = 2")
    spec = custom_spec("mine.py:Mine")
    write_evaluator(workspace, "return Grade()", "version = 1")
    forget_loaded()
    with pytest.raises(SetupError, match="version 1 here"):
        build_evaluator(spec).prepare()


def test_reading_the_results_does_not_run_it(workspace, provider):
    provider.script = lambda seen: "\\boxed{7}"
    write_evaluator(workspace, "return Grade(scores={'correct': 0}, final_answer='7')")
    workspace.run(*job(*OWN, "--repeats", 2, judges=()))
    workspace.write("mine.py", "raise RuntimeError('broken since')")
    forget_loaded()
    listed = {(row["reference"], row["rival"]) for row in workspace.export()["suspects"]}
    assert listed == {(str(total(number)), "7") for number in range(6)}
