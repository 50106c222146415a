"""Pass or fail, for CI. A run that is incomplete, or has no score, never passes."""

from markscheme.api.gates.applying import apply, find_baseline, require_usable, require_valid
from markscheme.api.gates.baseline_file import save_baseline
from markscheme.api.gates.checks import Check
from markscheme.api.gates.ci_files import is_reported
from markscheme.api.gates.messages import exit_status, raise_if_failed, say_checks

__all__ = [
    "Check",
    "apply",
    "exit_status",
    "find_baseline",
    "is_reported",
    "raise_if_failed",
    "require_usable",
    "require_valid",
    "save_baseline",
    "say_checks",
]
