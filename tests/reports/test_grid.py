import pytest

from markscheme.reports.grid import Grid, in_lines, show_grids

MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"


@pytest.mark.parametrize(
    ("name", "width", "lines"),
    [
        (MODEL, 41, [MODEL]),
        (MODEL, 37, ["local:HuggingFaceTB/", "SmolLM2-360M-Instruct"]),
        (MODEL, 15, ["local:", "HuggingFaceTB/", "SmolLM2-360M-", "Instruct"]),
        ("1 openai:gpt-4o@high", 12, ["1 openai:", "gpt-4o@high"]),
        ("abcdefg", 3, ["abc", "def", "g"]),
    ],
)
def test_a_long_name_is_broken_between_its_parts(name, width, lines):
    assert in_lines(name, width) == lines


def test_a_piped_table_keeps_words_whole_and_ends_no_line_in_a_space(capsys):
    rows = [[MODEL, "9" * 65], ["short", ""]]
    show_grids([Grid(title="Costs", headers=["Model", "Figure"], rows=rows, notes=["A long note. " * 20])])
    lines = capsys.readouterr().out.splitlines()
    assert lines[3].split() == ["local:HuggingFaceTB/", "9" * 65]
    assert lines[4:6] == ["SmolLM2-360M-Instruct", "short"]
    assert all(line == line.rstrip() and len(line) <= 100 for line in lines)
