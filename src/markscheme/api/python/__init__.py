"""The Python API: `Experiment`, its `Results`, and the `run_benchmark` of the first release."""
