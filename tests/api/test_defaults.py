"""What counts as given, from a caller, markscheme.toml or an earlier run."""

import pytest

from markscheme.api.defaults import default_database, with_defaults
from markscheme.core.experiment import Experiment


def test_a_standing_value_means_what_its_text_would_in_a_flag(workspace):
    lines = ["label = 2026-01-31", "hosts = []", "tier = [1, 2]", "stream = false", "max_cost = 0"]
    workspace.write("markscheme.toml", "\n".join(["[defaults]", *lines]))
    given = with_defaults({}, ["label", "hosts", "tier", "stream", "max_cost"]).given
    assert given == {"label": "2026-01-31", "tier": (1, 2), "stream": False, "max_cost": 0}


@pytest.mark.parametrize("earlier", [{"resume": True}, {"like": "1"}])
def test_beside_an_earlier_run_only_the_database_stands_and_a_typed_default_is_a_change(workspace, earlier):
    workspace.write("markscheme.toml", "[defaults]\ntemperature = 1")
    typed = {**earlier, "repeats": 1}
    assert with_defaults(typed).given == {**typed, "db": default_database()}


def test_an_empty_folder_name_is_the_usual_folder():
    options = Experiment(data_dir="", results_dir="")
    assert (options.data_dir, options.results_dir, options.given) == ("benchmarking_data", "benchmarking", {})


def test_whatever_the_first_release_could_remember_can_be_resumed():
    remembered = {"retries": 0, "suite": {"fix_attempts": 30, "seed": -1, "tier": [2], "where": ["a=b,c"]}}
    resumed = Experiment(resume=True).over(remembered).to_remember()
    assert resumed == {"retries": 0, "suite": {**remembered["suite"], "tier": (2,), "where": ("a=b,c",)}}
