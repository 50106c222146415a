"""The pages, and moving between them. A page's module loads when it is first opened."""

from importlib import import_module
from typing import NoReturn

import streamlit as st

PAGES = {
    "run": "play_arrow",
    "live": "grid_view",
    "results": "leaderboard",
    "answers": "menu_book",
    "review": "rate_review",
    "thoughts": "psychology",
    "tools": "link",
    "autocomplete": "keyboard",
}
"""Each one's icon. The first is the home page."""


def page(name: str) -> st.Page:
    def show() -> None:
        import_module(f"markscheme.ui.pages.{name}").show()

    is_home = name == next(iter(PAGES))
    icon = f":material/{PAGES[name]}:"
    return st.Page(show, title=name.capitalize(), icon=icon, url_path=name, default=is_home)


def go_to(name: str) -> NoReturn:
    st.switch_page(page(name))
