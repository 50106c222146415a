"""One folder a feature, each with its own readers, tasks, evaluators, figures and reports."""
