"""The peers report to their makers by default, so they run only where nothing can be reached."""

import os
import socket
import subprocess
import sys
from pathlib import Path

OUTER_NAMESPACE = "SPEED_OUTER_NAMESPACE"
SWITCHED_OFF = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "METADATA_SERVER_DETECTION": "none",
    "PROMPTFOO_DISABLE_REDTEAM_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


def _namespace():
    return str(Path("/proc/self/ns/net").readlink())


def is_isolated():
    """Loopback alone is not enough: a machine's own loopback may hold a proxy to the outside."""
    is_fresh = os.environ.get(OUTER_NAMESPACE) not in (None, _namespace())
    return is_fresh and [name for _, name in socket.if_nameindex()] == ["lo"]


def require_isolation():
    if not is_isolated():
        sys.exit("A peer runs only in the loopback-only namespace that `python -m benchmarks.speed` makes.")


def start_again_isolated():
    """Become the same command in a new namespace. Returns if this is one, or if none can be made."""
    if OUTER_NAMESPACE in os.environ:
        return
    as_root = ["--map-root-user"] if os.geteuid() else []
    entering = ["unshare", "--net", *as_root, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    try:
        subprocess.run([*entering, "true"], check=True)
    except (OSError, subprocess.CalledProcessError):
        return
    command = [*entering, sys.executable, *sys.orig_argv[1:]]
    os.execvpe(command[0], command, os.environ | {OUTER_NAMESPACE: _namespace()})  # noqa: S606
