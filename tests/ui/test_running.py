import re
import shlex
import threading

import pytest
from playwright.sync_api import expect

from markscheme.database import Database
from markscheme.database.batches import list_runs
from tests.support.provider import JUDGES, STUDENT, Says, error, is_right, sums, total
from tests.support.schemes import examiner
from tests.support.web import wait_until
from tests.support.workspace import job

pytestmark = pytest.mark.xdist_group("browser")

CAP = "Spending cap, in dollars"


def as_csv(count):
    return "\n".join(["question,solution", *(f"Item {n}: what is it?,{total(n)}" for n in range(count))])


def upload_questions(tab, files):
    tab.switch_to("Upload files")
    tab.upload("Question files", files)


def plans(app):
    with Database(app.db) as db:
        return [
            (run.label, run.student, run.task, run.evaluators, run.batch.fingerprint, run.batch.cap_nano)
            for run in list_runs(db)
        ]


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


def test_an_uploaded_file_is_run_once_through_a_double_click_a_reopened_tab_a_stop_and_a_resume(app, tab):
    gate = hold_after(app.provider, 4)
    tab.open()
    upload_questions(tab, {"my sums.csv": as_csv(30)})
    tab.sees("30 questions in 1 file")
    tab.choose("Students", STUDENT)
    tab.unfold("Prompts")
    tab.fill("Student prompt", "Be brief. {{ question }}", "Control+Enter")
    tab.fill(CAP, "0,50")
    tab.sees(f"“{CAP}” is 0,50")
    expect(tab.button("Start the run")).to_be_disabled()
    tab.fill(CAP, "4")
    tab.reload()
    tab.sees("It stops at the cap of $4.00", "30 questions in 1 file")
    expect(tab.row(STUDENT)).to_contain_text(re.compile(r"student30\$0\.98"))
    assert app.provider.requests == []

    form = tab.page.url.removeprefix(f"{app.url}/")
    tab.button("Start the run").dblclick()
    expect(tab.squares(STUDENT, "not answered")).to_have_count(26)
    tab.open(form)
    tab.sees(f"A run is going: {STUDENT}", "Run 1 has these settings, and is running now")
    expect(tab.button("Start the run")).to_have_count(0)
    tab.press("Watch it")
    expect(tab.page.get_by_label("Batch", exact=True)).to_have_value(re.compile("Run 1 · running"))
    tab.press("Stop")
    wait_until(
        lambda: any("then stopping" in log.read_text("utf-8") for log in app.folder.rglob("logs/*.log"))
    )
    gate.set()
    tab.sees("Stopped, with work owed")
    assert app.provider.sold < 30

    tab.go_to("Run")
    tab.press("Resume run 1")
    tab.sees("Complete", "Latest answers")
    right = sum(is_right(STUDENT, number) for number in range(30))
    expect(tab.squares(STUDENT, "right")).to_have_count(right)
    expect(tab.squares(STUDENT, "wrong")).to_have_count(30 - right)
    assert (app.provider.sold, app.provider.sold_again) == (30, 0)
    assert all(seen.prompt.startswith("Be brief. Item") for seen in app.provider.requests)
    assert [plan[-1] for plan in plans(app)] == [4 * 10**9]


def test_a_bad_file_or_model_cannot_be_started_until_it_is_corrected(app, tab):
    name = "![x](x.png) <img src=x> *a*.csv"
    tab.open()
    upload_questions(tab, {name: "question,solution\nItem 1: what?,\n"})
    alert = tab.page.get_by_test_id("stAlertContentError")
    expect(alert).to_contain_text(name)
    expect(alert).to_contain_text("solution")
    expect(alert.locator("img, a, em")).to_have_count(0)
    expect(alert).not_to_contain_text(re.compile("uploads|--"))
    expect(tab.button("Start the run")).to_be_disabled()

    hens = "id,note,question,x,y,answer\n1,Ida has four.,How many hens?,3,4,B\n2,,Why?,3,#N/A,A"
    tab.upload("Question files", {name: hens})
    tab.sees("no options would be sent")
    tab.unfold("Columns, and how many")
    tab.fill("Options columns", "x,y")
    tab.sees("use “Leave out rows that cannot be read”")
    tab.tick("Leave out rows that cannot be read")
    tab.sees("row 3: was left out")
    tab.fill("More context columns", "note")
    for role, columns in {"Context": "note", "Options": "x, y", "Not sent": "id"}.items():
        expect(tab.row(role)).to_have_text(role + columns)

    tab.unfold("Save or open an experiment file")
    saved = tab.download("Save")
    tab.press("Clear the form")
    expect(tab.text("1 question in 1 file")).to_have_count(0)
    tab.upload("Open a saved zip", {"study.zip": saved})
    tab.sees("1 question in 1 file")

    tab.choose("Students", "zzz/unheard-of")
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
    tab.sees(re.compile(r"attempt \d+: .*Too busy"))
    tab.press("Stop")
    tab.sees("Stopped on request")

    app.provider.script = lambda seen: error(401, "No such key")
    tab.press("Resume")
    tab.sees("OPENROUTER_API_KEY, read from the file .env")


@pytest.mark.both_databases
def test_a_run_from_a_terminal_is_announced_and_once_killed_can_be_resumed(app, terminal, tab):
    gate = hold_after(app.provider, 3)
    tab.open("thoughts")
    students, data = "test/student-100,test/student-0", terminal.write("sums.json", sums(6))
    process = app.start("markscheme", *job(student=students, judges=(), data=data))
    tab.click(tab.page.get_by_role("button", name="2 runs are going"))
    tab.sees(re.compile("^Running$"))
    expect(tab.page.get_by_role("button", name=re.compile(": not answered"))).to_have_count(9)
    process.kill()
    tab.sees("Stopped, with work owed", "it was killed")
    gate.set()
    tab.press("Resume")
    tab.sees("Complete")
    expect(tab.page.get_by_role("group", name="test/student-100")).to_contain_text("Perfect")
    expect(tab.squares("test/student-0", "wrong")).to_have_count(6)


def test_the_page_plans_as_a_command_does_and_a_pilots_broken_judge_is_replaced(app, terminal, tab):
    kind, harsh = JUDGES
    terminal.write("own.json", sums(4))
    terminal.write("brief.md", "Briefly: {{ question }}")
    standing = 'data_dir = "own.json"\nstudent_prompt = ["brief.md", "prose"]\nmax_cost = 3'
    terminal.write("markscheme.toml", f"[defaults]\n{standing}")
    app.configure(MARKSCHEME_STUDENT_MODEL=STUDENT, MARKSCHEME_EVALUATOR_MODELS=kind)
    app.provider.script = lambda seen: Says("Hmm.") if seen.model == kind else None
    tab.open()
    tab.sees("The judges score correctness, completeness, clarity")
    tab.unfold("Stopping early")
    tab.fill("Questions in a pilot", "1")
    expect(tab.button("Start the run")).to_be_disabled()
    tab.fill("Questions in a pilot", "2")
    command = shlex.split(tab.page.locator("code").filter(has_text="markscheme run").text_content())
    assert command[-1].startswith("--db=")
    tab.press("Start the run")
    tab.sees("Stopped, with work owed", "4 failures")

    tab.tick("Change the judges, the cap or a limit")
    tab.choose("Judges", harsh)
    planned = plans(app)
    tab.press("Resume")
    tab.sees("Pilot finished", "Estimate for all 4 questions, from 2")
    assert [len(app.provider.asked(name)) for name in (STUDENT, harsh)] == [4, 4]

    tab.go_to("Run")
    tab.sees("This run buys its own")
    tab.tick("Reuse stored answers and grades")
    tab.sees(re.compile(r"Reusing \d stored answers"))

    terminal.run("run", "--pilot", 2, status=1)
    terminal.run(*command[1:-1], status=1)  # Its database is this one, without the password.
    assert plans(app)[2:] == planned * 2


def test_a_class_is_uploaded_marked_by_scheme_overruled_and_reviewed(app, tab):
    app.provider.script = examiner
    tab.open()
    tab.switch_to("Recorded")
    work = 'question,mark scheme,pupil,response\nWhy?,"[1] alpha\n[1] beta\n[2] gamma",Pupil A,alpha gamma'
    tab.upload("Answers that you already hold", {"class.csv": work})
    expect(tab.row("Given by")).to_contain_text("pupil")
    tab.choose("Judges", "test/kind")
    tab.unfold("Marking")
    tab.select("Mark by", "Each question's scheme")
    tab.press("Start the run")
    tab.sees("Complete", "3 of 4")
    assert [seen.model for seen in app.provider.requests] == ["test/kind"]

    tab.click(tab.squares("Pupil A", "part marks"))
    tab.sees("Part marks")
    expect(tab.page.locator("mark")).to_have_text(["alpha", "gamma"])
    tab.tick("Overrule a point")
    tab.press("Give 0")
    tab.sees("3 of 4, overruled to 2", "A person's mark. The judge gave 1.")
    expect(tab.page.locator("mark")).to_have_text(["gamma"])
    tab.press("Take back")
    expect(tab.page.locator("mark")).to_have_text(["alpha", "gamma"])

    tab.go_to("Results")
    tab.sees("Pupil A scores 75.0%")
    tab.view("Marks")
    tab.sees("Mark book", "2. beta")

    tab.go_to("Review")
    tab.fill("Marks, out of 4", "2")
    tab.sees("The sample is marked")
    tab.press("Back")
    tab.sees("Your mark: 2 of 4")


def test_a_declared_service_can_be_run_but_a_function_only_watched(app, terminal, tab):
    service = f"""
        [students.bot]
        url = "{app.provider.url}/chat/completions"
        body = {{ model = "test/student-100", messages = [{{ content = "{{{{ question }}}}" }}] }}
        answer = "choices.0.message.content"
        [defaults]
        data_dir = "two.json"
    """
    terminal.write("markscheme.toml", service)
    terminal.write("broken.py", "def answer(question):\n    raise OSError('Out of order')")
    function = "python:broken.py:answer"
    data = terminal.write("two.json", sums(2))
    terminal.run(*job("--retries", 0, student=function, judges=(), data=data), status=1)
    tab.open("live")
    tab.sees("Out of order", "resume it in a terminal")
    expect(tab.button("Resume")).to_have_count(0)

    tab.go_to("Run")
    tab.choose("Students", function)
    tab.sees("runs code, which the web app never does")
    expect(tab.button("Start the run")).to_be_disabled()
    tab.choose("Students", "bot")
    tab.press("Start the run")
    tab.sees("Complete")
    expect(tab.squares("bot", "right")).to_have_count(2)
