"""What the reading pages hold, where no browser is needed to see it."""

import re
import threading
from html import unescape

import pytest
from streamlit.testing.v1 import AppTest

from markscheme.core.experiment import Experiment
from markscheme.core.text import shorten
from markscheme.database.batches import list_runs
from markscheme.features.ask import asking
from markscheme.features.chains import generator
from markscheme.features.review import sampling
from markscheme.ui import board, store, timers, widgets
from markscheme.ui.pages import review
from tests.support.chains import worker
from tests.support.provider import STUDENT, sums
from tests.support.workspace import job


@pytest.fixture
def strips(monkeypatch):
    """The squares that were drawn. A component needs a browser."""
    drawn = []
    monkeypatch.setattr(board, "_board", lambda data, **_: drawn.append(data) or {})
    monkeypatch.setattr(review, "_listen_for_keys", lambda **_: None)
    return drawn


@pytest.fixture
def opened(workspace, strips, monkeypatch):
    monkeypatch.setenv("MARKSCHEME_DB", str(workspace.db))

    def open_page(name, **query):
        script = f"from markscheme.ui.pages import {name}\n{name}.show()"
        app = AppTest.from_string(script, default_timeout=60)
        app.query_params.update(query)
        return app.run()

    yield open_page
    while store._open:
        store._open.popitem()[1].close()


def words_on(app):
    assert not app.exception
    parts = (
        unescape(re.sub("<[^>]*>", " ", each.proto.body)) if each.type == "html" else each.value
        for each in app.main
        if each.type in ("html", "markdown", "code")
    )
    return " ".join(" ".join(parts).replace("\\", "").split())


def test_with_repeats_the_wrong_filter_shows_the_wrong_one(workspace, opened, strips):
    replies = iter([r"\boxed{4}", r"\boxed{5}", r"\boxed{4}"])
    workspace.write("one.json", [{"question": "Twice 2?", "answer": "4"}])
    workspace.provider.script = lambda seen: next(replies)
    workspace.run(*job("--repeats", "3", "--parallel-answers", "1", judges=(), data="one.json"))
    app = opened("answers", filter="Wrong")
    assert "✕ Wrong Repeat 2 of 3" in words_on(app)
    assert strips[-1]["rows"][0]["codes"] == "w"
    assert "✓ Right Repeat 3 of 3" in words_on(app.selectbox[0].set_value(3).run())


@pytest.mark.both_databases
def test_a_suites_own_ids_are_shown_and_found(workspace, opened):
    names = ["Été/1", "Été/10", "twin", "twin"]
    rows = [{"Task ID": name, "question": f"Item {n}?", "answer": "4"} for n, name in enumerate(names)]
    workspace.provider.script = lambda seen: "4"
    workspace.write("own.json", rows)
    workspace.run(*job(judges=(), data="own.json"))
    assert "1 of 1 · Été/10" in words_on(opened("answers", search="té/10"))
    assert "No question matches" in words_on(opened("answers", search="Task ID"))
    said = workspace.run("runs", "answer", "1", "Été/1")
    assert "Item 0?" in said and "(Été/1)" in said
    assert "has 2 questions with the id" in workspace.run("runs", "answer", "1", "twin", status=2)


def test_a_conversation_is_read_turn_by_turn_in_answers_and_in_review(workspace, opened):
    workspace.write("talk.json", [{"turns": ["Name a bird.", "And a fish?"]}])
    workspace.provider.script = lambda seen: (
        None if "kind" in seen.model else ["Wren", "Cod"]["fish" in str(seen.body)]
    )
    workspace.run(*job("--missing-solutions", "judge", judges=("test/kind",), data="talk.json"))
    for page in ("answers", "review"):
        assert "Turn 1: the reply Wren Turn 2: the user And a fish? Turn 2: the reply Cod" in words_on(
            opened(page)
        )


def test_a_recorded_answers_context_and_columns_are_shown_but_review_stays_blind(workspace, opened):
    row = {"question": "Open?", "answer": "Yes", "response": "Yes", "context": "Daily.", "desk": "North"}
    rows = [row | {"model": "a"}, row | {"model": "b", "context": "Weekly.", "desk": "South"}]
    workspace.write("log.json", rows)
    workspace.run("run", "--answers", "log.json", "--evaluator-models", "none")
    assert all(words in words_on(opened("answers")) for words in ("Daily.", "Weekly.", "desk South"))
    blind = words_on(opened("review", picked_runs="2"))
    assert "Weekly." in blind and "South" not in blind


def test_a_chain_is_read_against_what_its_technique_was_asked_for(workspace, opened):
    workspace.write("chain.json", generator.suite_calling(["weigh_crate", "ship_crate"]))
    workspace.provider.script = lambda seen: worker(seen, lambda jobs: [*jobs, jobs[0]])
    workspace.run(*job("--technique", "native,loop", judges=(), data="chain.json"))
    with workspace.database() as db:
        native, loop = (sampling.load_item(db, sampling.Job(run.id, 0, 0)) for run in list_runs(db))
    (unseen,) = native.question.expected["calls"][1]["from_results"]
    assert f"{unseen}=" in loop.reference and f"{unseen}=" not in native.reference
    shown = words_on(opened("answers"))
    assert "Call 3, after the 2 expected" in shown and "wrong tools or order" in shown


def test_review_says_what_a_corrected_score_still_takes(workspace, opened):
    workspace.write("twelve.json", sums(12))
    workspace.run(
        *job(student="test/student-10,test/student-20,test/student-30", judges=(), data="twelve.json")
    )

    def marked(count):
        with workspace.database() as db:
            jobs = sampling.sample_of(db, store.outlines_of(list_runs(db)), 10).jobs[:count]
            sampling.save_labels(
                db, [(sampling.load_item(db, each), sampling.Label(mark=1)) for each in jobs]
            )

    marked(8)
    shown = words_on(opened("review").toggle[0].set_value(True).run())
    assert "Mark at least 10 more here." in shown and "markscheme" not in shown
    assert "Raise “Answers from each run”" in words_on(opened("review", review_size="5"))
    marked(20)
    assert "A corrected score needs" not in words_on(opened("review"))


def test_any_past_exchange_opens_whole_and_is_asked_again_as_it_was(workspace, opened):
    prompt = "The same start. " * 30
    options = Experiment(student_model=[STUDENT], temperature=[0.3], db=workspace.db)
    workspace.provider.script = lambda seen: "Noted."
    for number in range(3):
        asking.start(f"{prompt}End {number}", options, system="Be brief.").wait()
    app = opened("thoughts", exchange="1")
    assert len(set(app.selectbox[0].options)) == 3
    assert f"{prompt}End 0" in words_on(app)
    next(button for button in app.button if button.label == "Ask again").click().run()
    app.session_state["desk-thoughts"].askings[-1].wait()
    assert [seen.body for seen in workspace.provider.requests[3:]] == [workspace.provider.requests[0].body]


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_an_exchange_that_ends_while_the_page_is_drawn_is_shown_as_ended(
    workspace, opened, monkeypatch, is_reloaded
):
    gate, passage = threading.Event(), widgets.passage
    workspace.provider.script = lambda seen: gate.wait(60) and "Blue."
    monkeypatch.setattr(timers, "_set", lambda *_, **__: False)  # A timer needs a browser.
    app = opened("thoughts")
    app.multiselect[0].set_value([STUDENT])
    app.text_area[0].set_value("Which colour?")
    next(button for button in app.button if button.label == "Ask").click().run()
    (under_way,) = app.session_state["desk-thoughts"].askings

    def end_it_first(text):
        gate.set()
        assert under_way.wait(60)
        passage(text)

    monkeypatch.setattr(widgets, "passage", end_it_first)
    app = opened("thoughts") if is_reloaded else app.run()
    assert "Blue." in words_on(app)
    assert [button.label for button in app.button if not button.disabled] == ["Ask", "Ask again"]


def test_a_written_chain_is_there_after_a_reload(opened):
    app = opened("tools", way="Write")
    edited = app.text_area[0].value + "\n# Mine."
    app.text_area[0].set_value(edited).run()
    assert opened("tools", **app.query_params).text_area[0].value == edited
    assert "Mine." not in opened("tools", way="Write", written="../..").text_area[0].value


@pytest.mark.parametrize(
    "formula", [r"$\frac{a}{b} + 1$", r"$$a + b$$", r"\(a + b\)", r"\[a + b\]", r"\sqrt{a + b}"]
)
def test_a_shortened_question_holds_a_formula_whole_or_not_at_all(formula):
    text = f"For $5, find {formula} and say why."
    for width in range(15, len(text)):
        short = shorten(text, width)
        assert len(short) <= width and (formula in short or short == "For $5, find …")
