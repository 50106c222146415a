"""Answers that the checker could not mark are in no accuracy, so a gate must not pass by their absence."""

import dataclasses

import numpy as np

from markscheme.analysis.results import Flags, RunResults, Statuses
from markscheme.api.gates.checks import Check
from markscheme.core.records import Status
from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.database.questions import stored_questions
from markscheme.database.scores import STATUS_CODES
from markscheme.evaluators import class_if_installed


def in_doubt(db: Database, results: RunResults) -> Flags:
    """Questions × repeats. A few proofs and the like, which no answer could get a mark for, are not."""
    if not results.checker:
        return np.zeros_like(results.cut_off)
    unmarked = results.checker.statuses.are(Status.ABSTAINED) & np.isnan(results.marks)
    if 0 < unmarked.sum() <= (~np.isnan(results.marks)).sum():
        checker = class_if_installed(results.checker.evaluator.spec)
        for position, _, question in stored_questions(db, results.run):
            if unmarked[position].any() and not checker.can_mark(question):
                unmarked[position] = False
    return unmarked


def as_if_wrong(results: RunResults, answers: Flags) -> RunResults:
    panel = [
        dataclasses.replace(
            grades,
            statuses=Statuses(codes=np.where(answers, STATUS_CODES[Status.OK], grades.statuses.codes)),
            scores=np.where(
                answers[:, :, None] & [each.name == "correct" for each in grades.evaluator.criteria],
                0,
                grades.scores,
            ),
        )
        if grades is results.checker
        else grades
        for grades in results.grades
    ]
    return dataclasses.replace(results, grades=panel)


def overturned(check: Check, count: int, allowance: int) -> Check:
    reason = (
        f"{check.reason}, but it would fail if the {counted(count, 'answer')} that the checker could not "
        f"mark were wrong. Have a model mark those with `markscheme run --resume --run {check.run.id} "
        f"--settle-with MODEL`, or allow them with --max-failed {allowance}"
    )
    return dataclasses.replace(check, passed=False, reason=reason)
