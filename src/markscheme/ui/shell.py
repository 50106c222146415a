"""The frame around every page: navigation, style, and errors as sentences."""

import contextlib
import threading
from collections.abc import AsyncIterator

import streamlit as st

from markscheme.core.errors import MarkschemeError
from markscheme.ui import address, navigation, news, store, widgets
from markscheme.ui.assets import ASSETS, asset


@contextlib.asynccontextmanager
async def warm_up(_app: st.App) -> AsyncIterator[None]:
    """A big batch takes seconds to read, and so does a person to open the browser."""
    threading.Thread(target=store.preload, name="preload", daemon=True).start()
    yield


def show_app() -> None:
    st.set_page_config(page_icon=asset("logo.svg"), layout="wide")
    st.html(ASSETS / "app.css")
    st.logo(asset("wordmark.svg"), size="medium")
    page = st.navigation([navigation.page(name) for name in navigation.PAGES], position="top")
    st.set_page_config(page_title=f"{page.title} · markscheme")
    address.keep(widgets.PLAIN, False)
    st.toggle("Plain text", key=widgets.PLAIN, persist_state="session")
    news.announce(redraws_page=page.title in ("Live", "Tools"))
    try:
        page.run()
    except MarkschemeError as error:
        widgets.problem(str(error))


def show_failure(error: Exception) -> bool:
    """For whatever escapes a page or a callback. A fault's own words may hold a path or a secret."""
    unexpected = "Something went wrong on this page. The terminal that runs the app has the details."
    widgets.problem(str(error) if isinstance(error, MarkschemeError) else unexpected)
    return True
