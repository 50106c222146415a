import csv
import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from markscheme.analysis.tables import Analysis
from markscheme.database import Database
from markscheme.database.batches import list_runs
from markscheme.database.copying import copy_history
from markscheme.features.review.labels import corrections
from tests.support.provider import Says, error, grade, is_right, sums
from tests.support.workspace import job

pytestmark = pytest.mark.xdist_group("browser")

STRONG, WEAK = "test/student-90", "test/student-20"
COUNT = 20
COMMAND = "markscheme run --resume --db a://b:1/c"
FAILS, IS_CUT, IS_DISPUTED, IS_MARKED_UP = 1, 2, 3, 4
# Addresses on the stand-in, which therefore knows whether any was fetched.
MARKUP = r"""![picture](URL/a.png) <img src="URL/b.png"> <script>alert(1)</script> [link](URL/c)
![by name][ref] :red[red] :material/home: :smile: a -> b, 2*3*4, $5 and $6, and `code`.

[ref]: URL/d.png

| a | b |
|---|---|
| -1 | $|x|$ |

| in | table |
|---|---|
| `a|![e](URL/e.png)` | $x|![f](URL/f.png)$ |

Not maths: $x ![g](URL/g.png)$1. $\includegraphics{URL/h.png}$

1498.

- 5
7. 2**10 - 2**8 = 768
7. again

\[ \frac{1}{7} \]
So $\boxed{1028}$."""


@pytest.fixture(scope="module")
def stored(shared_app, tmp_path_factory):
    def script(seen):
        if (seen.model, seen.number) == (WEAK, FAILS):
            return error(400, f"This model's maximum context length is 10 tokens: {COMMAND}")
        if (seen.model, seen.number) == (WEAK, IS_CUT):
            return Says("Let me begin by", finish="length")
        if (seen.model, seen.number, seen.author) == ("test/harsh", IS_DISPUTED, "90"):
            return grade(0, 0, 0, feedback="I refuse to believe it.")
        if (seen.model, seen.number) == (STRONG, IS_MARKED_UP):
            text = MARKUP.replace("URL", shared_app.provider.url)
            return Says(text, {"reasoning": "A private musing."})
        return None

    shared_app.provider.script, shared_app.provider.latency = script, 0
    path = tmp_path_factory.mktemp("stored") / "stored.db"
    (shared_app.folder / "twenty.json").write_text(json.dumps(sums(COUNT)), encoding="utf-8")
    shared_app.run(*job("--db", path, student=f"{STRONG},{WEAK}", data="twenty.json"))
    return path


@pytest.fixture
def filled(stored, app):
    copy_history(str(stored), app.db)
    return app


def download(tab, name):
    with tab.page.expect_download() as started:
        tab.press(name)
    return started.value.path().read_bytes()


@pytest.mark.on_postgres
def test_results_give_the_terminals_verdict_its_charts_and_its_files(filled, tab):
    compared = json.loads(filled.run("compare", "--json"))
    tab.open("results")
    assert compared["decision"].startswith(f"{tab.page.locator('.ms-verdict').inner_text()} ")
    expect(tab.page.get_by_test_id("stVegaLiteChart").filter(has_text=f"1. {STRONG}")).to_have_count(3)

    with zipfile.ZipFile(io.BytesIO(download(tab, "CSV files"))) as archive:
        summary = list(csv.DictReader(io.StringIO(archive.read("summary.csv").decode("utf-8-sig"))))
        assert {"answers.csv", "evaluations.csv", "costs.csv"} < {*archive.namelist()}
    assert float(summary[0]["accuracy"]) == sum(is_right(STRONG, n) for n in range(COUNT)) / COUNT
    assert compared["verdict"] in download(tab, "HTML report").decode()

    views = {
        "Strengths": "Even (10)",
        "Gaps": "Holm p",
        "Judges": "Judge report card",
        "All figures": "Tokens out",
    }
    for view, words in views.items():
        tab.page.get_by_role("tab", name=view).click()
        tab.sees(words)

    tab.page.get_by_role("combobox", name="Rank by").click()
    tab.page.get_by_role("option", name="By accuracy").click()
    tab.press("Aim")
    tab.fill("Good enough", "60%")
    decided = json.loads(filled.run("compare", "--json", "--by", "accuracy", "--good-enough", "60%"))
    expect(tab.page).to_have_url(re.compile("good_enough=60"))
    tab.page.reload()
    tab.sees("Tokens out")
    assert decided["decision"].startswith(tab.page.locator(".ms-verdict").text_content())


def test_a_square_opens_its_question_with_every_answer_and_grade(filled, tab):
    tab.open("live")
    tab.squares(WEAK, "failed").click()
    tab.sees_page("Answers")
    tab.sees(f"Item {FAILS}: what is")
    expect(tab.card(WEAK)).to_contain_text("maximum context length")
    assert COMMAND in tab.card(WEAK).get_by_test_id("stAlert").text_content()
    for words in ("✓ Right", "test/kind correctness 10", "test/harsh correctness 8", "Checked."):
        expect(tab.card(STRONG)).to_contain_text(words)
    expect(tab.card(STRONG).locator(".katex")).to_contain_text("1007")


def test_a_replay_keeps_the_recorded_pace_until_it_is_skipped(filled, tab):
    paced = (
        "UPDATE student_answers SET latency_seconds = CASE WHEN position < 2 * run_id THEN 0.2 ELSE 3600 END"
    )
    with Database(filled.db) as db:
        db.transact(lambda connection: connection.exec_driver_sql(paced))
    tab.open("live")
    tab.press("Replay the race")
    expect(tab.squares(STRONG, "not answered")).to_have_count(COUNT - 2)
    expect(tab.squares(WEAK, "not answered")).to_have_count(COUNT - 4)
    tab.press("Skip to the end")
    expect(tab.squares(STRONG, "right")).to_have_count(sum(is_right(STRONG, n) for n in range(COUNT)))


def test_each_filter_finds_its_own_questions(filled, tab):
    tab.open("answers")
    tab.sees(f"1 of {COUNT} ·")
    tab.press("Next")
    tab.sees(f"2 of {COUNT} ·")
    for name, number in {"Failed": FAILS, "Cut off": IS_CUT, "Judges disagree": IS_DISPUTED}.items():
        tab.switch_to(name)
        tab.sees(f"Item {number}: what is")
    tab.sees("I refuse to believe it.")
    tab.switch_to("Wrong")
    wrong = {n for n in range(COUNT) if not is_right(WEAK, n) and n != FAILS} | {IS_CUT}
    tab.sees(f"1 of {len(wrong)} ·")
    tab.press("Next")
    tab.sees(f"2 of {len(wrong)} ·")
    tab.page.reload()
    tab.sees(f"2 of {len(wrong)} ·")
    tab.switch_to("Suspect reference")
    tab.sees(f"1 of {sum(not is_right(STRONG, n) for n in range(COUNT))} ·")
    tab.fill("Search", "no such words")
    tab.sees("No question matches")


def test_a_models_markup_stays_text_and_its_mathematics_is_set(filled, tab):
    tab.open("answers")
    tab.fill("Search", "ALERT(1)")
    card = tab.card(STRONG)
    for words in (
        "![picture](http",
        '<img src="http',
        "<script>alert(1)</script>",
        "[link](http",
        "[ref]: http",
    ):
        expect(card).to_contain_text(words)
    expect(card).to_contain_text(":red[red] :material/home: :smile: a -> b, 2*3*4, $5 and $6, and code.")
    expect(card).to_contain_text("1498. - 5 7. 2**10 - 2**8 = 768 7. again", use_inner_text=True)
    expect(card.locator(".katex-display .mfrac")).to_have_count(1)
    expect(card.locator("table")).to_have_count(1)
    expect(card.locator("img, a, script")).to_have_count(0)
    card.get_by_text("Reasoning").click()
    tab.sees("A private musing.")
    tab.page.get_by_text("Plain text").click()
    expect(card.locator("code").filter(has_text="picture")).to_have_text(
        MARKUP.replace("URL", filled.provider.url)
    )


def test_review_is_blind_and_its_marks_correct_the_score(filled, tab):
    tab.open("review")
    tab.fill("Answers from each run", "10")
    tab.sees("0 of 20 answers marked")
    tab.settle()
    tab.page.keyboard.down("n")  # The box still has the focus.
    tab.sees("Mark at least 19 more here.")
    tab.settle()
    for _ in range(5):
        tab.page.keyboard.down("n")
    tab.page.keyboard.up("n")
    tab.page.get_by_text("Show the corrected score so far").click()
    expect(tab.page.get_by_role("row").last.get_by_role("cell").nth(1)).to_have_text("1")
    tab.page.get_by_text("Show the corrected score so far").click()
    for done in range(1, 20):
        tab.sees(f"{done} of 20 answers marked")
        tab.settle()
        shown = tab.page.get_by_test_id("stMarkdown").all_inner_texts()
        assert not re.search(r"test/|Checked\.|✓|✕", " ".join(shown))
        tab.page.keyboard.press("n") if done % 2 else tab.press("Wrong")
    tab.sees("The sample is marked")
    tab.press("Back")
    tab.sees("Your mark: Wrong")
    tab.press("Right")
    tab.sees("The sample is marked")
    with Database(filled.db) as db:
        found = corrections(db, Analysis.of(db, list_runs(db)).results)
    assert [correction.sampled for correction in found] == [10, 10]
    row = tab.page.get_by_role("row").filter(has_text=STRONG)
    expect(row.get_by_role("cell").last).to_contain_text(f"{found[0].corrected.value:.1%}")
    assert found[0].corrected.value < found[0].uncorrected.value - 0.4


def test_a_programs_attempts_are_shown_with_their_diagnostics(app, tab):
    replies = iter(["```python\ndef broken(:\n```", "```python\nmended = True\n```"])
    app.provider.script = lambda seen: next(replies)
    app.run(*job("--limit", "1", judges=(), data="examples/code/python.yaml"))
    tab.open("answers")
    for words in ("Attempt 1: check failed", "def broken(:", "SyntaxError", "Attempt 2", "mended = True"):
        tab.sees(words)
    tab.go_to("Results")
    tab.page.get_by_role("tab", name="Task").click()
    tab.sees("Code summary")
