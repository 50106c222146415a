"""`markscheme ui`, which is also `streamlit run app.py`."""

import os
from importlib.util import find_spec

import click

from markscheme.cli.options import Command, db_option, option
from markscheme.core.errors import SetupError


@click.command("ui", cls=Command)
@db_option
@option(
    "--host", metavar="ADDRESS", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1."
)
@option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    help="The port. Default: the first free one from 8501.",
)
def command(db: str, host: str, port: int | None) -> None:
    """Open the web app: start runs, watch them, and read the answers.

    \b
    Example:
      markscheme ui --db demo/demo.db
    """
    if not find_spec("streamlit"):
        raise SetupError(
            'The web app is an optional extra. In markscheme\'s folder, run: pip install ".[ui]"'
        )
    from markscheme.database.location import Location
    from markscheme.reports.console import say
    from markscheme.ui.server import check_address, is_loopback, serve

    Location.parse(db)
    check_address(host, port)
    if not is_loopback(host):
        say("Warning: the app has no login. Whoever can reach it can read answers and spend money.", "yellow")
    # The pages and the runs that they start both find it here, and never on a command line.
    os.environ["MARKSCHEME_DB"] = db
    serve(host, port)
