"""A long file is read in pieces and kept on disk, and reads exactly as it would whole."""

import csv
import io
import json

import pytest

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.questions import collection, loading, pieces
from markscheme.questions.spool import Spool


def sums():
    rows = [
        {"question": f'Is {n}}}, {{"é\n" + 1 odd?', "solution": f"{n}.50", "topic": "Sums"} for n in range(60)
    ]
    rows[50] = rows[3] | {"topic": "sums."}
    rows[51]["topic"] = "sums"
    return rows


def choices():
    """Only the last row shows that the answers count from 0."""
    return [{"question": f"Which {n}?", "choices": ["a", "b", "c"], "answer": int(n < 59)} for n in range(60)]


def as_csv(rows):
    table = io.StringIO()
    csv.writer(table).writerows([rows[0], *(row.values() for row in rows)])
    return table.getvalue()


def as_lines(rows):
    return "\n".join(map(json.dumps, rows))


def outcome(path, **options):
    try:
        suite = loading.load_suite(path, QuestionOptions(**options))
    except InputError as error:
        return str(error)
    return list(suite.questions), suite.notices, suite.layouts


@pytest.fixture
def in_pieces(monkeypatch):
    def begin(size=300):
        monkeypatch.setattr(pieces, "PIECE_BYTES", size)
        monkeypatch.setattr(loading, "MOST_BYTES_IN_MEMORY", 0)
        monkeypatch.setattr(collection, "MOST_IN_MEMORY", 5)

    return begin


@pytest.mark.parametrize("rows", [sums(), choices(), [{"data": row} for row in sums()]])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("q.json", json.dumps),
        ("q.json", lambda rows: "\ufeff " + json.dumps(rows, indent=2, ensure_ascii=False) + "\n"),
        ("q.jsonl", as_lines),
        ("q.csv", as_csv),
    ],
)
def test_a_file_in_pieces_gives_the_same_questions_and_remarks(tmp_path, in_pieces, rows, name, write):
    path = tmp_path / name
    path.write_text(write(rows), encoding="utf-8", newline="")
    choosings = [{}, {"limit": 40, "sample": 7}]
    whole = [outcome(path, **options) for options in choosings]
    for size in (211, 300, 457):
        in_pieces(size)
        assert [outcome(path, **options) for options in choosings] == whole


@pytest.mark.parametrize(
    ("name", "write"), [("q.json", json.dumps), ("q.jsonl", as_lines), ("q.csv", as_csv)]
)
def test_a_sound_long_file_is_never_held_whole(tmp_path, in_pieces, monkeypatch, name, write):
    path, sizes, read = tmp_path / name, [], loading.read_contents
    path.write_text(write(sums()), encoding="utf-8", newline="")
    in_pieces()
    monkeypatch.setattr(loading, "read_contents", lambda piece: sizes.append(len(piece.piece)) or read(piece))
    questions = loading.load_suite(path, QuestionOptions()).questions
    assert isinstance(questions, Spool)
    assert len(questions) == 59
    assert max(sizes) < path.stat().st_size / 4


@pytest.mark.parametrize(("name", "write"), [("q.json", json.dumps), ("q.jsonl", as_lines)])
@pytest.mark.parametrize(
    ("sound", "faulty"),
    [
        ('"40.50"', '"40.50'),
        ('"40.50"', '"\\sqrt{40} \\times 2"'),
        ('"40.50"', '""'),
        ('"40.50"', '"40.50", "solution": "41"'),
        ('"59.50", "topic": "Sums"}', '"59.50"},'),
        ('"59.50", "topic": "Sums"}', '"59.50"}, 7'),
    ],
)
def test_a_fault_deep_in_a_long_file_is_named_or_mended_as_usual(
    tmp_path, in_pieces, name, write, sound, faulty
):
    path = tmp_path / name
    path.write_text(write(sums()), encoding="utf-8")
    clean = outcome(path)
    path.write_text(write(sums()).replace(sound, faulty), encoding="utf-8")
    whole = outcome(path)
    in_pieces()
    assert outcome(path) == whole != clean
