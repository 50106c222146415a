import json

from markscheme.features.chains.generator import generate_suite


def test_a_template_that_would_drop_the_tools_is_a_failure_and_never_a_score(workspace, tiny_model, served):
    served(tiny_model)  # So that the server is stopped afterwards.
    workspace.write("chains.json", generate_suite([1], 1))
    flags = ("--data-dir", "chains.json", "--model", f"local:{tiny_model}", "--technique", "native,loop")
    assert "Use --technique json" in workspace.run("run", *flags, status=1)
    rows = json.loads(workspace.run("analyze", "--json").out)["summary"]
    assert [(row["accuracy"], row["failed_answers"]) for row in rows] == [(None, 1)] * 2
