"""Providers and models as data: the built-in ones, and those declared in `markscheme.toml`."""

import dataclasses
import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

from markscheme.core.errors import InputError
from markscheme.core.settings import SETTINGS_FILE, Settings

Record = TypeVar("Record")
JsonMode = Literal["json_schema", "json_object", "none"]
CacheMarker = Literal["cache_control", "prompt_cache_breakpoint"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Provider:
    name: str
    base_url: str
    url_variable: str | None = None
    key_variable: str | None = None
    token_limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"  # noqa: S105
    structured_output: JsonMode = "json_schema"
    """The strongest form to try. A refusal moves a model on to the next."""
    schema_bounds: bool = False
    """Whether a schema may hold `minimum`, `maximum` and `maxLength`."""
    routing: bool = False
    """Whether it takes OpenRouter's `provider`, `reasoning` and `plugins` fields."""
    predictions: bool = False
    flex_share: float | None = None
    """What the flex tier costs, as a share of the standard price. Without it, flex is never asked for."""
    cache_marker: CacheMarker | None = None
    """The field that ends a prefix to be cached."""
    catalogue: Literal["complete", "partial", "none"] = "complete"
    """Whether a name missing from `GET /models` is surely wrong."""
    price_list: str | None = None
    """Its id in genai-prices."""
    input_price: float | None = None
    output_price: float | None = None
    max_parallel: int | None = None
    """Requests in flight, over all its models."""
    requests_per_minute: float | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    bare_names: str | None = None
    """A pattern for the names that select it without a prefix."""
    reasoning_request: Mapping[str, Any] = field(default_factory=dict)
    """Request fields without which it keeps a model's reasoning to itself."""
    ignores: Sequence[Literal["temperature", "reasoning_effort"]] = ()
    """Settings that it accepts, and does nothing with."""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class DeclaredModel:
    """A `[models."NAME"]` table. Prices are in dollars a million tokens."""

    input_price: float | None = None
    output_price: float | None = None
    cache_read_price: float | None = None
    cache_write_price: float | None = None
    max_tokens: int | None = None
    max_output_tokens: int | None = None
    context_tokens: int | None = None
    reasoning_effort: str | None = None
    hosts: list[str] | None = None
    sees_images: bool | None = None
    requests_per_minute: float | None = None


DEFAULT_PROVIDER = "openrouter"
LOCAL_PROVIDER = "local"
OLLAMA_PROVIDER = "ollama"
_BUILT_IN = (
    Provider(
        name=DEFAULT_PROVIDER,
        base_url="https://openrouter.ai/api/v1",
        url_variable="OPENROUTER_BASE_URL",
        key_variable="OPENROUTER_API_KEY",
        routing=True,
        predictions=True,
        flex_share=0.5,
        cache_marker="cache_control",
        price_list="openrouter",
        aliases={"deepseek/deepseek-v3": "deepseek/deepseek-chat"},
        reasoning_request={"reasoning": {"enabled": True}},
    ),
    Provider(
        name="openai",
        base_url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        token_limit_field="max_completion_tokens",  # noqa: S106
        predictions=True,
        flex_share=0.5,
        cache_marker="prompt_cache_breakpoint",
        price_list="openai",
        bare_names=r"(chat)?gpt-|o\d+(-|$)",
    ),
    Provider(
        name="anthropic",
        base_url="https://api.anthropic.com/v1",
        key_variable="ANTHROPIC_API_KEY",
        catalogue="partial",  # Its list is paged, and leaves out the names without a date.
        price_list="anthropic",
        bare_names="claude-",
        ignores=("reasoning_effort",),
        headers={"anthropic-version": "2023-06-01"},  # Its list of models is refused without this.
    ),
    Provider(
        name="gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable="GEMINI_API_KEY",
        price_list="google",
        bare_names="gemini-",
        reasoning_request={"extra_body": {"google": {"thinking_config": {"include_thoughts": True}}}},
    ),
    Provider(
        name="deepseek",
        base_url="https://api.deepseek.com",
        key_variable="DEEPSEEK_API_KEY",
        structured_output="json_object",
        price_list="deepseek",
    ),
    Provider(
        name="fireworks",
        base_url="https://api.fireworks.ai/inference/v1",
        key_variable="FIREWORKS_API_KEY",
        predictions=True,
        catalogue="partial",
        price_list="fireworks",
    ),
    # These two run on the user's own machine: free, and timed fairly only one request at a time.
    Provider(
        name=OLLAMA_PROVIDER,
        base_url="http://localhost:11434/v1",
        url_variable="OLLAMA_BASE_URL",
        schema_bounds=True,
        input_price=0,
        output_price=0,
        max_parallel=1,
    ),
    Provider(
        name=LOCAL_PROVIDER,
        base_url="http://127.0.0.1",
        schema_bounds=True,
        catalogue="none",
        input_price=0,
        output_price=0,
        max_parallel=1,
    ),
)


def known_providers(settings: Settings) -> dict[str, Provider]:
    providers = {provider.name: provider for provider in _BUILT_IN}
    for name, table in settings.section("providers").items():
        base = dataclasses.asdict(providers[name]) if name in providers else {"name": name}
        providers[name] = _validated(Provider, base, table, f"providers.{name}")
    for name, provider in providers.items():
        if url := settings.variable(provider.url_variable):
            providers[name] = dataclasses.replace(provider, base_url=url)
    return providers


def declared_models(settings: Settings) -> dict[str, DeclaredModel]:
    tables = settings.section("models")
    return {name: _validated(DeclaredModel, {}, table, f'models."{name}"') for name, table in tables.items()}


def check_address(provider: Provider, settings: Settings) -> None:
    """Refuse an address that cannot work, or to which the provider's key may not belong."""
    try:
        address = urlsplit(provider.base_url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or address.username:
        place = provider.url_variable if settings.variable(provider.url_variable) else SETTINGS_FILE
        raise InputError(
            f"{place}: the address of {provider.name} must look like https://host/v1, with no password in it."
        )
    # Other tools pair OPENAI_BASE_URL with a gateway's key, which must not go to the maker instead.
    variable = f"{provider.name.upper()}_BASE_URL"
    elsewhere = settings.variable(variable)
    is_declared = "base_url" in settings.section("providers").get(provider.name, {})
    if (
        elsewhere
        and not is_declared
        and not re.match(rf"https?://{re.escape(address.netloc)}(/|$)", elsewhere)
    ):
        raise InputError(
            f"{variable} is set, so {provider.key_variable} may be another server's key. Unset {variable}, "
            f"or say where {provider.name} is with base_url under [providers.{provider.name}] "
            f"in {SETTINGS_FILE}."
        )


def _validated(record: type[Record], base: Mapping[str, Any], table: Any, place: str) -> Record:
    from pydantic import TypeAdapter, ValidationError

    place = f"{SETTINGS_FILE}, [{place}]"
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table of settings.")
    names = [name for name in record.__annotations__ if name not in ("name", "headers")]
    for key, value in table.items():
        if key not in names:
            nearest = difflib.get_close_matches(key, names, 1, cutoff=0)[0]
            raise InputError(f"{place}: there is no setting {key!r}. The nearest is {nearest!r}.")
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if is_number and not (0 < value < 1e12 or (value == 0 and key.endswith("price"))):
            raise InputError(f"{place}: {key} is {value}. Give a number above 0.")
        if key == "flex_share" and not (is_number and value <= 1):
            raise InputError(f"{place}: flex_share is a share of the standard price, such as 0.5 for half.")
        if key.startswith("cache_") and key.endswith("price") and "input_price" not in table:
            raise InputError(f"{place}: {key} goes with input_price and output_price. Give those too.")
        if key == "key_variable" and not re.fullmatch(r"[A-Za-z_]\w*", str(value)):
            raise InputError(f"{place}: key_variable is the name of a variable in .env, not the key itself.")
    if ("input_price" in table) != ("output_price" in table):
        raise InputError(f"{place}: give both input_price and output_price, in dollars a million tokens.")
    try:
        return TypeAdapter(record).validate_python({**base, **table})
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors())
        raise InputError(f"{place}: {faults}.") from None
