"""What sets runs apart: their settings, and the questions and topics where their scores part."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from markscheme.analysis.comparison import Comparison, Entry, Pair
from markscheme.analysis.statistics.means import ROUNDING, present
from markscheme.analysis.verdict import joined, runs_by_id
from markscheme.core.text import counted, digest
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.questions import UNGROUPED, group_labels, questions_at
from markscheme.database.transcripts import hosts_used

_UNSET = "default"
_HASH = re.compile(r"(?<!\S)[0-9a-f]{6}(?=,|$)")
_JSON_MODES = {"json_object": "for plain JSON", "none": "for JSON in the prompt alone"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Divergence:
    question_id: str
    question: str
    a: float
    b: float
    index: int
    """Among the comparison's questions."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupScore:
    group: str
    questions: int
    entry: Entry
    score: float | None


def settings_of(db: Database, entry: Entry) -> dict[str, str]:
    """Whatever could explain a gap, in words. A long text is given as a short hash of it."""
    run, student = entry.run, entry.run.student
    ignored: dict[str, Any] = dict.fromkeys(ignored_by_student(run))
    student = student.changed(**ignored)  # An ignored setting explains no gap.
    checker, temperature = run.checker, student.settings.get("temperature")
    application = student.settings.get("version"), student.settings.get("hash", "")[:6]
    return {
        "model": " ".join(filter(None, (student.name, *application))),
        "prompt": f"{run.task.get('kind', '')} {digest(run.task)[:6]}",
        "temperature": _UNSET if temperature is None else f"{temperature:g}",
        "reasoning effort": student.settings.get("reasoning_effort") or _UNSET,
        "token limit": f"{student.max_tokens:,}" if student.max_tokens else _UNSET,
        "serving host": ", ".join(hosts_used(db, run)) or "not reported",
        "cut-off answers": f"{entry.summary.cut_off:,}",
        "questions": f"{run.question_count:,}",
        "repeats": f"{run.batch.repeats:,}",
        "judges": ", ".join(sorted(judge.name for judge in run.judges)) or "none",
        "rubric": ", ".join(digest(rubric)[:6] for rubric in run.rubrics) or "none",
        "checker": f"{checker.name} {digest(checker.spec)[:6]}" if checker else "none",
        "--settle-with model": run.settler.judge.name if run.settler and run.settler.judge else "none",
    }


def differences(comparison: Comparison) -> dict[str, list[str]]:
    """The settings that are not the same in every run, each with its values in the entries' order."""
    settings = [settings_of(comparison.analysis.db, entry) for entry in comparison.entries]
    values = {name: [of_run[name] for of_run in settings] for name in settings[0]}
    return {name: column for name, column in values.items() if len(set(column)) > 1}


def without_hashes(comparison: Comparison, found: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """`differences` for a first screen, with 'version 1' and 'version 2' in place of the hashes."""
    has_code = any("hash" in entry.run.student.settings for entry in comparison.entries)

    def numbered(values: Sequence[str]) -> list[str]:
        by_run = sorted(zip((entry.run.id for entry in comparison.entries), values, strict=True))
        hashes = list(dict.fromkeys(each for _, value in by_run for each in _HASH.findall(value)))
        return [_HASH.sub(lambda each: f"version {hashes.index(each[0]) + 1}", value) for value in values]

    hashed = ("prompt", "rubric", "checker", *["model"] * has_code)
    return {name: numbered(values) if name in hashed else list(values) for name, values in found.items()}


def with_holders(comparison: Comparison, values: Sequence[str]) -> str:
    """One value for each entry, as '0.2 (runs 1, 2); 1 (run 3)', or just the value where all agree."""
    holders: dict[str, list[int]] = {}
    for run_id, value in sorted(zip((entry.run.id for entry in comparison.entries), values, strict=True)):
        holders.setdefault(value, []).append(run_id)
    if len(holders) == 1:
        return values[0]
    return "; ".join(f"{value} ({runs_by_id(ids)})" for value, ids in holders.items())


def divergences(db: Database, pair: Pair, count: int) -> list[Divergence]:
    """The questions on which two runs' scores are furthest apart, taking each run's best in turn."""
    gaps = np.nan_to_num(pair.a.scores - pair.b.scores)
    order = np.argsort(-np.abs(gaps), kind="stable")
    sides = [order[sign * gaps[order] > 1000 * ROUNDING][:count].tolist() for sign in (1, -1)]
    in_turn = sorted((place, side, index) for side in (0, 1) for place, index in enumerate(sides[side]))
    chosen = sorted((index for *_, index in in_turn[:count]), key=lambda index: -gaps[index])
    positions = pair.a.positions[chosen].tolist()
    found = questions_at(db, pair.a.run.id, positions)
    return [
        Divergence(
            question_id=found[position].name,
            question=found[position].text,
            a=float(pair.a.scores[index]),
            b=float(pair.b.scores[index]),
            index=index,
        )
        for index, position in zip(chosen, positions, strict=True)
    ]


def group_scores(comparison: Comparison, key: str, most: int) -> tuple[list[GroupScore], int]:
    """Each run's mean in the `most` largest groups by topic or other metadata, and how many there are."""
    first = comparison.entries[0]
    labels = np.array(group_labels(comparison.analysis.db, first.run, key), dtype=object)[first.positions]
    sizes = Counter(labels.tolist())
    largest = sorted(sizes, key=lambda group: (group == UNGROUPED, -sizes[group], group))[:most]
    scores = []
    for group in largest:
        members = labels == group
        for entry in comparison.entries:
            known = present(entry.scores[members])
            mean = max(float(known.mean()), comparison.measure.scale.low) if known.size else None
            scores.append(GroupScore(group=group, questions=sizes[group], entry=entry, score=mean))
    return scores, len(sizes)


def ignored_by_student(run: Run) -> list[str]:
    return list(run.notes.get("ignored", {}).get("student", ()))


def reused(run: Run) -> str:
    """Such as '40 answers reused, from 2026-01-31 on'. Empty where the run bought all its own."""
    noted = run.notes.get("reused")
    return f"{counted(noted['answers'], 'answer')} reused, from {noted['since']} on" if noted else ""


def unapplied(run: Run) -> list[str]:
    """Settings asked for and not had: a sentence for the student, and for each judge still on the panel."""
    ignored, modes = run.notes.get("ignored", {}), run.notes.get("json_modes", {})
    by_model = [(run.student.name, ignored_by_student(run))]
    by_model += [(f"The judge {judge.name}", ignored.get(judge.name)) for judge in run.judges]
    return (
        [
            f"{model} ignores the setting of {joined([name.replace('_', ' ') for name in names])}."
            for model, names in by_model
            if names
        ]
        + [
            f"The judge {judge.name} took no schema, and was asked {_JSON_MODES[modes[judge.name]]}."
            for judge in run.judges
            if judge.name in modes
        ]
        + _tiers_served(run)
    )


def _tiers_served(run: Run) -> list[str]:
    names = {"student": run.student.name} | {judge.name: f"The judge {judge.name}" for judge in run.judges}
    said = [
        f"{name} was asked for flex, and answered at the standard price."
        for key, name in names.items()
        if key in run.notes.get("flex_missed", {})
    ]
    if "student" in run.notes.get("flex_served", {}):
        said.append(f"{run.student.name} answered at the flex tier, so its times are not its usual speed.")
    return said
