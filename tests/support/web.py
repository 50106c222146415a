"""The web app in a process of its own, on a stand-in provider, and a real Chromium to drive it."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from functools import cached_property

from tests.support.needs import ROOT
from tests.support.provider import KEY

PATIENCE_SECONDS = 60
STREAMLIT = ("streamlit", "run", ROOT / "app.py", "--server.port", "0")
_USERS_OWN = re.compile(r".*_API_KEY|.*_BASE_URL|OPENAI_.*|MARKSCHEME_.*|STREAMLIT_.*|FORCE_COLOR|COLUMNS")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE)
        yield browser
        browser.close()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


def fetch(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            return response.headers
    except OSError:
        return None


class App:
    """Its settings are in the folder's `.env`, which the app reads afresh, so a test may change them."""

    def __init__(self, folder, provider, command=STREAMLIT, db=""):
        self.folder, self.provider, self.db = folder, provider, db
        self.environment = {name: v for name, v in os.environ.items() if not _USERS_OWN.fullmatch(name)}
        self.environment |= {"OPENROUTER_BASE_URL": provider.url, "OLLAMA_BASE_URL": provider.url}
        self.environment |= {"MARKSCHEME_RETRY_WAIT": "0.005", "PYTHONUNBUFFERED": "1"}
        self._processes = []
        self.configure()
        with (folder / "app.log").open("w") as log:
            self.process = self.start(*command, stdout=log, stderr=log)

    def configure(self, **variables):
        usual = {"OPENROUTER_API_KEY": KEY, "MARKSCHEME_DB": self.db}
        lines = [f"{name}={value}" for name, value in (usual | variables).items()]
        (self.folder / ".env").write_text("\n".join(lines), encoding="utf-8")

    def start(self, *command, **streams):
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, command)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            **streams,
        )
        self._processes.append(process)
        return process

    def run(self, *arguments, status=0):
        process = self.start("markscheme", *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        said = process.communicate()[0].decode()
        assert process.returncode == status, said
        return said

    @property
    def log(self):
        return (self.folder / "app.log").read_text(encoding="utf-8")

    @cached_property
    def url(self):
        def printed():
            assert self.process.poll() is None, self.log
            return re.search(r"URL: (http://\S+)", self.log)

        url = wait_until(printed)[1]
        wait_until(lambda: fetch(url))  # It is printed before the app has loaded.
        return url

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()


class Tab:
    def __init__(self, page, url, frames):
        self.page, self.url, self.frames = page, url, frames

    def open(self, name=""):
        self.page.goto(f"{self.url}/{name}")
        self.sees_page(name.capitalize() or "Run")

    def go_to(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        self.sees_page(title)

    def sees_page(self, title):
        self.page.get_by_role("heading", name=title, exact=True, level=1).wait_for()
        self.settle()

    def settle(self):
        self.page.locator('[data-test-script-state="notRunning"]').wait_for()

    def sees(self, words):
        self.page.get_by_text(words).filter(visible=True).first.wait_for()

    def button(self, name):
        """A button's name may begin with its icon's, and end with its shortcut."""
        return self.page.get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}( Shortcut .)?$"))

    def press(self, name):
        self.button(name).click()

    def switch_to(self, name):
        self.page.get_by_role("radio", name=name, exact=True).click()

    def fill(self, label, text, key="Enter"):
        box = self.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press(key)

    def choose(self, label, *names):
        """Replace what a box of models holds."""
        box = self.page.get_by_test_id("stMultiSelect").filter(has_text=label)
        box.wait_for()
        self.settle()
        if (clear := box.get_by_role("button", name="Clear all")).count():
            clear.click()
        for name in names:
            box.get_by_role("combobox").fill(name)
            self.page.get_by_role("option").filter(has_text=re.compile(f"^{name} · ")).first.click()
        self.page.keyboard.press("Escape")

    def upload(self, files):
        self.switch_to("Upload files")
        payloads = [
            {"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()
        ]
        self.page.get_by_test_id("stFileUploader").filter(has_text="Question files").locator(
            "input"
        ).set_input_files(payloads)

    def squares(self, label, word=""):
        row = self.page.get_by_role("group", name=label, exact=True)
        return row.get_by_role("button", name=re.compile(rf"^Question \d+: {word}"))

    def card(self, title):
        heading = self.page.locator(".ms-card-title").filter(has=self.page.get_by_text(title, exact=True))
        return heading.locator("xpath=ancestor::div[@data-testid='stVerticalBlock'][1]")
