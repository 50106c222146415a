"""The web app. `streamlit run app.py` is the same as `markscheme ui`."""

import streamlit as st

from markscheme.ui.news import routes
from markscheme.ui.server import guards
from markscheme.ui.shell import show_app, show_failure, warm_up

app = st.App(show_app, lifespan=warm_up, routes=routes(), middleware=guards(), on_script_error=show_failure)
