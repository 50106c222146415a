import subprocess
import sys

import pytest

from markscheme.core.errors import InputError, SetupError
from markscheme.llm.local.files import model_file


def ggufs(*names):
    return {name: b"GGUF" + name.encode() for name in names}


def test_a_model_is_announced_fetched_once_and_then_needs_no_network(hub, capsys, tmp_path):
    path = model_file("acme/tiny")
    said, requests = capsys.readouterr(), len(hub.paths)
    assert said.out == ""
    assert "Downloading acme/tiny (1 MB)" in said.err
    assert all("acme/tiny" in path for path in hub.paths)
    assert model_file("acme/tiny") == path
    assert (len(hub.paths), capsys.readouterr().err) == (requests, "")
    assert not list(tmp_path.rglob("*.safetensors"))


def test_two_processes_share_one_download(hub):
    program = "from markscheme.llm.local.files import model_file; print(model_file('acme/tiny'))"
    both = [subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (process.communicate()[0] for process in both)
    assert first == second != b""
    assert hub.downloads.count("model.safetensors") == 1


def test_a_failed_download_is_tried_again(hub, capsys):
    hub.files, hub.hiccups = ggufs("m.gguf"), [400, 400]
    assert model_file("acme/tiny").read_bytes() == hub.files["m.gguf"]
    assert capsys.readouterr().err.count("Trying again") == 2


def test_a_failed_download_keeps_the_parts_that_it_finished(hub):
    hub.files = ggufs("m-00001-of-00002.gguf", "m-00002-of-00002.gguf")
    hub.failing = {"m-00002-of-00002.gguf"}
    with pytest.raises(SetupError, match="could not be downloaded"):
        model_file("acme/tiny")
    hub.failing = set()
    path = model_file("acme/tiny")
    assert path.name == "m-00001-of-00002.gguf"
    assert sorted(part.name for part in path.parent.iterdir()) == hub.downloads == list(hub.files)


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("acme/tiny", "m-Q4_K_M.gguf"),
        ("acme/tiny:f16", "m.F16.gguf"),
        ("acme/tiny/m-BF16.gguf", "m-BF16.gguf"),
        ("acme/tiny/small/m-Q2_K.gguf", "small/m-Q2_K.gguf"),
    ],
)
def test_only_the_chosen_gguf_file_is_downloaded(hub, name, chosen):
    hub.files |= ggufs("m-Q4_K_M.gguf", "m.F16.gguf", "m-BF16.gguf", "mmproj-F16.gguf", "small/m-Q2_K.gguf")
    assert model_file(name).read_bytes() == hub.files[chosen]
    assert hub.downloads == [chosen]


@pytest.mark.parametrize("name", ["acme/tiny", "acme/tiny:Q5_0", "acme/tiny/c.gguf"])
def test_an_unclear_choice_lists_the_files(hub, name):
    hub.files = ggufs("a.gguf", "b.gguf")
    with pytest.raises(InputError, match=r"local:acme/tiny/a\.gguf\s+local:acme/tiny/b\.gguf"):
        model_file(name)


def test_an_unknown_repository_is_refused_with_the_remedy(hub):
    with pytest.raises(InputError, match=r"no model acme/other .*HF_TOKEN"):
        model_file("acme/other")


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("smol", "names no model"),
        ("../../up", "names no model"),
        ("gone.gguf", "there is no file"),
        ("models/gone.gguf", "there is no file"),
        ("models/small/gone.gguf", "there is no file"),
        ("pointer.gguf", "not a GGUF model"),
    ],
)
def test_a_wrong_path_is_explained_without_asking_the_hub(hub, tmp_path, name, problem):
    (tmp_path / "models/small").mkdir(parents=True)
    (tmp_path / "pointer.gguf").write_text("version 1")
    with pytest.raises(InputError, match=problem):
        model_file(name)
    assert not hub.paths


def test_the_cache_can_be_set_in_a_dotenv_file(hub, tmp_path, monkeypatch):
    monkeypatch.delenv("MARKSCHEME_CACHE")
    (tmp_path / ".env").write_text("MARKSCHEME_CACHE=elsewhere")
    assert model_file("acme/tiny").is_relative_to(tmp_path.resolve() / "elsewhere")


def test_a_cache_that_cannot_be_written_names_the_setting(hub, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(SetupError, match="MARKSCHEME_CACHE"):
        model_file("acme/tiny")
