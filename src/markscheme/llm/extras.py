"""Parts of a request that only lower its price, so that a model which refuses one can go without."""

import logging
import re

from markscheme.llm.failures import CallFailure, Cause

log = logging.getLogger(__name__)

_REFUSING = (400, 403, 404, 422)
_UNEXPLAINED = (Cause.BAD_REQUEST, Cause.MODEL_REFUSED)


class Extra:
    """Of one model. It is only ever switched off, so a race does no harm."""

    def __init__(self, model: str, name: str, words: str) -> None:
        """`words` is a pattern for how an error names it."""
        self._model, self._name, self._words = model, name, re.compile(words, re.IGNORECASE)
        self.is_refused = self.has_been_taken = False

    def is_named_in(self, failure: CallFailure) -> bool:
        return failure.status in _REFUSING and bool(self._words.search(str(failure)))

    def may_explain(self, failure: CallFailure) -> bool:
        return failure.cause in _UNEXPLAINED and not self.has_been_taken

    def give_up(self, refusal: str) -> None:
        was_refused, self.is_refused = self.is_refused, True
        if not was_refused:
            log.warning(
                "%s refused %s, and is now asked without, at the standard price. It said: %s",
                *(self._model, self._name, refusal),
            )


def suspect_among(sent: list[Extra], failure: CallFailure) -> Extra | None:
    """The one to try the request without, where the refusal cost nothing."""
    if failure.may_be_billed or failure.usage:
        return None
    named = (extra for extra in sent if extra.is_named_in(failure))
    return next(named, None) or next((extra for extra in sent if extra.may_explain(failure)), None)
