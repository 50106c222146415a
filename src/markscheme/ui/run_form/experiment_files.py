"""Save the form as an experiment file, and fill it from one.

An opened file only fills in controls. No path in it is ever opened: each is looked up among what the page
offers and the files that came with it.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import streamlit as st
import yaml

from markscheme.api.defaults import with_defaults
from markscheme.api.experiment_file import read_entries
from markscheme.core.errors import InputError, MarkschemeError
from markscheme.core.experiment import Experiment
from markscheme.core.settings import is_code
from markscheme.core.text import decode, shorten
from markscheme.llm.local import DEMO_MODEL
from markscheme.llm.providers import LOCAL_PROVIDER
from markscheme.questions.bundled_suites import DEMO_FLAGS
from markscheme.ui import models, starting, widgets
from markscheme.ui.option_boxes import as_text
from markscheme.ui.run_form import draft, prompts, questions, uploads
from markscheme.ui.starting import Flags
from markscheme.ui.wording import LABELS

STUDY = "study.yaml"
_PATHS = ("data_dir", "answers", "student_prompt", "evaluation_prompt")
_MODELS = ("student_model", "evaluator_models", "settle_with")
_LARGEST_STUDY_BYTES = 100_000
_MOST_UNPACKED_BYTES = 256 * 2**20
_IN_A_TERMINAL = "Remove it, or run the file in a terminal."
Files = Mapping[str, bytes]


def offer(flags: Flags | None) -> None:
    """`flags` are the form's, or None while it cannot be run."""
    state = st.session_state
    key = f"opened-{state.get('uploads', 0)}"

    def take() -> None:
        try:
            draft.replace(opened({file.name: file.getvalue() for file in state[key]}))
        except MarkschemeError as error:
            state["not_opened"] = str(error)
        state["uploads"] = state.get("uploads", 0) + 1

    is_packed = bool(flags and _packed(flags)[1])
    with st.expander("Save or open an experiment file", type="compact"):
        with st.container(horizontal=True):
            st.download_button(
                "Save",
                lambda: saved(flags or {}),
                "study.zip" if is_packed else STUDY,
                icon=":material/download:",
                on_click="ignore",
                disabled=not flags,
            )
            st.button("Clear the form", on_click=draft.replace, args=({},), disabled=not draft.current())
        label = "Open a saved zip, or a .yaml file with the files that it names"
        st.file_uploader(label, accept_multiple_files=True, key=key, on_change=take)
    if refusal := state.pop("not_opened", None):
        widgets.problem(refusal)


def saved(flags: Flags) -> bytes:
    """The experiment file; or if it names uploads or edited prompts, a zip of it and them."""
    values, files = _packed(flags)
    study = yaml.safe_dump(values, sort_keys=False, allow_unicode=True).encode()
    if not files:
        return study
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(STUDY, study)
        for name, path in files.items():
            archive.write(path, name)
    return packed.getvalue()


def _packed(flags: Flags) -> tuple[Flags, dict[str, Path]]:
    files: dict[str, Path] = {}

    def moved(option: str, given: str) -> str:
        if not (path := Path(given)).is_relative_to(starting.uploads_folder()):
            return given
        if path.is_dir():
            files.update({f"{option}/{file.name}": file for file in path.iterdir()})
            return option
        files[f"{option}/{path.name}"] = path
        return f"{option}/{path.name}"

    values = dict(flags)
    for option in flags.keys() & _PATHS:
        given = flags[option]
        values[option] = (
            [moved(option, x) for x in given] if isinstance(given, list) else moved(option, given)
        )
    return values, files


def opened(files: Files) -> draft.Draft:
    """Raises InputError for a file that asks for more than the page can do."""
    files = _unpacked(files)
    name = _study_among(files)
    entries = {key: entry for key, entry in read_entries(_text(name, files[name]), name).items() if entry[0]}
    try:
        # An option that the page lacks is refused before anything is made of its value.
        if option := next((key for key in entries if key not in LABELS), None):
            raise InputError(f"the web app does not take {option}. {_IN_A_TERMINAL}", option=option)
        options = Experiment(**{key: value for key, (value, _) in entries.items()})
        form: draft.Draft = {}
        for option in entries:
            form |= _filled_in(option, options, files)
    except InputError as error:
        place = f"{name}, line {entries[error.option][1]}" if error.option in entries else name
        raise InputError(f"{place}: {error.worded(str(error.option))}") from None
    return form | ({"source": questions.RECORDED} if options.answers else {})


def _filled_in(option: str, options: Experiment, files: Files) -> draft.Draft:
    value: Any = getattr(options, option)
    items = list(value) if isinstance(value, tuple) else [value]
    for item in (str(item).strip() for item in items):
        if _reaches_outside(option, item):
            said = (
                f"{shorten(item, 60)} runs code or reads this machine's files, which an opened file may not."
            )
            raise InputError(f"{said} {_IN_A_TERMINAL}", option=option)
    if option.endswith("_prompt"):
        return _prompts(option, items, files)
    if option in _PATHS:
        slot = "paper" if option == "data_dir" and options.answers else option
        named = {name: data for item in items for name, data in _named(item, files).items()}
        if option == "data_dir" and not named and value in questions.offered_sets(with_defaults({})):
            return {slot: value}
        if missing := next((item for item in items if not _named(item, files)), None):
            raise _not_among(option, missing)
        return {"source": questions.UPLOADED, uploads.entry(slot): str(starting.kept(list(named.items())))}
    if option in ("student_model", "evaluator_models"):
        return {option: items}
    if isinstance(value, bool):
        return {option: value}
    if any(len(str(item).splitlines()) > 1 for item in items):
        raise InputError(f"each item of {option} must be on one line. {_IN_A_TERMINAL}", option=option)
    return {option: "\n".join(items) if option in ("where", "check") else as_text(value)}


def _reaches_outside(option: str, item: Any) -> bool:
    if option in _MODELS:
        is_local = models.directory().locate(item)[0].name == LOCAL_PROVIDER  # Its name may be a path.
        return is_code(item) or (is_local and item != DEMO_MODEL)
    return option == "check" and bool(re.match(r"json:(?!\s*\{)", item))


def _prompts(option: str, given: Sequence[str], files: Files) -> draft.Draft:
    known = {path: name for name, path in prompts.offered(option, with_defaults({})).items()}
    form: draft.Draft = {}
    names: list[str] = []
    for path in given:
        if len(found := _named(path, files)) == 1:
            name = PureWindowsPath(path).stem
            name += f" {len(names) + 1}" * (name in names)
            form[prompts.entry(option, name)] = _text(*found.popitem())
        elif path == DEMO_FLAGS[option]:
            name = path
        elif not (name := known.get(path, "")):
            raise _not_among(option, path)
        names.append(name)
    return form | {option: names if option == "student_prompt" else names[0]}


def _named(path: str, files: Files) -> dict[str, bytes]:
    """The file or the folder's files. A browser sends a loose file's name without its folder."""
    wanted = PureWindowsPath(path)
    inside = {name: data for name, data in files.items() if wanted in PureWindowsPath(name).parents[:-1]}
    return inside or next(({n: files[n]} for n in (wanted.as_posix(), wanted.name) if n in files), {})


def _not_among(option: str, path: str) -> InputError:
    return InputError(
        f"{shorten(path, 80)} did not come with it. Open them together, or in one zip.", option=option
    )


def _study_among(files: Files) -> str:
    found = (
        [STUDY] if STUDY in files else [name for name in files if name.lower().endswith((".yaml", ".yml"))]
    )
    if len(found) != 1:
        raise InputError(f"Open one .yaml file. If there are several, name the experiment's {STUDY}.")
    if len(files[found[0]]) > _LARGEST_STUDY_BYTES:
        raise InputError(f"{found[0]} is over 100 kB, too large for an experiment file. Is it questions?")
    return found[0]


def _unpacked(files: Files) -> Files:
    if len(files) != 1 or not (name := next(iter(files))).lower().endswith(".zip"):
        return files
    try:
        with zipfile.ZipFile(io.BytesIO(files[name])) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if sum(member.file_size for member in members) > _MOST_UNPACKED_BYTES:
                raise InputError(f"{name} holds over 256 MB. Unpack it, and run it in a terminal.")
            # A zip of a folder has everything inside that folder.
            top = next(
                (m.filename.removesuffix(STUDY) for m in members if Path(m.filename).name == STUDY), ""
            )
            return {member.filename.removeprefix(top): archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError) as error:
        raise InputError(f"{name} cannot be unpacked. Open the files that are in it.") from error


def _text(name: str, content: bytes) -> str:
    if (text := decode(content, lambda notice: None)) is None:
        raise InputError(f"{name} is not text. Save it as UTF-8.")
    return text.replace("\r\n", "\n")
