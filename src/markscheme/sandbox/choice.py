"""Decide where a language's programs run on this machine."""

import json
import threading

from markscheme.core.errors import SetupError
from markscheme.core.records import Json
from markscheme.sandbox.bubblewrap import find_bubblewrap
from markscheme.sandbox.commands import CommandToolchain
from markscheme.sandbox.language import Language
from markscheme.sandbox.process import Unsandboxed
from markscheme.sandbox.toolchain import Toolchain

_CHOOSING = threading.Lock()
_CHOSEN: dict[str, Toolchain] = {}


def toolchain_for(language: Json, *, unsafe_no_sandbox: bool = False, keep_temps: bool = False) -> Toolchain:
    """Proved on first use, which takes seconds for some compilers, and then shared by the whole process."""
    key = json.dumps([language, unsafe_no_sandbox, keep_temps], sort_keys=True)
    with _CHOOSING:
        if key not in _CHOSEN:
            _CHOSEN[key] = _choose(Language.model_validate(language), unsafe_no_sandbox, keep_temps)
        return _CHOSEN[key]


def _choose(language: Language, unsafe_no_sandbox: bool, keep_temps: bool) -> Toolchain:
    if unsafe_no_sandbox:
        return CommandToolchain(language, Unsandboxed(), keep_temps=keep_temps)
    try:
        sandbox = find_bubblewrap()
    except SetupError as error:
        if not language.is_python:
            raise SetupError(
                f"{language.shown_name} programs need a sandbox, and {error}. On Linux or WSL 2, install "
                "bubblewrap (sudo apt install bubblewrap) and allow it user namespaces. Or pass "
                "--unsafe-no-sandbox, which gives the model's code and the suite's commands all your rights."
            ) from error
        from markscheme.sandbox.monty import MontyToolchain

        return MontyToolchain(language, keep_temps=keep_temps)
    return CommandToolchain(language, sandbox, keep_temps=keep_temps)
