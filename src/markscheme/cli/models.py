"""`markscheme models`."""

import click

from markscheme.core.errors import MarkschemeError
from markscheme.core.settings import Settings


@click.command("models")
@click.argument("word", default="")
def command(word: str) -> None:
    """List models whose name contains WORD, with their prices.

    It asks OpenRouter, Ollama, and each provider whose key you have set. To ask only one, give
    its prefix, such as openai:.

    \b
    Example:
      markscheme models deepseek
    """
    from markscheme.llm.directory import Directory, list_offers
    from markscheme.reports.grid import Grid, figure, show_grids

    offers = list_offers(Directory(Settings.load(), offline=True), word)
    if not offers:
        named = f" with {word!r} in its name" if word else ""
        raise MarkschemeError(
            f"No provider that answered lists a model{named}. Check the word, network and keys."
        )
    rows = [
        [
            offer.name,
            *([f"{offer.price.input:.3f}", f"{offer.price.output:.3f}"] if offer.price else ["unknown"] * 2),
            figure(offer.context_tokens, ","),
        ]
        for offer in offers
    ]
    show_grids(
        [Grid(title="Dollars a million tokens", headers=["Model", "Input", "Output", "Context"], rows=rows)]
    )
