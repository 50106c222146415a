import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from markscheme.core.errors import InputError, SetupError
from tests.support.needs import need

PARENT = """
import json, signal, sys
from markscheme.llm.local import serve
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
server = serve(sys.argv[1])
print(json.dumps([server.base_url, server.key]), flush=True)
sys.stdin.read()
"""


@contextmanager
def parent_serving(model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PARENT, model], start_new_session=True, **pipes) as parent:
        yield parent, *json.loads(parent.stdout.readline())


def test_threads_share_one_server_which_answers_only_to_its_key(tiny_model, served, post):
    with ThreadPoolExecutor(4) as pool:
        (server,) = set(pool.map(served, [tiny_model, "acme/tiny"] * 2))
    assert server.base_url.startswith("http://127.0.0.1:")
    assert server.base_url.endswith("/v1")
    assert post(server.base_url, server.key, "/tokenize", content="ab") == (200, {"tokens": [256]})
    assert post(server.base_url, "another", "/tokenize", content="ab")[0] == 401


def test_a_stopped_server_is_replaced_with_a_new_key(tiny_model, served):
    first = served(tiny_model)
    first.stop()
    second = served(tiny_model)
    assert (first.running, second.running) == (False, True)
    assert first.key != second.key


@pytest.mark.parametrize(("setting", "tokens"), [("", 512), ("256", 256)])
def test_the_context_is_the_setting_or_the_models_own_if_smaller(
    tiny_model, served, monkeypatch, setting, tokens
):
    monkeypatch.setenv("MARKSCHEME_LOCAL_CONTEXT", setting)
    assert served(tiny_model).context_tokens == tokens


def test_a_setting_that_is_no_number_is_refused(tiny_model, served, monkeypatch):
    monkeypatch.setenv("MARKSCHEME_LOCAL_THREADS", "all")
    with pytest.raises(InputError, match="MARKSCHEME_LOCAL_THREADS is 'all'"):
        served(tiny_model)


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_the_server_is_silent_and_goes_when_its_parent_does(tiny_model, post, ending):
    with parent_serving(tiny_model) as (parent, base_url, key):
        assert post(base_url, key, "/tokenize", content="a")[0] == 200
        if ending == "kill":
            parent.kill()
        assert parent.communicate() == (b"", b"")
    with pytest.raises(ConnectionError):
        for _ in range(200):
            post(base_url, key, "/tokenize", content="a")
            time.sleep(0.05)


def test_ctrl_c_in_the_terminal_leaves_the_server_to_finish_its_calls(tiny_model, post):
    need(hasattr(os, "killpg"), "process groups")
    with parent_serving(tiny_model) as (parent, base_url, key):
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == b"interrupted\n"
        time.sleep(0.7)
        assert post(base_url, key, "/tokenize", content="a")[0] == 200


def test_no_key_is_in_the_servers_environment_or_command_line(tiny_model, served, monkeypatch):
    need(Path("/proc/self/environ").exists(), "/proc")
    monkeypatch.setenv("MY_GATEWAY", "made-up-key")
    server = served(tiny_model)
    visible = "".join(
        Path(f"/proc/{server._process.pid}/{part}").read_text() for part in ("environ", "cmdline")
    )
    assert "PATH=" in visible
    assert "made-up-key" not in visible
    assert server.key not in visible


def test_a_model_that_does_not_load_is_reported_with_the_end_of_the_log(tiny_model, served, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(Path(tiny_model).read_bytes()[:20_000])
    with pytest.raises(SetupError, match=r"(?s)could not serve .*cut\.gguf.*model loading error") as failure:
        served("cut.gguf")
    assert "Traceback" not in str(failure.value)


def test_a_missing_extra_gives_the_install_command(hub, served, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(SetupError, match=r'pip install "\.\[local\]"'):
        served("acme/tiny")
