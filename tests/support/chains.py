"""A stand-in model that works through a generated chain from the request's words and the tools' results."""

import json
import re

from tests.support.provider import Says

_WORDS = {
    "weigh_crate": "Weigh|heavy|scales",
    "inspect_crate": "Inspect|damage|dented",
    "seal_crate": "Seal|Close|Tape",
    "move_crate": "[Bb]ay",
    "label_crate": "[Ll]abel|tag",
    "ship_crate": "Ship|Send|Dispatch",
}


def jobs_in(request):
    """(tool, arguments) for each numbered line. It never sees the expected calls."""
    jobs = []
    for line in re.findall(r"^\d+\. (.*)", request, re.MULTILINE):
        (tool,) = (name for name, words in _WORDS.items() if re.search(words, line))
        arguments = {"crate": re.search(r"[A-Z]-\d+", line)[0]}
        if tool == "move_crate":
            arguments["bay"] = int(re.search(r"[Bb]ay (\d+)", line)[1])
        elif tool == "label_crate":
            arguments["colour"] = re.search(r"red|green|blue|yellow|white", line)[0]
        elif tool == "ship_crate":
            arguments["city"] = line.split()[-1].rstrip(".")
        jobs.append((tool, arguments))
    return jobs


def technique(seen):
    return "json" if "tools" not in seen.body else "loop" if "one call at a time" in seen.prompt else "native"


def results_in(seen):
    return [message for message in seen.body["messages"] if message["role"] == "tool"]


def calling(jobs, start=0, **message):
    calls = [
        {
            "id": f"id-{number}",
            "type": "function",
            "function": {"name": tool, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for number, (tool, given) in enumerate(jobs, start)
    ]
    return Says(None, {"tool_calls": calls, **message})


def worker(seen, spoil=lambda jobs: jobs):
    jobs = spoil(jobs_in(seen.body["messages"][1]["content"]))
    if technique(seen) == "json":
        listed = [{"tool": tool, "arguments": arguments} for tool, arguments in jobs]
        return Says(f"Here they are:\n```json\n{json.dumps(listed)}\n```")
    if technique(seen) == "native":
        return calling(jobs)
    results = results_in(seen)
    if len(results) >= len(jobs):
        return Says("All done.")
    tool, arguments = jobs[len(results)]
    if results and isinstance(arguments, dict):
        arguments = {"after": json.loads(results[-1]["content"]).get("receipt", "")} | arguments
    return calling([(tool, arguments)], len(results))
