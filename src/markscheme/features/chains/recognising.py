"""A tool-call suite: tools, and cases with their expected calls. docs/tool-calls.md describes it."""

from pathlib import Path
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Suite

KIND = "tool-call"


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "tools" in document and bool({"suite", "cases"} & document.keys())


def read(document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
    # pydantic and jsonschema are slow to import, and `recognises` is asked about every JSON and YAML file.
    from markscheme.features.chains.reader import build_suite

    return build_suite(document, source_file, options)
