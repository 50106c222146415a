"""A batch as a grid: the factors that vary between its runs, and labels that name only those."""

import dataclasses
from collections.abc import Sequence

from markscheme.core.text import printable
from markscheme.database.batches import PlannedRun

_IN_A_LABEL = {"temperature": "t={}", "effort": "effort={}"}


def as_a_grid(runs: Sequence[PlannedRun], label: str | None, *, relabel: bool) -> list[PlannedRun]:
    levels = [_levels(run) for run in runs]
    varying = [
        name
        for name in dict.fromkeys(name for own in levels for name in own)
        if len({own[name] for own in levels if name in own}) > 1
    ]
    cells = []
    for run, own in zip(runs, levels, strict=True):
        factors = {name: own[name] for name in varying if name in own}
        notes = {**run.notes, "factors": factors} if factors else run.notes
        words = [label, *(_IN_A_LABEL.get(name, "{}").format(level) for name, level in factors.items())]
        name = printable(" ".join(filter(None, words))) if relabel and factors else run.label
        cells.append(
            dataclasses.replace(
                run, label=name, notes={**notes, "is_labelled": True} if relabel and factors else notes
            )
        )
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
