"""A task holds the conversation with the student. One file a kind, and one entry in KINDS."""

from markscheme.core.protocols import Task
from markscheme.kinds import build
from markscheme.records import Spec

KINDS = {
    "ask": "markscheme.tasks.ask:AskTask",
    "chat": "markscheme.tasks.chat:ChatTask",
    "code": "markscheme.tasks.code:CodeTask",
    "planted": "markscheme.tasks.planted:PlantedTask",
    "prompt": "markscheme.tasks.prompt:PromptTask",
    "tools_json": "markscheme.tasks.tool_chains:ListedCalls",
    "tools_loop": "markscheme.tasks.tool_chains:CallLoop",
    "tools_native": "markscheme.tasks.tool_chains:NativeCalls",
}


def build_task(spec: Spec) -> Task:
    task: Task = build(spec, KINDS)
    return task
