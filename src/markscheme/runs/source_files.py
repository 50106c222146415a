"""Remember the files that a run was made from, and notice when one has been edited since.

A resume and `--like` use what is stored, so an edit would otherwise be passed over in silence.
"""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.records import Json
from markscheme.core.resources import local_or_bundled, named_prompt, usual_prompt
from markscheme.core.text import digest
from markscheme.database.batches import PlannedRun, Run
from markscheme.questions.discovery import files_under
from markscheme.questions.formats import FORMATS, suffix_of
from markscheme.questions.recorded import ENDINGS

Sources = Mapping[str, Mapping[str, Mapping[str, str]]]
"""By option, then by the path that it was given (none for a usual prompt), then by file: a hash."""

_MOST_FILES_NAMED = 100
_EDITED = "answers_edited"


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    option: str
    path: str
    files: Sequence[str]
    """Those that have changed, come or gone."""


def snapshot(options: Experiment, others: Mapping[str, Sequence[str]]) -> Sources:
    """Of the files that the options name, and of `others`: paths by option."""
    scorers = [target.rpartition(":")[0] for target in options.extra_evaluator or ()]
    named = {
        "student_prompt": options.student_prompt,
        "evaluation_prompt": [options.evaluation_prompt] if options.evaluation_prompt else [],
        "extra_evaluator": [source for source in scorers if source.endswith(".py")],
    }
    paths = {**others, **{option: given for option, given in named.items() if given}}
    return {option: {path: _hashes(option, path) for path in given} for option, given in paths.items()}


def of_questions(options: Experiment) -> dict[str, Sequence[str]]:
    """The paths that questions and recorded answers are read from, by option."""
    is_read = "data_dir" in options.given or not options.answers
    paths = {"data_dir": [options.data_dir] if is_read else [], "answers": options.answers}
    return {option: given for option, given in paths.items() if given}


def with_sources_read(run: Run, options: Experiment) -> Json:
    """The run's notes, once the files that these options have it read again are taken in."""
    questions = of_questions(options.over(run.batch.settings)) if options.names_questions else {}
    before = run.notes.get("sources", {})
    now = {**before, **snapshot(options, questions)}
    is_edited = now.get("answers") != before.get("answers")
    return {**run.notes, "sources": now, **({_EDITED: True} if is_edited else {})}


def answer_files(run: PlannedRun) -> Mapping[str, Mapping[str, str]] | None:
    """The files whose answers are exactly the run's. None once a resume has read edited ones.

    A resume only adds answers, so the run may then hold some that the files no longer give.
    """
    return None if run.notes.get(_EDITED) else dict(run.notes.get("sources", {}).get("answers", {}))


def edits_since(run: Run) -> Iterator[Edit]:
    """A path that is not there is passed over: the command may have been typed in another folder."""
    for option, paths in run.notes.get("sources", {}).items():
        for given, before in paths.items():
            now, path = _hashes(option, given), _path(option, given)
            if now and now != before:
                names = [name for name in before | now if before.get(name) != now.get(name)]
                yield Edit(option=option, path=given or str(path), files=[str(path / name) for name in names])


def _path(option: str, given: str) -> Path:
    if not given:
        return usual_prompt(f"{option}.md")
    with contextlib.suppress(InputError):
        return named_prompt(option, given) if option.endswith("_prompt") else local_or_bundled(given)
    return Path(given)


def _hashes(option: str, given: str) -> dict[str, str]:
    """By each file's path from the one given."""
    path, hashes = _path(option, given), {}
    with contextlib.suppress(OSError, InputError):
        endings = ENDINGS if option == "answers" else FORMATS
        files = (
            [file for file in files_under(path) if suffix_of(file) in endings] if path.is_dir() else [path]
        )
        for file in filter(Path.is_file, files):
            with file.open("rb") as content:
                hashed = hashlib.file_digest(content, "sha256")
            hashes[file.relative_to(path).as_posix()] = hashed.hexdigest()[:16]
    return hashes if len(hashes) <= _MOST_FILES_NAMED else {".": digest(hashes)[:16]}
