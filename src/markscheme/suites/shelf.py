"""The question sets that are to hand: the bundled ones, and any under the same names in the working folder."""

from pathlib import Path

from markscheme.resources import bundled
from markscheme.suites.formats import FORMATS, suffix_of

DEMO_SET = "examples/demo"
_QUESTIONS = "benchmarking_data"


def question_sets() -> list[str]:
    """Each as `--data-dir` takes it."""
    own = Path(_QUESTIONS)
    folders = [own, bundled(_QUESTIONS)] if own.is_dir() else [bundled(_QUESTIONS)]
    parts = {
        entry.name
        for folder in folders
        for entry in folder.iterdir()
        if not entry.name.startswith(".") and (entry.is_dir() or suffix_of(entry) in FORMATS)
    }
    examples = bundled("examples")
    suites = sorted(file.relative_to(examples).as_posix() for file in examples.rglob("*.yaml"))
    return [
        _QUESTIONS,
        *(f"{_QUESTIONS}/{part}" for part in sorted(parts, key=lambda name: (len(name), name))),
        DEMO_SET,
        *(f"examples/{suite}" for suite in suites),
    ]
