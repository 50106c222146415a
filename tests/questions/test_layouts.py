"""Context, nesting, messages and lists of references."""

import json

import pytest

from markscheme.core.conversations import as_asked
from markscheme.core.protocols import Case
from markscheme.core.records import Answer
from markscheme.core.resources import usual_prompt
from markscheme.evaluators import build_evaluator
from markscheme.runs.panel import read_marking
from tests.support.question_files import record

STORY = "Ida keeps four hens in a shed."
ASKED = "How many hens?"


def only(folder, row, **options):
    (question,) = folder.load("q.json", [row], **options).questions
    return question


def chat(*said):
    return [{"role": role, "content": content} for role, content in said]


@pytest.mark.parametrize("name", ["context", "Passage", "premise", "Body", "story", "flores_passage"])
def test_context_is_sent_and_tells_questions_apart(folder, name):
    rows = [record(ASKED, "4", **{name: STORY}), record(ASKED, "0", **{name: "Ida sold all of them."})]
    assert folder.pairs("q.json", rows) == [
        (f"{STORY}\n\n{ASKED}", "4"),
        (f"Ida sold all of them.\n\n{ASKED}", "0"),
    ]


@pytest.mark.parametrize(
    ("row", "options", "text"),
    [
        (record(ASKED, contexts=["One.", "Two."]), {}, f"One.\n\nTwo.\n\n{ASKED}"),
        (record(ASKED, contexts="['One.' 'Two.']"), {}, f"One.\n\nTwo.\n\n{ASKED}"),
        (record(ASKED, context=[["Ida", ["Four."]]]), {}, f'[["Ida", ["Four."]]]\n\n{ASKED}'),
        (record(f"{STORY} {ASKED}", body=STORY), {}, f"{STORY} {ASKED}"),
        (record(ASKED, article="Art. 5", passage=None), {}, ASKED),
        (record("cause", premise=STORY), {}, f"{STORY}\n\nWhat was the cause?"),
        (
            record(ASKED, passage=STORY, x={"y": ["Note."]}),
            {"context_field": "x.y.0"},
            f"{STORY}\n\nNote.\n\n{ASKED}",
        ),
        (record("So?", premise=STORY, hypothesis="She has hens."), {}, f"{STORY}\n\nSo?\n\nShe has hens."),
        ({"turns": [{"content": ASKED}], "answer": 4}, {}, ASKED),
        (record(ASKED, passage=STORY), {"context_field": "none"}, ASKED),
        ({"instruction": ASKED, "input": STORY, "output": "4"}, {}, f"{ASKED}\n\n{STORY}"),
        ({"instruction": ASKED, "input": "", "output": "4"}, {}, ASKED),
        ({"vars": {"question": ASKED, "context": STORY}, "answer": 4}, {}, f"{STORY}\n\n{ASKED}"),
        (
            {"input": chat(("system", "Be brief."), ("user", ASKED)), "ideal": 4},
            {},
            f"System: Be brief.\n\nUser: {ASKED}",
        ),
        (record(json.dumps(chat(("user", [{"type": "text", "text": ASKED}])))), {}, ASKED),
        (
            record(chat(("user", STORY), ("assistant", "Good."), ("user", ASKED))),
            {},
            f"User: {STORY}\n\nAssistant: Good.\n\nUser: {ASKED}",
        ),
    ],
)
def test_the_whole_question_is_asked(folder, row, options, text):
    assert as_asked(only(folder, row, **options)) == text


def test_an_assistants_last_word_is_the_reference_and_is_not_sent(folder):
    line = {"messages": chat(("user", ASKED), ("assistant", "4"))}
    assert folder.pairs("q.jsonl", line) == [(ASKED, "4")]
    assert folder.pairs("q.jsonl", line | {"ground_truth": "5"}) == [(ASKED, "5")]


def test_dotted_paths_reach_into_records_under_a_key(folder):
    document = {"rows": [{"item": {"Text": ASKED, "gold": [{"n": 4}], "by": "Ida"}}]}
    suite = folder.load("q.json", document, question_field="item.text", solution_field="item.gold.n")
    assert [(q.text, q.solution) for q in suite.questions] == [(ASKED, "4")]
    assert suite.layouts[0]["Not sent"] == "the rest of item"


def test_a_refusal_lists_the_paths_that_could_be_named(folder):
    rows = [{"prompt": chat(("user", ASKED)), "reward": {"truth": 4}}]
    assert "'reward.truth'. Name it with --solution-field" in folder.refusal("q.json", rows)
    assert folder.pairs("q.json", solution_field="reward.truth") == [(ASKED, "4")]


def test_each_question_of_a_passage_is_asked_with_it(folder):
    qas = [
        {"question": ASKED, "answers": [{"text": "four", "answer_start": 10}] * 2},
        record("Where?", "shed"),
    ]
    document = {
        "version": 1,
        "data": [{"title": "Hens", "paragraphs": [{"context": STORY, "qas": qas[:1] * 2}]}],
    }
    assert folder.pairs("q.json", document) == [(f"{STORY}\n\n{ASKED}", "four")]
    assert folder.pairs("q.json", [{"passage": STORY, "questions": qas[1:]}]) == [
        (f"{STORY}\n\nWhere?", "shed")
    ]


@pytest.mark.parametrize(
    "row",
    [
        {"answer": ["4", "four", "4"]},
        {"solution": [4, "four"]},
        {"answers": '["4", "four"]'},
        {"answers": {"text": ["4", "four"], "answer_start": [1, 2]}},
        {"Answer": {"Aliases": ["four"], "Value": "4"}},
        {"solution": "Count them.", "answer": ["4", "four"]},
    ],
)
def test_any_of_a_list_of_references_is_right_and_a_judge_sees_them_all(folder, row):
    question = only(folder, {"question": ASKED, **row})
    assert (question.final_answer or question.solution, question.expected) == ("4", {"any_of": ["4", "four"]})
    judge = build_evaluator(read_marking(str(usual_prompt("evaluation_prompt.md")), None))
    request = judge.next_step(Case(question=question, answer=Answer(text="IV")), [])
    assert "Any one of these is right:\n- 4\n- four" in request.messages[0]["content"]


@pytest.mark.parametrize(
    ("row", "solution", "final_answer"),
    [
        ({"question": "Even? (A) 2 (B) 3 (C) 4", "answer": ["C", "A"]}, "A, C", None),
        ({"turns": [ASKED, "And twice that?"], "reference": ["", "8"]}, "8", None),
        ({"question": ASKED, "solution": ["Count.", "Ask."], "final_answer": ["4"]}, "Count.\n\nAsk.", "4"),
        ({"question": ASKED, "working": ["2", "2 + 2 = 4"]}, "2\n\n2 + 2 = 4", None),
        ({"question": ASKED, "solution": "4", "answers": ["3", "4"]}, "4", None),
        ({"question": "What is printed?", "answer": "['a', 'b']"}, "['a', 'b']", None),
    ],
)
def test_other_lists_are_not_alternatives(folder, row, solution, final_answer):
    question = only(folder, row)
    assert (question.solution, question.final_answer, question.expected) == (solution, final_answer, {})


def test_a_turn_never_takes_another_turns_reference(folder):
    row = {"turns": [ASKED, "And twice that?"], "reference": ["4", ""]}
    question = only(folder, row)
    assert (question.solution, question.whole_reference) == (None, "For turn 1: 4")
    assert only(folder, row, question_field="turns.0").solution == "4"


@pytest.mark.parametrize("name", ["ground_truth", "Expected Output", "gold_answer", "target", "reference"])
def test_a_logged_answer_is_not_the_reference(folder, name):
    suite = folder.load("q.csv", f"question,answer,{name}\nTwice 3?,5,6\nTwice 4?,8,8\n")
    assert [q.solution for q in suite.questions] == ["6", "8"]
    assert (suite.layouts[0]["Reference"], suite.layouts[0]["Not sent"]) == (name, "answer")


def test_an_empty_column_hides_nothing(folder):
    assert folder.pairs("q.csv", "question,prompt,ground_truth,answer\n,Twice 3?,,6\n") == [("Twice 3?", "6")]


def test_files_with_the_same_roles_are_described_together(folder):
    folder.write("a.json", [record("One?", id=1)])
    folder.write("b.json", [record("Two?", system="Be brief.")])
    folder.write("c.csv", f"passage,question,A,B,C,answer\n{STORY},{ASKED},3,4,5,B\n")
    suite = folder.load()
    assert [list(layout.values()) for layout in suite.layouts] == [
        ["a.json, b.json", "question", "none", "none", "solution", "id, system"],
        ["c.csv", "question", "passage", "A, B, C", "answer", "none"],
    ]
    assert "add --context-field system" in suite.notices[0]
    assert "Correct --context-field" in folder.refusal(context_field="typo")


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("q.jsonl", '{"question": "Why?", "answer": 1}\n{"question": "Ho\n', "line 2"),
        ("q.csv", "question,answer\nWhy?,1\nHow?,1,000\n", "row 3"),
        ("q.csv", 'question,answer\nWhy?,1\n"How?,2\nWho?,3\n', "row 3 (lines 3 to 4)"),
        ("q.csv", "question,answer\nWhy?,1\nHow?,#N/A\n", "row 3"),
        ("q.csv", "question,answer\nHow?,2\nWhy?,1\nHow?,3\n", "row 4"),
        ("q.json", [record("Why?", 1), "How?"], "item 2"),
    ],
)
def test_an_unreadable_row_can_be_skipped(folder, name, content, place):
    assert "add --skip-unreadable" in folder.refusal(name, content)
    assert folder.pairs(name, skip_unreadable=True) == [("Why?", "1")]
    assert f"{place}: was left out" in folder.notices(name, skip_unreadable=True)


def test_skipping_is_not_advised_where_it_would_leave_nothing(folder):
    assert "--skip-unreadable" not in folder.refusal("q.csv", "question,answer\nHow?,#N/A\n")


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (["2,5", "1.250,5", "-0,125 m2", "1 250,5 €"], ["2.5", "1250.5", "-0.125 m2", "1250.5 €"]),
        (["2,5", "1,250", "1.250"], ["2.5", "1.250", "1250"]),
        (["2.5", "1,250", "1,250,000"], ["2.5", "1,250", "1,250,000"]),
        (["1,2,3", "2, 5", "(2,5)", "1.2.2024"], ["1,2,3", "2, 5", "(2,5)", "1.2.2024"]),
    ],
)
def test_decimal_commas_in_a_semicolon_file(folder, typed, read):
    content = "question;answer\n" + "".join(f"Q{n}?;{cell}\n" for n, cell in enumerate(typed))
    assert [solution for _, solution in folder.pairs("q.csv", content)] == read


def test_a_comma_that_could_be_either_is_reported(folder):
    assert "row 2: has a reference such as 1,250" in folder.notices("q.csv", "question;answer\nWhy?;1,250\n")
    assert folder.pairs("q.tsv", "question\tanswer\nRoots?\t2,5\n") == [("Roots?", "2,5")]


@pytest.mark.parametrize(
    "text", ["f(\n  \tt + 1)", "lo = 0\nmid = 3", "a\tan\top", "name\text\nexists", "x\rm"]
)
def test_tabs_and_line_breaks_stay_outside_mathematics(folder, text):
    assert only(folder, record(text)).text == text


@pytest.mark.parametrize("latex", [r"3 \times 4", r"Is x \neq 2?", r"5 \text{cm}", r"\frac12 of \rho"])
def test_mathematics_needs_no_delimiters(folder, latex):
    assert folder.pairs("q.json", f'[{{"question": "{latex}", "answer": 1}}]') == [(latex, "1")]
