"""`markscheme schemes draft`."""

import pytest

from markscheme.core.experiment import QuestionOptions
from markscheme.questions.loading import load_suite
from tests.support.provider import Says, sums
from tests.support.schemes import examiner

DRAFT = ("schemes", "draft", "--data-dir", "data", "--model", "test/kind")
REPLY = "[1] Multiplies\n[2] Adds 1000"


@pytest.fixture
def asked(workspace):
    workspace.provider.script = examiner
    return lambda: sorted(seen.number for seen in workspace.provider.requests if seen.number is not None)


def questions_in(path):
    return load_suite(path, QuestionOptions(marking="scheme")).questions


@pytest.mark.parametrize("name", ["schemes.csv", "schemes.yaml", "schemes.json"])
def test_the_draft_is_a_question_file_labelled_as_model_written(workspace, asked, name):
    questions = sums(3)
    questions[1]["question"] = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Item 1: so?"},
    ]
    questions[2]["mark scheme"] = "[1] My own"
    workspace.questions(questions)
    workspace.run(*DRAFT, "--output", name)
    before, after = (
        load_suite(workspace.folder / "data", QuestionOptions()).questions,
        questions_in(workspace.folder / name),
    )
    assert [(q.name, q.solution, q.metadata["topic"]) for q in after] == [
        (q.name, q.solution, q.metadata["topic"]) for q in before
    ]
    assert after[0].expected["scheme"] == "1. [+1] Multiplies\n2. [+2] Adds 1000 (needs 1)"
    assert [q.metadata.get("scheme written by") for q in after] == [*["model-written: test/kind"] * 2, None]
    assert asked() == [0, 1]


def test_nothing_is_bought_twice_and_an_edited_file_is_never_written_over(workspace, asked):
    workspace.questions(2)
    workspace.run(*DRAFT, "--dry-run")
    assert not list(workspace.folder.glob("*.*"))
    workspace.run(*DRAFT)
    workspace.questions(3)
    workspace.run(*DRAFT)
    file = workspace.folder / "schemes.csv"
    file.write_bytes(edited := file.read_bytes().replace(b"Multiplies", b"Times"))
    assert "has been edited" in workspace.run(*DRAFT, status=2)
    workspace.run(*DRAFT, "--output", "again.csv")
    assert (file.read_bytes(), asked(), len(questions_in(workspace.folder / "again.csv"))) == (
        edited,
        [0, 1, 2],
        3,
    )


def test_a_draft_stops_at_its_cap_and_resumes(workspace, asked):
    workspace.questions(12)
    said = workspace.run(*DRAFT, "--max-tokens", "200", "--max-cost", "0.004", status=1)
    assert "markscheme schemes draft --resume" in said
    assert 0 < len(asked()) < 12
    workspace.run(*DRAFT, "--max-tokens", "200", status=1)
    workspace.run("schemes", "draft", "--resume", "--max-cost", "1")
    assert (asked(), len(questions_in(workspace.folder / "schemes.csv"))) == (list(range(12)), 12)


def test_a_reply_that_is_no_scheme_is_left_for_a_person_to_correct(workspace, asked):
    workspace.questions(3)
    replies = [Says("I cannot."), Says(REPLY, finish="length"), Says(REPLY)]
    workspace.provider.script = lambda seen: replies[seen.number]
    assert "For 3 questions, the column 'to correct'" in workspace.run(
        *DRAFT, "--marks", "4", "--max-tokens", "200"
    )
    assert "add up to 3, but it is out of 4" in (workspace.folder / "schemes.csv").read_text("utf-8")
    workspace.run(*DRAFT, "--marks", "4", "--max-tokens", "400")
    assert asked() == [0, 1, 1, 2]
