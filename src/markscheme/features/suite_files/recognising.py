"""markscheme's own suite file: a prompt, its cases, and how they are marked. docs/suites.md describes it."""

from pathlib import Path
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Suite


def recognises(document: Any) -> bool:
    keys = document.keys() if isinstance(document, dict) else set()
    return len({"suite", "cases", "evaluators"} & keys) > 1 and "tools" not in keys


def read(document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
    # pydantic is slow to import, and `recognises` is asked about every JSON and YAML file.
    from markscheme.features.suite_files.reader import build_suite

    return build_suite(document, source_file, options)
