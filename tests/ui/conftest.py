"""One app and one browser for all these tests. Each test gets its own database, tab and stand-in script.

Loading a page costs more than a dozen clicks, so a browser test is a journey through several features.

The database is SQLite, unless a test is marked `on_postgres`. To run them all on PostgreSQL:

    MARKSCHEME_TEST_POSTGRES=1 pytest tests/ui
"""

import os
import sys
from urllib.parse import urlsplit

import pytest

from tests.support.provider import KEY, Provider
from tests.support.web import ASKS_FOR_STATISTICS, PATIENCE_SECONDS, App, Tab
from tests.support.workspace import Workspace


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """Streamlit's AppTest leaves its page as `__main__`, which multiprocessing would run in each child."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def db_url(request, db_url):
    if db_url.startswith("postgresql:") or not os.environ.get("MARKSCHEME_TEST_POSTGRES"):
        yield db_url
        return
    server = request.getfixturevalue("postgres")
    url = server.new_database()
    yield url
    server.drop(url)


@pytest.fixture(scope="package")
def shared_app(tmp_path_factory, browser):
    provider = Provider()
    folder = tmp_path_factory.mktemp("app")
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit/config.toml").write_text(ASKS_FOR_STATISTICS, encoding="utf-8")
    app = App(folder, provider)
    yield app
    app.close()
    provider.close()


@pytest.fixture
def app(shared_app, db_url):
    provider = shared_app.provider
    provider.script, provider.latency, provider.spent = (lambda seen: None), 0, 0
    provider.requests.clear()
    provider.bought.clear()
    shared_app.db = db_url
    shared_app.configure()
    (shared_app.folder / "markscheme.toml").unlink(missing_ok=True)
    return shared_app


@pytest.fixture
def terminal(app, workspace, monkeypatch):
    """Commands in the app's folder, with its database and provider. They run in this process."""
    monkeypatch.chdir(app.folder)
    monkeypatch.setenv("OPENROUTER_BASE_URL", app.provider.url)
    made = Workspace(app.folder, app.provider, app.db)
    yield made
    made.close()


@pytest.fixture(scope="package")
def context(browser):
    """Shared, so that the app's scripts are fetched and compiled once."""
    made = browser.new_context(viewport={"width": 1360, "height": 1200}, reduced_motion="reduce")
    made.set_default_timeout(PATIENCE_SECONDS * 1000)
    yield made
    made.close()


@pytest.fixture
def tab(context, app):
    """Whatever a test does, the page must reach no other host, show no key, and raise no fault."""
    page, hosts, complaints = context.new_page(), set(), []
    page.on("request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).netloc))
    page.on("console", lambda said: "Content Security Policy" in said.text and complaints.append(said.text))
    page.on("pageerror", lambda fault: complaints.append(str(fault)))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    logged = len(app.log)
    yield (made := Tab(page, app.url))
    page.close()
    if page.url == "about:blank":  # The test was skipped.
        return
    assert hosts - {""} == {urlsplit(app.url).netloc}
    assert complaints == []
    assert made.frames and not any(KEY.encode() in frame for frame in made.frames)
    assert "Traceback" not in app.log[logged:], app.log[logged:]
