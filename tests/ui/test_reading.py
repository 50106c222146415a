import csv
import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from markscheme.analysis.tables import Analysis
from markscheme.database.batches import list_runs
from markscheme.features.review.labels import corrections
from tests.support.provider import STUDENT, Says, error, grade, is_right, sums, total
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
$\frac{WIDE}{2}$
So $\boxed{1028}$.""".replace("WIDE", "x + " * 80 + "z")
HOW_IT_IS_CLIPPED = """box => {
    while (getComputedStyle(box).overflowX == "visible") box = box.parentElement;
    return box.closest("[data-testid=stMarkdown]") && getComputedStyle(box).overflowX;
}"""
"""With "auto", the end of a wide formula can be scrolled to."""


@pytest.fixture
def filled(app, terminal):
    def script(seen):
        if (seen.model, seen.number) == (WEAK, FAILS):
            return error(400, f"This model's maximum context length is 10 tokens: {COMMAND}")
        if (seen.model, seen.number) == (WEAK, IS_CUT):
            return Says("Let me begin by", finish="length")
        if (seen.model, seen.number, seen.author) == ("test/harsh", IS_DISPUTED, "90"):
            return grade(0, 0, 0, feedback="I refuse to believe it.")
        if (seen.model, seen.number) == (STRONG, IS_MARKED_UP):
            text = MARKUP.replace("URL", app.provider.url)
            return Says(text, {"reasoning": "A private musing."})
        return None

    app.provider.script = script
    terminal.run(*job(student=f"{STRONG},{WEAK}", data=terminal.write("twenty.json", sums(COUNT))))
    return terminal


@pytest.mark.on_postgres
def test_results_give_the_terminals_decision_its_charts_and_its_files(filled, tab):
    compared = json.loads(filled.run("compare", "--json").out)
    tab.open("results")
    verdict = tab.page.locator(".ms-verdict")
    assert compared["decision"].startswith(f"{verdict.inner_text()} ")
    expect(tab.page.get_by_test_id("stVegaLiteChart").filter(has_text=f"1. {STRONG}")).to_have_count(3)

    with zipfile.ZipFile(io.BytesIO(tab.download("CSV files"))) as archive:
        summary = list(csv.DictReader(io.StringIO(archive.read("summary.csv").decode("utf-8-sig"))))
        assert {"answers.csv", "costs.csv", "leaderboard.csv", "gaps.csv"} < {*archive.namelist()}
    assert float(summary[0]["accuracy"]) == sum(is_right(STRONG, n) for n in range(COUNT)) / COUNT
    assert compared["verdict"] in tab.download("HTML report").decode()

    views = {
        "Strengths": "Even (10)",
        "Gaps": "Holm p",
        "Judges": "Judge report card",
        "All figures": "Tokens out",
    }
    for view, words in views.items():
        tab.view(view)
        tab.sees(words)

    tab.select("Rank by", "By accuracy")
    tab.button("Aim").click()
    tab.fill("Good enough", "60%")
    decided = json.loads(filled.run("compare", "--json", "--by", "accuracy", "--good-enough", "60%").out)
    expect(tab.page).to_have_url(re.compile("good_enough=60"))
    tab.reload()
    tab.sees("Tokens out")
    assert decided["decision"].startswith(verdict.text_content()) and decided != compared


def test_a_race_is_replayed_and_a_square_opens_its_question_and_each_filter_finds_its_own(filled, tab):
    paced = (
        "UPDATE student_answers SET latency_seconds = CASE WHEN position < 2 * run_id THEN 0.2 ELSE 3600 END"
    )
    with filled.database() as db:
        db.transact(lambda connection: connection.exec_driver_sql(paced))
    tab.open("live")
    tab.button("Replay the race").click()
    expect(tab.squares(STRONG, "not answered")).to_have_count(COUNT - 2)
    expect(tab.squares(WEAK, "not answered")).to_have_count(COUNT - 4)
    tab.button("Skip to the end").click()
    expect(tab.squares(STRONG, "right")).to_have_count(sum(is_right(STRONG, n) for n in range(COUNT)))

    tab.click(tab.squares(WEAK, "failed"))
    tab.sees(f"Item {FAILS}: what is")
    expect(tab.card(WEAK)).to_contain_text("maximum context length")
    assert COMMAND in tab.card(WEAK).get_by_test_id("stAlert").text_content()
    for words in ("✓ Right", "test/kind correctness 10", "test/harsh correctness 8", "Checked."):
        expect(tab.card(STRONG)).to_contain_text(words)
    expect(tab.card(STRONG).locator(".katex")).to_contain_text("1007")

    for name, number in {"Cut off": IS_CUT, "Failed": FAILS, "Judges disagree": IS_DISPUTED}.items():
        tab.switch_to(name)
        tab.sees(f"Item {number}: what is")
    tab.sees("I refuse to believe it.")
    tab.switch_to("Wrong")
    wrong = {n for n in range(COUNT) if not is_right(WEAK, n) and n != FAILS} | {IS_CUT}
    tab.sees(f"1 of {len(wrong)} ·")
    tab.press("Next")
    tab.sees(f"2 of {len(wrong)} ·")
    tab.reload()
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
    assert card.locator(".katex-html").get_by_text("z", exact=True).evaluate(HOW_IT_IS_CLIPPED) == "auto"
    tab.unfold("Reasoning")
    tab.sees("A private musing.")
    tab.tick("Plain text")
    expect(card.locator("code").filter(has_text="picture")).to_have_text(
        MARKUP.replace("URL", filled.provider.url)
    )


def test_review_is_blind_takes_keys_and_twenty_marks_correct_three_runs(terminal, tab):
    students = [STRONG, "test/student-80", "test/student-100"]
    terminal.run(
        *job(student=",".join(students), judges=["test/kind"], data=terminal.write("ten.json", sums(10)))
    )
    keyboard = tab.page.keyboard
    tab.open("review")
    tab.fill("Answers from each run", "7")
    tab.sees("0 of 21 answers marked")
    tab.page.wait_for_function("() => Boolean(window.onReviewKey)")
    with tab.redrawn():
        keyboard.down("n")  # The box still has the focus.
    tab.sees("Mark at least 17 more here.")
    for _ in range(5):
        keyboard.down("n")
    keyboard.up("n")
    tab.tick("Show the corrected score so far")
    expect(tab.row("test/").locator("td").nth(1)).to_have_text("1")
    tab.tick("Show the corrected score so far")
    for done in range(1, 20):
        tab.sees(f"{done} of 21 answers marked")
        shown = tab.page.get_by_test_id("stMarkdown").all_inner_texts()
        assert not re.search(r"test/|Checked\.|✓|✕", " ".join(shown))
        with tab.redrawn():
            keyboard.press("n") if done % 9 else tab.button("Wrong").click()
    tab.press("Back")
    tab.sees("Your mark: Wrong")
    tab.press("Right")
    tab.tick("Show the corrected score so far")
    with terminal.database() as db:
        found = corrections(db, Analysis.of(db, list_runs(db)).results)
    assert sorted(correction.sampled for correction in found) == [6, 7, 7]
    for student, correction in zip(students, found, strict=True):
        expect(tab.row(student).locator("td").last).to_contain_text(f"{correction.corrected.value:.1%}")
        assert correction.corrected.value < correction.uncorrected.value - 0.4


def test_repeats_own_ids_a_conversation_and_a_programs_attempts_are_read_as_stored(app, terminal, tab):
    def run(data, replies, *more, judges=()):
        """The page moves on to the latest run at its next redraw."""
        app.provider.script = lambda seen: None if seen.model in judges else replies.pop(0)
        terminal.run(*job("--parallel-answers", 1, *more, judges=judges, data=data))

    rows = [
        {"Task ID": name, "question": f"Twice 2, {name[0]}?", "answer": "4"} for name in ("A/1", "Été/10")
    ]
    run(terminal.write("own.json", rows), [rf"\boxed{{{n}}}" for n in (4, 5, 4) * 2], "--repeats", 3)
    tab.open("answers?filter=Wrong")
    tab.sees("✕ Wrong", "Repeat 2 of 3", "1 of 2 · A/1")
    expect(tab.squares(STUDENT, "wrong")).to_have_count(2)
    tab.fill("Search", "té/10")
    tab.sees("1 of 1 · Été/10")
    tab.fill("Search", "")

    talk = terminal.write("talk.json", [{"turns": ["Name a bird.", "And a fish?"]}])
    run(talk, ["Wren", "Cod"], "--missing-solutions", "judge", judges=["test/kind"])
    tab.switch_to("All")
    turns = "Turn 1: the reply.*Wren.*Turn 2: the user.*And a fish.*Turn 2: the reply.*Cod"
    expect(tab.card(STUDENT)).to_contain_text(re.compile(turns, re.S))

    run(
        "examples/code/python.yaml",
        ["```python\ndef broken(:\n```", "```python\nmended = True\n```"],
        "--limit",
        1,
    )
    tab.go_to("Results")
    tab.view("Task")
    tab.sees("Code summary")
    tab.go_to("Answers")
    tab.sees("Attempt 1: check failed", "def broken(:", "SyntaxError", "Attempt 2", "mended = True")
    tab.sees("the first attempt failed its check")


def test_results_show_a_grids_effects_and_a_judges_preferences(app, terminal, tab):
    def script(seen):
        if seen.model == STUDENT:
            is_hot = seen.body["temperature"] > 0
            return rf"{'Hasty' if is_hot else 'Steady'}: \boxed{{{total(seen.number) + is_hot}}}"
        verdict = "A" if seen.prompt.index("Steady") < seen.prompt.index("Hasty") else "B"
        return json.dumps({"feedback": "Weighed.", "verdict": verdict})

    app.provider.script = script
    terminal.run(*job("--temperature", "0,0.7", judges=(), data=terminal.write("eight.json", sums(8))))
    terminal.run("pairwise", 1, 2, "--evaluator-models", "test/kind")
    tab.open("results")
    expect(tab.row("0 → 0.7")).to_contain_text(re.compile("[-−]100.0 points"))
    tab.view("Preferences")
    tab.sees("is preferred to", "Win rates")
