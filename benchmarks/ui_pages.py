"""Time each page of the web app in Chromium, with 100,000 answers stored.

    python benchmarks/ui_pages.py [--questions 25000] [--db FILE]

Four runs, each with three judges and the checker. A page has appeared when its last part is on the
screen. "First" has the server read the runs afresh; "again" finds them in its memory, as it
does the latest runs from a few seconds after it starts; "tiny" is the
same page with 40 answers stored. The target is 2 s. On a busy machine, go by the server's processor
time, which is read from /proc and so needs Linux.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from analysis_scale import fill, plan

from markscheme.core.experiment import Experiment
from markscheme.database import Database
from markscheme.runs.plan import store_plan
from tests.support.provider import Provider
from tests.support.web import App, Tab, chromium

MOST_SECONDS = 2
LAST_PARTS = {
    "Run": "Cost ceiling",
    "Live": "Latest answers",
    "Results": "Median seconds to answer",
    "Answers": "Some feedback.",
    "Review": "Cannot say",
    "Thoughts": "Nothing asked yet",
    "Tools": "No chain attempted yet",
    "Autocomplete": "Nothing typed yet",
}


def build(path, questions):
    if not path.exists():
        with Database(path) as db:
            for run in store_plan(db, plan(questions), Experiment()):
                db.transact(lambda connection, run=run: fill(connection, run))


def timed(app, action):
    def processor_seconds():
        fields = Path(f"/proc/{app.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    began, used = time.monotonic(), processor_seconds()
    action()
    return time.monotonic() - began, processor_seconds() - used


def visit(app, tab, title, db):
    tab.go_to("Thoughts" if title == "Autocomplete" else "Autocomplete")
    app.configure(MARKSCHEME_DB=db, MARKSCHEME_STUDENT_MODEL="test/student-70")

    def appear():
        tab.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        tab.sees(LAST_PARTS[title])

    return timed(app, appear)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--questions", type=int, default=25_000)
    parser.add_argument("--db", type=Path, help="keep the database here, and reuse it if it exists")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder, provider = Path(name), Provider()
        big, tiny = (arguments.db or folder / "big.db").resolve(), folder / "tiny.db"
        build(big, arguments.questions)
        build(tiny, 10)
        app, rows = App(folder, provider, db=tiny), {}
        try:
            tab = Tab(browser.new_page(viewport={"width": 1360, "height": 1200}), app.url)
            tab.page.set_default_timeout(120_000)
            starting = timed(app, lambda: (tab.open("live"), tab.sees(LAST_PARTS["Live"])))
            for number, title in enumerate(LAST_PARTS):
                # Another name for the same file, under which the server has read nothing.
                (alias := folder / f"{number}.db").symlink_to(big)
                visit(app, tab, title, tiny)
                rows[title] = [visit(app, tab, title, db) for db in (tiny, alias, alias)]
            tab.go_to("Answers")
            tab.sees(LAST_PARTS["Answers"])
            searching = timed(app, lambda: (tab.fill("Search", "What is 77 + 1"), tab.sees("1 of 1 ·")))
        finally:
            app.close()
            provider.close()
    print(f"{4 * arguments.questions:,} answers. Seconds until shown (and of the server's processor time):\n")
    print(f"{'':14}{'tiny':>14}{'first':>14}{'again':>14}")
    for title, times in rows.items():
        print(f"{title:14}" + "".join(f"{elapsed:7.2f} ({used:.2f})" for elapsed, used in times))
    print("\nA search of every answer: {:.2f} ({:.2f})".format(*searching))
    print("The first page after starting, with the browser's cache empty: {:.2f} ({:.2f})".format(*starting))
    sys.exit(int(any(elapsed > MOST_SECONDS for times in rows.values() for elapsed, _ in times)))


if __name__ == "__main__":
    main()
