import json

import pytest

from tests.support.provider import STUDENT, Says, error, grade
from tests.support.workspace import job

TURNS = ["Name a prime.", "Now double it.", "And again?"]
JUDGE = "test/kind"


def talk(seen):
    if seen.model == JUDGE:
        return Says(grade(5, 5, 5))
    return Says(f"It is {2 ** sum(message['role'] == 'user' for message in seen.body['messages'])}.")


@pytest.fixture
def sent(workspace):
    """The messages of each request, by model."""
    requests = {STUDENT: [], JUDGE: []}
    workspace.provider.script = lambda seen: requests[seen.model].append(seen.body["messages"]) or talk(seen)
    return requests


def test_each_turn_carries_those_before_and_the_judge_reads_them_all(workspace, sent):
    workspace.questions([{"turns": TURNS, "reference": ["2", "", "8"]}])
    said = workspace.run(*job("--student-prompt", "prose", judges=[JUDGE]))
    assert "1 answer (up to 3 turns each)" in said
    contents = [message["content"] for message in sent[STUDENT][-1]]
    assert (len(sent[STUDENT]), contents) == (3, [TURNS[0], "It is 2.", TURNS[1], "It is 4.", TURNS[2]])
    [[shown]] = sent[JUDGE]
    whole = "Assistant: It is 2.\n\nUser: Now double it.\n\nAssistant: It is 4.\n\nUser: And again?"
    assert whole in shown["content"]
    assert "For turn 1: 2\n\nFor turn 3: 8" in shown["content"]
    [row] = workspace.export()["answers"]
    assert (row["answer"], row["correct"], len(json.loads(row["conversation"]))) == ("It is 8.", "1", 6)
    assert "Now double it." in workspace.run("runs", "answer", 1, row["question_id"])


@pytest.mark.both_databases
def test_a_resume_goes_on_from_the_middle_of_a_conversation(workspace):
    workspace.questions([{"turns": TURNS, "reference": "8"}])
    lengths = []

    def fail_the_last(seen):
        lengths.append(len(seen.body["messages"]))
        return error(500) if lengths == [1, 3, 5] else talk(seen)

    workspace.provider.script = fail_the_last
    workspace.run(*job("--retries", 0, judges=[]), status=1)
    workspace.run("run", "--resume")
    assert (lengths, workspace.summary()["accuracy"]) == ([1, 3, 5, 5], 1)


def test_the_ceiling_covers_every_turn(workspace, sent):
    workspace.questions([{"turns": TURNS, "reference": "8"}])
    said = workspace.run(*job("--dry-run", "--max-tokens", 1000, judges=[]))
    assert f"{STUDENT} student 3" in " ".join(said.out.replace("│", " ").split())


def test_a_history_is_sent_as_messages_after_the_examples(workspace, sent):
    history = [
        ("system", "Be brief."),
        ("user", "I keep hens."),
        ("assistant", "Good."),
        ("user", "How many?"),
    ]
    workspace.questions([{"messages": [{"role": r, "content": c} for r, c in history], "answer": "4"}])
    prompt = "---\nsystem: Count.\nexamples:\n  - {question: 1 + 1, answer: 2}\n---\nQ: {{ question }}"
    workspace.run(*job("--student-prompt", workspace.write("few.md", prompt), judges=[JUDGE]))
    assert [(message["role"], message["content"]) for message in sent[STUDENT][0]] == [
        ("system", "Count.\n\nBe brief."),
        *[("user", "Q: 1 + 1"), ("assistant", "2")],
        *history[1:3],
        ("user", "Q: How many?"),
    ]
    assert "User: I keep hens.\n\nAssistant: Good.\n\nUser: How many?" in sent[JUDGE][0][0]["content"]


def test_turns_in_a_tables_cell_are_read_as_a_list(folder):
    cells = '"[""Name a prime."", ""Double it.""]","[""2"", ""4""]"'
    [question] = folder.load("q.csv", f"turns,reference\n{cells}\n").questions
    assert (question.text, question.later_turns, question.solution) == ("Name a prime.", ["Double it."], "4")


@pytest.mark.parametrize(
    ("turns", "fault"), [(["Hello.", " "], "an empty turn"), (["Hi."] * 101, "100 turns")]
)
def test_unusable_turns_are_refused(folder, turns, fault):
    assert fault in folder.refusal("q.json", [{"turns": turns, "reference": "1"}])


def test_examples_without_answers_are_refused(workspace):
    workspace.questions(1)
    workspace.write("few.md", "---\nexamples:\n  - question: 1 + 1\n---\n{{ question }}")
    assert "few.md, front matter: examples" in workspace.run(*job("--student-prompt", "few.md"), status=2)
