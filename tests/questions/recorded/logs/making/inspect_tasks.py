"""Have Inspect write its logs into the current folder."""

import os
import re
import shutil
import signal
import sys
import zipfile
from pathlib import Path

import anyio
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ModelCost,
    ModelInfo,
    set_model_info,
)
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.solver import generate, multiple_choice, solver

MODEL = "openai-api/local/large"
CHAT = [
    ChatMessageSystem(content="Be brief."),
    ChatMessageUser(content="What is 2 + 3?"),
    ChatMessageAssistant(content="5"),
    ChatMessageUser(content="Now double it."),
]
SUM = Sample("What is 6 × 7?", id=1, target="42", metadata={"topic": "Arithmetic", "level": 2})
SAMPLES = [
    SUM,
    Sample("Which planet is red?", id=2, choices=["Venus", "Mars", "Saturn"], target="B"),
    Sample("Which are primes?", id=3, choices=["2", "4", "5"], target=["A", "C"]),
    Sample("Give a name for the Netherlands.", id=4, target=["Holland", "Nederland"]),
    Sample(CHAT, id=5, target="10"),
    Sample("Count to ten.", id=6, target="10"),
    Sample("Say nothing.", id=7),
    Sample("What is 1 + 1?", id=8, target="2"),
    Sample(
        "A notice on the door says that it is open from nine to five. " * 2 + "When does the shop open?",
        id=10,
    ),
]


@solver
def ask(stop_with=None):
    async def solve(state, generate):
        if stop_with and state.sample_id == 2:
            os.kill(os.getpid(), stop_with)
            await anyio.sleep(30)
        if state.choices:
            return await multiple_choice(multiple_correct=len(state.target) > 1)(state, generate)
        return await generate(state)

    return solve


def keep(name):
    """Copy the log, with its tracebacks and folders blanked."""

    def blanked(data):
        data = re.sub(rb'("traceback(?:_ansi)?": ?)"(?:[^"\\]|\\.)*"', rb'\1""', data)
        return re.sub(rb" at /[\w./-]+", b" at /blanked", data)

    (log,) = Path("log", name).glob("*" + Path(name).suffix)
    if log.suffix == ".json":
        Path(name).write_bytes(blanked(log.read_bytes()))
        return
    with zipfile.ZipFile(log) as written, zipfile.ZipFile(name, "w") as kept:
        members = [(member, written.read(member)) for member in written.infolist()]
        for member, data in members:
            kept.writestr(member, blanked(data))
    if all(blanked(data) == data for _, data in members):
        shutil.copy(log, name)


def run(name, task, **options):
    set_model_info(
        MODEL, ModelInfo(cost=ModelCost(input=1, output=4, input_cache_write=1, input_cache_read=1))
    )
    usual = {"display": "none", "ctl_server": False, "fail_on_error": False, "max_samples": 1}
    eval(task, MODEL, log_dir=f"log/{name}", log_format=Path(name).suffix[1:], **usual, **options)


name = sys.argv[1]
if sys.argv[2:] == ["keep"]:
    keep(name)
elif name == "inspect.eval":
    run(name, Task(SAMPLES, solver=ask(), scorer=includes()), epochs=2)
elif name == "inspect.json":
    run(name, Task([SUM, SAMPLES[4], SAMPLES[7]], solver=ask(), scorer=includes()))
elif name == "inspect_judged.eval":
    # The server refuses the judge's second question, after the student has answered.
    judge = model_graded_qa(template="{criterion}", model=MODEL)
    judged = [Sample("What is 6 × 7?", target="6 × 7"), Sample("What is 6 × 7, again?", target="42")]
    run(name, Task(judged, solver=generate(), scorer=judge))
elif name == "inspect_limited.eval":
    run(name, Task([SUM], solver=generate(), scorer=includes()), message_limit=1)
else:
    stop_with = signal.SIGKILL if name == "inspect_killed.eval" else signal.SIGINT
    run(name, Task(SAMPLES[:3], solver=ask(stop_with), scorer=includes()), log_buffer=1)
