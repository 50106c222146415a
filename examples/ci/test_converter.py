"""The same gate as a test: `pytest test_converter.py`."""

from pathlib import Path

import markscheme

HERE = Path(__file__).parent


def test_the_answers_are_no_worse_than_the_baseline(tmp_path):
    experiment = markscheme.Experiment.from_file(
        HERE / "study.yaml", db=tmp_path / "runs.db", results_dir=tmp_path
    )
    experiment.run(quiet=True).gate(fail_if_worse_than=HERE / "baseline.json", max_drop="20%")
