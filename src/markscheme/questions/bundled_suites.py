"""The question sets that are to hand: the bundled ones, and the working folder's own."""

from pathlib import Path

import yaml

from markscheme.core.resources import bundled
from markscheme.questions.formats import FORMATS, suffix_of

_DEMO = yaml.safe_load(bundled("examples/demo/demo.yaml").read_text(encoding="utf-8"))
DEMO_SET = f"examples/demo/{_DEMO['data_dir']}"
DEMO_FLAGS = {
    **{name: f"examples/demo/{_DEMO[name]}" for name in ("student_prompt", "evaluation_prompt")},
    **{name: _DEMO[name] for name in ("max_tokens", "evaluator_max_tokens")},
}
"""The small local model needs short prompts, and a limit before it rambles."""
_EXPERIMENTS = ("ci", "demo", "experiment")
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
    suites = sorted(
        file.relative_to(examples).as_posix()
        for file in examples.rglob("*.yaml")
        if file.parent.name not in _EXPERIMENTS
    )
    return [
        _QUESTIONS,
        *(f"{_QUESTIONS}/{part}" for part in sorted(parts, key=lambda name: (len(name), name))),
        DEMO_SET,
        *(f"examples/{suite}" for suite in suites),
    ]
