"""The gates' results for a person: in a terminal, and in a failed test."""

from collections.abc import Sequence

from markscheme.analysis.run_differences import reused
from markscheme.api.gates.checks import Check
from markscheme.core.text import counted, printable
from markscheme.reports.console import say

GATE_FAILED = 3


def exit_status(checks: Sequence[Check]) -> int:
    return 0 if all(check.passed for check in checks) else GATE_FAILED


def by_run(checks: Sequence[Check]) -> list[list[Check]]:
    groups: dict[int, list[Check]] = {}
    for check in checks:
        groups.setdefault(check.run.id, []).append(check)
    return list(groups.values())


def say_checks(checks: Sequence[Check]) -> None:
    for own in by_run(checks):
        run, failed = own[0].run, [check for check in own if not check.passed]
        asked_for = [check for check in own if check.gate.startswith("fail_")]
        reasons = _with_reuse(failed or asked_for or own)
        outcome, style = ("FAILED", "bold red") if failed else ("passed", "green")
        say(f"Gate {outcome} for run {run.id}, {run.name}: {reasons}.", style)


def raise_if_failed(checks: Sequence[Check]) -> None:
    __tracebackhide__ = True
    if failed := [explained(check) for check in checks if not check.passed]:
        raise AssertionError("\n\n".join(failed))


def explained(check: Check) -> str:
    """Which run and gate, the figures, the questions that got worse, and what to do next."""
    outcome = "passed" if check.passed else "failed"
    lines = [
        f"A gate {outcome}: {check.gate}, for run {check.run.id}, {check.run.name}: {_with_reuse([check])}."
    ]
    if check.worst:
        lines.append(f"{worse_heading(check)}:")
        lines += [f"  {each.id}  {each.before} -> {each.after}  {each.text}" for each in check.worst]
    return printable("\n".join([*lines, *check.next_steps]))


def worse_heading(check: Check) -> str:
    rest = f"; the {len(check.worst)} that fell furthest" * (check.worse_count > len(check.worst))
    return f"{counted(check.worse_count, 'question')} got worse{rest}"


def _with_reuse(of_one_run: Sequence[Check]) -> str:
    reasons, words = "; ".join(check.reason for check in of_one_run), reused(of_one_run[0].run)
    return reasons if words in reasons else f"{reasons}; {words}"
