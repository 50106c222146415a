"""From a model's name, as a user types it, to the provider, key, price and limits behind it."""

import dataclasses
import difflib
import re
import threading
from dataclasses import dataclass

from markscheme.core.errors import InputError, SetupError
from markscheme.core.records import ModelSettings
from markscheme.core.settings import Settings, application_kind
from markscheme.llm.catalogue import Catalogue, Listing, fetch_catalogue, find_listing
from markscheme.llm.connection import Connection
from markscheme.llm.flex import FLEX, Flex
from markscheme.llm.model import Model
from markscheme.llm.pace import Gate
from markscheme.llm.prices import Price, listed_price
from markscheme.llm.providers import (
    DEFAULT_PROVIDER,
    LOCAL_PROVIDER,
    DeclaredModel,
    Provider,
    check_address,
    declared_models,
    known_providers,
)

DEFAULT_MODEL = "deepseek/deepseek-v3"
DEFAULT_STUDENT_TOKENS = 16_384
DEFAULT_JUDGE_TOKENS = 8_192
_EFFORT_SUFFIX = re.compile(r"(.+)@(none|minimal|low|medium|high|xhigh|max)")


class Directory:
    """Makes each Model once, so that all its threads share one pace. Safe to call from many threads."""

    def __init__(
        self,
        settings: Settings,
        *,
        requests_per_minute: float | None = None,
        service_tier: str | None = None,
        offline: bool = False,
        gates: dict[str, Gate] | None = None,
        may_run_code: bool = False,
    ) -> None:
        """`offline` is for looking without calling: it needs no key, and starts no local model.

        `gates` replace the pace of the models with those canonical names.
        `may_run_code` lets a student be the user's own function or command.
        """
        self._model_gates, self.service_tier = gates or {}, service_tier
        self.settings, self._requests_per_minute = settings, requests_per_minute
        self.is_offline, self.may_run_code = offline, may_run_code
        self.providers = known_providers(settings)
        self._declared = {self.canonical(name): table for name, table in declared_models(settings).items()}
        self._lock = threading.RLock()
        self._models: dict[str, Model] = {}
        self._catalogues: dict[str, Catalogue] = {}
        self._gates = {
            name: Gate(provider.max_parallel, provider.requests_per_minute)
            for name, provider in self.providers.items()
            if provider.max_parallel or provider.requests_per_minute
        }
        self._connections: dict[str, Connection] = {}

    def locate(self, name: str) -> tuple[Provider, str]:
        """The provider, and its own id for the model."""
        prefix, colon, model_id = name.partition(":")
        if not (colon and prefix in self.providers):
            makers = (
                p.name for p in self.providers.values() if p.bare_names and re.match(p.bare_names, name)
            )
            prefix, model_id = DEFAULT_PROVIDER if "/" in name else next(makers, DEFAULT_PROVIDER), name
        provider = self.providers[prefix]
        return provider, provider.aliases.get(model_id, model_id)

    def canonical(self, name: str) -> str:
        """One spelling for every way to name a model."""
        provider, model_id = self.locate(name)
        return self.name_for(provider, model_id)

    def name_for(self, provider: Provider, model_id: str) -> str:
        return model_id if self.locate(model_id)[0] is provider else f"{provider.name}:{model_id}"

    def settings_for(self, typed: str, given: ModelSettings, default_tokens: int) -> ModelSettings:
        """Settings for `model` or `model@effort`: as given, else markscheme.toml's, else the default."""
        if application_kind(typed, self.settings):
            raise InputError(
                f"{typed} is an application, and a model is needed here. An application can only be "
                "the student of a run, named as in: markscheme run --student NAME"
            )
        suffixed = _EFFORT_SUFFIX.fullmatch(typed)
        name, effort = suffixed.groups() if suffixed else (typed, None)
        model, declared = self.model(name), self._declared.get(self.canonical(name), DeclaredModel())
        return dataclasses.replace(
            given,
            name=name,
            max_tokens=given.max_tokens or declared.max_tokens or model.default_limit(default_tokens),
            reasoning_effort=effort or given.reasoning_effort or declared.reasoning_effort,
            hosts=list(given.hosts or declared.hosts or ()) or None if model.provider.routing else None,
        )

    def model(self, name: str) -> Model:
        """Raises InputError for a name that the provider does not have, or a missing key."""
        if name not in self._models:
            with self._lock:
                canonical = self.canonical(name)
                if canonical not in self._models:
                    self._models[canonical] = self._new_model(canonical)
                self._models[name] = self._models[canonical]
        return self._models[name]

    def pace_of(self, name: str) -> float | None:
        """The model's fixed requests a minute, if it has any."""
        declared = self._declared.get(self.canonical(name), DeclaredModel())
        return self._requests_per_minute or declared.requests_per_minute

    def new_gate(self, name: str) -> Gate:
        return self._model_gates.get(self.canonical(name)) or Gate(requests_per_minute=self.pace_of(name))

    def has_key(self, provider: Provider) -> bool:
        return not provider.key_variable or bool(self.settings.variable(provider.key_variable))

    def about_key(self, name: str) -> str:
        """A line to follow a refusal of the model's key."""
        variable = self.locate(name)[0].key_variable or ""
        origin = self.settings.origins.get(variable)
        return f"\nThe key is {variable}, read from {origin}." if origin else ""

    def catalogue(self, provider: Provider) -> Catalogue:
        with self._lock:
            if provider.name not in self._catalogues:
                has_one = provider.catalogue != "none"
                self._catalogues[provider.name] = (
                    fetch_catalogue(self._connection(provider)) if has_one else {}
                )
            return self._catalogues[provider.name]

    def _own_price(self, provider: Provider, model_id: str) -> Price | None:
        declared = self._declared.get(self.name_for(provider, model_id), DeclaredModel())
        for source in (declared, provider):
            if source.input_price is not None and source.output_price is not None:
                return Price(
                    input=source.input_price,
                    output=source.output_price,
                    cached_input=declared.cache_read_price,
                    cache_write=declared.cache_write_price,
                    top_input=max(declared.cache_read_price or 0, declared.cache_write_price or 0),
                )
        return None

    def price(self, provider: Provider, model_id: str) -> Price | None:
        if own := self._own_price(provider, model_id):
            return own
        listing = find_listing(self.catalogue(provider), model_id)
        if listing and listing.price:
            return listing.price
        price = listed_price(provider.price_list, model_id) if provider.price_list else None
        # The list has entries with no rates, and those are unknown rather than free.
        return price if price and any(price.top_rates) else None

    def _new_model(self, name: str) -> Model:
        provider, model_id = self.locate(name)
        if not model_id.strip():
            raise InputError(f"{name!r} names no model. `markscheme models` lists the names.")
        if not self.is_offline and not self.has_key(provider):
            raise SetupError(
                f"{name} needs a key for {provider.name}. Put {provider.key_variable}=... in a file named "
                ".env in this folder, or in the environment.\nTo run without a key, type `make demo`, "
                "or name a model on this machine as student and evaluator: "
                "local:HuggingFaceTB/SmolLM2-360M-Instruct or ollama:NAME."
            )
        if provider.name == LOCAL_PROVIDER and not self.is_offline:
            from markscheme.llm.local import serve

            server = serve(model_id)
            connection = Connection(server.base_url, server.key)
            listing = Listing(
                context_tokens=server.context_tokens, sees_images=False, takes_tools=server.takes_tools
            )
        else:
            connection, listing = self._connection(provider), self._listing(provider, model_id)
        declared = self._declared.get(name, DeclaredModel())
        return Model(
            name=name,
            model_id=model_id,
            provider=provider,
            has_own_price=self._own_price(provider, model_id) is not None,
            listing=dataclasses.replace(
                listing,
                price=self.price(provider, model_id),
                max_output_tokens=declared.max_output_tokens or listing.max_output_tokens,
                context_tokens=declared.context_tokens or listing.context_tokens,
                sees_images=listing.sees_images if declared.sees_images is None else declared.sees_images,
            ),
            connection=connection,
            gate=self.new_gate(name),
            provider_gate=self._gates.get(provider.name),
            flex=Flex(name) if self.service_tier == FLEX and provider.flex_share else None,
        )

    def _listing(self, provider: Provider, model_id: str) -> Listing:
        catalogue = self.catalogue(provider)
        listing = find_listing(catalogue, model_id)
        name = self.name_for(provider, model_id)
        # Declaring a model in markscheme.toml vouches for a name that the catalogue lacks.
        is_vouched_for = name in self._declared or (provider.routing and model_id.startswith("@preset/"))
        if listing or not catalogue or provider.catalogue != "complete" or is_vouched_for:
            return listing or Listing()
        # A gateway may list a name that stands for another here, and typing it would lead back to this error.
        usable = [known for known in catalogue if known not in provider.aliases]
        with_maker = [known for known in usable if known.rpartition("/")[2] == model_id.lower()]
        nearest = with_maker or difflib.get_close_matches(model_id.lower(), usable, 3, cutoff=0.5)
        names = " or ".join(self.name_for(provider, known) for known in nearest)
        prefix, colon, _ = model_id.partition(":")
        advice = f"Did you mean {names}? " if nearest else ""
        if colon and "/" not in prefix and provider.name == DEFAULT_PROVIDER:
            advice += (
                f"If {prefix} is a provider, declare it; the known ones are {', '.join(self.providers)}. "
            )
        raise InputError(
            f"{provider.name} has no model {model_id}. {advice}`markscheme models` lists the names."
        )

    def _connection(self, provider: Provider) -> Connection:
        if provider.name not in self._connections:
            check_address(provider, self.settings)
            key = self.settings.variable(provider.key_variable)
            if key and not re.fullmatch(r"[!-~]+", key):
                raise InputError(
                    f"{provider.key_variable} holds a space or a character that no key has. Copy it again."
                )
            self._connections[provider.name] = Connection(provider.base_url, key, provider.headers)
        return self._connections[provider.name]


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    name: str
    price: Price | None
    context_tokens: int | None


def list_offers(directory: Directory, word: str = "") -> list[Offer]:
    """From the default provider, and every other that has its key or needs none. `NAME:` asks just one."""
    prefix, colon, rest = word.partition(":")
    if colon and prefix in directory.providers:
        providers, word = [directory.providers[prefix]], rest
    else:
        providers = [
            p for p in directory.providers.values() if p.name == DEFAULT_PROVIDER or directory.has_key(p)
        ]
    offers = []
    for provider in providers:
        try:
            catalogue = directory.catalogue(provider)
        except InputError:
            if len(providers) == 1:
                raise
            continue  # One misconfigured provider should not hide the others.
        for model_id, listing in catalogue.items():
            name = directory.name_for(provider, model_id)
            if word.lower() in name.lower():
                price = directory.price(provider, model_id)
                offers.append(Offer(name=name, price=price, context_tokens=listing.context_tokens))
    return sorted(offers, key=lambda offer: offer.name)
