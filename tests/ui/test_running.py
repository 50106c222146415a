import json
import re
import threading

import pytest
from playwright.sync_api import expect

from markscheme.database import Database
from markscheme.database.batches import list_runs
from tests.support.provider import STUDENT, error, is_right, sums, total
from tests.support.web import wait_until
from tests.support.workspace import job

pytestmark = pytest.mark.xdist_group("browser")


def as_csv(count):
    return "\n".join(["question,solution", *(f"Item {n}: what is it?,{total(n)}" for n in range(count))])


def hold_after(provider, count):
    """Lets that many requests through. The rest wait for the event."""
    gate, tickets = threading.Event(), threading.Semaphore(count)

    def script(seen):
        if not tickets.acquire(blocking=False):
            gate.wait(120)

    provider.script = script
    return gate


def test_every_page_says_what_to_do_when_nothing_is_stored(app, tab, tmp_path):
    app.configure(OPENROUTER_API_KEY="", MARKSCHEME_STUDENT_MODEL="")
    tab.open()
    tab.sees("There is no OpenRouter key")
    advice = {
        "Live": "No run to watch yet",
        "Results": "No results yet",
        "Answers": "No answers yet",
        "Review": "Nothing to review yet",
        "Thoughts": "Nothing asked yet",
        "Tools": "No chain attempted yet",
        "Autocomplete": "Nothing typed yet",
    }
    for title, words in advice.items():
        tab.go_to(title)
        tab.sees(words)
    tab.sees("local:HuggingFaceTB/SmolLM2-360M-Instruct")
    assert list(tmp_path.iterdir()) == []


def test_an_uploaded_file_is_run_once_through_a_double_click_a_reload_a_stop_and_a_resume(app, tab):
    gate = hold_after(app.provider, 4)
    tab.open()
    tab.upload({"my sums.csv": as_csv(30)})
    tab.sees("30 questions in 1 file")
    tab.choose("Students", STUDENT)
    tab.page.get_by_text("Prompts", exact=True).click()
    tab.fill("Student prompt", "Be brief. {{ question }}", "Control+Enter")
    tab.fill("Spending cap, in dollars", "0,50")
    tab.sees("“Spending cap, in dollars” is 0,50")
    expect(tab.button("Start the run")).to_be_disabled()
    tab.fill("Spending cap, in dollars", "4")
    tab.sees("It stops at the cap of $4.00")
    tab.page.reload()
    tab.sees("It stops at the cap of $4.00")
    tab.sees("30 questions in 1 file")
    expect(tab.page.get_by_role("row").filter(has_text=STUDENT)).to_contain_text(
        re.compile(r"student30\$0\.98")
    )
    assert app.provider.requests == []

    form = tab.page.url
    tab.button("Start the run").dblclick()
    expect(tab.squares(STUDENT, "(right|wrong)")).to_have_count(4)
    tab.page.goto(form)
    tab.sees(f"A run is going: {STUDENT}")
    tab.sees("Run 1 has these settings, and is running now")
    expect(tab.button("Start the run")).to_have_count(0)
    tab.press("Watch it")
    expect(tab.page.get_by_label("Batch", exact=True)).to_have_value(re.compile("Run 1 · running"))
    expect(tab.squares(STUDENT, "not answered")).to_have_count(26)
    tab.press("Stop")
    wait_until(
        lambda: any("then stopping" in log.read_text("utf-8") for log in app.folder.rglob("logs/*.log"))
    )
    gate.set()
    tab.sees("Stopped, with work owed")
    assert app.provider.sold < 30

    tab.go_to("Run")
    tab.press("Resume run 1")
    tab.sees("Complete")
    right = sum(is_right(STUDENT, number) for number in range(30))
    expect(tab.squares(STUDENT, "right")).to_have_count(right)
    expect(tab.squares(STUDENT, "wrong")).to_have_count(30 - right)
    tab.sees("Latest answers")
    assert (app.provider.sold, app.provider.sold_again) == (30, 0)
    assert all(seen.prompt.startswith("Be brief. Item") for seen in app.provider.requests)
    with Database(app.db) as db:
        assert [run.batch.cap_nano for run in list_runs(db)] == [4 * 10**9]


def test_a_bad_file_or_model_cannot_be_started_until_it_is_corrected(app, tab):
    name = "![x](x.png) <img src=x> *a*.csv"
    tab.open()
    tab.upload({name: "question,solution\nItem 1: what?,\n"})
    alert = tab.page.get_by_test_id("stAlertContentError")
    expect(alert).to_contain_text(name)
    expect(alert).to_contain_text("solution")
    expect(alert.locator("img, a, em")).to_have_count(0)
    expect(alert).not_to_contain_text(re.compile("uploads|--"))
    expect(tab.button("Start the run")).to_be_disabled()

    tab.upload({name: as_csv(2)})
    tab.sees("2 questions in 1 file")
    tab.page.get_by_text("Save or open an experiment file").click()
    with tab.page.expect_download() as saved:
        tab.press("Save")
    tab.press("Clear the form")
    expect(tab.page.get_by_text("2 questions in 1 file")).to_have_count(0)
    zipped = {"name": "study.zip", "mimeType": "application/zip", "buffer": saved.value.path().read_bytes()}
    tab.page.locator("input[type=file]").last.set_input_files(zipped)
    tab.sees("2 questions in 1 file")

    box = tab.page.get_by_test_id("stMultiSelect").filter(has_text="Students").get_by_role("combobox")
    box.fill("zzz/unheard-of")
    tab.page.get_by_role("option").filter(has_text="zzz/unheard-of").click()
    tab.page.keyboard.press("Escape")
    expect(alert).to_contain_text("has no model zzz/unheard-of")
    expect(tab.button("Start the run")).to_be_disabled()


def test_a_run_that_is_refused_by_its_own_process_or_its_provider_says_why(app, tab):
    app.configure(OPENROUTER_API_KEY="", MARKSCHEME_STUDENT_MODEL=STUDENT)
    tab.open()
    tab.press("Start the run")
    tab.sees(f"The run could not go on. {STUDENT} needs a key")

    app.configure(MARKSCHEME_STUDENT_MODEL=STUDENT)
    app.provider.script = lambda seen: error(429, "Too busy", {"Retry-After": "50"})
    tab.go_to("Run")
    tab.press("Start the run")
    tab.sees(re.compile("attempt 1: .*Too busy"))
    tab.press("Stop")
    tab.sees("Stopped on request")


@pytest.mark.both_databases
def test_a_run_from_a_terminal_appears_and_fills_in(app, tab):
    (app.folder / "sums.json").write_text(json.dumps(sums(6)), encoding="utf-8")
    gate = hold_after(app.provider, 3)
    tab.open("live")
    process = app.start(
        "markscheme", *job(student="test/student-100,test/student-0", judges=(), data="sums.json")
    )
    tab.sees(re.compile("^Running$"))
    expect(tab.page.get_by_role("button", name=re.compile(": not answered"))).to_have_count(9)
    gate.set()
    tab.sees("Complete")
    assert process.wait() == 0
    expect(tab.page.get_by_role("group", name="test/student-100")).to_contain_text("Perfect")
    expect(tab.squares("test/student-0", "wrong")).to_have_count(6)


def test_the_page_says_what_is_sent_and_has_the_controls_that_a_refusal_names(app, tab):
    tab.open()
    tab.upload(
        {"hens.csv": "id,note,question,x,y,answer\n1,Ida has four.,How many hens?,3,4,B\n2,,Why?,3,#N/A,A"}
    )
    tab.sees("no options would be sent")
    tab.page.get_by_text("Columns, and how many").click()
    tab.fill("Options columns", "x,y")
    tab.sees("use “Leave out rows that cannot be read”")
    tab.page.get_by_text("Leave out rows that cannot be read", exact=True).click()
    tab.sees("row 3: was left out")
    tab.fill("More context columns", "note")
    for role, columns in {"Context": "note", "Options": "x, y", "Not sent": "id"}.items():
        expect(tab.page.get_by_role("row").filter(has_text=role)).to_have_text(role + columns)
