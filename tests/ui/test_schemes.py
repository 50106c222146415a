import json

import pytest
from playwright.sync_api import expect

from tests.support.schemes import examiner

pytestmark = pytest.mark.xdist_group("browser")


def test_the_pages_show_marks_as_marks_and_a_review_takes_them(app, tab):
    scheme = "[1] alpha\n[1] beta\n[2] gamma"
    rows = [{"question": "Why?", "mark scheme": scheme, "pupil": "Pupil A", "response": "alpha gamma"}]
    (app.folder / "class.json").write_text(json.dumps(rows), encoding="utf-8")
    app.provider.script = examiner
    app.run("run", "--answers", "class.json", "--marking", "scheme", "--evaluator-models", "test/kind")
    tab.open("results")
    tab.sees("Pupil A scores 75.0%")
    tab.page.get_by_role("tab", name="Marks").click()
    tab.sees("Mark book")
    tab.sees("2. beta")
    tab.go_to("Live")
    tab.sees("3 of 4")
    tab.squares("Pupil A", "part marks").click()
    tab.sees("Mark scheme, out of 4")
    tab.sees("Part marks")
    expect(tab.page.locator("mark")).to_have_text(["alpha", "gamma"])
    tab.page.get_by_text("Overrule a point").click()
    tab.press("Give 0")
    tab.sees("3 of 4, overruled to 2")
    tab.sees("A person's mark. The judge gave 1.")
    expect(tab.page.locator("mark")).to_have_text(["gamma"])
    tab.press("Take back")
    expect(tab.page.locator("mark")).to_have_text(["alpha", "gamma"])
    tab.go_to("Review")
    tab.fill("Marks, out of 4", "2")
    tab.sees("The sample is marked")
    tab.press("Back")
    tab.sees("Your mark: 2 of 4")
