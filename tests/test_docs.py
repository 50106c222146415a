"""The README and the docs are true: their examples run, and their links, flags and messages exist."""

import ast
import contextlib
import csv
import gzip
import json
import re
import shutil
from functools import cache
from urllib.parse import unquote

import click
import pytest

from markscheme.cli import _markscheme
from tests.support.needs import ROOT
from tests.support.pages import FENCE, PAGES, Reader, blocks_in, command_in
from tests.support.provider import sums

ONLY_PARSED = {
    "a server, which does not end": r"^markscheme (ui|worker)\b",
    "downloads a model": r"\blocal:",
    "needs PostgreSQL": r"postgresql://|--engine cluster",
    "needs the vera extra and a checkout of vera-bench": r"vera-bench/",
    "waits for a person": r"^markscheme (review(?!.*--(export|import))|runs delete)",
}
"""Commands that click reads but that are not run. A block that exports a PostgreSQL URL is so throughout."""

HISTORY = ("run --student-model A,B,X,Y,Z,NEW", "run --label nightly")
NEED_A_HISTORY = {"comparing.md", "judges.md", "reading-results.md"}
# How quotations of other programs' flags begin. The last is Streamlit's.
OTHERS = ("bwrap", "createdb", "docker", "git", "pip", "pytest", "alembic", "streamlit", "uv", "--server.")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return FENCE.sub("", text_of(page))


def write_the_readers_own_files(workspace):
    """The files that the examples take for granted."""
    sheet = "question,solution\n" + "".join(f'"{q["question"]}","{q["solution"]}"\n' for q in sums(20))
    for name in ("questions.csv", "my-questions.csv", "questions/sums.csv", "my-questions/sums.csv"):
        workspace.write(name, sheet)
    workspace.write("aufgaben.csv", "Aufgabe;Lösung\nWas ist 7 × 8?;56\n")
    workspace.write("no-header.tsv", "1\tWhat is 7 × 8?\t56\n2\tWhat is 6 × 9?\t54\n")
    workspace.write(
        "nested.jsonl", """{"item": {"text": "Sum?", "table": "2 3"}, "notes": ["Add."], "answer": 5}"""
    )
    workspace.write("change.diff", "-return a - b\n+return a + b\n")
    workspace.write("shapes.py", "class Circle:\n    pass\n")
    benchy = {
        "benchmark_name": "Sums",
        "purpose": "An example",
        "base_prompt": "What is {{sum}}?",
        "evaluator": "raw_string_evaluator",
        "models": ["openai~gpt-4o-mini"],
        "prompts": [{"dynamic_variables": {"sum": "7 × 8"}, "expectation": "56"}],
    }
    workspace.write("simple_math.yaml", benchy)
    problem = {
        "task_id": "HumanEval/0",
        "prompt": 'def double(n):\n    """Twice n."""\n',
        "entry_point": "double",
        "canonical_solution": "    return 2 * n\n",
        "test": "def check(candidate):\n    assert candidate(2) == 4\n",
    }
    (workspace.folder / "HumanEval.jsonl.gz").write_bytes(gzip.compress(json.dumps(problem).encode()))
    for folder in ("prompts", "examples"):
        shutil.copytree(ROOT / folder, workspace.folder / folder)


def fill_in(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        marks = [f"{row['item']},1\n" for row in csv.DictReader(file)]
    sheet.write_text("item,mark\n" + "".join(marks), encoding="utf-8")


def command_for(words):
    """The click command that these words reach, and the words left for it."""
    command = _markscheme
    while words and isinstance(command, click.Group):
        if (inner := command.get_command(click.Context(command), words[0])) is None:
            break
        command, words = inner, words[1:]
    return command, words


def parse(words):
    command, rest = command_for(words)
    if isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
        raise click.UsageError(f"There is no command {rest[0]}")
    with contextlib.suppress(click.exceptions.Exit):  # --help
        command.make_context(command.name, rest)


def only_parsed(text):
    return any(re.search(pattern, text) for pattern in ONLY_PARSED.values())


# tests/test_extending.py follows that page, since it installs a package.
@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "extending.md"], ids=lambda page: page.name)
def test_the_examples_work_in_the_order_given(page, workspace, monkeypatch):
    reader = Reader(workspace, monkeypatch, text_of(page) + f"\n```\n{' '.join(HISTORY)}\n```")
    write_the_readers_own_files(workspace)
    for line in HISTORY if page.name in NEED_A_HISTORY else ():
        assert reader.run(command_in(f"markscheme {line}")).status == 0

    def run(command):
        if "--import" in command.words:
            fill_in(workspace.folder / command.words[command.words.index("--import") + 1])
        said = reader.run(command)
        has_a_gate = any(word.startswith("--fail-") for word in command.words)
        assert said.status in ((0, 3) if has_a_gate else (0,)), f"{command}\n{said.out}\n{said.err}"

    for block in blocks_in(text_of(page)):
        if block.file_name:
            reader.save(block)
        if block.language in ("yaml", "json") and re.search(r'^cases:|"question":', block.text, re.MULTILINE):
            run(command_in(f"markscheme validate {workspace.write(f'shown.{block.language}', block.text)}"))
        elif block.language == "markdown" and "{{ answer }}" in block.text:
            run(
                command_in(
                    f"markscheme run --limit 2 --evaluation-prompt {workspace.write('r.md', block.text)}"
                )
            )
        elif block.language == "python" and only_parsed(block.text):
            ast.parse(block.text)
        elif block.language == "python":
            reader.execute(block)
        for command in block.commands:
            if only_parsed(str(command)) or "MARKSCHEME_DB=postgresql" in block.text:
                parse(command.words)
            else:
                run(command)


def test_no_command_runs_while_a_provider_has_another_address(workspace, provider, monkeypatch):
    reader = Reader(workspace, monkeypatch, "")
    workspace.write("markscheme.toml", "")
    with pytest.raises(AssertionError, match="not the stand-in's"):
        reader.run(command_in("markscheme --version"))


@pytest.mark.parametrize("line", ["ui --prot 80", "wroker", "runs delete", "run --engine clutser"])
def test_a_command_that_is_only_parsed_can_still_fail(workspace, line):
    with pytest.raises(click.UsageError):
        parse(line.split())


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_relative_links_and_anchors_lead_somewhere(page):
    broken = []
    for link in re.findall(r'(?:\]\(|\b(?:src|href|srcset)=")([^)"\s]+)', prose_of(page)):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def flags_of(command):
    flags = {
        "--help",
        *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts)),
    }
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        flags |= flags_of(command.get_command(context, name))
    return flags


@every_page
def test_every_flag_mentioned_exists(page):
    """In a quoted command it must be that command's; alone, any command's or benchmark's."""
    scripts = " ".join(map(text_of, (ROOT / "benchmarks").rglob("*.py")))
    anywhere = flags_of(_markscheme) | set(re.findall(r'(?:add_argument|option)\(\s*"(--[\w-]+)"', scripts))
    unknown = []
    for span in re.findall(r"`([^`]+)`", prose_of(page)):
        words = span.split() or [""]
        if words[0].startswith(OTHERS):
            continue
        quoted = command_in(" ".join(word for word in words if not {*word} & {*"'\""}))
        command, _ = command_for(quoted.words if quoted else words)
        known = anywhere if command is _markscheme else flags_of(command)
        unknown += [
            f"{flag} in `{span}`"
            for flag in re.findall(r"(?<![\w<!-])--[a-z][\w-]*", span)
            if flag not in known
        ]
    assert unknown == []


@cache
def messages_in_the_source():
    """Every string, with … for each value that is filled in."""
    messages = []
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(text_of(path))):
            if isinstance(node, ast.JoinedStr):
                messages.append("".join(p.value if isinstance(p, ast.Constant) else "…" for p in node.values))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                messages.append(node.value)
    return "\n".join(messages)


def test_troubleshooting_quotes_real_messages():
    cells = re.findall(r"^\| (`[^|]*`) \|", text_of(ROOT / "docs/troubleshooting.md"), re.MULTILINE)
    quoted = re.findall(r"`([^`]+)`", " ".join(cells))
    assert len(quoted) > 20
    assert [message for message in quoted if message not in messages_in_the_source()] == []
