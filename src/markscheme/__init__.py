"""Find which language model is best at your own questions.

The names in `__all__` are the public API. They load on first use, so that the command line starts quickly.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would take a while in which Ctrl-C is not yet caught.
if TYPE_CHECKING:
    from typing import Any

    from markscheme.api.python.benchmark import BenchmarkResult, load_results, run_benchmark
    from markscheme.api.python.experiment import Experiment
    from markscheme.api.python.results import Results
    from markscheme.core.errors import MarkschemeError
    from markscheme.core.protocols import Evaluator, Task
    from markscheme.core.records import Answer, Criterion, Grade, Question, Request, Status, Suite
    from markscheme.database import Database
    from markscheme.llm.client import LLM

__all__ = [
    "LLM",
    "Answer",
    "BenchmarkResult",
    "Criterion",
    "Database",
    "Evaluator",
    "Experiment",
    "Grade",
    "MarkschemeError",
    "Question",
    "Request",
    "Results",
    "Status",
    "Suite",
    "Task",
    "load_results",
    "run_benchmark",
]

_HOMES = {
    "LLM": "llm.client",
    "Database": "database",
    "MarkschemeError": "core.errors",
    **dict.fromkeys(("BenchmarkResult", "load_results", "run_benchmark"), "api.python.benchmark"),
    "Experiment": "api.python.experiment",
    "Results": "api.python.results",
    **dict.fromkeys(
        ("Answer", "Criterion", "Grade", "Question", "Request", "Status", "Suite"), "core.records"
    ),
    **dict.fromkeys(("Evaluator", "Task"), "core.protocols"),
}


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'markscheme' has no attribute {name!r}")
    return getattr(import_module(f"markscheme.{_HOMES[name]}"), name)
