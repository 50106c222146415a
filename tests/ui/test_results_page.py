"""What Results says and what its files hold, where no browser is needed to see it."""

import csv
import io
import json
import re
import zipfile

import pytest
import streamlit as st

from markscheme.database.batches import list_runs
from markscheme.features.schemes.marked import marked_answers, overrule
from markscheme.ui.pages import results
from markscheme.ui.wording import reworded
from tests.support.provider import Says, sums, total
from tests.support.schemes import examiner
from tests.support.workspace import job
from tests.ui.test_reading_pages import opened, strips, words_on  # noqa: F401

STRONG, WEAK = "test/student-90", "test/student-20"


@pytest.fixture
def downloads(monkeypatch):
    """What each button would save, by file name."""
    makers = {}
    monkeypatch.setattr(results, "_download", lambda _label, name, make: makers.update({name: make}))
    return makers


@pytest.fixture
def page(opened, downloads):  # noqa: F811
    return lambda **query: opened("results", **query)


def tables_in(downloads):
    with zipfile.ZipFile(io.BytesIO(downloads["results.zip"]())) as archive:
        texts = {name.removesuffix(".csv"): archive.read(name) for name in archive.namelist()}
    return {name: list(csv.DictReader(io.StringIO(text.decode("utf-8-sig")))) for name, text in texts.items()}


def warnings_on(app):
    return re.sub(r"[\\\u200b]", "", " ".join(each.value for each in app.warning))


def test_it_ranks_what_compare_ranks_and_its_files_say_the_same(workspace, page, downloads):
    workspace.questions(12)
    workspace.run(*job(student=WEAK, judges=["test/kind"]))
    workspace.run(*job(student=WEAK, judges=["test/kind", "test/harsh"]))
    workspace.run(*job(student=STRONG, judges=["test/kind"]))
    compared, app = json.loads(workspace.run("compare", "--json").out), page()
    assert app.multiselect[0].value == [2, 3]
    assert compared["decision"] in words_on(app) and "same name: run 1" in words_on(app)

    tables = tables_in(downloads)
    for table in (tables["leaderboard"], tables["summary"][::-1]):
        assert [(int(row["run"]), int(row["best_rank"]), float(row["ranked_score"])) for row in table] == [
            (run["run"], run["best_rank"], pytest.approx(run["score"])) for run in compared["runs"]
        ]
        assert "different judges" in table[0]["warnings"]
    assert [row["text"] for row in tables["decision"] if row["kind"] == "warning"] == compared["warnings"]
    assert float(tables["gaps"][0]["gap_low"]) == pytest.approx(compared["pairs"][0]["deciding_low"])

    for option, key, typed in (("--good-enough", "good_enough", "50%"), ("--gap", "gap", "9")):
        aimed = json.loads(workspace.run("compare", "--json", option, typed).out)["decision"]
        assert aimed != compared["decision"] and aimed in words_on(page(**{key: typed}))
        assert aimed.startswith(tables_in(downloads)["decision"][0]["text"])
    st.set_option("client.showErrorDetails", "full")  # The checkout's settings may have been read first.
    refusal = reworded(page(gap="0,5").exception[0].message)
    assert refusal.startswith("“Near enough to the best” is '0,5'. Give a number")


def test_with_no_judge_in_common_nothing_is_ranked_until_a_score_is_chosen(workspace, page, downloads):
    workspace.questions(6)
    workspace.run(*job(student=WEAK, judges=["test/kind"]))
    workspace.run(*job(student=STRONG, judges=["test/harsh"]))
    app = page()
    assert app.selectbox[0].value is None and "These runs are not ranked." in words_on(app)
    assert "share no judge" in warnings_on(app) and "--by" not in warnings_on(app)
    tables = tables_in(downloads)
    assert "leaderboard" not in tables and "share no judge" in tables["summary"][0]["warnings"]
    assert "not ranked" in words_on(page(by="clarity"))

    app.selectbox[0].set_value("accuracy").run()
    assert "Accuracy" in words_on(app) and words_on(page(**app.query_params)) == words_on(app)


def test_the_mark_book_counts_a_persons_overruling(workspace, page, downloads):
    rows = [
        {"question": f"Why {n}?", "mark scheme": "[1] alpha\n[2] beta", "pupil": pupil, "response": "alpha"}
        for pupil in ("Pupil A", "Pupil B")
        for n in range(21)
    ]
    workspace.provider.script = examiner
    marking = ("--marking", "scheme", "--evaluator-models", "test/kind")
    workspace.run("run", "--answers", workspace.write("class.json", rows), *marking)
    with workspace.database() as db:
        overrule(db, next(marked_answers(db, list_runs(db)[0])), "2", 2)
    app = page(view="Marks")
    assert f"Pupil A †3 {'1 ' * 19}23 of 63" in words_on(app) and "A person overruled" in words_on(app)
    assert "most often missed" in words_on(app) and "2. beta 2 of 2" in words_on(app)
    assert "Pupil B 1 21 of 63" in words_on(app.selectbox[1].set_value(1).run())
    assert [row["total"] for row in tables_in(downloads)["mark_book"]] == ["23", "21"]


def test_runs_with_no_score_are_shown_by_their_preferences(workspace, page, downloads):
    def prefers_fine(seen):
        verdict = "A" if seen.prompt.index("Fine work") < seen.prompt.index("Poor work") else "B"
        return json.dumps({"feedback": "Weighed.", "verdict": verdict})

    rows = [
        {"model": model, "question": f"Item {n}: write.", "answer": f"{model} work."}
        for model in ("Poor", "Fine")
        for n in range(8)
    ]
    workspace.run("run", "--answers", workspace.write("held.json", rows), "--evaluator-models", "none")
    workspace.provider.script = prefers_fine
    workspace.run("pairwise", 1, 2, "--evaluator-models", "test/kind")
    app = page()
    assert "Fine is preferred to Poor" in words_on(app) and "Win rates" in words_on(app)
    assert [tab.label for tab in app.tabs] == ["Preferences"] and not app.warning
    assert "Fine is preferred to Poor" in downloads["report.html"]().decode()
    assert tables_in(downloads)["preferences"]


def test_a_grid_shows_the_effect_of_each_factor(workspace, page, downloads):
    workspace.questions(sums(8))
    workspace.provider.script = lambda seen: Says(
        f"\\boxed{{{total(seen.number) + (seen.body['temperature'] > 0)}}}"
    )
    workspace.run(*job("--temperature", "0,0.7", judges=()))
    assert re.search("Temperature 0 → 0.7 [-−]100.0 points", words_on(page()))
    assert [(row["factor"], row["effect"]) for row in tables_in(downloads)["effects"]] == [
        ("temperature", "-1")
    ]
