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
ASKS_FOR_STATISTICS = "[browser]\ngatherUsageStats = true\n"
"""A working folder's own settings for Streamlit, which the app must overrule."""
_USERS_OWN = re.compile(r".*_API_KEY|.*_BASE_URL|OPENAI_.*|MARKSCHEME_.*|STREAMLIT_.*|FORCE_COLOR|COLUMNS")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_THRIFTY = ["--disable-gpu", "--disable-software-rasterizer"]
"""Without a graphics card, Chromium would spend most of its time imitating one."""
_AFTER_PENDING_TIMERS = "new Promise(done => setTimeout(() => requestAnimationFrame(done), 20))"
"""Streamlit gathers what it receives for 10 ms before it draws."""
_IS_AT_REST = """() => document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    && !document.getAnimations().some(each => each.effect.target?.tagName == "DETAILS")"""


def find_chromium():
    """The headless shell is the same browser without its windows and toolbars, which cost time to start."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=[*_OFFLINE, *_THRIFTY])
        yield browser
        browser.close()


def wait_until(condition, pause=lambda: time.sleep(0.05)):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        pause()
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
        (written := self.folder / "new.env").write_text("\n".join(lines), encoding="utf-8")
        written.replace(self.folder / ".env")  # An open page may read it at any moment.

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
    """Each action waits for the redraw that it causes, so that the next never meets a page that is moving."""

    def __init__(self, page, url):
        self.page, self.url, self.frames = page, url, []
        self._asked = self._clicked = self._begun = self._drawn = 0
        self._fragment = ""
        page.on("websocket", self._listen)

    def _listen(self, socket):
        from streamlit.proto.BackMsg_pb2 import BackMsg
        from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

        def sent(frame):
            said = BackMsg.FromString(frame)
            if said.HasField("rerun_script"):
                self._asked, self._fragment = self._asked + 1, said.rerun_script.fragment_id
                widgets = said.rerun_script.widget_states.widgets
                if not any('"due"' in widget.json_trigger_value for widget in widgets):  # A timer's tick.
                    self._clicked = self._asked

        def received(frame):
            self.frames.append(frame)
            said = ForwardMsg.FromString(frame)
            fragments = said.metadata.run.fragment_ids
            if said.HasField("new_session") and (not fragments or self._fragment in fragments):
                self._begun = self._asked
            if said.HasField("script_finished") and said.script_finished != said.FINISHED_EARLY_FOR_RERUN:
                self._drawn = self._begun

        socket.on("framesent", sent)
        socket.on("framereceived", received)

    @contextlib.contextmanager
    def redrawn(self):
        """The page's own state cannot tell a redraw that has ended from one that has yet to begin."""
        before = self._asked
        yield
        wait_until(
            lambda: self._drawn >= max(before + 1, self._clicked), lambda: self.page.wait_for_timeout(30)
        )
        self._settle()

    def _settle(self):
        self.page.evaluate(_AFTER_PENDING_TIMERS)
        self.page.wait_for_function(_IS_AT_REST)

    def open(self, name=""):
        with self.redrawn():
            self.page.goto(f"{self.url}/{name}")
        self.sees_page(name.partition("?")[0].capitalize() or "Run")

    def reload(self):
        with self.redrawn():
            self.page.reload()

    def go_to(self, title):
        self.click(self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first)
        self.sees_page(title)

    def sees_page(self, title):
        self.page.locator("h1").filter(has_text=re.compile(f"^{title}$")).wait_for()

    def text(self, words):
        """From the start of a word: "Complete" is not in "Autocomplete", nor "1 of" in "21 of"."""
        pattern = re.compile(rf"(?<!\w){re.escape(words)}") if isinstance(words, str) else words
        return self.page.get_by_text(pattern).filter(visible=True)

    def sees(self, *phrases):
        for words in phrases:
            self.text(words).first.wait_for()

    def click(self, control):
        with self.redrawn():
            control.click(delay=20)  # As a finger does, which gives the page's timers notice.

    def button(self, name):
        """A button's name may begin with its icon's, and end with its shortcut."""
        return self.page.get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}( Shortcut .)?$"))

    def press(self, name):
        self.click(self.button(name))

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value.path().read_bytes()

    def tick(self, label):
        self.click(self.page.get_by_text(label, exact=True))

    def unfold(self, title):
        summary = self.page.locator("summary").filter(has=self.page.get_by_text(title, exact=True))
        summary.first.click(delay=20)
        self._settle()

    def switch_to(self, name):
        self.click(self.page.get_by_role("radio", name=name, exact=True))

    def view(self, name):
        self.click(self.page.get_by_role("tab", name=name))

    def fill(self, label, text, key="Enter"):
        box = self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea"))
        box.fill(text)
        with self.redrawn():
            box.press(key)

    def select(self, label, option, search=None):
        self._pick(self.page.get_by_role("combobox", name=label, exact=True), option, search)

    def _pick(self, box, words, search):
        """A list closes when the page scrolls, so the page moves first, and a closed list is reopened."""
        option = self.page.get_by_role("option").filter(has_text=words).first

        def is_offered():
            if box.get_attribute("aria-expanded") != "true":
                box.press("ArrowDown")
            if search and box.input_value() != search:
                box.fill(search)
            self._settle()
            return option.is_visible()

        box.wait_for()
        box.evaluate("box => box.scrollIntoView({block: 'center', behavior: 'instant'})")
        self._settle()
        wait_until(is_offered)
        self.click(option)

    def choose(self, label, *names):
        """Replace what a box of models holds."""
        box = self.page.get_by_test_id("stMultiSelect").filter(has_text=label)
        box.get_by_role("combobox").wait_for()
        if (clear := box.get_by_role("button", name="Clear all")).count():
            self.click(clear)
        for name in names:
            self._pick(box.get_by_role("combobox"), re.compile(f"{name}( · |$)"), name)
        self.page.keyboard.press("Escape")

    def upload(self, label, files):
        payloads = [
            {
                "name": name,
                "mimeType": "text/plain",
                "buffer": data if isinstance(data, bytes) else data.encode(),
            }
            for name, data in files.items()
        ]
        with self.redrawn():
            box = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
            box.locator("input").set_input_files(payloads)

    def squares(self, label, word=""):
        return self.page.locator(f'[role="group"][aria-label="{label}"] button[aria-label*=": {word}"]')

    def row(self, words):
        return self.page.locator("tr").filter(has_text=words).filter(visible=True)

    def card(self, title):
        heading = self.page.locator(".ms-card-title").filter(has=self.page.get_by_text(title, exact=True))
        return heading.locator("xpath=ancestor::div[@data-testid='stVerticalBlock'][1]")
