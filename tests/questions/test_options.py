"""Options, as public sets write them."""

import pytest

COLOURS = ["red", "green", "blue"]
LABELLED = [{"label": label, "text": text} for label, text in zip("ABC", COLOURS, strict=True)]
ASKED = "Grass is?\n\nA) red\nB) green\nC) blue"


def marked(folder, name, content=None, **options):
    return [(q.text, q.final_answer) for q in folder.load(name, content, **options).questions]


@pytest.mark.parametrize(
    "row",
    [
        {"question": {"stem": "Grass is?", "choices": LABELLED}, "answerKey": "B"},
        {"question.stem": "Grass is?", "question.choices": LABELLED, "answerKey": "B"},
        {"choices": {"text": COLOURS, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"target_scores": {"red": 0, "green": 1, "blue": 0}},
        {"answers": [{"text": text, "isCorrect": text == "green"} for text in COLOURS]},
        {"answers": COLOURS, "correct_answer": "green"},
        {"Options (joined by |)": "red|green|blue", "Answer (A-C)": "B"},
        {"answers": COLOURS, "answer": "B"},
        {"answer1": "red", "answer2": "green", "answer3": "blue", "answer": "B"},
        {"options": "A. red B. green C. blue", "answer": "B"},
        {"ans0": "red", "ans1": "green", "ans2": "blue", "label": 1},
        {"options": "['red' 'green' 'blue']", "answer": None, "label": ["B"]},
        {"options": "a ) red , b ) green , c ) blue", "correct": "b"},
    ],
)
def test_options_are_found(folder, row):
    question = {} if "question.stem" in row else {"question": "Grass is?"}
    assert marked(folder, "q.jsonl", question | row) == [(ASKED, "B")]


@pytest.mark.parametrize("row", ["Grass is?,red,green,blue,B", "7,Grass is?,red,green,blue,b,"])
def test_a_table_of_options_needs_no_header(folder, row):
    assert marked(folder, "q.csv", row) == [(ASKED, "B")]


def test_a_passage_may_list_its_questions_options_and_answers_side_by_side(folder):
    lists = {"questions": ["Grass is?", "Sky is?"], "options": [COLOURS] * 2, "answers": ["B", "C"]}
    found = marked(folder, "q.json", {"article": "Look out of the window.", **lists})
    assert found[0] == (f"Look out of the window.\n\n{ASKED}", "B")
    assert found[1][1] == "C"


def test_two_lettered_columns_are_options_only_if_the_answers_name_them(folder):
    assert marked(folder, "q.csv", "question,A,B,answer\nOdd?,2,3,B") == [("Odd?\n\nA) 2\nB) 3", "B")]
    assert marked(folder, "q.csv", "question,A,B,answer\n2 + 3?,2,3,5") == [("2 + 3?", None)]


def test_options_that_resemble_headings_are_not_a_header(folder):
    assert marked(folder, "q.csv", "A printer gives?,input,output,B") == [
        ("A printer gives?\n\nA) input\nB) output", "B")
    ]


@pytest.mark.parametrize("answer", [["C", "A"], "A, C", "AC", "A and C", [0, 2], "0|2", ["red", "blue"]])
def test_several_options_may_be_right(folder, answer):
    (question,) = folder.load(
        "q.json", [{"question": "Not grass?", "options": COLOURS, "label": answer}]
    ).questions
    assert (question.solution, question.final_answer, list(question.expected)) == (
        "A, C",
        "A, C",
        ["options"],
    )


@pytest.mark.parametrize(
    "columns",
    [
        {"Correct Answer": "green", "Incorrect Answer 1": "red", "Incorrect Answer 2": "blue"},
        {"correct_answer": "green", "distractor2": "blue", "distractor1": "red", "distractor3": ""},
        {"correct_answer": "green", "incorrect_answers": ["blue", "red"]},
        {"Best Answer": "green", "Incorrect Answers": "red; blue"},
        {"mc1_targets": {"green": 1, "red": 0, "blue": 0}},
    ],
)
def test_right_and_wrong_answers_are_shuffled_by_the_question(folder, columns):
    rows = [{"question": f"Is lawn {n} green?", **columns} for n in range(8)]
    questions = folder.load("q.json", rows).questions
    assert (
        "".join(q.final_answer for q in questions) == "CCBABBCC"
    )  # A change here would buy old answers again.
    assert all(f"{q.final_answer}) green" in q.text and len(q.expected["options"]) == 3 for q in questions)
    assert folder.load("q.json", rows[::-1], seed=5).questions == questions[::-1]


def test_a_letter_with_no_options_is_refused_and_each_flag_works(folder):
    assert "--options-field" in folder.refusal("q.csv", "question,x,y,z,answer\nGrass is?,red,green,blue,B\n")
    assert marked(folder, "q.csv", options_field="x,y,z") == [(ASKED, "B")]
    assert folder.pairs("q.csv", options_field="none") == [("Grass is?", "B")]
    folder.write("bare.csv", "Grass is?,red,green,blue,B\n")
    numbered = {"question_field": 1, "solution_field": 5}
    assert "--options-field" in folder.refusal("bare.csv", **numbered)
    assert marked(folder, "bare.csv", options_field="2,3,4", **numbered) == [(ASKED, "B")]


@pytest.mark.parametrize(
    "rows",
    [
        "Grass is? (A) red (B) green,(B)",
        "Grass is? a) red b) green,b",
        "Is point A or point B higher?,B",
        "Which vitamin is in limes?,C\nTwice 3?,6",
    ],
)
def test_a_letter_may_name_something_in_the_question(folder, rows):
    assert len(folder.pairs("q.csv", f"question,answer\n{rows}")) == len(rows.splitlines())


@pytest.mark.parametrize(("numbers", "letter"), [("text", "A"), ("from-0", "C"), ("from-1", "B")])
def test_the_flag_that_a_refusal_names_settles_a_number(folder, numbers, letter):
    rows = [{"question": "Which?", "choices": ["2", "4", "6"], "answer": 2}]
    assert "--answer-numbers text|from-0|from-1" in folder.refusal("q.json", rows)
    assert marked(folder, "q.json", answer_numbers=numbers)[0][1] == letter


def test_one_bad_answer_does_not_spoil_the_others(folder):
    rows = [{"question": f"Q{n}?", "choices": COLOURS, "label": n} for n in (0, 2, -1)]
    assert [letter for _, letter in marked(folder, "q.json", rows, skip_unreadable=True)] == ["A", "C"]
