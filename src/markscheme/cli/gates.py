"""The flags that make `run` and `compare` a check in CI."""

from typing import Any

import click

from markscheme.cli.options import section

gate_options = section(
    "Gates for CI, which exit 3",
    ("--fail-under", "SCORE", "Fail below this score, such as 7.5; or below this accuracy, such as 80%."),
    ("--fail-if-worse-than", "RUN", "Fail on a drop from that run that is beyond noise."),
    (
        "--max-failed",
        ("N", click.IntRange(0)),
        "The failed answers and grades that a gate allows. Default: 0.",
    ),
)


def take_gate_flags(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: flags.pop(name) for name in ("fail_under", "fail_if_worse_than", "max_failed")}
