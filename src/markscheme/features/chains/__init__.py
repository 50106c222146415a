"""Chains of tool calls. docs/tool-calls.md describes their files."""

from pathlib import Path
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Suite

KINDS = {
    "reader": {"tool_chains": __name__},
    "task": {
        "tools_json": f"{__name__}.tasks:ListedCalls",
        "tools_loop": f"{__name__}.tasks:CallLoop",
        "tools_native": f"{__name__}.tasks:NativeCalls",
    },
    "evaluator": {"tool_chain": f"{__name__}.evaluator:ToolChain"},
    "report": dict.fromkeys(("tools_json", "tools_loop", "tools_native"), f"{__name__}.report:REPORT"),
}


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "tools" in document and bool({"suite", "cases"} & document.keys())


def read(document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
    # jsonschema is slow to import, and `recognises` is asked about every JSON and YAML file.
    from markscheme.features.chains.reader import build_suite

    return build_suite(document, source_file, options)
