"""What to tell a user whose environment replaces the system's trusted certificates."""

import os

_VARIABLES = {"SSL_CERT_FILE": "a PEM file", "SSL_CERT_DIR": "a folder"}


def certificate_advice() -> str:
    """A sentence to add to an error, or nothing. The libraries' own errors do not name the variable."""
    for name, kind in _VARIABLES.items():
        if path := os.environ.get(name):
            return f" {name} is set to {path}: point it at {kind} of certificates to trust, or unset it."
    return ""
