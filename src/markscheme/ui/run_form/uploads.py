"""Uploaded files, saved as they arrive so that they outlast a reload."""

from collections.abc import Mapping
from pathlib import Path

import streamlit as st

from markscheme.core.errors import MarkschemeError
from markscheme.core.text import printable
from markscheme.ui import starting
from markscheme.ui.run_form import draft


def entry(option: str) -> str:
    """Under which a draft holds the folder of that option's files."""
    return f"uploaded {option}"


def upload(option: str, label: str) -> str | None:
    """The path for the option. A file takes the place of an earlier one of its name."""
    state = st.session_state
    key, listing = f"upload-{option}-{state.get('uploads', 0)}", f"held-{option}"

    def hold(files: Mapping[str, bytes]) -> None:
        try:
            draft.current()[entry(option)] = str(starting.kept(list(files.items()))) if files else None
        except MarkschemeError as error:
            state[f"refused-{option}"] = error

    def add() -> None:
        hold(_contents(option) | {file.name: file.getvalue() for file in state[key]})
        state["uploads"] = state.get("uploads", 0) + 1  # A new key empties the box.

    def drop() -> None:
        hold({name: content for name, content in _contents(option).items() if name in state[listing]})

    st.file_uploader(label, accept_multiple_files=True, key=key, on_change=add)
    if files := _held(option):
        state[listing] = names = [file.name for file in files]
        st.multiselect(
            "Uploaded",
            names,
            format_func=printable,
            key=listing,
            on_change=drop,
            wrap=True,
            label_visibility="collapsed",
        )
    if error := state.pop(f"refused-{option}", None):
        raise error
    return str(files[0] if len(files) == 1 else files[0].parent) if files else None


def _held(option: str) -> list[Path]:
    folder = draft.current().get(entry(option))
    return sorted(Path(folder).iterdir()) if folder and Path(folder).is_dir() else []


def _contents(option: str) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in _held(option)}
