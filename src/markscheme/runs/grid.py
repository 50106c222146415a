"""A batch as a grid: the factors that vary between its runs, and labels that name only those."""

import dataclasses
from collections.abc import Sequence

from markscheme.core.experiment import Experiment
from markscheme.core.text import printable
from markscheme.database.batches import PlannedRun

_IN_A_LABEL = {"temperature": "t={}", "effort": "effort={}"}


def as_a_grid(runs: Sequence[PlannedRun], options: Experiment, experiment: str | None) -> list[PlannedRun]:
    """A command that the first release could run keeps the labels that it had then."""
    is_relabelled = experiment is not None or max(len(options.temperature), len(options.reasoning_effort)) > 1
    levels = [_levels(run) for run in runs]
    varying = {
        name
        for own in levels
        for name in own
        if any(other.get(name, own[name]) != own[name] for other in levels)
    }
    cells = []
    for run, own in zip(runs, levels, strict=True):
        factors = {name: level for name, level in own.items() if name in varying}
        notes = {**run.notes, "factors": factors} | ({} if experiment is None else {"experiment": experiment})
        words = [_IN_A_LABEL.get(name, "{}").format(level) for name, level in factors.items()]
        label = (
            printable(" ".join(filter(None, [options.label, *words])))
            if is_relabelled and words
            else run.label
        )
        # An experiment's labels are its own, whatever earlier versions of it had.
        notes |= {"is_labelled": True} if experiment is not None else {}
        cells.append(dataclasses.replace(run, label=label, notes=notes))
    return cells


def _levels(run: PlannedRun) -> dict[str, str]:
    settings, levels = run.student.settings, {"student": run.student.name}
    if variant := run.notes.get("variant"):
        levels["prompt" if "prompt_file" in run.notes else "technique"] = variant.removesuffix(
            "_student_prompt"
        )
    if "temperature" in settings:
        levels["temperature"] = (
            "default" if settings["temperature"] is None else f"{settings['temperature']:g}"
        )
        levels["effort"] = settings["reasoning_effort"] or "default"
    return levels
