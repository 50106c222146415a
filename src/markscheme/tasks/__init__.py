"""A task holds the conversation with the student. One file a kind, and one entry in KINDS."""

from markscheme.core.protocols import Task
from markscheme.core.records import Spec
from markscheme.core.registry import build

KINDS = {
    "ask": "markscheme.features.ask.task:AskTask",
    "chat": "markscheme.tasks.chat:ChatTask",
    "code": "markscheme.features.code.task:CodeTask",
    "planted": "markscheme.features.audit.task:PlantedTask",
    "prompt": "markscheme.tasks.prompt:PromptTask",
    "tools_json": "markscheme.features.chains.tasks:ListedCalls",
    "tools_loop": "markscheme.features.chains.tasks:CallLoop",
    "tools_native": "markscheme.features.chains.tasks:NativeCalls",
}


def build_task(spec: Spec) -> Task:
    task: Task = build(spec, KINDS)
    return task
