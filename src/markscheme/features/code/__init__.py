"""Code suites: ask for a program, check it, and run its tests in the sandbox."""

KINDS = {
    "reader": {name: f"{__name__}.{name}" for name in ("mbpp", "humaneval", "vera_bench")},
    "task": {"code": f"{__name__}.task:CodeTask"},
    "evaluator": {
        "program_output": f"{__name__}.program_output:ProgramOutput",
        "program_tests": f"{__name__}.program_tests:ProgramTests",
    },
    "report": {"code": f"{__name__}.report:REPORT"},
}
