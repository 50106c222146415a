"""Measure markscheme's own cost on one machine, and print Markdown. Linux only; see docs/speed.md."""

import argparse
import dataclasses
import os
import platform
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.bench import Bench, Spoilt
from benchmarks.speed.drivers import isolation
from benchmarks.speed.parts import PARTS, QUICK, USUAL, Scale, Target, print_table
from benchmarks.speed.tools import FLOOR, Promptfoo, PythonDriver

_VERDICTS = {True: "met", False: "**missed**", None: "not measured"}


def _arguments():
    def path(text):
        return Path(text).absolute()  # Not resolved: a virtual environment's Python is a link.

    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all but long"
    )
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that everything runs")
    parser.add_argument("--rounds", type=int, metavar="N", help="runs to take a median of; default: 3")
    parser.add_argument("--keep", type=path, metavar="DIR", help="work here, and leave every run's files")
    parser.add_argument("--inspect", type=path, metavar="VENV", help="Inspect AI's environment")
    parser.add_argument("--pydantic-evals", type=path, metavar="VENV", help="pydantic-evals' environment")
    parser.add_argument("--promptfoo", type=path, metavar="DIR", help="the folder with its node_modules")
    parser.add_argument("--node", type=path, metavar="FILE", help="promptfoo's Node; default: from PATH")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"There is no part {unknown[0]!r}. Choose from {', '.join(PARTS)}.")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be 1 or more.")
    return arguments


def _find_peers(arguments):
    """Each peer by its name and version. An absent one is None."""

    def in_environment(folder, **driver):
        return folder and PythonDriver(python=str(folder / "bin" / "python"), **driver)

    named = {
        "promptfoo": arguments.promptfoo
        and Promptfoo(node=str(arguments.node or "node"), prefix=arguments.promptfoo),
        "pydantic-evals": in_environment(
            arguments.pydantic_evals,
            name="pydantic-evals",
            script="with_pydantic_evals.py",
            package="pydantic-evals",
        ),
        "Inspect AI": in_environment(
            arguments.inspect, name="Inspect AI", script="with_inspect.py", package="inspect-ai"
        ),
    }
    if any(named.values()) and not isolation.is_isolated():
        sys.exit(
            "Peers run only in a loopback-only network namespace, and none could be made. "
            "That takes `unshare`, `ip`, and root or user namespaces. Or leave the peers out."
        )
    peers = {}
    for name, tool in named.items():
        try:
            peers[f"{name} {tool.version()}" if tool else name] = tool
        except (OSError, subprocess.CalledProcessError):
            print(f"{name} is not installed in the folder named for it.", file=sys.stderr)
            peers[name] = None
    return peers


def main():
    arguments = _arguments()
    isolation.start_again_isolated()
    peers, parts = _find_peers(arguments), arguments.parts or USUAL
    scale = QUICK if arguments.quick else Scale()
    scale = dataclasses.replace(scale, rounds=arguments.rounds or scale.rounds)
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.keep, keeps_folders=bool(arguments.keep))
    print(
        f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}, "
        f"Python {platform.python_version()}, openai {FLOOR.version()}; "
        f"load average {os.getloadavg()[0]:.1f} at the start.\n",
        flush=True,
    )
    targets = []
    for name in parts:
        try:
            targets += PARTS[name](bench, scale, peers)
        except Spoilt as error:
            print(error, file=sys.stderr)
            targets.append(Target(f"Every run of the `{name}` part does its whole job", "one did not", False))
    print_table(
        ["Target", "Measured", "Result"], [[t.claim, t.measured, _VERDICTS[t.is_met]] for t in targets]
    )
    return int(any(target.is_met is False for target in targets))


if __name__ == "__main__":
    sys.exit(main())
