import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.chains import worker
from tests.support.provider import Says, error
from tests.support.web import wait_until

pytestmark = pytest.mark.xdist_group("browser")

FIRST, SECOND, THIRD = "test/student-10", "test/student-20", "test/student-30"


def test_thoughts_are_kept_apart_from_answers_and_remembered(app, tab):
    gate = threading.Event()

    def script(seen):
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
    expect(tab.card(SECOND)).to_contain_text("Waiting")
    tab.page.reload()
    expect(tab.card(SECOND)).to_contain_text("Waiting")
    gate.set()
    expect(tab.card(SECOND)).to_contain_text("None was sent.")
    expect(tab.card(THIRD)).to_contain_text("maximum context length")
    assert [seen.body["reasoning"] for seen in app.provider.asked(FIRST)] == [{"enabled": True}]

    expect(tab.card(SECOND)).to_contain_text("Plainly blue.")
    tab.settle()
    tab.press("Ask again")
    wait_until(lambda: len(app.provider.requests) == 6)
    assert sorted(seen.model for seen in app.provider.requests[3:]) == [FIRST, SECOND, THIRD]
    expect(tab.page.get_by_role("combobox", name="History")).to_have_value(re.compile("^2 · "))


def test_a_late_completion_is_totalled_but_never_replaces_a_newer_one(app, tab):
    gate = threading.Event()

    def script(seen):
        if seen.prompt.endswith("Slow"):
            gate.wait(120)
            return "Stale words"
        return "Fresh words"

    app.provider.script = script
    tab.open("autocomplete")
    tab.choose("Models", FIRST)
    box = tab.page.get_by_label("Your text")
    box.fill("Slow")
    wait_until(lambda: len(app.provider.requests) == 2)
    box.fill("Quick")
    predicted = f"{FIRST} + prediction"
    expect(tab.card(predicted)).to_contain_text("Fresh words")
    gate.set()
    row = tab.page.get_by_role("row").filter(has_text=predicted)
    expect(row.get_by_role("cell").nth(1)).to_have_text("2")
    expect(tab.card(predicted)).to_contain_text("Fresh words")
    assert not any(b"Stale words" in frame for frame in tab.frames)
    predictions = [seen.body.get("prediction", {}).get("content", "") for seen in app.provider.requests]
    assert sorted(predictions) == ["", "", "Quick", "Slow"]

    tab.card(predicted).get_by_role("radio", name="Right").click()
    expect(row.get_by_role("cell").last).to_have_text("100% of 1")
    box.fill(" ")
    expect(tab.card(predicted)).to_have_count(0)


def test_the_cap_holds_across_pauses_in_typing(app, tab):
    app.configure(MARKSCHEME_MAX_COST=0.01)
    app.provider.script = lambda seen: Says(f"After {seen.prompt.split()[-1]}", usage={"cost": 0.005})
    tab.open("autocomplete")
    tab.choose("Models", FIRST)
    box = tab.page.get_by_label("Your text")
    box.fill("One")
    expect(tab.page.get_by_role("radio", name="Right")).to_have_count(2)
    box.fill("Two")
    tab.sees("To go on, raise MARKSCHEME_MAX_COST")
    assert len(app.provider.requests) == 2
    expect(tab.card(FIRST)).to_contain_text("Not sent")
    tab.sees("Over 2 pauses")
    expect(tab.page.get_by_role("row").last.get_by_role("cell").nth(2)).to_have_text("0")

    app.configure(MARKSCHEME_MAX_COST=0.02)
    box.fill("Three")
    expect(tab.card(f"{FIRST} + prediction")).to_contain_text("After Three")
    tab.sees("used up to $0.01")


def test_a_built_chain_is_attempted_by_each_technique_and_its_wrong_call_shown(app, tab):
    app.provider.script = lambda seen: worker(seen, lambda jobs: jobs if "tools" in seen.body else jobs[:1])
    tab.open("tools")
    tab.sees("Do these jobs, in this order.")
    tab.switch_to("Build")
    tab.sees("Add the calls")
    for step, name in enumerate(("weigh_crate", "ship_crate"), 1):
        tab.press(name)
        expect(tab.page.locator("code")).to_contain_text(f"{step}. ")
    tab.page.reload()
    expect(tab.page.locator("code")).to_contain_text("2. ")
    tab.choose("Models", FIRST)
    tab.settle()
    tab.press("Start")
    tab.sees("Complete")
    for technique, word in {"native": "right", "json": "wrong", "loop": "right"}.items():
        expect(tab.squares(f"{FIRST} {technique}", word)).to_have_count(1)
    missed = tab.card(f"{FIRST} json").get_by_role("row").last
    expect(missed).to_have_text(re.compile(r"2 ✕ship_crate\(.*\)no call"))
    expect(tab.card(f"{FIRST} json")).to_contain_text("Here they are:")
    expect(tab.card(f"{FIRST} loop")).to_contain_text("Result: ")

    tab.settle()  # The page is drawn once more when the run ends, and a click made meanwhile is lost.
    tab.press("Results")
    tab.page.get_by_role("tab", name="Task").click()
    expect(tab.page.get_by_test_id("stVegaLiteChart").first).to_contain_text("Accuracy by chain length")
