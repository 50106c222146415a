"""Choosing models: the providers' catalogues with prices, and any other name that the user types."""

from collections.abc import Callable, Sequence

import streamlit as st

from markscheme.core.errors import InputError
from markscheme.core.settings import Settings
from markscheme.core.text import digest, printable
from markscheme.llm.directory import Directory, Offer, list_offers
from markscheme.llm.local import DEMO_MODEL
from markscheme.llm.providers import DEFAULT_PROVIDER
from markscheme.ui import store

_MOST_SUGGESTED = 3


def directory() -> Directory:
    """Made again when `.env` or markscheme.toml changes, so a new key needs no restart."""
    return _directory(settings_version())


def has_default_key() -> bool:
    return directory().has_key(directory().providers[DEFAULT_PROVIDER])


def is_at_hand(name: str) -> bool:
    """Whether its provider has a key, and lists it or could not be asked."""
    offers = _offers(settings_version())
    return _has_key(name) and (not offers or directory().canonical(name) in offers)


def choose_models(
    label: str,
    key: str,
    usual: Sequence[str],
    *,
    placeholder: str = "",
    with_services: bool = False,
    on_change: Callable[[], None] | None = None,
) -> list[str]:
    """The services are the HTTP students that markscheme.toml declares."""
    offers = _offers(settings_version())
    held = st.session_state.setdefault(key, list(usual))
    services = list(directory().settings.section("students")) if with_services else []
    names = [DEMO_MODEL, *offers] if not has_default_key() else [*offers, DEMO_MODEL]
    chosen = st.multiselect(
        label,
        list(dict.fromkeys([*services, *names, *usual, *held])),
        format_func=lambda name: (
            printable(f"{name} · your service") if name in services else _described(name, offers.get(name))
        ),
        key=key,
        on_change=on_change,
        accept_new_options=True,
        select_all=False,
        wrap=True,
        placeholder=placeholder or "Search, or type any model's name",
        persist_state="session",
        help="Prices are dollars a million tokens, in and out. A name that is not listed can be typed.",
    )
    return [name.strip() for name in chosen if name.strip()]


def suggested(preferred: Sequence[str]) -> list[str]:
    """Whichever can be called first: these, the latest students, the cheapest, the local model."""
    known, offers = directory(), _offers(settings_version())

    latest = dict.fromkeys(
        run.student.name for run in reversed(store.benchmark_runs()) if run.student.max_tokens
    )
    priced = {
        name: offer.price.output for name, offer in offers.items() if offer.price and offer.price.output
    }
    choices = (
        [name for name in preferred if known.canonical(name) in offers],
        latest,
        sorted(priced, key=priced.__getitem__)[:1],
        preferred,
    )
    usable = ([name for name in names if _has_key(name)] for names in choices)
    return next(filter(None, usable), [DEMO_MODEL])[:_MOST_SUGGESTED]


def key_advice() -> None:
    if not has_default_key():
        st.info(
            "There is no OpenRouter key, so a small model that runs on this machine is offered. For hosted "
            "models, put `OPENROUTER_API_KEY=…` in a file named `.env` in the app's working folder.",
            icon=":material/key:",
        )


def _has_key(name: str) -> bool:
    known = directory()
    return known.has_key(known.locate(name)[0])


def _described(name: str, offer: Offer | None) -> str:
    if name == DEMO_MODEL:
        return f"{name} · free"
    if not (offer and offer.price):
        return printable(name)
    rates = offer.price.input, offer.price.output
    return printable(f"{name} · " + ("${:.3g} / ${:.3g}".format(*rates) if any(rates) else "free"))


def settings_version() -> str:
    settings = Settings.load()
    return digest([settings.variables, settings.file])


@st.cache_resource(show_spinner=False, max_entries=1, ttl="10m")
def _directory(version: str) -> Directory:
    return Directory(Settings.load())


@st.cache_resource(show_spinner="Fetching the list of models…", max_entries=1, ttl="10m")
def _offers(version: str) -> dict[str, Offer]:
    try:
        return {offer.name: offer for offer in list_offers(directory())}
    except InputError:  # Names can still be typed, and using one gives the reason.
        return {}
