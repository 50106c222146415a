"""What keeps the app private: where it listens, whom it answers, and what its pages may load."""

import ipaddress
import socket
import sys
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config

from markscheme.core.errors import InputError
from markscheme.core.resources import bundled

# Model text is escaped before it is drawn. This is the second line of defence, kept by the browser.
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'self'"
)


def guards() -> list[Middleware]:
    """Call once Streamlit has read its settings, and before it accepts a connection."""
    address = config.get_option("server.address")
    if not address:
        sys.exit(
            "Streamlit found no .streamlit/config.toml beside app.py, and would open the app to the whole "
            "network. Start it with `markscheme ui`, or add --server.address 127.0.0.1."
        )
    config.set_option("browser.gatherUsageStats", False)
    if is_loopback(address) and not config.get_option("server.allowedHosts"):
        # Otherwise a web site that points its own name at 127.0.0.1 could spend the user's money.
        config.set_option("server.allowedHosts", ["localhost", "127.0.0.1", "::1", address])
    return [Middleware(_OwnContentOnly)]


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def check_address(host: str, port: int | None) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, TypeError) as error:
        place = host if port is None else f"{host}, port {port}"
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(f"Cannot listen on {place}: {reason}. Give another --host or --port.") from error


def serve(host: str, port: int | None) -> None:
    """Run the app in this process, as `streamlit run app.py` would from a checkout."""
    settings = dict(_flattened(tomllib.loads(bundled(".streamlit/config.toml").read_text("utf-8"))))
    # Left to work out its own URL for 0.0.0.0, Streamlit asks a public service for this machine's address.
    settings |= {"server.address": host, "browser.serverAddress": host, "server.port": port}
    settings = {name: value for name, value in settings.items() if value is not None}

    from streamlit.web import bootstrap

    from markscheme.ui.news import routes
    from markscheme.ui.shell import show_app, show_failure, warm_up

    bootstrap.load_config_options(settings)
    middleware = guards()
    settings["server.allowedHosts"] = config.get_option("server.allowedHosts")
    app = st.App(
        show_app, lifespan=warm_up, routes=routes(), middleware=middleware, on_script_error=show_failure
    )
    app.run(config=settings)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


class _OwnContentOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        await self._app(scope, receive, send_with_policy)
