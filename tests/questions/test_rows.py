import base64
import json

import pytest

from markscheme.questions.limits import MOST_IMAGE_BYTES
from tests.support.question_files import record

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
COLOURS = ["red", "green", "blue"]


def only(folder, row, **options):
    (question,) = folder.load("q.json", [row], **options).questions
    return question


@pytest.mark.parametrize(
    ("row", "solution", "final_answer"),
    [
        ({"Problem": "Why?", "Solution": "Because 4.", "Answer": 4}, "Because 4.", "4"),
        ({"prompt": "Why?", "answer": "Because 4.", "Final Answer": "4"}, "Because 4.", "4"),
        ({"input": "Why?", "target": "4"}, "4", None),
        ({"question": "Why?", "problem": "Why?", "solution": "", "answer": "4"}, "4", None),
        ({"question": "Why?", "reference": "4", "correct": True}, "4", None),
        ({"Q": "Why?", "A": "4"}, "4", None),
    ],
)
def test_usual_column_names_are_recognised(folder, row, solution, final_answer):
    question = only(folder, row)
    assert (question.text, question.solution, question.final_answer) == ("Why?", solution, final_answer)


def test_named_columns_overrule_usual_ones(folder):
    row = {"question": "7", "Frage": "Warum?", "answer": "a model's try", "Lösung": "4"}
    question = only(folder, row, question_field="frage", solution_field="LÖSUNG")
    assert (question.text, question.solution, question.final_answer) == ("Warum?", "4", None)
    assert "has no column 'typo'" in folder.refusal("q.json", solution_field="typo")


def test_two_question_columns_that_differ_are_refused(folder):
    assert "--question-field" in folder.refusal("q.json", [record(prompt="Something else")])


def test_a_gap_does_not_fall_back_on_a_lesser_column(folder):
    rows = [{"question": "A?", "answer": "1", "reference": "p. 3"}, {"question": "B?", "reference": "p. 4"}]
    assert "item 2: has no solution" in folder.refusal("q.json", rows)


def test_other_columns_become_storable_metadata_with_topic_and_difficulty(folder):
    row = record("A\0B\ud800?", Subject="Sums", weight=float("nan"), metadata={"level": 3, "tags": ["a\0"]})
    question = only(folder, row)
    assert question.text == "A\ufffdB\ufffd?"
    assert question.metadata == {
        "Subject": "Sums",
        "level": 3,
        "tags": ["a\ufffd"],
        "topic": "Sums",
        "difficulty": "3",
    }


@pytest.mark.parametrize("missing", [None, "", "  ", float("nan"), []])
def test_missing_solutions_are_refused_skipped_or_left_to_judges(folder, missing):
    folder.write("q.json", [record("A?"), record("B?", missing)])
    assert "item 2: has no solution. Write one, or use --missing-solutions skip|judge" in folder.refusal()
    assert folder.pairs(missing_solutions="skip") == [("A?", "81")]
    assert folder.pairs(missing_solutions="judge") == [("A?", "81"), ("B?", None)]
    assert "item 2" in folder.notices(missing_solutions="skip")


@pytest.mark.parametrize(
    "row",
    [
        {"options": ["A)red", "B)green", "C)blue"], "correct": "B", "rationale": "Grass."},
        {"choices": COLOURS, "answer": "(b)"},
        {"choices": COLOURS, "answer": "Green"},
        {"choices": COLOURS, "solution": "B) green"},
        {"choices": {"text": COLOURS, "label": ["A", "B", "C"]}, "answerKey": "B"},
        {"options": dict(zip("abc", COLOURS, strict=True)), "answer": "b"},
        {"options": json.dumps(COLOURS), "answer": "B"},
        {"options": str(COLOURS), "answer": "B"},
        {"options": "A) red, B) green, C) blue", "answer": "B"},
        {"options": "red | green | blue", "answer": "B"},
        {"Option A": "red", "Option B": "green", "Option C": "blue", "Option D": "", "Correct": "B"},
    ],
)
def test_options_go_into_the_question_and_the_letter_is_the_final_answer(folder, row):
    question = only(folder, {"question": "Grass is?", **row})
    assert question.text == "Grass is?\n\nA) red\nB) green\nC) blue"
    assert (question.final_answer, question.metadata) == ("B", {})
    assert question.expected == {"options": {"A": "red", "B": "green", "C": "blue"}}


def choice_rows(answers, options=COLOURS):
    return [{"question": f"Q{n}?", "choices": options, "answer": answer} for n, answer in enumerate(answers)]


@pytest.mark.parametrize(
    ("rows", "letters"),
    [
        (choice_rows([0, 1]), "AB"),
        (choice_rows([1, 3]), "AC"),
        (choice_rows(["2", "5"], ["5", "2", "9"]), "BA"),
        (choice_rows([2, 0], ["5", "2", "9"]), "CA"),
        (choice_rows(["a", "the"], ["the", "a", "an"]), "BA"),
    ],
)
def test_the_whole_file_settles_what_an_answer_names(folder, rows, letters):
    assert "".join(q.final_answer for q in folder.load("q.json", rows).questions) == letters


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (choice_rows([1, 2]), "from 0 or from 1"),
        (choice_rows(["A", "E"]), "item 2: the answer does not name one of the options"),
        (choice_rows([2, 1], ["1", "2", "3"]), "their texts or their positions"),
        (choice_rows(["A"], "['x' 'y', 'z']"), "cannot be read as options"),
    ],
)
def test_an_unclear_correct_option_is_refused(folder, rows, said):
    assert said in folder.refusal("q.json", rows)


def test_an_image_beside_the_questions_is_attached_and_tells_questions_apart(folder):
    folder.write("set/pictures/one.png", PNG)
    folder.write("set/two.png", b"\xff\xd8\xff-really-a-jpeg")
    folder.write("set/q.json", [record(image="pictures\\one.png"), record(image="two.png"), record(image="")])
    suite = folder.load()
    first, second, third = (question.image for question in suite.questions)
    assert first == "data:image/png;base64," + base64.b64encode(PNG).decode()
    assert second.startswith("data:image/jpeg;")
    assert (third, suite.notices) == (None, [])


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("../private.png", "outside the questions' folder"),
        ("link.png", "outside the questions' folder"),
        ("https://example.invalid/a.png", "is a URL"),
        ("absent.png", "does not exist"),
        ("notes.png", "is not a PNG"),
        ("huge.png", "is over 5 MB"),
    ],
)
def test_only_real_pictures_under_the_folder_can_be_attached(folder, name, said):
    private = folder.write("private.png", PNG)
    folder.write("set/notes.png", "not a picture")
    folder.write("set/huge.png", PNG + bytes(MOST_IMAGE_BYTES))
    (folder.path / "set/link.png").symlink_to(private)
    assert said in folder.refusal("set/q.json", [record(image=name)])
