"""Choosing which of a repository's files to download, and leaving a GGUF model from them."""

import re
import shutil
from pathlib import Path, PurePosixPath

from markscheme.core.errors import InputError, SetupError
from markscheme.core.text import announce, printable
from markscheme.llm.local.convert import SETTINGS_FILES, Converter, Unconvertible
from markscheme.llm.local.hub import Repository

_PREFERRED_QUANTISATIONS = ("Q4_K_M", "Q8_0")
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_CONVERTED_SHARE = 0.55
"""Of 16-bit weights' size, once they are 8-bit with a scale to each block."""


def fetch(
    *, repository: str, quantisation: str | None, file: str | None, downloads: Path, into: Path
) -> None:
    source = Repository(repository)
    parts_by_model: dict[str, list[str]] = {}
    for name in source.files:
        # An mmproj file is a model's vision encoder, not a model.
        if name.endswith(".gguf") and "mmproj" not in name.lower():
            parts_by_model.setdefault(_PART.sub("", name), []).append(name)
    if parts_by_model or quantisation or file:
        parts = parts_by_model[_choose(repository, list(parts_by_model), quantisation, file)]
        for part in _download(source, parts, downloads, room=1):
            part.rename(into / part.name)
        return
    try:
        _download_and_convert(source, downloads, into)
    except Unconvertible as reason:
        raise InputError(
            printable(
                f"{repository} has no GGUF file, and markscheme cannot convert it: {reason}. "
                f"Name a repository that has one (often {repository}-GGUF), or convert it with llama.cpp's "
                "convert_hf_to_gguf.py and name the result: local:path/to/model.gguf"
            )
        ) from None


def _choose(repository: str, models: list[str], quantisation: str | None, file: str | None) -> str:
    if file:
        choices = [[model for model in models if model == _PART.sub("", file)]]
    elif quantisation:
        choices = [_quantised(models, quantisation)]
    else:
        choices = [models, *(_quantised(models, preferred) for preferred in _PREFERRED_QUANTISATIONS)]
    for choice in choices:
        if len(choice) == 1:
            return choice[0]
    wanted = (
        f"no single GGUF file for {file or quantisation}" if file or quantisation else "several GGUF files"
    )
    options = "".join(f"\n  local:{repository}/{model}" for model in models) or f" local:{repository}"
    raise InputError(printable(f"{repository} has {wanted}. Use:{options}"))


def _quantised(models: list[str], quantisation: str) -> list[str]:
    ending = re.compile(rf"(?:^|[-._/]){re.escape(quantisation)}\.gguf$", re.IGNORECASE)
    return [model for model in models if ending.search(model)]


def _download_and_convert(source: Repository, downloads: Path, into: Path) -> None:
    weights = [name for name in source.files if _WEIGHTS.fullmatch(name)]
    if not weights:
        raise Unconvertible("it has no safetensors weights")
    source.download([name for name in SETTINGS_FILES if name in source.files], downloads, progress=False)
    converter = Converter(downloads)
    paths = _download(source, weights, downloads, room=1 + _CONVERTED_SHARE)
    announce(f"Converting {source.name} for llama.cpp, once.")
    converter.write(paths, into / f"{PurePosixPath(source.name).name}-Q8_0.gguf")


def _download(source: Repository, files: list[str], downloads: Path, *, room: float) -> list[Path]:
    """`room` is the disk space needed, as a multiple of the download."""
    size = source.size(files)
    downloads.mkdir(parents=True, exist_ok=True)
    cache = downloads.parents[1]
    kept = sum(path.stat().st_size for path in downloads.rglob("*"))
    if shutil.disk_usage(downloads).free + kept < size * room:
        raise SetupError(
            f"{source.name} needs {_megabytes(size * room)} free in {cache}. "
            "Make room there, or set MARKSCHEME_CACHE to a folder on another disk."
        )
    announce(f"Downloading {source.name} ({_megabytes(size)}) to {cache}, once.")
    return source.download(files, downloads, progress=True)


def _megabytes(size: float) -> str:
    return f"{max(size / 1e6, 1):,.0f} MB"
