"""A small disk or a read-only folder, which holds for root too, in a mount namespace of one command's own."""

import shlex
import shutil
import subprocess
import sys

from tests.support.needs import need
from tests.support.workspace import Said

MARKSCHEME = shlex.join([sys.executable, "-m", "markscheme"])


def read_only(path):
    return f"mount --bind {path} {path} && mount -o remount,bind,ro {path}"


def small_disk(folder, size):
    return f"mkdir -p {folder} && mount -t tmpfs -o size={size} tmpfs {folder}"


def with_mount(mount, script):
    """Run a shell script in the working folder, once the mount is made."""
    need(shutil.which("unshare"), "unshare")
    command = ["unshare", "-rm", "sh", "-c", f"{mount} && printf + && {{ {script}\n}}"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    need(ended.stdout.startswith("+"), f"a private mount ({ended.stderr})")
    return Said(ended.returncode, ended.stdout[1:], ended.stderr)
