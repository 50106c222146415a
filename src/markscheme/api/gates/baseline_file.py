"""A run's scores in a file that is kept in git: one line a question, and no answers."""

import json
import math
import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import pydantic

from markscheme.analysis.measures import Measure, shared_measures
from markscheme.analysis.results import load_results
from markscheme.analysis.summary import summarise_run
from markscheme.api.gates.checks import why_unfinished
from markscheme.core.errors import InputError
from markscheme.core.files import write_whole, writing_in
from markscheme.core.text import decode, digest, printable, shorten
from markscheme.database import Database
from markscheme.database.batches import Run, RunEvaluator
from markscheme.database.questions import stored_questions

KIND, FORMAT = "markscheme baseline", 1
DECIMALS = 9
"""Beyond these, a score depends on the order in which its grades were added up."""
_LARGEST = 500_000_000
_TEXT_WIDTH = 60
_BASELINE = re.compile(rf'\s*(\{{|<{{7}}).*?"kind":\s*"{KIND}"', re.DOTALL)
_CONFLICT = re.compile(r"^(<{7}|={7}|>{7})", re.MULTILINE)


def _unrounded(score: float) -> float:
    """0.333333333 was a third, and the paired test asks whether changes are exactly alike."""
    simple = float(Fraction(score).limit_denominator(10_000))
    return simple if abs(simple - score) < 10**-DECIMALS else score


_Score = Annotated[float, pydantic.Field(strict=True, ge=-1e15, le=1e15), pydantic.AfterValidator(_unrounded)]


class SavedQuestion(pydantic.BaseModel):
    id: str
    version: str = pydantic.Field(pattern="^[0-9a-f]{15}$")
    """In hexadecimal, since many JSON tools would round so long a number."""
    scores: dict[str, _Score]


class SavedBaseline(pydantic.BaseModel):
    judges: list[str]
    scored_by: dict[str, dict[str, str]]
    """For each score, its evaluators: each one's name, and a hash of its settings."""
    questions: list[SavedQuestion]


def scored_by(run: Run, measure: Measure) -> dict[str, str]:
    members = [member for member in run.evaluators if member.id in measure.evaluator_ids]
    members += [run.settler] if run.settler and measure.is_rate else []
    return dict(sorted((_without_folders(member.name), _settings_hash(member)) for member in members))


def save_baseline(db: Database, run: Run, file: str | Path) -> None:
    path = Path(file).expanduser()
    if why_not := why_unfinished(summarise_run(db, run)):
        raise InputError(f"Run {run.id} cannot be a baseline yet: {why_not}.")
    if run.batch.settings.get("until_decided"):
        raise InputError(
            f"Run {run.id} was free to stop early, so its scores are no fair baseline. "
            "Finish it with `markscheme run --resume --no-until-decided`, then save it."
        )
    text = _as_text(db, run)
    with writing_in(path.parent, "Name another file."):
        if path.exists() and not (path.is_file() and _BASELINE.match(_text_of(path))):
            raise InputError(f"{path} is not a baseline, so it was left as it is. Name another file.")
        write_whole({path: text})


def read_baseline(path: Path) -> SavedBaseline:
    again = f"save it again with `markscheme baseline save RUN {path}`"
    try:
        text = _text_of(path)
    except OSError as error:
        raise InputError(
            f"Cannot read the baseline {path}: {error.strerror}. Check the path, or {again}."
        ) from error
    if not _BASELINE.match(text):
        raise InputError(f"{path} is not a baseline. Name a file that `markscheme baseline save` wrote.")
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise InputError(f"{path}, line {line}: a merge conflict is unresolved. Keep one side, or {again}.")
    try:
        return _parsed(text, path)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        fault = str(error)
    raise InputError(f"The baseline {path} is damaged ({shorten(fault, 200)}). Restore it, or {again}.")


def _parsed(text: str, path: Path) -> SavedBaseline:
    document = json.loads(text)
    if type(number := document.get("format")) is not int or number < 1:
        raise ValueError("it has no format number")
    if number > FORMAT:
        raise InputError(
            f"{path} is a baseline of format {number}, from a newer markscheme; this one reads format "
            f"{FORMAT}. Upgrade markscheme."
        )
    baseline, seen = SavedBaseline.model_validate(document), set()
    for question in baseline.questions:
        if question.version in seen:
            raise ValueError(f"question {question.id} is there twice")
        seen.add(question.version)
    return baseline


def _text_of(path: Path) -> str:
    if path.stat().st_size > _LARGEST:
        raise InputError(f"{path} is over the limit of 500 MB for a baseline. Name another file.")
    return decode(path.read_bytes(), lambda notice: None) or ""


def _as_text(db: Database, run: Run) -> str:
    results, measures = load_results(db, run), shared_measures([run])
    columns = {name: measure.by_question(results).tolist() for name, measure in sorted(measures.items())}
    rows: dict[int, dict[str, Any]] = {}
    for position, _, question in stored_questions(db, run):
        version, own = int(results.versions[position]), ((n, c[position]) for n, c in columns.items())
        rows[version] = {
            "id": question.name,
            "version": f"{version:015x}",
            "text": shorten(printable(question.text), _TEXT_WIDTH),
            # Adding 0 turns -0.0 into 0.0.
            "scores": {name: round(score, DECIMALS) + 0 for name, score in own if not math.isnan(score)},
        }
    if not any(row["scores"] for row in rows.values()):
        raise InputError(f"Run {run.id} has no score to save. Name a run that a judge or a checker marked.")
    student = _without_folders(run.student.name)
    header = {
        "kind": KIND,
        "format": FORMAT,
        "label": run.label.replace(run.student.name, student),
        "student": student,
        "judges": sorted(_without_folders(judge.name) for judge in run.judges),
    }
    sources = [f"{_json(name)}: {_json(scored_by(run, measures[name]))}" for name in columns]
    questions = map(_json, sorted(rows.values(), key=lambda row: (row["id"], row["version"])))
    entries = [
        *(f"{_json(key)}: {_json(value)}" for key, value in header.items()),
        '"scored_by": {\n    ' + ",\n    ".join(sources) + "\n  }",
        '"questions": [\n    ' + ",\n    ".join(questions) + "\n  ]",
    ]
    return "{\n  " + ",\n  ".join(entries) + "\n}\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _settings_hash(member: RunEvaluator) -> str:
    """Unlike its id, it is the same wherever the project is checked out."""
    spec = dict(member.spec)
    if "target" in spec:
        spec["target"] = re.split(r"[/\\]", spec["target"])[-1]
    if isinstance(spec.get("model"), str):
        spec["model"] = _without_folders(spec["model"])
    return digest(spec)[:12]


def _without_folders(name: str) -> str:
    kind, _, rest = name.partition(":")
    if kind in ("python", "local"):
        return f"{kind}:" + re.split(r"[/\\]", rest)[-1]
    return f"{kind}:" + re.sub(r"\S*[/\\]", "", rest) if kind == "command" else name
