"""The built-in tasks. A task holds the conversation with the student."""

from collections.abc import Callable

from markscheme.core.protocols import Task
from markscheme.core.records import Spec
from markscheme.core.registry import Registry, arguments_of

TASKS: Registry[Callable[..., Task]] = Registry(
    "task", {"chat": f"{__name__}.chat:ChatTask", "prompt": f"{__name__}.prompt:PromptTask"}
)


def build_task(spec: Spec) -> Task:
    return TASKS[spec["kind"]](**arguments_of(spec))
