import pytest

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Status
from markscheme.questions.loading import load_suite
from markscheme.sandbox import choice
from tests.support.code import grade, load
from tests.support.needs import public_data

NUMBER, TEXT = "execute_python_code_with_num_output", "execute_python_code_with_string_output"
PRINT = "python_print_execution_with_num_output"


def benchy(**changes):
    rows = [{"dynamic_variables": None, "expectation": changes.pop("expectation", "3")}]
    keys = {"benchmark_name": "B", "purpose": "", "base_prompt": "Go.", "models": [], "prompts": rows}
    return keys | {"evaluator": "raw_string_evaluator"} | changes


@pytest.mark.parametrize(
    ("evaluator", "reply", "expectation", "correct"),
    [
        (NUMBER, "print(0.1 + 0.2)", "0.3", 1),
        (NUMBER, "print(78.54)", "78.53975", 0),
        (NUMBER, "print([1, 2])", "[1, 2]", 1),
        (NUMBER, "print(3)\n1 / 0", "3", 0),
        (NUMBER, '"print(3)"', "3", 1),
        (NUMBER, '"""Three."""\nprint(3)\n"end"', "3", 1),
        (TEXT, "print(3)", "3.0", 1),
        (TEXT, "print(3)", "3", 0),
        (TEXT, "print('a  b')", "a b", 0),
        (TEXT, "```python\nprint('ok')\n```\nIt prints:\n```\nok\n```", "ok", 1),
        (TEXT, "", "", 0),
        (PRINT, "'49 * 2'", "98", 1),
        (PRINT, "49 * 2  # nearly 100", "98", 1),
        (PRINT, "49 * 2 = 98", "98", 0),
        ("raw_string_evaluator", "3", "3.0", 0),
        ("raw_string_evaluator", "3", 3, 1),
        ("json_validator_eval", '{"a": "1"}', {"a": "1"}, 1),
        ("json_validator_eval", '{"a": 1}', {"a": "1"}, 0),
    ],
)
def test_the_five_evaluators_keep_benchys_rules(tmp_path, evaluator, reply, expectation, correct):
    suite = load(tmp_path, benchy(evaluator=evaluator, expectation=expectation))
    assert grade(suite, reply).scores == {"correct": correct}


def test_a_program_that_monty_cannot_run_is_ungraded(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(choice, "_CHOSEN", {})
    marked = grade(load(tmp_path, benchy(evaluator=NUMBER)), "import cmath\nprint(3)")
    assert (marked.status, marked.scores, marked.detail["sandbox"]) == (Status.ABSTAINED, {}, "monty")


def test_variables_are_replaced_literally_and_in_order(tmp_path):
    rows = [{"dynamic_variables": {"a-b": "{{c}} \\1", "c": 5}, "expectation": "x"}]
    suite = load(tmp_path, benchy(base_prompt="{{a-b}} {{ c }} {{d}} {% x %}", prompts=rows))
    assert suite.questions[0].text == "5 \\1 {{ c }} {{d}} {% x %}"


def test_models_get_our_names(tmp_path):
    names = {
        "gemma3:12b": "ollama:gemma3:12b",
        "ollama~phi:low": "ollama:phi:low",
        "openai~o3-mini:low": "openai:o3-mini@low",
        "openai~ft:gpt-4o:acme::X1": "openai:ft:gpt-4o:acme::X1",
        "fireworks~accounts/a/models/b": "fireworks:accounts/a/models/b",
    }
    assert load(tmp_path, benchy(models=[*names, "gemma3:12b"])).models == list(names.values())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"evaluator": "os.system"}, "no evaluator 'os.system'. Choose from"),
        ({"models": ["acme~big"]}, "'acme~big' is not a model"),
        ({"models": ["openai~http://example.invalid/v1"]}, "is not a model"),
        ({"models": "gemma3"}, "'models' must be a list"),
        ({"base_prompt": None}, "give it 'base_prompt'"),
        ({"prompts": []}, "at least one row"),
        ({"prompts": [{"expectation": "1"}, {}]}, "prompt 2: give it an 'expectation'"),
        (
            {
                "base_prompt": "{{0}}",
                "prompts": [
                    {"expectation": "1", "dynamic_variables": {n: f"{{{{{n + 1}}}}}" * 500 for n in range(9)}}
                ],
            },
            "would be longer than",
        ),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"suite.json.*{message}"):
        load(tmp_path, benchy(**changes))


def test_a_flag_that_would_do_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="no use for --fix-attempts"):
        load(tmp_path, benchy(), fix_attempts=0)


def test_benchys_own_files_load():
    suites = [load_suite(path, QuestionOptions()) for path in public_data("benchy").glob("*.yaml")]
    assert sum(len(suite.questions) for suite in suites) == 396 - 3  # Three rows are repeats.
