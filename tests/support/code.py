"""Toolchains and small suites for the tests of code benchmarks."""

import json
import shutil
import sys
from functools import cache

from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Answer
from markscheme.evaluators import build_evaluator
from markscheme.questions.loading import load_suite
from markscheme.sandbox.choice import toolchain_for
from markscheme.sandbox.installed_programs import find_program
from markscheme.sandbox.language import Language
from markscheme.sandbox.monty import MontyToolchain
from tests.support.needs import need

GAP = {
    "id": "VB-T1-900",
    "tier": 1,
    "description": "Take the second number from the first.",
    "signature": "public fn gap(@Int, @Int -> @Int)",
    "entry_point": "gap",
    "contracts": {"requires": ["true"], "ensures": ["@Int.result == @Int.1 - @Int.0"], "effects": "pure"},
    "test_cases": [{"args": [-7, 2], "expected": -9}],
}


def vera_gap(body="@Int.1 - @Int.0", ensures="@Int.result == @Int.1 - @Int.0"):
    return f"{GAP['signature']}\n  requires(true)\n  ensures({ensures})\n  effects(pure)\n{{\n  {body}\n}}"


def need_bubblewrap():
    need(sys.platform == "linux" and shutil.which("bwrap") and _has_sandbox(), "a working bubblewrap")


def need_program(name):
    need_bubblewrap()
    need(find_program(name), name)


@cache
def _has_sandbox():
    return toolchain_for(Language.declared("python").spec()).sandbox_name == "bubblewrap"


def python_in(sandbox, **changes):
    language = Language.declared({"name": "python", **changes})
    if sandbox == "monty":
        return MontyToolchain(language, keep_temps=False)
    if sandbox == "bubblewrap":
        need_bubblewrap()
    return toolchain_for(language.spec(), unsafe_no_sandbox=sandbox == "none")


def load(folder, document, name="suite.json", **options):
    (folder / name).write_text(
        document if isinstance(document, str) else json.dumps(document), encoding="utf-8"
    )
    return load_suite(folder / name, QuestionOptions(**options))


def grade(suite, reply, number=0):
    """Mark a reply with the suite's first evaluator, rebuilt from JSON as a resumed run would."""
    evaluator = build_evaluator(json.loads(json.dumps(suite.evaluators[0])))
    return evaluator.evaluate(suite.questions[number], Answer(text=reply))
