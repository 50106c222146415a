"""The built-in responders: whatever a run can put its requests to, as student or as judge."""

from markscheme.core.errors import SetupError
from markscheme.core.protocols import CallContext, Responder
from markscheme.core.records import Reply, Request, ResponderSpec
from markscheme.core.registry import load
from markscheme.llm.directory import Directory

KINDS = {
    "model": "markscheme.students.model:ModelResponder",
    "nobody": "markscheme.students:Nobody",
}


def build_responder(spec: ResponderSpec, directory: Directory) -> Responder:
    responder: Responder = load(spec.kind, KINDS)(spec, directory)
    return responder


class Nobody(Responder):
    """The student of a run whose task has the answers already."""

    def __init__(self, spec: ResponderSpec, directory: Directory) -> None:
        pass

    def reply(self, request: Request, context: CallContext) -> Reply:
        raise SetupError("This run has no student to ask.")
