"""Models named `local:…`: fetched once, and served on loopback by llama.cpp for as long as we run."""

import atexit
import threading
from importlib.util import find_spec
from pathlib import Path

from markscheme.core.errors import SetupError
from markscheme.llm.local.files import model_file
from markscheme.llm.local.server import LocalServer

__all__ = ["DEMO_MODEL", "LocalServer", "serve"]

DEMO_MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"

_servers: dict[Path, LocalServer] = {}
_lock = threading.Lock()


def serve(name: str) -> LocalServer:
    """This process's one server for a model. The name is what follows `local:`."""
    if not all(find_spec(package) for package in ("xllamacpp", "gguf", "huggingface_hub")):
        raise SetupError(
            f"local:{name} needs llama.cpp, which is an optional extra. "
            'In markscheme\'s folder, run: pip install ".[local]"'
        )
    path = model_file(name)
    with _lock:
        if path not in _servers or not _servers[path].running:
            _servers[path] = LocalServer(path)
            atexit.register(_servers[path].stop)
        return _servers[path]
