"""The public way to call one model, with retries, and with nothing stored."""

import time
from collections.abc import Sequence
from typing import Any

from markscheme.core.experiment import Experiment
from markscheme.core.protocols import CallContext, RetryPolicy
from markscheme.core.records import NANO, Message, ModelSettings, Request
from markscheme.core.settings import Settings
from markscheme.llm.directory import DEFAULT_MODEL, DEFAULT_STUDENT_TOKENS, Directory
from markscheme.llm.retry import with_retries


class LLM:
    """A model, named as on the command line. Keys and providers come from the usual settings."""

    def __init__(
        self, model: str = DEFAULT_MODEL, *, max_tokens: int | None = None, temperature: float | None = None
    ) -> None:
        directory = Directory(Settings.load())
        given = ModelSettings(name=model, max_tokens=max_tokens, temperature=temperature)
        self._settings = directory.settings_for(model, given, DEFAULT_STUDENT_TOKENS)
        self._model = directory.model(self._settings.name)

    def generate_response(self, messages: Sequence[Message]) -> tuple[str, dict[str, Any]]:
        """The reply's text, and its `prompt_tokens`, `completion_tokens`, `total_tokens` and `cost`.

        The cost is in dollars; whatever is unknown is None. A failure raises MarkschemeError.
        """
        request = Request(messages=list(messages))
        reply = with_retries(
            self._model,
            lambda deadline, _: self._model.attempt(
                self._settings, request, CallContext(deadline=deadline())
            ),
            RetryPolicy.of(Experiment()),
            time.sleep,
        )
        usage = reply.usage
        return reply.text, {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
            "cost": None if usage.cost_nano is None else usage.cost_nano / NANO,
        }
