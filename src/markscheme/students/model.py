"""A language model with a run's settings: what a request to it can cost, and whether to send it."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence

from markscheme.core.errors import InputError
from markscheme.core.protocols import Attempt, CallContext, Responder, RetryPolicy, Sleep
from markscheme.core.records import Json, ModelSettings, Reply, Request, ResponderSpec
from markscheme.core.text import digest
from markscheme.llm.directory import DEFAULT_STUDENT_TOKENS, Directory
from markscheme.llm.failures import CallFailure, Cause
from markscheme.llm.flex import FLEX
from markscheme.llm.model import Model
from markscheme.llm.request_body import measure
from markscheme.llm.retry import with_retries

MODEL_SETTINGS = [field.name for field in dataclasses.fields(ModelSettings)]
_LONGEST_PROMPT_BYTES = 20_000_000
_TOKENS_AROUND_A_MESSAGE = 32
_TOKENS_AROUND_A_REQUEST = 64
_TOKENS_AROUND_TOOLS = 1_000  # Providers add a system prompt of their own to explain them.
_BYTES_A_TOKEN, _ORDINARY_REPLY_TOKENS = 4, 500
_MOST_TOKENS_FOR_AN_IMAGE = 50_000
# Each setting, and its names among a catalogue's parameters.
_PARAMETERS = {
    "max_tokens": {"max_tokens", "max_completion_tokens"},
    "temperature": {"temperature"},
    "reasoning_effort": {"reasoning", "reasoning_effort"},
}
_REMEDIES = {
    Cause.BAD_KEY: "refused the key. Check {key}",
    Cause.NO_CREDIT: "has no credit left on this key. Add some",
    Cause.DAILY_QUOTA: "has reached its daily quota. Wait for it to reset, or raise it",
}


def model_specs(
    names: Sequence[str], wanted: Json, directory: Directory, default_tokens: int | None = None
) -> list[ResponderSpec]:
    """One for each model, however it is spelt, at each temperature and effort. Other options are ignored."""
    own = {name: value for name, value in wanted.items() if name in MODEL_SETTINGS}
    lists = {
        name: own[name] for name in ("reasoning_effort", "temperature") if isinstance(own.get(name), tuple)
    }
    cells = [own | dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]
    tokens = default_tokens or DEFAULT_STUDENT_TOKENS
    models = [
        directory.settings_for(name, ModelSettings(name="", **cell), tokens)
        for name in names
        for cell in cells
    ]
    distinct = {(directory.canonical(m.name), m.reasoning_effort, m.temperature): m for m in models}
    return [ResponderSpec.from_json(dataclasses.asdict(model)) for model in distinct.values()]


class ModelResponder(Responder):
    def __init__(self, spec: ResponderSpec, directory: Directory) -> None:
        self._settings, self._directory = ModelSettings(name=spec.name, **spec.settings), directory

    @functools.cached_property
    def _model(self) -> Model:
        """On first use, since only a model with work to do needs a key, or a server started."""
        return self._directory.model(self._settings.name)

    def reply(self, request: Request, context: CallContext) -> Reply:
        return self._model.attempt(self._settings, request, context)

    def worst_cost(self, request: Request, unseen_tokens: int = 0) -> int | None:
        listing, limit = self._model.listing_for(self._settings), self._model.output_limit(self._settings)
        if listing.price is None or limit is None:
            return None
        size, images = measure(request)
        # No tokeniser makes more than one token of a byte.
        tokens = size + unseen_tokens + images * _MOST_TOKENS_FOR_AN_IMAGE + _TOKENS_AROUND_A_REQUEST
        tokens += (
            len(request.messages) * _TOKENS_AROUND_A_MESSAGE + bool(request.tools) * _TOKENS_AROUND_TOOLS
        )
        predicted = len((request.prediction or "").encode())
        return listing.price.worst_nano(min(tokens, listing.context_tokens or tokens), limit + predicted)

    def likely_cost(self, request: Request, unseen_tokens: int = 0) -> int | None:
        """A rough guess, with prompts and replies of the ordinary sort."""
        if (price := self._model.listing_for(self._settings).price) is None:
            return None
        tokens = measure(request)[0] // _BYTES_A_TOKEN + min(unseen_tokens, _ORDINARY_REPLY_TOKENS)
        limit = self._model.output_limit(self._settings) or _ORDINARY_REPLY_TOKENS
        return price.worst_nano(tokens, min(limit, _ORDINARY_REPLY_TOKENS))

    def keep_trying(self, attempt: Attempt, policy: RetryPolicy, sleep: Sleep) -> Reply:
        try:
            return with_retries(self._model, attempt, policy, sleep)
        except CallFailure as failure:
            if remedy := _REMEDIES.get(failure.cause):
                provider = self._model.provider
                key = provider.key_variable or "key_variable in markscheme.toml"
                failure.args = (f"{provider.name} {remedy.format(key=key)}. It said: {failure}",)
            raise

    def check(self, request: Request, cut_off_after: int | None) -> None:
        (size, images), listing, name = measure(request), self._model.listing, self._model.name
        if images and listing.sees_images is False:
            raise CallFailure(Cause.CANNOT_SEE, f"{name} cannot see the question's image.")
        if request.tools and listing.takes_tools is False:
            raise CallFailure(
                Cause.MODEL_REFUSED,
                f"{name} would never see the tools: its server or chat template drops them. "
                "Use --technique json.",
            )
        if size > _LONGEST_PROMPT_BYTES:
            raise CallFailure(Cause.TOO_LONG, "The prompt is over the limit of 20 MB.")
        if cut_off_after and (limit := self._model.output_limit(self._settings)) and limit <= cut_off_after:
            raise CallFailure(Cause.TOO_LONG, f"{self._settings.name} can write no more than it already has.")

    def prepare(self) -> Sequence[str]:
        listing, name = self._model.listing, self._settings.name
        notices = []
        if listing.has_implausible_price and listing.price is None:
            notices.append(
                f"The price listed for {name} is too high to be true, and is not used. {_ask_price(name)}"
            )
        if self._directory.service_tier == FLEX and not self._model.flex:
            notices.append(
                f"--service-tier flex has no effect on {name}: "
                f"{self._model.provider.name} is not known to offer it."
            )
        return notices

    def require_price(self) -> None:
        name = self._settings.name
        if self._directory.price(*self._directory.locate(name)) is None:
            message = f"--max-cost cannot hold, because no price is known for {name}. {_ask_price(name)}"
            raise InputError(message, option="max_cost")

    def token_limit(self, wanted: int) -> int:
        return min(wanted, self._model.most_output or wanted)

    def description(self, *, is_to_be_asked: bool) -> str:
        limit = self._settings.max_tokens or 0
        # One with nothing to answer need not be there to ask.
        return f"at most {self.token_limit(limit) if is_to_be_asked else limit:,} tokens a reply"

    def identity(self) -> Json:
        return dataclasses.asdict(self._settings) | {"name": self._directory.canonical(self._settings.name)}

    def endpoint(self) -> str:
        return digest((self._directory.locate(self._settings.name)[0].base_url or "").rstrip("/"))[:12]

    def unapplied(self, request: Request | None = None) -> Json:
        if request:
            mode = request.response_schema and self._model.plainer_json_mode
            flex = self._model.flex
            notes = {
                "json_modes": mode,
                "flex_served": flex and flex.was_served,
                "flex_missed": flex and (flex.was_missed or flex.is_refused),
            }
            return {kind: value for kind, value in notes.items() if value}
        known = self._model.listing_for(self._settings).parameters
        ignored = [
            name
            for name, spellings in _PARAMETERS.items()
            if getattr(self._settings, name) is not None
            and (name in self._model.provider.ignores or (known and not known & spellings))
        ]
        return {"ignored": ignored} if ignored else {}


def _ask_price(name: str) -> str:
    return (
        "Give its input_price and output_price, in dollars a million tokens, "
        f'under [models."{name}"] in markscheme.toml.'
    )
