"""Chains of tool calls. docs/tool-calls.md describes their files."""

KINDS = {
    "reader": {"tool_chains": f"{__name__}.reader"},
    "task": {
        "tools_json": f"{__name__}.tasks:ListedCalls",
        "tools_loop": f"{__name__}.tasks:CallLoop",
        "tools_native": f"{__name__}.tasks:NativeCalls",
    },
    "evaluator": {"tool_chain": f"{__name__}.evaluator:ToolChain"},
    "report": dict.fromkeys(("tools_json", "tools_loop", "tools_native"), f"{__name__}.report:REPORT"),
}
