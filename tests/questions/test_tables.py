import datetime
import functools
import gzip
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from markscheme.questions import limits

gzipped = functools.partial(gzip.compress, mtime=0)  # The bytes name the tests, so they must not vary.

CLEAN = 'question,solution\n"A crêpe is £3, so two are?",6\nWhat is 9 × 9?,81\n'
PAIRS = [("A crêpe is £3, so two are?", "6"), ("What is 9 × 9?", "81")]
SEMICOLONS = "question;solution\nA crêpe is £3, so two are?;6\nWhat is 9 × 9?;81\n"


@pytest.mark.parametrize(
    "content",
    [
        *(
            CLEAN.encode(name)
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
        gzipped(CLEAN.encode()),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,\n  \n"),
        CLEAN.replace("question,solution", " Problem , ANSWER "),
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace(";", "|"),
        "sep=;\n" + SEMICOLONS,
        "Spring test, set 2, with notes\n\n" + SEMICOLONS,
        "Questions\n" + CLEAN,
        CLEAN + "Total,87\n",
        CLEAN + "\ufeffquestion,solution\n",
        f"```csv\n{CLEAN}```\n",
        SEMICOLONS.partition("\n")[2].replace(";", "\t"),
        CLEAN.partition("\n")[2],
    ],
    ids=lambda content: ascii(content[:24]),
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(folder, content):
    assert folder.pairs("q.csv", content) == PAIRS


@pytest.mark.parametrize("cell", ["0042", "1.10", "None", "NA", "1e3", "TRUE", "1/2", "0", "NaN"])
def test_cells_stay_as_typed(folder, cell):
    assert folder.pairs("q.csv", f"question,solution\nWhich?,{cell}\n") == [("Which?", cell)]


def test_a_cell_that_resembles_a_header_does_not_change_the_separator(folder):
    assert folder.pairs("q.csv", "question,answer\nQ | A | B is which?,4\n") == [("Q | A | B is which?", "4")]


def test_a_cell_may_be_long_and_span_lines(folder):
    text = "line\n" * 50_000 + "end"
    assert folder.pairs("q.csv", f'question,solution\r\n"{text}",1\r\n') == [(text, "1")]


def test_every_row_that_is_left_out_is_named(folder):
    notices = folder.notices("q.csv", "Title\nid,question,answer\n1,Why?,3\n2,,\nTotal,,3\n")
    assert all(
        place in notices for place in ("row 2: is the header", "row 4: has neither", "row 5: looks like")
    )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("question,solution\nA million?,1,000,000\n", "row 2: has more cells"),
        ("question,solution,\nA thousand?,1,000\n", "row 2: has more cells"),
        ('question,solution\nOne?,1\n"Two?,2\nThree?,3\n', "row 3: has a stray or unclosed quote"),
        ("question,answer,topic\nOne?,1,Sums\nTwo? 2,Sums\n", "row 3: has too few cells"),
        ("question,answer,answer\nOne?,1,2\n", "two columns named 'answer'"),
        ("question,answer\nOne?,#DIV/0!\n", "row 2: 'answer' holds the spreadsheet error"),
        ("question,wording,answer\n1,Why?,2\n", "holds only a number"),
        ("Frage;Antwort\nWie viel?;3\n", "'Frage', 'Antwort'. Name the columns with --question-field"),
        ("question,answer\n", "holds no questions"),
        (b"", "is empty"),
        (gzipped(CLEAN.encode())[:-12], "damaged gzip"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_place_and_the_cause(folder, content, said):
    message = folder.refusal("q.csv", content)
    assert said in message
    assert "q.csv" in message


def test_a_row_may_leave_off_its_last_cells(folder):
    suite = folder.load("q.csv", "question,answer,topic\nOne?,1,Sums\nTwo?,2\n")
    assert [q.solution for q in suite.questions] == ["1", "2"]
    assert "row 3: has fewer cells" in suite.notices[0]


def test_quotes_are_ordinary_characters_in_a_tsv_that_does_not_use_quoting(folder):
    assert folder.pairs("q.tsv", '"Ten" has how many letters?\t3\nWhat follows p?\tq\n') == [
        ('"Ten" has how many letters?', "3"),
        ("What follows p?", "q"),
    ]


def test_columns_without_a_header_can_be_named_by_number(folder):
    pairs = folder.pairs(
        "q.csv", "a1,4,Two twos\na2,9,Three threes\n", question_field="3", solution_field="2"
    )
    assert pairs == [("Two twos", "4"), ("Three threes", "9")]


def workbook(sheets, number_format=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if number_format:
            sheet["B2"].number_format = number_format
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "000", "007"),
        (2.5, "0.00", "2.50"),
        (3.14159, "0.00", "3.14159"),
        (0.1 + 0.2, None, "0.3"),
        (0.125, "0.0%", "12.5%"),
        (0.75, "# ?/?", "3/4"),
        (1e-7, None, "0.0000001"),
        (0, None, "0"),
        (False, None, "FALSE"),
    ],
)
def test_excel_cells_read_as_shown_but_never_rounded(folder, value, number_format, shown):
    content = workbook({"S": [["Question", "Answer"], ["Which?", value]]}, number_format)
    assert folder.pairs("q.xlsx", content) == [("Which?", shown)]


def test_a_raised_digit_in_a_workbook_stays_a_power(folder):
    # Spreadsheet programs keep formatted text among the shared strings, which openpyxl does not write.
    runs = '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>'
    strings = f'<sst xmlns="{SHEET_MAIN_NS}"><si>{runs}</si></sst>'
    listing = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/><Override'
    plain = zipfile.ZipFile(io.BytesIO(workbook({"S": [["question", "answer"], ["A hundred?", 0]]})))
    with zipfile.ZipFile(data := io.BytesIO(), "w") as parts:
        parts.writestr("xl/strings.xml", strings)
        for name in plain.namelist():
            part = plain.read(name).decode().replace('t="n"', 't="s"')
            parts.writestr(name, part.replace("<Override", listing, 1))
    assert folder.pairs("q.xlsx", data.getvalue()) == [("A hundred?", "10^{2}")]


def test_raised_and_lowered_text_is_kept_in_inline_strings_too(folder):
    raised, lowered = (TextBlock(InlineFont(vertAlign=where), "2") for where in ("superscript", "subscript"))
    row = [CellRichText("Moles of H", lowered, "O?_x000D_\nExactly."), CellRichText("10", raised)]
    content = workbook({"S": [["question", "answer"], row]})
    assert b't="inlineStr"' in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert folder.pairs("q.xlsx", content) == [("Moles of H_{2}O?\nExactly.", "10^{2}")]


def test_an_answer_that_excel_made_a_date_is_refused_but_a_date_is_good_metadata(folder):
    day = datetime.date(2025, 1, 2)
    assert "row 2: 'answer' is stored as a date" in folder.refusal(
        "q.xlsx", workbook({"S": [["question", "answer"], ["Half?", day]]})
    )
    suite = folder.load("q.xlsx", workbook({"S": [["question", "answer", "set"], ["Half?", "1/2", day]]}))
    assert suite.questions[0].metadata == {"set": "2025-01-02"}


def test_every_sheet_with_questions_is_read_and_the_others_are_named(folder):
    header = [None, "question", "answer"]
    sheets = {
        "Notes": [["Read me"]],
        "A": [["Title"], [], header, [None, "One?", 1]],
        "B": [header, [2, "Two?", 2]],
    }
    suite = folder.load("q.xlsx", workbook(sheets))
    assert [(q.text, q.metadata["sheet"]) for q in suite.questions] == [("One?", "A"), ("Two?", "B")]
    assert "sheet 'Notes': has no question column" in "".join(suite.notices)


def parquet(**columns):
    pq.write_table(pa.table(columns), data := io.BytesIO())
    return data.getvalue()


def test_parquet_values_become_text_and_a_nan_is_a_missing_solution(folder):
    content = parquet(
        problem=pa.array(["A tenth?", "Lost?"]).dictionary_encode(),
        answer=pa.array([0.1, float("nan")], pa.float32()),
        added=[datetime.date(2025, 1, 2)] * 2,
    )
    assert "row 2: has no solution" in folder.refusal("q.parquet", content)
    (question,) = folder.load("q.parquet", missing_solutions="skip").questions
    assert (question.solution, question.metadata) == ("0.1", {"added": "2025-01-02"})


@pytest.mark.parametrize(("name", "said"), [("q.xlsx", "as an Excel workbook"), ("q.parquet", "as Parquet")])
def test_a_file_that_is_not_what_its_name_says_is_refused(folder, name, said):
    assert said in folder.refusal(name, CLEAN)


def test_the_size_limit_applies_after_decompression(folder, monkeypatch):
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", limits.MEGABYTE)
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as parts:
        parts.writestr("xl/workbook.xml", " " * 2_000_000)
    files = {
        "q.csv.gz": gzipped(b"x" * 2_000_000),
        "q.xlsx": archive.getvalue(),
        "q.parquet": parquet(question=["x" * 10_000] * 200, answer=[1] * 200),
    }
    for name, content in files.items():
        assert len(content) < 100_000
        assert "holds more than 1 MB" in folder.refusal(name, content)
