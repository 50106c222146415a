"""A code run's rates, overall and by tier, and its attempts in the form that vera-bench records them."""

from collections.abc import Collection, Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from markscheme.analysis.breakdowns import Record
from markscheme.analysis.results import RunResults
from markscheme.analysis.statistics.means import Estimate, rate_interval
from markscheme.analysis.tables import iso_time
from markscheme.core.records import Job
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.database.job_inputs import turn_rows
from markscheme.database.questions import UNGROUPED, group_labels, questions_at

RATES = {
    "solved": "correct",
    "check_rate": "check",
    "verify_rate": "verify",
    "fix_rate": "fix",
    "run_correct_rate": "run_correct",
    "contracts_kept": "contracts_kept",
}
"""Each rate is the mean of a stored score, which is absent from the answers outside its denominator."""
Rates = Mapping[str, Estimate | None]

MARKER = "program_tests"
_COUNTS = ("verify_tier1", "verify_tier3", "tests_total", "tests_passed")


def rates(results: RunResults, among: Any = slice(None)) -> Rates:
    """`among` indexes the questions."""
    grades = next(grades for grades in results.grades if grades.evaluator.name == MARKER)
    return {rate: rate_interval(grades.of(score)[among]) for rate, score in RATES.items()}


def rates_by_tier(db: Database, results: RunResults) -> dict[int, Rates]:
    labels = np.array(group_labels(db, results.run, "tier"))
    tiers = sorted(int(label) for label in set(labels) - {UNGROUPED} if label.lstrip("-").isdecimal())
    return {tier: rates(results, labels == str(tier)) for tier in tiers}


def problem_records(db: Database, run: Run, positions: Collection[int]) -> Iterator[Record]:
    """Each finished or failed answer, with its problem's `id`, its `turns` and its `grade`, if it has one."""
    questions = questions_at(db, run.id, list(positions))
    graded = transcripts.grade_records(db, run, positions)
    grades = {(grade["position"], grade["repeat"]): grade for grade in graded if grade["evaluator"] == MARKER}
    for answer in transcripts.answer_records(db, run, positions):
        key, labels = (answer["position"], answer["repeat"]), questions[answer["position"]].metadata
        yield answer | {
            "id": labels.get("id", answer["question_id"]),
            "mode": labels.get("mode"),
            "turns": turn_rows(db, Job(run.id, *key)),
            "grade": grades.get(key, {}),
        }


def attempt_records(db: Database, run: Run, positions: Collection[int]) -> Iterator[Record]:
    """A line for each attempt, with vera-bench's fields. What is unknown is left out."""
    tool = f"markscheme {version('markscheme')}"
    for answer in problem_records(db, run, positions):
        attempts = [_attempt(turn) for turn in answer["turns"]]
        if answer["error"]:
            # A request that failed is on record, but with no verdict: it says nothing about the model.
            attempts.append({"timestamp": iso_time(answer["stored_at"]), "error_message": answer["error"]})
        elif attempts and attempts[-1]["check_pass"]:
            attempts[-1] |= _verdicts(answer["grade"])
        for number, attempt in enumerate(attempts, 1):
            record = {
                "problem_id": answer["id"],
                "model": run.student.name,
                "language": run.task["language"]["name"],
                "attempt": number,
                **attempt,
                "bench_version": tool,
                "mode": answer["mode"],
                "repeat": answer["repeat"],
                "guide_sha256": run.task.get("guide", {}).get("sha256"),
            }
            yield {name: value for name, value in record.items() if value is not None}


def _attempt(turn: Any) -> Record:
    seen, usage, seconds = turn.observation or {}, turn.reply["usage"], turn.reply["latency_seconds"]
    return {
        "check_pass": seen.get("check_pass"),
        **dict.fromkeys(_COUNTS, 0),
        "input_tokens": usage["prompt_tokens"],
        "output_tokens": usage["completion_tokens"],
        "wall_time_s": seconds and round(seconds, 2),
        "timestamp": iso_time(turn.stored_at),
        "error_message": "; ".join(seen.get("diagnostics", ())) or None,
        "vera_version": seen["version"].removeprefix("vera ") if seen.get("language") == "vera" else None,
        "sandbox": seen.get("sandbox"),
        "code": seen.get("code"),
    }


def _verdicts(grade: Record) -> Record:
    scores, detail = grade.get("scores", {}), grade.get("detail", {})
    is_flawless = scores and all(scores[name] for name in scores.keys() - {"check"})
    flags = {"verify_pass": "verify", "run_correct": "run_correct", "contracts_kept": "contracts_kept"}
    return {
        **{field: bool(scores[score]) for field, score in flags.items() if score in scores},
        **{field: detail.get(field, 0 if scores else None) for field in _COUNTS},
        "error_message": None if is_flawless else grade.get("feedback"),
    }
