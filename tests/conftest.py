import os
import re

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.provider import KEY, Provider  # noqa: E402
from tests.support.workspace import Workspace  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

_USERS_OWN = re.compile(r".*_API_KEY|.*_BASE_URL|OPENAI_.*|MARKSCHEME_(?!TEST_|CACHE).*|FORCE_COLOR|COLUMNS")


@pytest.fixture
def provider():
    stand_in = Provider()
    yield stand_in
    stand_in.close()


@pytest.fixture
def db_url(tmp_path):
    return str(tmp_path / "benchmarking.db")


@pytest.fixture
def workspace(tmp_path, monkeypatch, provider, db_url):
    """An empty working folder, in which no real key is set and every default address is the stand-in's."""
    for name in filter(_USERS_OWN.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENROUTER_BASE_URL", provider.url)
    monkeypatch.setenv("OLLAMA_BASE_URL", provider.url)
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    monkeypatch.setenv("MARKSCHEME_RETRY_WAIT", "0.005")
    monkeypatch.setenv("MARKSCHEME_DB", db_url)
    made = Workspace(tmp_path, provider, db_url)
    yield made
    made.close()
