"""The program that holds llama.cpp. It is run by path, and imports nothing of markscheme.

It reads its settings as one line of JSON, answers with another once it is listening, and lives until
its parent is gone.
"""

import json
import os
import sys
import threading
import time
from http.client import HTTPConnection
from typing import Any


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    # Whatever llama.cpp prints belongs in the log, not in the line that the parent awaits.
    to_parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    parent = os.getppid()
    threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    try:
        server = _start(settings)
    except ImportError as error:
        sys.exit(f"llama.cpp does not load on this machine: {error}")
    address = server.listening_address
    print(json.dumps([address, *_abilities(address, settings["key"])]), file=to_parent, flush=True)
    # A fork of the parent keeps its end of the pipe open, so the pipe alone is not enough.
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def _exit_when_input_closes() -> None:
    # Not through sys.stdin, whose lock would turn a failure to start into a crash at shutdown.
    os.read(0, 1)
    os._exit(0)


def _start(settings: dict[str, Any]) -> Any:
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = settings["path"]
    options.model_alias = {settings["alias"]}
    options.hostnames = ["127.0.0.1"]
    options.port = 0
    options.api_keys = [settings["key"]]
    options.ui = False
    options.offline = True
    options.verbosity = 2  # Warnings and errors.
    options.n_ctx = settings["context_tokens"]
    options.n_parallel = 1
    options.cache_ram_mib = settings["prompt_cache_mib"]
    for processors in (options.cpuparams, options.cpuparams_batch):
        processors.n_threads = settings["threads"]
        # Idle threads sleep rather than spin, which leaves the cores to another model's server.
        processors.poll = 0
    try:
        return xllamacpp.Server(options)
    except RuntimeError:
        # llama.cpp has logged the reason, and a traceback would push it out of the lines quoted.
        sys.exit(1)


def _abilities(address: str, key: str) -> tuple[int, bool | None]:
    """The context, which llama.cpp lowers to what the model was trained for, and whether it takes tools."""
    connection = HTTPConnection(address.removeprefix("http://"))
    connection.request("GET", "/props", headers={"Authorization": f"Bearer {key}"})
    properties = json.load(connection.getresponse())
    takes_tools = properties.get("chat_template_caps", {}).get("supports_tools")
    return int(properties["default_generation_settings"]["n_ctx"]), takes_tools


if __name__ == "__main__":
    main()
