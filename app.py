"""The web app. `streamlit run app.py` is the same as `markscheme ui`."""

import streamlit as st

from markscheme.ui.server import guards
from markscheme.ui.shell import show_app, show_failure

app = st.App(show_app, middleware=guards(), on_script_error=show_failure)
