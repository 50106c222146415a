"""The README and the docs are true: their examples run, and their links and flags exist."""

import contextlib
import csv
import gzip
import json
import re
import shutil
from urllib.parse import unquote

import click
import pytest

from markscheme.cli import _markscheme
from tests.support import flags_page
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

MOST_WORDS = 24_500
# How quotations of other programs' flags begin. The last is Streamlit's.
OTHERS = ("bwrap", "createdb", "docker", "git", "pip", "pytest", "alembic", "streamlit", "uv", "--server.")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return FENCE.sub("", text_of(page))


def write_the_readers_own_files(workspace):
    """The files that the reference takes for granted. A guide gets only what a clone has."""
    sheet = "question,solution\n" + "".join(f'"{q["question"]}","{q["solution"]}"\n' for q in sums(10))
    workspace.write("questions.csv", sheet)
    workspace.write("aufgaben.csv", "Aufgabe;Lösung\nWas ist 7 × 8?;56\n")
    workspace.write("no-header.tsv", "1\tWhat is 7 × 8?\t56\n2\tWhat is 6 × 9?\t54\n")
    workspace.write(
        "nested.jsonl", """{"item": {"text": "Sum?", "table": "2 3"}, "notes": ["Add."], "answer": 5}"""
    )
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


def one_line(text):
    return " ".join(text.split())


# tests/test_extending.py follows that page, since it installs a package.
WITH_EXAMPLES = [page for page in PAGES if blocks_in(text_of(page)) and page.name != "extending.md"]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_work_in_the_order_given(page, workspace, monkeypatch):
    """A block marked `output` must be part of what the command before it printed."""
    reader = Reader(workspace, monkeypatch, text_of(page))
    for folder in ("prompts", "examples"):
        shutil.copytree(ROOT / folder, workspace.folder / folder)
    if page.parent.name != "guides":
        write_the_readers_own_files(workspace)

    def run(command):
        if "--import" in command.words:
            fill_in(workspace.folder / command.words[command.words.index("--import") + 1])
        said = reader.run(command)
        status = 3 if "Gate FAILED" in said and "Gate FAILED" in text_of(page) else 0
        assert said.status == status, f"{command}\n{said.out}\n{said.err}"
        return said

    said = None
    for block in blocks_in(text_of(page)):
        if block.file_name:
            reader.save(block)
        if block.language == "output":
            assert one_line(block.text) in said, f"{said.out}\n{said.err}"
        elif block.language in ("yaml", "json") and re.search(
            r'^cases:|question"?:', block.text, re.MULTILINE
        ):
            run(command_in(f"markscheme validate {workspace.write(f'shown.{block.language}', block.text)}"))
        elif block.language == "markdown" and "{{ answer }}" in block.text:
            rubric = workspace.write("rubric.md", block.text)
            run(command_in(f"markscheme run --limit 2 --evaluation-prompt {rubric}"))
        elif block.language == "python":
            reader.execute(block)
        for command in block.commands:
            if only_parsed(str(command)) or "MARKSCHEME_DB=postgresql" in block.text:
                parse(command.words)
            else:
                said = run(command)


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


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted((ROOT / "examples").rglob("README.md"))], ids=lambda page: page.name
)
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


def test_the_page_of_flags_is_up_to_date():
    assert text_of(flags_page.PAGE) == flags_page.page(), f"Write it again with: {flags_page.COMMAND}"


def test_the_readme_links_to_every_page():
    readme = text_of(ROOT / "README.md")
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES if page.name != "README.md"]
    assert [path for path in paths if f"]({path}" not in readme] == []


def test_the_manual_stays_short():
    words = sum(len(text_of(page).split()) for page in PAGES)
    assert words <= MOST_WORDS, "Say each thing once, and leave to --help and the messages what they say."
