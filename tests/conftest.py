import os
import re
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.needs import need  # noqa: E402
from tests.support.postgres import Postgres, find_programs  # noqa: E402
from tests.support.provider import KEY, Provider  # noqa: E402
from tests.support.question_files import folder  # noqa: E402, F401
from tests.support.web import chromium, find_chromium  # noqa: E402
from tests.support.workspace import Workspace  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

_USERS_OWN = re.compile(r".*_API_KEY|.*_BASE_URL|OPENAI_.*|MARKSCHEME_(?!TEST_|CACHE).*|FORCE_COLOR|COLUMNS")


# Or our own CI's page would fill with the summaries of the tests' gates.
os.environ.pop("GITHUB_STEP_SUMMARY", None)
# The command sets this too late in a test's own process, where NumPy's idle threads would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def provider():
    stand_in = Provider()
    yield stand_in
    stand_in.close()


def pytest_generate_tests(metafunc):
    if "db_url" not in metafunc.fixturenames:
        return
    if metafunc.definition.get_closest_marker("on_postgres"):
        metafunc.parametrize("db_url", ["postgres"], indirect=True)
    elif metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("db_url", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    need(find_programs(), "PostgreSQL's server programs, and the postgres extra")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session")
def browser():
    """One for all, since a process can run Playwright only once at a time."""
    need(find_spec("streamlit") and find_spec("playwright") and find_chromium(), "Chromium and the dev extra")
    with chromium() as launched:
        yield launched


@pytest.fixture
def db_url(request, tmp_path):
    """An empty database: SQLite, unless the test is marked `both_databases` or `on_postgres`."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield str(tmp_path / "benchmarking.db")
        return
    server = request.getfixturevalue("postgres")
    url = server.new_database()
    yield url
    server.drop(url)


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


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must agree on each test's name, and an archive's bytes hold the time."""
    return argname if isinstance(val, bytes) else None
