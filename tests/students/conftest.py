import sys

import pytest


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    """An application's folder stays on the path, where it would shadow a later test's modules."""
    monkeypatch.setattr(sys, "path", list(sys.path))
