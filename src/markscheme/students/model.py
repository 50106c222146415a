"""A language model at a provider."""

import dataclasses
import functools
from collections.abc import Sequence

from markscheme.core.errors import InputError, MarkschemeError
from markscheme.core.protocols import Attempt, CallContext, Responder, RetryPolicy, Sleep
from markscheme.core.records import Json, ModelSettings, Reply, Request, ResponderSpec
from markscheme.llm.directory import DEFAULT_STUDENT_TOKENS, Directory
from markscheme.llm.failures import CallFailure, Cause
from markscheme.llm.model import Model
from markscheme.llm.retry import with_retries

_SETTINGS = [field.name for field in dataclasses.fields(ModelSettings)]
_OF_THE_ACCOUNT = {
    Cause.BAD_KEY: "refused the key. Check {key}",
    Cause.NO_CREDIT: "has no credit left on this key. Add some",
    Cause.DAILY_QUOTA: "has reached its daily quota. Wait for it to reset, or raise it",
}


def model_specs(
    names: Sequence[str], wanted: Json, directory: Directory, default_tokens: int | None = None
) -> list[ResponderSpec]:
    """One for each model and effort, however it is spelt. `wanted` may hold other options than a model's."""
    given = ModelSettings(name="", **{name: value for name, value in wanted.items() if name in _SETTINGS})
    models = [directory.settings_for(name, given, default_tokens or DEFAULT_STUDENT_TOKENS) for name in names]
    distinct = {(directory.canonical(model.name), model.reasoning_effort): model for model in models}
    return [ResponderSpec.from_json(dataclasses.asdict(model)) for model in distinct.values()]


class ModelResponder(Responder):
    def __init__(self, spec: ResponderSpec, directory: Directory) -> None:
        self._settings, self._directory = ModelSettings(name=spec.name, **spec.settings), directory

    @functools.cached_property
    def _model(self) -> Model:
        """On first use, since only a model with work to do needs a key, or a server started."""
        return self._directory.model(self._settings.name)

    def reply(self, request: Request, context: CallContext) -> Reply:
        return self._model.attempt(
            *(self._settings, request, context.deadline),
            hold_price=context.is_capped,
            on_delta=context.on_delta,
            cut_off_after=context.cut_off_after,
        )

    def worst_cost(self, request: Request, unseen_tokens: int = 0) -> int | None:
        return self._model.worst_cost_nano(self._settings, request, unseen_tokens)

    def likely_cost(self, request: Request, unseen_tokens: int = 0) -> int | None:
        return self._model.likely_cost_nano(self._settings, request, unseen_tokens)

    def keep_trying(self, attempt: Attempt, policy: RetryPolicy, sleep: Sleep) -> Reply:
        try:
            return with_retries(self._model, attempt, policy, sleep)
        except CallFailure as failure:
            if failure.cause not in _OF_THE_ACCOUNT:
                raise
            provider = self._model.provider
            key = provider.key_variable or "key_variable in markscheme.toml"
            remedy = _OF_THE_ACCOUNT[failure.cause].format(key=key)
            raise MarkschemeError(f"{provider.name} {remedy}. It said: {failure}") from None

    def check(self, request: Request, cut_off_after: int | None) -> None:
        self._model.check(request)
        if cut_off_after and (limit := self._model.output_limit(self._settings)) and limit <= cut_off_after:
            raise CallFailure(Cause.TOO_LONG, f"{self._settings.name} can write no more than it already has.")

    def prepare(self) -> Sequence[str]:
        listing, name = self._model.listing, self._settings.name
        if listing.has_implausible_price and listing.price is None:
            return [
                f"The price listed for {name} is too high to be true, and is not used. {_ask_price(name)}"
            ]
        return []

    def require_price(self) -> None:
        name = self._settings.name
        if self._directory.price(*self._directory.locate(name)) is None:
            message = f"--max-cost cannot hold, because no price is known for {name}. {_ask_price(name)}"
            raise InputError(message, option="max_cost")

    def token_limit(self, wanted: int) -> int:
        return min(wanted, self._model.most_output or wanted)

    def unapplied(self, request: Request | None = None) -> Json:
        if request is None:
            return {"ignored": ignored} if (ignored := self._model.ignored_settings(self._settings)) else {}
        mode = request.response_schema and self._model.plainer_json_mode
        return {"json_modes": mode} if mode else {}


def _ask_price(name: str) -> str:
    return (
        "Give its input_price and output_price, in dollars a million tokens, "
        f'under [models."{name}"] in markscheme.toml.'
    )
