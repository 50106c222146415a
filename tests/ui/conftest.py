"""One app and one browser for all these tests. Each test gets its own database, tab and stand-in script.

The database is SQLite, unless a test is marked `on_postgres`. To run them all on PostgreSQL:

    MARKSCHEME_TEST_POSTGRES=1 pytest tests/ui
"""

import os
from urllib.parse import urlsplit

import pytest

from tests.support.provider import KEY, Provider
from tests.support.web import PATIENCE_SECONDS, App, Tab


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
    app = App(tmp_path_factory.mktemp("app"), provider)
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
    return shared_app


@pytest.fixture(scope="package")
def context(browser):
    """Shared, so that the app's scripts are fetched and compiled once."""
    made = browser.new_context(viewport={"width": 1360, "height": 1200})
    made.set_default_timeout(PATIENCE_SECONDS * 1000)
    yield made
    made.close()


@pytest.fixture
def tab(context, app):
    """Whatever a test does, the page must reach no other host, show no key, and raise no fault."""
    page, hosts, complaints, frames = context.new_page(), set(), [], []
    page.on("request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).netloc))
    page.on("console", lambda said: "Content Security Policy" in said.text and complaints.append(said.text))
    page.on("pageerror", lambda fault: complaints.append(str(fault)))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    logged = len(app.log)
    yield Tab(page, app.url, frames)
    page.close()
    if page.url == "about:blank":  # The test was skipped.
        return
    assert hosts - {""} == {urlsplit(app.url).netloc}
    assert complaints == []
    assert frames and not any(KEY.encode() in frame for frame in frames)
    assert "Traceback" not in app.log[logged:], app.log[logged:]
