"""From bytes to text, for question files and for prompts."""

import base64
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markscheme.core.errors import InputError
from markscheme.core.text import decode, read_stream
from tests.support.question_files import Folder

HEADER = "question,answer\n"
NOTICE = "read as Windows-1252"
ODD = [
    r"$\{[^_]\}\!\,\frac{\sqrt[3]{x}}{\|y\|}$&&##",
    "😀👩‍👩‍👧🇬🇧",
    "for(;;){a[i++]^=~b&&!c||*p->q;}",
    base64.b64encode(bytes(range(256))).decode(),
    "é",
    "\x01\x02\x1b[0m\x7f\x85",
    "aЖ中בéक!",
    "Ã©Ã¨ â€™",
    "# coding: cp1252\né",
    "+/v8 begins like UTF-7",
]


def decoded(data):
    notices = []
    return decode(data, notices.append), [NOTICE in notice for notice in notices]


@pytest.mark.parametrize("text", [*ODD, "A stray \0 in a sentence of even length."], ids=ascii)
@pytest.mark.parametrize("times", [1, 2, 1000])
def test_odd_utf8_is_read_exactly(text, times):
    assert decoded((text * times).encode()) == (text * times, [])


@settings(max_examples=300)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.sampled_from(ODD)))
def test_any_utf8_is_read_exactly(pieces):
    text = "".join(pieces)
    assert decoded(text.encode()) == (text.removeprefix("\ufeff"), [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_obeyed_and_dropped(encoding):
    for text in ["", "二加二", *ODD]:
        assert decoded(f"\ufeff{text}".encode(encoding)) == (text, [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("row", ["1+1,2\n", "½ × ¾?,⅜\n", "Сколько?,2\n", "二加二等于几？,4\n", ODD[0]])
def test_utf16_needs_no_mark(encoding, row):
    for text in (HEADER + row, HEADER + row * 501):
        assert decoded(text.encode(encoding)) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        *("é", "Café", "£3", "€5", "“Hi” – it’s…", "¿Qué año? ¡Sí!", "Hyvää päivää, hääyöaie", "2×3÷4±1"),
        pytest.param(HEADER + "½+¼,¾\n" * 300, id="fractions"),
        pytest.param(HEADER + "What is 1 + 1?,2\n" * 700_000 + "Café?,1\n", id="late accent"),
    ],
)
def test_western_text_is_read_with_a_notice(text):
    assert decoded(text.encode("cp1252")) == (text, [True])


@pytest.mark.parametrize(
    ("row", "encoding"),
    [
        ("Сколько будет два плюс два?,4\n", "cp1251"),
        ("Сколько будет два плюс два?,4\n", "koi8-r"),
        ("二足す二はいくつですか,4\n", "shift_jis"),
        ("二加二等于几？,4\n", "gbk"),
    ],
)
def test_another_code_page_is_refused(tmp_path, row, encoding):
    data = (HEADER + row * 5).encode(encoding)
    message = Folder(tmp_path).refusal("q.csv", data)
    assert "q.csv, line 2: is damaged, or in an encoding" in message
    assert "Save it as UTF-8" in message
    with pytest.raises(InputError, match=r"p\.md is not plain text\. Save it as UTF-8"):
        read_stream(io.BytesIO(data), "p.md")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ((HEADER + "Сколько?,2\n" * 30 + "Два").encode()[:-1], "q.csv, line 32: is damaged"),
        ((HEADER + "One?,1\n").encode("utf-16")[:-1], "q.csv: is damaged"),
    ],
)
def test_a_file_cut_within_a_character_is_refused(tmp_path, data, said):
    assert said in Folder(tmp_path).refusal("q.csv", data)


@pytest.mark.parametrize(
    "data",
    [
        (HEADER + "Сколько будет два?,2\n").encode("cp1251"),
        (HEADER + "いくつですか,2\n").encode("shift_jis"),
        (HEADER + "What is 9 × 9?,81\n").encode() + "Né?,1\n".encode("cp1252"),
    ],
)
def test_what_passes_for_western_text_is_never_read_silently(tmp_path, caplog, data):
    assert f"q.csv: is not UTF-8, so it was {NOTICE}" in Folder(tmp_path).notices("q.csv", data)
    read_stream(io.BytesIO(data), "p.md")
    assert f"p.md is not UTF-8, so it was {NOTICE}" in caplog.text
