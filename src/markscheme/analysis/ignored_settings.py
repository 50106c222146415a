"""Settings that a run asked for and did not get, in words."""

from markscheme.analysis.verdict import joined
from markscheme.database.batches import Run

_JSON_MODES = {"json_object": "for plain JSON", "none": "for JSON in the prompt alone"}


def ignored_by_student(run: Run) -> list[str]:
    return list(run.notes.get("ignored", {}).get("student", ()))


def unapplied(run: Run) -> list[str]:
    """A sentence for each model. Judges that have left the panel are passed over."""
    ignored, modes = run.notes.get("ignored", {}), run.notes.get("json_modes", {})
    by_model = [(run.student.name, ignored_by_student(run))]
    by_model += [(f"The judge {judge.name}", ignored.get(judge.name)) for judge in run.judges]
    return [
        f"{model} ignores the setting of {joined([name.replace('_', ' ') for name in names])}."
        for model, names in by_model
        if names
    ] + [
        f"The judge {judge.name} took no schema, and was asked {_JSON_MODES[modes[judge.name]]}."
        for judge in run.judges
        if judge.name in modes
    ]
