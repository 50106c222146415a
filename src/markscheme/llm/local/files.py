"""From a local model's name to its GGUF file, by way of the cache."""

import os
import re
import shutil
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from markscheme.core.errors import InputError, SetupError
from markscheme.core.settings import Settings
from markscheme.core.text import announce, digest

_HUB_NAME = re.compile(
    r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<quantisation>\w[\w.-]*)|/(?P<file>.+\.gguf))?",
    re.ASCII | re.IGNORECASE,
)


def model_file(name: str) -> Path:
    """A file on this machine wins over a repository of the same name."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    on_hub = _HUB_NAME.fullmatch(name)
    names_a_file = name.lower().endswith(".gguf")
    try:
        if path.is_file():
            return _checked(path)
        # `models/small/x.gguf` could be either, and a mistyped path should not be sent to the hub.
        if on_hub and (not names_a_file or (on_hub["file"] and not path.parent.is_dir())):
            return _cached(name, on_hub)
    except OSError as error:
        raise SetupError(
            f"local:{name} cannot be read or stored: {error}. "
            "If the cache is at fault, set MARKSCHEME_CACHE to a folder with room that you can write to."
        ) from error
    problem = f"there is no file {path.absolute()}" if names_a_file else "that names no model"
    raise InputError(
        f"local:{name}: {problem}. Give the path of a .gguf file, or a Hugging Face repository as "
        "owner/repository, owner/repository:Q4_K_M or owner/repository/file.gguf."
    )


def _checked(path: Path) -> Path:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(
                f"{path} is not a GGUF model. If it is only a Git LFS pointer, download the file."
            )
    return path.resolve()


def _cached(name: str, on_hub: re.Match[str]) -> Path:
    """A model's folder appears by one rename, so whatever is there is whole and needs no network."""
    cache = Path(Settings.load().variable("MARKSCHEME_CACHE") or user_cache_path("markscheme")).expanduser()
    folder = cache / "models" / f"{on_hub['repository'].replace('/', '--')}-{digest(name)[:8]}"
    if not any(folder.glob("*.gguf")):
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{folder}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            announce(f"Waiting for another download of {name} to finish.")
            lock.acquire()
        try:
            if not any(folder.glob("*.gguf")):
                _fetch(on_hub, folder)
        finally:
            lock.release()
    # llama.cpp is given the first part of a split model, and finds the others.
    return min(folder.glob("*.gguf")).resolve()


def _fetch(on_hub: re.Match[str], folder: Path) -> None:
    from markscheme.llm.local.fetch import fetch

    # An interrupted attempt leaves its downloads here for the next one.
    workspace = Path(f"{folder}.partial")
    ready = workspace / "ready"
    shutil.rmtree(ready, ignore_errors=True)
    ready.mkdir(parents=True)
    try:
        fetch(**on_hub.groupdict(), downloads=workspace / "downloads", into=ready)
    except InputError as error:
        if not isinstance(error, SetupError):
            # The model itself was refused, so trying again will not use them.
            shutil.rmtree(workspace, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
    ready.rename(folder)
    shutil.rmtree(workspace, ignore_errors=True)
