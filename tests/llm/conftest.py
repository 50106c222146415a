import time

import pytest

from markscheme.core.protocols import CallContext
from markscheme.core.records import ModelSettings, Request
from markscheme.core.settings import Settings
from markscheme.llm.directory import Directory
from tests.support.provider import STUDENT


@pytest.fixture
def attempt(workspace, provider):
    """One attempt at a call, to which the provider gives the reply passed in."""

    def send(reply, *, stream=False, seconds=30):
        provider.script = lambda seen: reply
        model = Directory(Settings.load()).model(STUDENT)
        model.connection.open()
        request = Request(messages=[{"role": "user", "content": "Hello"}])
        context = CallContext(deadline=time.monotonic() + seconds)
        return model.attempt(ModelSettings(name=STUDENT, stream=stream), request, context)

    return send
