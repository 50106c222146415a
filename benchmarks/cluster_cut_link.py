"""Cut a worker's network link in mid-run, restore it, and compare the figures with a run on threads.

    sudo .venv/bin/python -m benchmarks.cluster_cut_link

It needs Linux, iproute2 and util-linux. It first moves into a new network namespace, and gives each
worker another, joined by a veth pair; so the machine's own network is neither used nor changed.

With a cut of one minute, on two cores, the other worker had redone the lost calls after 31 s, the cut one
was working 2 s after its link came back, and the exports equalled those of the run on threads.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cluster import Cluster, figures
from tests.support.postgres import Postgres
from tests.support.provider import KEY, Provider
from tests.support.workspace import Workspace, job

HUB = "10.99.0.1"
QUESTIONS = 400
CUT_SECONDS = 60
RESCUE_SECONDS = 60


def ip(words, launcher=()):
    subprocess.run([*launcher, "ip", *words.split()], check=True)


@contextlib.contextmanager
def host(number):
    """A namespace at the far end of the link `hubNUMBER`. Gives the command that runs a program in it."""
    holding = ["unshare", "--net", "sh", "-c", "echo made; exec cat"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), "No namespace was made."
        launcher = ("nsenter", f"--target={holder.pid}", "--net")
        ip(f"link add name hub{number} type veth peer name eth0 netns {holder.pid}")
        ip(f"address add 10.99.{number}.1/24 dev hub{number}")
        ip(f"link set hub{number} up")
        ip(f"address add 10.99.{number}.2/24 dev eth0", launcher)
        ip("link set eth0 up", launcher)
        ip(f"route add default via 10.99.{number}.1", launcher)
        yield launcher


def cut_and_restore(workspace, workers):
    provider, cut_off = workspace.provider, workers[0]
    provider.latency = 2
    flags = ("--engine=cluster", "--parallel-answers=8", "--parallel-evaluations=8", "--max-cost=20")
    coordinator = workspace.start(*job(*flags))
    workspace.wait_until(lambda: sum(map(cut_off.sent, provider.requests)) > 30, coordinator)
    ip("link set hub1 down")
    cut_at = time.monotonic()
    lost = {
        (seen.model, seen.number)
        for seen in provider.requests
        if cut_off.sent(seen) and seen.at > cut_at - 1.5
    }
    time.sleep(CUT_SECONDS)
    ip("link set hub1 up")
    restored_at = time.monotonic()
    assert coordinator.wait() == 0, workspace.output()

    again = [
        seen for seen in provider.requests if workers[1].sent(seen) and (seen.model, seen.number) in lost
    ]
    assert lost and {(seen.model, seen.number) for seen in again} == lost, "A lost call was not made again."
    rescue = max(seen.at for seen in again) + provider.latency - cut_at
    back = [
        seen.at - restored_at for seen in provider.requests if cut_off.sent(seen) and seen.at > restored_at
    ]
    assert back, f"The worker never came back.\n{cut_off.output()}"
    print(f"Its calls in flight were done by the other worker {rescue:.0f} s after the cut.")
    print(f"It sent requests again {back[0]:.0f} s after the link was restored, {len(back)} in all.")
    print(f"Calls paid for twice: {provider.sold_again} of {provider.sold}.")
    assert rescue < RESCUE_SECONDS


def main():
    if sys.argv[1:] != ["--in-own-namespace"]:
        return subprocess.call(
            ["unshare", "--net", sys.executable, "-m", __spec__.name, "--in-own-namespace"]
        )
    assert len(subprocess.check_output(["ip", "-oneline", "link", "show", "up"])) == 0, "Not a new namespace."
    ip("link set lo up")
    ip(f"address add {HUB}/32 dev lo")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(contextlib.chdir(folder))
        launchers = [stack.enter_context(host(number)) for number in (1, 2)]
        db = stack.enter_context(contextlib.closing(Postgres(durable=True, host=HUB))).new_database()
        provider = stack.enter_context(contextlib.closing(Provider(HUB)))
        os.environ.update(MARKSCHEME_DB=db, OPENROUTER_BASE_URL=provider.url, OPENROUTER_API_KEY=KEY)
        workspace = stack.enter_context(contextlib.closing(Workspace(folder, provider, db)))
        workspace.questions(QUESTIONS)
        cluster = stack.enter_context(contextlib.closing(Cluster(folder, db, provider.url)))
        cut_and_restore(workspace, [cluster.add(launcher=launcher).ready() for launcher in launchers])

        provider.latency = 0
        workspace.run(*job())
        on_cluster, on_threads = (figures(workspace, run, costs=False) for run in (1, 2))
        assert on_cluster == on_threads
        print("The exported answers, grades and scores equal those of a run on threads.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
