"""A code run's rates, overall and by tier, and its attempts in the form that vera-bench records them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import sqlalchemy as sa

from markscheme.analysis.breakdowns import UNGROUPED, Record, group_labels
from markscheme.analysis.results import RunResults
from markscheme.analysis.statistics.means import Estimate, rate_interval
from markscheme.analysis.tables import iso_time
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.database.tables import asked, evaluations, questions, run_questions, turns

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
    in_page = (run_questions.c.run_id == run.id) & run_questions.c.position.in_(list(positions))
    listed = sa.select(run_questions.c.position, questions.c.metadata).select_from(asked).where(in_page)
    metadata = {row.position: row.metadata for row in db.read(listed)}
    graded = transcripts.grade_records(db, run, positions)
    grades = {(grade["position"], grade["repeat"]): grade for grade in graded if grade["evaluator"] == MARKER}
    conversations = _conversations(db, run, positions)
    for answer in transcripts.answer_records(db, run, positions):
        key, labels = (answer["position"], answer["repeat"]), metadata[answer["position"]]
        yield answer | {
            "id": labels.get("id", answer["question_id"]),
            "mode": labels.get("mode"),
            "turns": conversations[key],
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


def sandboxes_used(db: Database, run: Run) -> list[str]:
    """Several, if the run was resumed on another machine."""
    used = sa.select(evaluations.c.detail["sandbox"].as_string()).where(evaluations.c.run_id == run.id)
    return sorted(name for (name,) in db.read(used.distinct()) if name)


def _conversations(db: Database, run: Run, positions: Collection[int]) -> dict[tuple[int, int], list[Any]]:
    select = sa.select(*turns.c["position", "repeat", "stored_at", "observation", "reply"])
    conversations = defaultdict(list)
    select = select.where(turns.c.run_id == run.id, turns.c.position.in_(list(positions)))
    for turn in db.read(select.order_by(turns.c.number)):
        conversations[turn.position, turn.repeat].append(turn)
    return conversations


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
