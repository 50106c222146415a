"""What `analyze` says of runs made through the real pipeline, against figures worked out here."""

from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest
from scipy.stats import ttest_1samp

from markscheme.analysis.tables import Analysis, table_names
from markscheme.reports.overview import SCREEN_LINES, section_names
from tests.support.provider import STUDENT, error, grade, is_right, sums, total
from tests.support.workspace import assert_true_figures, job


def test_gaps_in_a_lenient_judges_grades_do_not_lower_the_mean(workspace, provider):
    def script(seen):
        if seen.model == "test/kind" and seen.number % 2:
            return "No grade today."
        return (
            None if seen.model == STUDENT else grade(*[seen.number % 5 + 4 * (seen.model == "test/kind")] * 3)
        )

    provider.script = script
    workspace.questions(10)
    said = workspace.run(*job(), status=1)
    assert workspace.summary()["overall"] == pytest.approx(4)  # Skipping the gaps would give 3.
    assert "15/20" in said and "5 grades failed" in said


def test_repeats_and_judges_do_not_narrow_the_interval(workspace):
    workspace.questions(10)
    workspace.run(*job("--repeats", 3))
    row = workspace.summary()
    by_question = [8 if is_right(STUDENT, number) else 3.5 for number in range(10)]
    low, high = ttest_1samp(by_question, 0).confidence_interval()
    assert (row["answered"], row["overall_low"], row["overall_high"]) == pytest.approx((30, low, high))


def test_pass_at_k_counts_any_right_and_pass_all_k_all_right(workspace, provider):
    tries = Counter()

    def script(seen):
        tries[seen.number] += 1
        return f"\\boxed{{{total(seen.number) + (tries[seen.number] > seen.number)}}}"

    provider.script = script  # Question n is right on n of its 3 tries.
    workspace.questions(4)
    workspace.run(*job("--repeats", 3, "--parallel-answers", 1, judges=[]))
    row = workspace.summary()
    assert (row["accuracy"], row["pass_at_k"], row["pass_all_k"]) == pytest.approx((0.5, 0.75, 0.25))


def test_a_failed_answer_is_no_score_and_cost_per_correct_leaves_out_the_judges(workspace, provider):
    provider.script = lambda seen: error(500) if seen.number == 3 else None
    workspace.questions(10)
    workspace.run(*job("--retries", 0), status=1)
    row, answered = workspace.summary(), [number for number in range(10) if number != 3]
    assert_true_figures(row, answered)
    right = sum(is_right(STUDENT, number) for number in answered)
    assert row["cost_per_correct_usd"] == pytest.approx(row["student_cost_usd"] / right)
    assert row["student_cost_usd"] < row["cost_usd"] == pytest.approx(provider.spent)


def test_each_group_has_the_figures_of_its_own_questions(workspace):
    workspace.questions(12)
    workspace.run(*job())
    tables = workspace.export()
    groups = {"Even": range(0, 12, 2), "Odd": range(1, 12, 2), "hard": range(0, 12, 3)}
    groups["easy"] = [number for number in range(12) if number % 3]
    for key in ("topic", "difficulty"):
        for row in tables[f"by_{key}"]:
            assert_true_figures(row, groups.pop(row[key]))
    assert not groups


def test_questions_with_no_reference_are_reported_apart(workspace):
    workspace.questions([*sums(6), *({"question": each["question"]} for each in sums(3, 6))])
    said = workspace.run(*job("--missing-solutions", "judge"))
    row = workspace.summary()
    assert row["overall"] == pytest.approx(fmean(8 if is_right(STUDENT, n) else 3.5 for n in range(6)))
    assert row["overall_unreferenced"] == pytest.approx(3.5)
    assert "3 questions with no reference scored 3.50" in said


def test_runs_on_other_questions_or_with_other_judges_are_flagged(workspace):
    workspace.questions(4)
    workspace.run(*job())
    workspace.run(*job("--seed", 9, student="test/student-30"))
    assert "different questions or judges" not in workspace.run("analyze")
    workspace.run(*job("--limit", 3))
    workspace.run(*job(judges=["test/kind"]))
    assert "only within a group: 1, 2 | 3 | 4" in workspace.run("analyze")


@pytest.mark.parametrize("students", [1, 8])
def test_the_default_output_fits_one_screen_and_names_the_rest(workspace, students):
    workspace.questions(6)
    workspace.run(*job(student=",".join(f"test/student-{10 * n}" for n in range(1, students + 1))))
    lines = workspace.run("analyze").out.splitlines()
    assert len(lines) <= SCREEN_LINES and max(map(len, lines)) <= 100
    assert "Judge report card" in lines
    left_out = lines[-1].split()[2].strip(",")
    assert set(left_out.split(",")) < set(section_names())
    assert "Suspect references" in workspace.run("analyze", "--by", left_out)


def test_the_manual_names_every_exported_column():
    manual = (Path(__file__).parents[2] / "docs" / "reading-results.md").read_text(encoding="utf-8")
    for table in table_names():
        columns = Analysis(None, [], []).columns(table)
        stems = {column.removesuffix("_low").removesuffix("_high") for column in columns}
        assert [name for name in (f"{table}.csv", *stems) if f"`{name}`" not in manual] == []
