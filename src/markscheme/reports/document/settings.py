"""The settings and prompts that someone would need to repeat a comparison's runs."""

import json
import shlex
from pathlib import PurePath

from markscheme.analysis.comparison import Comparison, Entry
from markscheme.analysis.results import may_stop_early
from markscheme.analysis.run_differences import settings_of, with_holders
from markscheme.analysis.verdict import joined
from markscheme.core.errors import flag
from markscheme.core.text import digest
from markscheme.database import Database
from markscheme.database.questions import questions_by_source
from markscheme.reports.grid import Grid

_OUTCOMES = ("cut-off answers",)
_LONGEST_TEXT = 20_000


def settings_grid(comparison: Comparison) -> Grid:
    settings = [_settings(comparison.analysis.db, entry) for entry in comparison.entries]
    rows = [
        [name.capitalize(), with_holders(comparison, [of_run[name] for of_run in settings])]
        for name in settings[0]
        if name not in _OUTCOMES
    ]
    again = (
        f"With the same database, `markscheme run --like {comparison.entries[0].run.id}` repeats a run with "
        "its stored questions, prompts and judges. Add --student-model to try another model."
    )
    return Grid(title="Settings", headers=["Setting", "Value"], rows=rows, text_columns=(0, 1), notes=[again])


def prompts_used(comparison: Comparison) -> list[tuple[str, str]]:
    """Each under the short hash that the settings give for it."""
    texts = {}
    for run in (entry.run for entry in comparison.entries):
        text = run.task.get("prompt") or json.dumps(run.task, indent=2, ensure_ascii=False)
        texts[f"Prompt {digest(run.task)[:6]}"] = text
    for rubric in (rubric for entry in comparison.entries for rubric in entry.run.rubrics):
        texts[f"Rubric {digest(rubric)[:6]}"] = rubric
    ending = "\n… The whole of it is in settings.json, in the run's folder."
    return [
        (name, text[:_LONGEST_TEXT] + ending * (len(text) > _LONGEST_TEXT)) for name, text in texts.items()
    ]


def _settings(db: Database, entry: Entry) -> dict[str, str]:
    """Files go by their names alone, since a folder's path can say who and where the author is."""
    run = entry.run
    sources = [f"{PurePath(source).name} ({count:,})" for source, count in questions_by_source(db, run)]
    chosen = run.batch.settings.get("suite", {})
    flags = [_as_typed(name, value) for name, value in chosen.items() if name != "seed"]
    aims = [
        _as_typed(name, value) for name in ("gap", "good_enough") if (value := run.batch.settings.get(name))
    ]
    return settings_of(db, entry) | {
        "question files": joined(sources) if sources else "none",
        "seed": str(run.batch.seed),
        "other flags": " ".join([*flags, *["--until-decided"] * may_stop_early(run), *aims]) or "none",
    }


def _as_typed(name: str, value: object) -> str:
    if value is True:
        return flag(name)
    values = list(map(str, value if isinstance(value, list) else [value]))
    values = values if name == "where" else [",".join(values)]
    return " ".join(
        f"{flag(name)} {shlex.quote(PurePath(v).name if name == 'skill_md' else v)}" for v in values
    )
