import pytest

from tests.support.provider import KEY, STUDENT
from tests.support.workspace import job

RUBRIC = ("--evaluation-prompt", "p.md")
PROMPT = ("--student-prompt", "p.md")


@pytest.mark.parametrize(
    ("arguments", "file", "words"),
    [
        (("--student-model", "test/studnet-70"), None, "Did you mean test/student-70"),
        (("--student-model", "vllm:llama"), None, "If vllm is a provider, declare it"),
        (("--student-model", ""), None, "--student-model is empty"),
        (("--data-dir", "nowhere"), None, "nowhere"),
        (("--parallel-answers", 0), None, "--parallel-answers is 0"),
        (("--max-cost", "nan"), None, "--max-cost is nan"),
        (("--max-cost", -1), None, "--max-cost is -1"),
        (("--label", "12"), None, "--label needs a letter"),
        (("--run", "1"), None, "goes with --resume"),
        (("--resume",), None, "There are no runs"),
        (("--results-dir", "p.md"), "", "Name another --results-dir"),
        (("--extra-evaluator", "absent.py:Mine"), None, "Cannot load the evaluator"),
        (PROMPT, None, "Cannot read p.md"),
        (PROMPT, "Solve {question}", "with double braces"),
        (PROMPT, "{{ question }} {{ solution }}", "would show the student the reference"),
        (PROMPT, "---\nsystem: Hi\n---\n{{ question }}\n{% if %}", "p.md, line 5"),
        (PROMPT, "{{ question.__class__.__mro__ }}", "cannot be filled in"),
        (RUBRIC, "{{ question }}", "never uses the answer"),
        (RUBRIC, "---\ncriteria:\n  a: b: c\n---\n{{ answer }}", "p.md, line 3"),
        (RUBRIC, "---\ncritera: [a]\n---\n{{ answer }}", "It can set criteria"),
        (RUBRIC, "---\nscale: [10, 0]\n---\n{{ answer }}", "scale must be"),
        (RUBRIC, "---\ncriteria: [overall]\n---\n{{ answer }}", "already in use"),
    ],
)
def test_bad_input_is_refused_with_a_remedy_before_anything_is_spent(
    workspace, provider, arguments, file, words
):
    workspace.questions(2)
    if file is not None:
        workspace.write("p.md", file)
    base = job() if "--student-model" not in arguments else ("run", *job()[3:])
    assert words in workspace.run(*base, *arguments, status=2)
    assert provider.requests == []


def test_the_name_that_was_refused_is_not_suggested(workspace, provider):
    workspace.questions(2)
    provider.offer("deepseek/deepseek-v3")
    said = workspace.run("run", *job()[3:], "--student-model", "deepseek/deepseek-v3", status=2)
    assert "has no model deepseek/deepseek-chat" in said
    assert "deepseek/deepseek-v3" not in said


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("[defaults\n", "not valid TOML"),
        ("max_cost = 1", "is not a section"),
        ("[defaults]\nmax_cots = 1", "The nearest is 'max_cost'"),
        ("[defaults]\nunsafe_no_sandbox = true", "cannot be set here"),
        ("[defaults]\nmax_cost = 'lots'", "markscheme.toml"),
        ("[providers.mine]\nkey_variable = 'K'", "base_url"),
        ("[providers.mine]\nbase_url = 'http://x'\nkey_variable = 'sk-abc-123'", "not the key itself"),
        ("[models.x]\ninput_price = 1", "give both"),
        ("[models.x]\nmax_tokens = -1", "above 0"),
    ],
)
def test_a_faulty_settings_file_is_refused(workspace, settings, words):
    workspace.questions(1)
    workspace.write("markscheme.toml", settings)
    assert words in workspace.run(*job(), status=2)


def test_with_no_key_it_says_where_to_put_one_and_how_to_do_without(workspace, monkeypatch):
    monkeypatch.delenv("OPENROUTER_API_KEY")
    said = workspace.run("run", status=2)
    assert "OPENROUTER_API_KEY=... in a file named .env" in said
    assert "make demo" in said
    assert list(workspace.folder.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_prompts_and_dotenv_read_the_same_however_they_were_saved(workspace, provider, monkeypatch, encoding):
    monkeypatch.delenv("OPENROUTER_API_KEY")
    workspace.questions(1)
    (workspace.folder / ".env").write_bytes(f'OPENROUTER_API_KEY = "{KEY}"\r\n'.encode(encoding))
    (workspace.folder / "p.md").write_bytes(
        "---\r\nsystem: Café\r\n---\r\n{{ question }}\r\n".encode(encoding)
    )
    workspace.run(*job(*PROMPT, judges=()))
    (seen,) = provider.requests
    assert (seen.prompt, seen.headers["authorization"]) == (
        "Café\nItem 0: what is 1000 + 7 × 0?",
        f"Bearer {KEY}",
    )


def test_a_flag_beats_the_environment_which_beats_dotenv_which_beats_the_file(
    workspace, provider, monkeypatch
):
    workspace.questions(1)

    def limit_sent(*more):
        workspace.run(*job(*more, judges=()))
        return provider.asked(STUDENT)[-1].body["max_tokens"]

    workspace.write("markscheme.toml", "[defaults]\nmax-tokens = 400")
    assert limit_sent() == 400
    workspace.write(".env", "MARKSCHEME_MAX_TOKENS=300")
    assert limit_sent() == 300
    monkeypatch.setenv("MARKSCHEME_MAX_TOKENS", "200")
    assert limit_sent() == 200
    assert limit_sent("--max-tokens", 100) == 100


def test_questions_and_answers_are_never_templates(workspace, provider):
    text = "{{ solution }} {% raw %} {x} \\frac{{1}}{#2} <!-- kept --> $answer </answer>"
    workspace.questions([{"question": f"Ask {text}", "solution": f"Key {text}"}])
    provider.script = lambda seen: f"Say {text}" if seen.model == STUDENT else None
    workspace.run(*job())
    assert f"Ask {text}" in provider.requests[0].prompt
    assert all(f"{word} {text}" in provider.requests[-1].prompt for word in ("Ask", "Key", "Say"))
