"""The gates' results as a short Markdown summary, for a pull request."""

import re
from collections.abc import Sequence

from markscheme.analysis.comparison import clipped
from markscheme.analysis.summary import RunSummary, describe_cost
from markscheme.api.gates.checks import Check
from markscheme.api.gates.messages import by_run, exit_status, worse_heading
from markscheme.core.text import counted
from markscheme.reports.grid import Grid, for_markdown, markdown_text

_MOST_RUNS = 20
# GitHub finds mentions, issues and addresses after it has undone Markdown's escapes.
_COMES_ALIVE = re.compile(r"@|\\#(?=\d)|\bGH-(?=\d)|:(?=\\//)|\bwww(?=\\?\.)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def as_summary(checks: Sequence[Check], summaries: Sequence[RunSummary]) -> str:
    costs = {summary.run.id: describe_cost(summary.spending) for summary in summaries}
    runs = sorted(by_run(checks), key=exit_status, reverse=True)
    blocks = [f"## markscheme: {_outcome(checks)}"]
    for own in runs[:_MOST_RUNS]:
        run = own[0].run
        blocks.append(f"### {markdown_text(clipped(run.name))} (run {run.id}): {_outcome(own)}")
        lines = [f"- `{check.gate}` {_outcome([check])}: {markdown_text(check.reason)}" for check in own]
        blocks.append("\n".join([*lines, f"- Cost: {markdown_text(costs[run.id])}"]))
        blocks += [_worse_table(check) for check in own if check.worst]
    if rest := runs[_MOST_RUNS:]:
        failed = sum(bool(exit_status(own)) for own in rest)
        blocks.append(f"And {counted(len(rest), 'more run')}, of which {failed:,} failed.")
    return _COMES_ALIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", "\n\n".join(blocks)) + "\n"


def _outcome(checks: Sequence[Check]) -> str:
    return "FAILED" if exit_status(checks) else "passed"


def _worse_table(check: Check) -> str:
    rows = [[each.id, each.text, each.before, each.after] for each in check.worst]
    headers = ["Id", "Question", "Baseline", "Now"]
    return for_markdown(
        Grid(title="", warnings=[worse_heading(check)], headers=headers, rows=rows, text_columns=(0, 1))
    )
