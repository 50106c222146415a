"""The flex service tier: a provider's spare capacity, at about half the price."""

import logging
import re

from markscheme.llm.extras import Extra
from markscheme.llm.failures import CallFailure, Cause

log = logging.getLogger(__name__)

FLEX = "flex"
_NO_CAPACITY = re.compile(r"capacity|resources?.unavailable", re.IGNORECASE)
_RATE_LIMIT = re.compile(r"rate.?limit|per min|\b[RT]PM\b|quota|slow down", re.IGNORECASE)
_REMEDY = "To pay the full price and not wait, use --resume --service-tier standard."


class Flex(Extra):
    """What has come of asking one model for it."""

    def __init__(self, model: str) -> None:
        super().__init__(model, "--service-tier flex", r"service.?tier|\bflex\b")
        self.was_served = self.was_missed = self._has_waited = False

    def note_served(self, tier: str | None) -> None:
        """A reply that names no tier may have queued like any other."""
        if tier in (FLEX, None):
            self.was_served = True
        elif not self.was_missed:
            self.was_missed = True
            log.warning("%s was asked for flex, and served at the standard tier and price.", self._model)

    def explain(self, failure: CallFailure) -> None:
        """Tell a wait for capacity from a rate limit. Both are a 429, and only the second is our doing."""
        said = str(failure)
        is_named = _NO_CAPACITY.search(said) and failure.cause in (Cause.RATE_LIMITED, Cause.PROVIDER_ERROR)
        is_implied = failure.cause is Cause.RATE_LIMITED and not _RATE_LIMIT.search(said)
        if failure.may_be_billed or failure.status not in (429, 503) or not (is_named or is_implied):
            return
        failure.cause, failure.args = Cause.NO_CAPACITY, (f"{said} {_REMEDY}",)
        if not self._has_waited:
            self._has_waited = True
            log.warning("%s has no flex capacity just now. Waiting, at no cost. %s", self._model, _REMEDY)
