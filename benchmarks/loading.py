"""How long question files take to load, against the standard library's bare parse of the same JSON.

python benchmarks/loading.py [--questions 100000]

Each load runs in a process of its own, so that its imports and its memory count.
"""

import argparse
import csv
import gzip
import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path


def make_rows(count):
    return [
        {
            "question": f"Crate {n} holds {n % 97} pears, and {n % 89} more are packed. How many has it now?",
            "solution": f"{n % 97} + {n % 89} = {n % 97 + n % 89}\nSo it has $\\boxed{{{n % 97 + n % 89}}}$.",
            "topic": ("Sums", "Stock", "Fruit")[n % 3],
            "difficulty": "easy",
        }
        for n in range(count)
    ]


def write_files(rows, folder):
    import openpyxl
    import pyarrow as pa
    import pyarrow.parquet as pq
    import yaml

    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    (folder / "q.json").write_bytes(json.dumps(rows).encode())
    (folder / "q.jsonl").write_bytes(lines)
    (folder / "q.jsonl.gz").write_bytes(gzip.compress(lines))
    (folder / "q.yaml").write_bytes(yaml.dump(rows, Dumper=yaml.CSafeDumper, encoding="utf-8"))
    pq.write_table(pa.Table.from_pylist(rows), folder / "q.parquet")
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    with (folder / "q.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(table)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in table:
        sheet.append(cells)
    book.save(folder / "q.xlsx")


def load(how, path):
    if how == "bare":
        return json.loads(path.read_text(encoding="utf-8"))
    from markscheme.core.experiment import QuestionOptions
    from markscheme.questions.loading import load_suite

    return load_suite(path, QuestionOptions()).questions


def measure(how, path, figure):
    """Memory is traced in a separate run, because tracing is slow."""
    if figure == "memory":
        tracemalloc.start()
    started = time.process_time()
    count = len(load(how, Path(path)))
    print(count, tracemalloc.get_traced_memory()[1] / 2**20 or time.process_time() - started)


def in_child(how, path, figure, expected):
    command = [sys.executable, __file__, "--child", how, path, figure]
    count, value = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert int(count) == expected, f"{path.name} gave {count} questions"
    return float(value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=100_000)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        measure(*arguments.child)
        return
    count = arguments.questions
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(make_rows(count), folder)
        bare = in_child("bare", folder / "q.json", "time", count)
        print(f"{count:,} questions; json.loads alone takes {bare:.2f} s of CPU\n")
        print("| Format | CPU seconds | × json.loads |\n| --- | --- | --- |")
        for path in sorted(folder.iterdir()):
            seconds = in_child("suite", path, "time", count)
            print(f"| `{path.name[1:]}` | {seconds:.1f} | {seconds / bare:.0f} |")
        floor, peak = (in_child(how, folder / "q.json", "memory", count) for how in ("bare", "suite"))
        print(f"\nPeak Python memory for JSON: {peak:.0f} MB, {peak / floor:.2f} × json.loads")


if __name__ == "__main__":
    main()
