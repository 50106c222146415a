import contextlib

import pytest

from markscheme.analysis.comparison import compare_runs
from markscheme.analysis.tables import Analysis
from markscheme.database.batches import list_runs
from markscheme.features.chains.generator import generate_suite
from markscheme.reports import charts
from tests.support.chains import worker
from tests.support.provider import KEY, Says, is_right, sums
from tests.support.workspace import job

GOOD, WEAK = "test/student-90", "test/student-30"
HOSTILE = "</text></svg><script>document.title='owned'</script><img src=x> {{ 7*7 }} [x](y) '\"\\"


@pytest.fixture
def open_report(workspace, browser):
    """Opens reports/report.html in an offline Chromium. Gives the page, and whatever else it asked for."""
    with contextlib.closing(browser.new_context(offline=True)) as context:

        def opened(width=1100):
            page = context.new_page()
            page.set_viewport_size({"width": width, "height": 800})
            address, events = (workspace.folder / "reports/report.html").as_uri(), []
            page.on("request", lambda request: request.url == address or events.append(request.url))
            page.on("console", lambda message: events.append(message.text))
            page.goto(address)
            return page, events

        yield opened


def written(workspace, name="summary.md"):
    return (workspace.folder / "reports" / name).read_text(encoding="utf-8")


def test_the_page_is_whole_offline_and_other_peoples_text_stays_text(workspace, open_report):
    questions = sums(20)
    for number, question in enumerate(questions):
        question["question"] += " " + HOSTILE
        question["metadata"]["topic"] = ("<b>x</b>", "constructor", HOSTILE + "a" * 300)[number % 3]
    workspace.questions(questions)
    workspace.write("prompt.md", "</pre><script>document.title='owned'</script> {{ question }}")
    more = ("--label", HOSTILE + "w" * 200, "--student-prompt", "prompt.md")
    workspace.run(*job(*more, student=f"{GOOD},{WEAK}", data=workspace.folder / "data"))
    verdict = workspace.run("report", "--title", "<i>Ours</i>").out.splitlines()[0]

    page, events = open_report()
    assert (page.title(), events) == ("<i>Ours</i>", [])
    assert page.locator("script, img, b, i, link, iframe").count() == 0
    assert page.locator(".verdict strong").inner_text() == verdict
    assert page.locator("figure > svg").count() == 4
    assert "<b>x</b> (7)" in page.locator("svg text").all_text_contents()
    assert {"Judge report card", "Settings"} <= set(page.locator("h3").all_inner_texts())
    assert open_report(width=380)[0].evaluate("document.documentElement.scrollWidth") <= 380
    for text in (written(workspace), written(workspace, "report.html")):
        assert not any(private in text for private in (KEY, str(workspace.folder), workspace.provider.url))
    assert "<script" not in written(workspace).replace("\\<", "")


def test_charts_hold_the_true_figures(workspace):
    workspace.questions(20)
    workspace.run(*job(student=f"{WEAK},{GOOD}", judges=()))
    with workspace.database() as db:
        comparison = compare_runs(Analysis.of(db, list_runs(db)))
        cells, points = (
            charts.heat_map(comparison).data["values"],
            charts.score_against_cost(comparison).data["values"],
        )

    def accuracy(student, numbers):
        return sum(is_right(student, number) for number in numbers) / len(numbers)

    assert {(cell["group"], cell["place"]): cell["figure"] for cell in cells} == {
        (f"{topic} (10)", place): f"{accuracy(student, range(first, 20, 2)):.1%}"
        for first, topic in enumerate(("Even", "Odd"))
        for place, student in enumerate((GOOD, WEAK))
    }
    assert [point["score"] for point in points] == [accuracy(student, range(20)) for student in (GOOD, WEAK)]
    assert sum(point["x"] for point in points) * 20 / 1000 == pytest.approx(workspace.provider.spent)


@pytest.mark.parametrize(("usage", "has_cost_chart"), [({}, False), ({"cost": 0}, True)])
def test_unknown_costs_are_not_drawn_as_free(workspace, usage, has_cost_chart):
    provider = workspace.provider
    provider.catalogue = {name: {"id": name} for name in (GOOD, WEAK)}
    provider.script = lambda seen: Says(provider.usual(seen), reports_cost=False, usage=usage)
    workspace.questions(4)
    workspace.run(*job(student=f"{GOOD},{WEAK}", judges=()))
    workspace.run("report")

    assert ("Per 1,000 answers (US$)" in written(workspace, "report.html")) == has_cost_chart
    assert ("| unknown |" in written(workspace)) != has_cost_chart
    assert "Judge report card" not in written(workspace)


def test_a_tool_call_suite_brings_its_own_charts_and_tables(workspace):
    workspace.provider.script = worker
    workspace.write("chains.json", generate_suite((2, 4), 2))
    workspace.run("run", "--data-dir", "chains.json", "--student-model", GOOD)

    assert "cannot be told apart" in workspace.run("report")
    task = written(workspace, "report.html").split("The task in detail")[1].split("</section>")[0]
    assert "Accuracy by chain length" in task
    assert "<table>" in task


def test_a_folder_of_unlike_runs_is_reported_in_groups(workspace):
    workspace.questions(6)
    workspace.run(*job(student=f"{GOOD},{WEAK}", judges=["test/kind"]))
    workspace.run(*job(judges=["test/harsh"]))
    workspace.run(*job("--limit", 1, judges=()))
    workspace.write("benchmarking/foreign/settings.json", {"run": 1, "started_at": "2020-01-01T00:00:00Z"})
    workspace.write("benchmarking/broken/settings.json", "[")

    said = workspace.run("report", "benchmarking")
    headings = [line for line in written(workspace).splitlines() if line.startswith("# Run")]
    assert headings == ["# Run 4", "# Run 3", "# Runs 1, 2"]
    assert "broken" in said.err and "foreign" in said.err

    workspace.run("report")
    assert "1 run of 1 question" in written(workspace)
    assert "--limit 1" in written(workspace)
    assert "share no judge" in workspace.run("report", 1, 3, status=2)
    assert "Give --db" in workspace.run("report", "benchmarking/foreign", status=2)
    assert "holds no run" in workspace.run("report", "data", status=2)
    assert "Cannot write" in workspace.run("report", "--output", "data/questions.json", status=2)
