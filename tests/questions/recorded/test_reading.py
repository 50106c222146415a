import csv
import gzip
import io
import json

import pytest

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.questions import pieces
from markscheme.runs.plan import read_suite


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def reading(content, name="held.json", **options):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_suite(Experiment(**{"answers": name, **options}))

    return reading


def texts(suite):
    """By who gave them: every answer in order, None for a missing one."""
    return {
        who: [
            one.replies[-1].text if one.replies else None
            for at in range(len(suite.questions))
            for one in sheet.at(at)
        ]
        for who, sheet in suite.sheets.items()
    }


def only_reply(suite):
    [sheet] = suite.sheets.values()
    return sheet.at(0)[0].replies[-1]


@pytest.mark.parametrize(
    ("row", "options", "response", "reference"),
    [
        ({"response": "5", "answer": "4"}, {}, "5", "4"),
        ({"output": "5", "answer": "4"}, {}, "5", "4"),
        ({"Student Answer": "5", "Model answer": "4"}, {}, "5", "4"),
        ({"answer": "5", "reference": "4"}, {}, "5", "4"),
        ({"answer": "5", "ground_truth": "4"}, {}, "5", "4"),
        ({"model_answer": "5", "gold": "4"}, {}, "5", "4"),
        ({"answer": 5}, {}, "5", None),
        ({"said": {"text": "5"}, "output": "4"}, {"answer_field": "said.text"}, "5", "4"),
        ({"response": {"role": "assistant", "content": "5"}}, {}, "5", None),
        ({"response": {"age": 5}}, {}, '{"age": 5}', None),
        ({"response": "<think>Hm.</think>5"}, {}, "5", None),
        ({"response": "$a\nu$\times"}, {}, "$a\nu$\times", None),
    ],
)
def test_the_answer_is_told_from_the_reference(read, row, options, response, reference):
    suite = read([{"question": "How many?", **row}], **options)
    assert (texts(suite), suite.questions[0].solution) == ({"held": [response]}, reference)


def test_a_logged_chat_ends_with_its_answer(read):
    suite = read(
        [{"messages": [{"role": "user", "content": "Hello?"}, {"role": "assistant", "content": "Hi."}]}]
    )
    assert (suite.questions[0].text, suite.questions[0].solution, texts(suite)) == (
        "Hello?",
        None,
        {"held": ["Hi."]},
    )


def test_empty_is_an_answer_and_null_absent_or_failed_is_missing(read):
    said = [
        {"response": ""},
        {"response": None},
        {},
        {"response": "", "error": "Timed out"},
        {"response": "4"},
        {"response": "Content filtered", "finish_reason": "content_filter"},
        {"response": "So far we ha", "finish_reason": "ERROR"},
    ]
    assert texts(read([{"question": f"Q{n}?", **row} for n, row in enumerate(said)])) == {
        "held": ["", None, None, None, "4", None, None]
    }
    table = "pupil,question,response,error\nP1,A?,,\nP1,B?,,HTTP 500\nP2,B?,4,false\n"
    assert texts(read(table, "held.csv")) == {"P1": ["", None], "P2": [None, "4"]}


def test_a_column_for_each_model_gives_a_sheet_each(read):
    suite = read("question,answer,old,new\nA?,4,3,4\n", "held.csv", answer_field="old,new")
    assert (texts(suite), suite.questions[0].solution) == ({"old": ["3"], "new": ["4"]}, "4")


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("name,question,response\nP1,A?,1\nP2,A?,2\n", ["P1", "P2"]),
        ("name,question,response\nadding,A?,1\nhalving,B?,2\n", ["held"]),
        ("pupil,question,response\nP1.,A?,1\np1,B?,2\np1,C?,3\n", ["p1"]),
        ("pupil,question,response\n7,A?,1\n8,A?,2\n", ["pupil 7", "pupil 8"]),
    ],
)
def test_who_answered(read, table, names):
    assert list(read(table, "held.csv").sheets) == names


def test_the_same_number_of_answers_are_repeats_and_uneven_ones_are_all_kept(read):
    even = read([{"question": q, "response": f"{q}{n}"} for n in range(3) for q in "AB"])
    assert (even.repeats, texts(even)) == (3, {"held": ["A0", "A1", "A2", "B0", "B1", "B2"]})
    uneven = read([{"question": q, "response": str(n)} for n, q in enumerate("ABAAC")])
    assert (uneven.repeats, texts(uneven)) == (1, {"held": ["0", "2", "3", "1", "4"]})
    assert len({question.name for question in uneven.questions}) == 5


def test_each_answer_is_graded_by_its_own_rows_reference(read):
    suite = read([{"question": "Which?", "response": n, "reference": n} for n in "1212"])
    assert ([q.solution for q in suite.questions], texts(suite)) == (
        ["1", "2"],
        {"held": ["1", "1", "2", "2"]},
    )


def test_columns_that_vary_belong_to_the_answer(read):
    rows = [
        {"model": m, "question": "A?", "response": "1", "unit": "U", "seen": m, "context": f"{m}'s"}
        for m in "xy"
    ]
    suite = read(rows)
    assert [(q.text, q.metadata) for q in suite.questions] == [("A?", {"unit": "U"})]
    assert suite.sheets["y"].at(0)[0].replies[-1].columns == {"seen": "y", "context": "y's"}


@pytest.mark.parametrize(
    ("row", "cost", "seconds"),
    [
        ({"cost": "$0.002", "time": "350 ms"}, 2_000_000, 0.35),
        ({"Cost (USD)": "0,5", "latency_ms": "1,500"}, 500_000_000, 1.5),
        ({"cost": "０．５"}, 500_000_000, None),
        ({"cost": -1, "time": "2026-01-01 10:00"}, None, None),
        ({"cost": 0, "time": 1_767_000_000}, 0, None),
    ],
)
def test_costs_and_times_as_people_write_them(read, row, cost, seconds):
    reply = only_reply(read([{"question": "A?", "response": "1", **row}]))
    assert (reply.usage.cost_nano, reply.latency_seconds) == (cost, seconds)


def test_rows_are_joined_by_id_or_text_and_the_rest_reported(read, tmp_path):
    questions = [{"id": n, "question": f"What is {n} + 1?", "answer": n + 1} for n in range(1, 6)]
    (tmp_path / "q.json").write_text(json.dumps(questions))
    table = "id,question,answer\n1.0,,a\n,what is  2 + 1?,b\n9,What is 3 + 1?,c\n4,What is a cat?,d\n77,,e\n"
    suite = read(table, "held.csv", data_dir="q.json")
    assert texts(suite) == {"held": ["a", "b", "c", None, None]}
    assert suite.notices == [
        "held.csv, row 5: has the id of one question and the text of another, and was left out.",
        "held.csv, row 6: matches no question, and was left out.",
    ]
    numbered = read("question,response\n2,x\n", "held.csv", data_dir="q.json", limit=2)
    assert texts(numbered) == {"held": [None, "x"]}


def test_one_models_files_are_apart_only_if_they_answer_the_same_questions(read, tmp_path):
    for name, question in [("first", "A?"), ("second", "B?"), ("third", "A?")]:
        (tmp_path / f"{name}.json").write_text(
            json.dumps([{"model": "m", "question": question, "response": name}])
        )
    assert texts(read("", answers=["first.json", "second.json"])) == {"m": ["first", "second"]}
    assert texts(read("", answers=["first.json", "third.json"])) == {
        "m (first)": ["first"],
        "m (third)": ["third"],
    }


def test_where_chooses_questions_and_pupils(read):
    rows = [{"pupil": p, "question": q, "topic": q, "response": p + q} for p in ("P1", "P2") for q in "AB"]
    assert texts(read(rows, where=["pupil=p2", "topic=B"])) == {"P2": ["P2B"]}


@pytest.mark.parametrize("name", ["held.csv", "held.jsonl", "held.jsonl.gz"])
def test_a_file_in_pieces_reads_as_it_does_whole(read, monkeypatch, name):
    rows = [
        {"model": "ab"[n % 2], "question": f"Is {n // 2} “odd”?", "response": f'{n}\n"so", é'}
        for n in range(90)
    ]
    rows[77]["question"] = ""
    table = io.StringIO()
    csv.writer(table).writerows([rows[0], *(row.values() for row in rows)])
    content = (table.getvalue() if "csv" in name else "\n".join(map(json.dumps, rows))).encode()
    content = gzip.compress(content) if name.endswith(".gz") else content
    whole = read(content, name, skip_unreadable=True)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 300)
    seen, cut = [], pieces.replace
    monkeypatch.setattr(
        pieces, "replace", lambda *source, **changes: seen.append(1) or cut(*source, **changes)
    )
    parts = read(content, name, skip_unreadable=True)
    assert len(seen) > 5
    assert (texts(parts), list(parts.questions), parts.notices) == (
        texts(whole),
        list(whole.questions),
        whole.notices,
    )
    assert ("row 79" if "csv" in name else "line 78") in parts.notices[0]


@pytest.mark.parametrize(
    ("rows", "options", "fault"),
    [
        ([{"question": "A?", "solution": "1"}], {}, "Name it, or one for each model, with --answer-field"),
        ([{"question": "A?", "response": "1"}], {"answer_field": "x"}, "Correct --answer-field"),
        ([{"question": "A?", "response": "1"}], {"model_field": "x"}, "Correct --model-field"),
        ([{"question": "A?", "response": None}], {}, "has no answer to grade"),
        ([{"question": "A?", "response": ""}], {}, "has no answer to grade"),
        ([{"id": 1, "response": "1"}], {}, "give the questions with --data-dir"),
        ([{"question": "A?", "response": "1"}], {"answers": "absent.csv"}, "absent.csv does not exist"),
        (
            [{"question": "A?", "response": "1", "model": f"m{n}"} for n in range(2001)],
            {},
            "--model-field none",
        ),
    ],
)
def test_a_refusal_names_its_remedy(read, rows, options, fault):
    with pytest.raises(InputError, match=fault):
        read(rows, **options)
