import csv
import io
import json
from datetime import timedelta

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from markscheme.core.errors import InputError
from markscheme.core.text import storable_json
from tests.questions.test_tables import parquet, workbook
from tests.support.question_files import Folder, record

# A hang is the fault to catch, so the limit is far above the milliseconds that a case takes.
within_time = settings(deadline=timedelta(seconds=20), max_examples=120)

NAMES = st.sampled_from(
    ["question", "Problem", "solution", "answer", "options", "correct", "A", "B", "C", "image", "metadata",
     "topic", "level", "questions", "text", "label", "bytes", "path", ""]
)  # fmt: skip
SCALARS = st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.text(max_size=8) | NAMES
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(NAMES, v, max_size=3), max_leaves=6
)
ROWS = st.lists(st.dictionaries(NAMES, VALUES, max_size=3).map(lambda more: record() | more), max_size=3)
PIECES = st.sampled_from(
    [*'[]{}",;:\\\t\n\r $#&*-\0é', "question", "answer", "frac", "<<", "1", "```", "sep="]
)
SOUND = {
    "q.json": json.dumps([record(options=["81", "18"])]).encode(),
    "q.csv": b'question,solution\n"One, two?",3\n',
    "q.yaml": b"- &a {question: 'One?', solution: 1}\n- {<<: *a, question: Two}\n",
    "q.xlsx": workbook({"S": [["question", "answer"], ["One?", 1]]}),
    "q.parquet": parquet(question=["One?"], answer=[1]),
}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("properties"))


def assert_sound_or_refused(scratch, name, content):
    try:
        questions = scratch.load(name, content).questions
    except InputError as error:
        assert name in str(error)
        return
    assert len({question.name for question in questions}) == len(questions) > 0
    for question in questions:
        stored = [question.text, question.solution, question.metadata, question.expected]
        assert question.text and question.solution
        assert json.loads(json.dumps(stored, allow_nan=False)) == storable_json(stored)


@within_time
@given(document=ROWS | VALUES)
def test_any_document_gives_sound_questions_or_our_error(scratch, document):
    assert_sound_or_refused(scratch, "q.json", json.dumps(document))
    assert_sound_or_refused(scratch, "q.yaml", yaml.safe_dump(document))


@within_time
@given(text=st.lists(PIECES, max_size=25).map("".join))
def test_any_text_gives_sound_questions_or_our_error(scratch, text):
    for name in ("q.json", "q.jsonl", "q.csv", "q.tsv", "q.yaml"):
        assert_sound_or_refused(scratch, name, text)
    assert_sound_or_refused(scratch, "q.csv", "question,options,answer\n" + text)


@within_time
@given(where=st.floats(0, 1), lost=st.integers(0, 4), added=st.binary(max_size=4))
def test_any_damage_to_a_file_gives_sound_questions_or_our_error(scratch, where, lost, added):
    for name, content in SOUND.items():
        at = int(where * len(content))
        assert_sound_or_refused(scratch, name, content[:at] + added + content[at + lost :])


@within_time
@given(
    text=st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('\n",;\\$'), max_size=30),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_text_that_a_program_wrote_correctly_comes_back_unchanged(scratch, text, separator, encoding):
    row = record(f"Q {text} ?", f"S {text} .")
    csv.writer(table := io.StringIO(), delimiter=separator).writerows([row.keys(), row.values()])
    files = {"q.csv": table.getvalue(), "q.json": json.dumps([row]), "q.yaml": yaml.safe_dump([row])}
    for name, content in files.items():
        assert scratch.pairs(name, content.encode(encoding)) == [tuple(row.values())]
