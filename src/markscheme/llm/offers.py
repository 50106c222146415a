"""The models that a user can name, with their prices."""

from dataclasses import dataclass

from markscheme.core.errors import InputError
from markscheme.llm.directory import Directory
from markscheme.llm.prices import Price
from markscheme.llm.providers import DEFAULT_PROVIDER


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
