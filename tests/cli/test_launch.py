"""Ctrl-C just after launch."""

import os
import subprocess
import sys
import tomllib

import pytest

from tests.support.needs import ROOT

MODULE, FUNCTION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"][
    "markscheme"
].split(":")
ENTRIES = {
    "markscheme": ["-c", f"from {MODULE} import {FUNCTION}; {FUNCTION}()", "analyze"],
    "python -m markscheme": ["-m", "markscheme", "analyze"],
    "main.py": [ROOT / "main.py", "--dry-run"],
    "analyze.py": [ROOT / "analyze.py"],
}
# From a finaliser, where Python would print a KeyboardInterrupt and carry on.
PRESS_ON_IMPORT = """
import signal, sys
class Press:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, details: event == "import" and details[0] == {module!r} and Press())
"""


@pytest.mark.parametrize("module", ["click", "sqlalchemy"])
@pytest.mark.parametrize("entry", ENTRIES)
def test_ctrl_c_during_the_imports_ends_quietly(tmp_path, entry, module):
    (tmp_path / "sitecustomize.py").write_text(PRESS_ON_IMPORT.format(module=module))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "src")])}
    command = [sys.executable, *ENTRIES[entry]]
    ended = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert (ended.returncode, ended.stderr) == (130, "")
