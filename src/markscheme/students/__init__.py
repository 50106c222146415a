"""The built-in responders: whatever a run can put its requests to, as student or as judge."""

from collections.abc import Callable

from markscheme.core.errors import SetupError
from markscheme.core.protocols import CallContext, Responder
from markscheme.core.records import Reply, Request, ResponderSpec
from markscheme.core.registry import Registry
from markscheme.llm.directory import Directory

STUDENTS: Registry[Callable[[ResponderSpec, Directory], Responder]] = Registry(
    "student",
    {
        "model": f"{__name__}.model:ModelResponder",
        "nobody": f"{__name__}:Nobody",
        "python": f"{__name__}.apps.function:Function",
        "lent": f"{__name__}.apps.lent_function:LentFunction",
        "command": f"{__name__}.apps.command:Command",
        "service": f"{__name__}.apps.service:Service",
    },
)


def build_responder(spec: ResponderSpec, directory: Directory) -> Responder:
    return STUDENTS[spec.kind](spec, directory)


class Nobody(Responder):
    """The student of a run whose task has the answers already."""

    def __init__(self, spec: ResponderSpec, directory: Directory) -> None:
        pass

    def reply(self, request: Request, context: CallContext) -> Reply:
        raise SetupError("This run has no student to ask.")
