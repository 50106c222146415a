"""A small file that would fill the memory is refused."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from markscheme.questions import limits

LISTS = 30_000_000
TOO_MANY = "has too many cells or values"


def empty_lists(count=LISTS):
    return "[" + "[]," * count + "[]]"


def workbook(metadata):
    book, plain, filled = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["question", "solution", "metadata"])
    book.active.append(["Why?", "So.", "HERE"])  # openpyxl would cut a long cell short.
    book.save(plain)
    with (
        zipfile.ZipFile(plain) as old,
        zipfile.ZipFile(filled, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"HERE", metadata.encode()))
    return filled.getvalue()


def parquet(count):
    empty = pa.ListArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), count + 1), pa.array([], pa.int8()))
    metadata, file = pa.ListArray.from_arrays([0, count], empty), io.BytesIO()
    pq.write_table(pa.table({"question": ["Why?"], "solution": ["So."], "metadata": metadata}), file)
    return file.getvalue()


def in_a_cell(metadata, rows=1):
    return "question\tsolution\tmetadata\n" + "".join(f"Why {n}?\tSo.\t{metadata}\n" for n in range(rows))


BULKY = {
    "commas.csv.gz": (lambda: "question,solution\nWhy?,So." + "," * 200_000_000, TOO_MANY),
    "fewer_commas.csv.gz": (lambda: "question,solution\nWhy?,So." + "," * 19_000_000, "20,000 columns"),
    "q.json.gz": (lambda: f'[{{"question": "Why?", "solution": "So.", "x": {empty_lists()}}}]', TOO_MANY),
    "q.yaml.gz": (lambda: f"- question: Why?\n  solution: So.\n  x: {empty_lists()}", "1,000,000 items"),
    "object.tsv.gz": (lambda: in_a_cell(f'{{"x": {empty_lists()}}}'), TOO_MANY),
    "text.tsv.gz": (lambda: in_a_cell(empty_lists()), "more than 20 MB"),
    "q.xlsx": (lambda: workbook(f'{{"x": {empty_lists()}}}'), TOO_MANY),
    "q.parquet": (lambda: parquet(LISTS), TOO_MANY),
}


def validate(file, megabytes):
    limited = f'ulimit -v {megabytes << 10} && exec "$@"'
    command = ["sh", "-c", limited, "sh", sys.executable, "-m", "markscheme", "validate", file]
    ended = subprocess.run(command, cwd=file.parent, capture_output=True, text=True, check=False)
    assert (ended.returncode, "Traceback" in ended.stderr) == (2, False), ended.stderr
    return " ".join((ended.stdout + ended.stderr).split())


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces ulimit -v")
class TestUnderAMemoryLimit:
    @pytest.mark.parametrize("name", BULKY)
    def test_bulk_is_refused(self, folder, name):
        make, reason = BULKY[name]
        file = folder.write(name, gzip.compress(make().encode(), 1) if name.endswith(".gz") else make())
        assert reason in validate(file, 2048)

    def test_a_file_within_the_limits_may_still_not_fit(self, folder):
        file = folder.write(
            "q.json", f'{{"question": "Why?", "solution": "So.", "x": {empty_lists(3_900_000)}}}'
        )
        assert "does not fit in the memory" in validate(file, 400)


def test_values_add_up_across_rows_aliases_and_nesting(folder, monkeypatch):
    monkeypatch.setattr(limits, "MOST_VALUES", 1000)
    aliased = f"- question: Why?\n  solution: So.\n  x: &x {empty_lists(100)}\n  y: *x\n"
    assert len(folder.pairs("one.tsv", in_a_cell(f'{{"x": {empty_lists(100)}}}'))) == 1
    assert TOO_MANY in folder.refusal("q.tsv", in_a_cell(f'{{"x": {empty_lists(100)}}}', rows=3))
    assert TOO_MANY in folder.refusal("q.yaml", aliased)
    assert TOO_MANY in folder.refusal("q.parquet", parquet(300))


def test_brackets_and_commas_within_a_text_are_not_values(folder, monkeypatch):
    monkeypatch.setattr(limits, "MOST_VALUES", 1000)
    text = r'Is "\frac{1}{2}" in [0, 1]?' * 1000
    assert folder.pairs("q.json", json.dumps([{"question": text, "solution": "Yes"}])) == [(text, "Yes")]
