"""What a test needs from the machine. CI installs it all, so there a missing piece is a failure."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def need(present, what):
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


def public_data(relative):
    """A file of public data that cannot be shipped. Its absence is a reported skip, in CI too."""
    path = Path(os.environ.get("MARKSCHEME_TEST_DATA", ROOT.parent / "shared/data")) / relative
    if not path.exists():
        pytest.skip(f"needs the public data set {relative} under MARKSCHEME_TEST_DATA")
    return path
