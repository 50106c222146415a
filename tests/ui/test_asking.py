import re
import threading

import pytest
from playwright.sync_api import expect

from markscheme.core.experiment import Experiment
from markscheme.core.records import Question
from markscheme.database.batches import PlannedRun, list_runs
from markscheme.database.exchanges import ASK
from markscheme.features.ask import asking
from markscheme.runs.plan import Plan, store_plan
from tests.support.chains import worker
from tests.support.provider import Says, error
from tests.support.web import wait_until

pytestmark = pytest.mark.xdist_group("browser")

FIRST, SECOND, THIRD = "test/student-10", "test/student-20", "test/student-30"
LONG_PROMPT = "The same start. " * 30


def store_a_long_history(terminal, count):
    """The first was really asked. The rest are stored in the same minute, and open with the same words."""
    options = Experiment(student_model=[FIRST], temperature=[0.3], db=terminal.db)
    asking.start(f"{LONG_PROMPT}The first end.", options, system="Be brief.").wait()
    with terminal.database() as db:
        (run,) = list_runs(db, kind=ASK)
        planned = [PlannedRun(label=run.label, student=run.student, task=run.task, evaluators=())]
        for number in range(1, count):
            inputs = {"system": "", "prediction": None}
            question = Question(text=f"{LONG_PROMPT}{number}", inputs=inputs, metadata={"purpose": ASK})
            store_plan(db, Plan(kind=ASK, runs=planned, questions=[question]), options)


def test_thoughts_are_kept_apart_from_answers_and_any_past_exchange_can_be_asked_again(app, terminal, tab):
    store_a_long_history(terminal, 51)
    earliest, gate = app.provider.requests.pop(), threading.Event()

    def script(seen):
        if seen.model == SECOND and len(app.provider.asked(SECOND)) == 1:
            return error(500, "The host fell over")
        if seen.model == SECOND:
            gate.wait(120)
            return "Plainly blue."
        if seen.model == THIRD:
            return error(400, "This model's maximum context length is 10 tokens")
        return Says("It is $x^2$ blue.", {"reasoning": "Light scatters."})

    app.provider.script = script
    tab.open("thoughts")
    tab.choose("Models", FIRST, SECOND, THIRD)
    tab.page.get_by_label("Prompt", exact=True).fill("Why is the sky blue?")
    tab.button("Ask").dblclick()
    expect(tab.card(FIRST)).to_contain_text(
        re.compile(r"Done\s*Thoughts\s*Light scatters\.\s*Answer\s*It is")
    )
    expect(tab.card(FIRST)).to_contain_text(re.compile(r"[\d.]+ s · 4 tokens · \$0\.0000"))
    expect(tab.card(SECOND)).to_contain_text(re.compile("Waiting.*tried again: .*The host fell over", re.S))
    tab.reload()
    expect(tab.card(SECOND)).to_contain_text("Waiting")
    gate.set()
    expect(tab.card(SECOND)).to_contain_text(re.compile(r"Done.*None was sent\..*Plainly blue", re.S))
    expect(tab.card(SECOND)).not_to_contain_text("fell over")
    expect(tab.card(THIRD)).to_contain_text("maximum context length")
    assert [seen.body["reasoning"] for seen in app.provider.asked(FIRST)] == [{"enabled": True}]

    tab.press("Ask again")
    expect(tab.page.get_by_role("combobox", name="History")).to_have_value(re.compile("^53 · "))
    assert sorted(seen.model for seen in app.provider.requests[4:]) == [FIRST, SECOND, THIRD]

    tab.select("History", re.compile("^1 · "), search="1 · ")
    tab.sees(f"{LONG_PROMPT}The first end.")
    tab.press("Ask again")
    wait_until(lambda: len(app.provider.requests) == 8)
    assert app.provider.requests[-1].body == earliest.body


def test_autocomplete_never_shows_a_late_reply_and_keeps_to_one_cap(app, tab):
    gate = threading.Event()

    def script(seen):
        if seen.prompt.endswith("Slow"):
            gate.wait(120)
        return Says(f"After {seen.prompt.split()[-1]}", usage={"cost": 0.0025})

    app.provider.script = script
    app.configure(MARKSCHEME_MAX_COST=1)
    tab.open("autocomplete")
    tab.choose("Models", FIRST)
    box = tab.page.get_by_label("Your text")
    box.fill("Slow")
    wait_until(lambda: len(app.provider.requests) == 2)
    box.fill("Quick")
    predicted = f"{FIRST} + prediction"
    expect(tab.card(predicted)).to_contain_text("After Quick")
    gate.set()
    cells = tab.row(predicted).locator("td")
    expect(cells.nth(1)).to_have_text("2")
    expect(tab.row(FIRST).first.locator("td").nth(1)).to_have_text("2")
    expect(tab.card(predicted)).to_contain_text("After Quick")
    assert not any(b"After Slow" in frame for frame in tab.frames)
    predictions = [seen.body.get("prediction", {}).get("content", "") for seen in app.provider.requests]
    assert sorted(predictions) == ["", "", "Quick", "Slow"]

    tab.click(tab.card(predicted).get_by_role("radio", name="Right"))
    expect(cells.last).to_have_text("100% of 1")
    box.fill(" ")
    expect(tab.card(predicted)).to_have_count(0)

    app.configure(MARKSCHEME_MAX_COST=0.01)
    box.fill("Dear")
    expect(tab.card(FIRST)).to_contain_text(re.compile("Not sent.*Raise MARKSCHEME_MAX_COST", re.S))
    tab.sees("These cover 3 pauses")
    assert len(app.provider.requests) == 4
    expect(cells.nth(2)).to_have_text("0")

    app.configure(MARKSCHEME_MAX_COST=0.02)
    box.fill("Allowed")
    expect(tab.card(predicted)).to_contain_text("After Allowed")
    tab.sees("used up to $0.01")


def test_a_built_chain_is_attempted_by_each_technique_and_its_wrong_call_shown(app, tab):
    gate = threading.Event()

    def script(seen):
        gate.wait(120)
        return worker(seen, lambda jobs: jobs if "tools" in seen.body else jobs[:1])

    app.provider.script = script
    tab.open("tools")
    tab.sees("Do these jobs, in this order.")
    tab.switch_to("Build")
    tab.press("weigh_crate")
    tab.press("ship_crate")
    built = tab.page.locator("code").filter(has_text=re.compile(r"2\. (Ship|Send|Dispatch)[^\n]*\s*$"))
    built.wait_for()
    tab.reload()
    built.wait_for()
    tab.choose("Models", FIRST)
    tab.press("Start")
    tab.sees(re.compile("^Running$"))
    gate.set()
    tab.sees("Complete")
    for technique, word in {"native": "right", "json": "wrong", "loop": "right"}.items():
        expect(tab.squares(f"{FIRST} {technique}", word)).to_have_count(1)
    missed = tab.card(f"{FIRST} json").locator("tr").last
    expect(missed).to_have_text(re.compile(r"2 ✕ship_crate\(.*\)no call"))
    expect(tab.card(f"{FIRST} json")).to_contain_text("Here they are:")
    expect(tab.card(f"{FIRST} loop")).to_contain_text("Result: ")

    tab.unfold("Set up a chain")
    tab.sees("Run 1 has these settings, and is finished")
    tab.press("See its results")
    tab.view("Task")
    expect(tab.page.get_by_test_id("stVegaLiteChart").first).to_contain_text("Accuracy by chain length")
