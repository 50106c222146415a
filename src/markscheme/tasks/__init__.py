"""A task holds the conversation with the student. One file a kind, and one entry in KINDS."""

from collections.abc import Sequence
from typing import Protocol

from markscheme.kinds import build
from markscheme.records import Json, Question, Request, Spec, Turn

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


class Task(Protocol):
    """Keeps no state: it is rebuilt from its specification, and called from many threads at once."""

    observes: bool = False
    """Whether each reply is examined, by `observe`, before the next step is chosen."""
    most_turns: int = 1
    """The most requests that one answer can take, for the ceiling on a run's cost."""

    def prepare(self) -> None:
        """Raise SetupError, before anything is spent, if this machine cannot do the task."""
        return

    def turns_for(self, question: Question) -> int:
        """`most_turns`, unless a task's limit depends on the question."""
        return self.most_turns

    def observed_bytes(self, question: Question) -> int:
        """The most that observations are known to add to a conversation, for the same ceiling."""
        return 0

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        """The next request, whole; or, once the conversation is over, the answer's text."""

    def observe(self, question: Question, turns: Sequence[Turn]) -> Json:
        """Examine the last reply, which is already stored. SetupError stops the run, and blames no model."""
        return {}


def build_task(spec: Spec) -> Task:
    task: Task = build(spec, KINDS)
    return task
