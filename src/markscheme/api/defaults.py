"""The user's standing defaults, from the environment, `.env` or markscheme.toml, under what they type."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.experiment import OF_A_STUDENT, Experiment, takes_a_list
from markscheme.core.records import DEFAULT_DATABASE
from markscheme.core.settings import SETTINGS_FILE, Settings, is_code

# These act once, or run code, so a file lying in the working folder may not turn them on.
_NEVER = (
    "resume",
    "run",
    "like",
    "retry_rejected",
    "fresh",
    "answers",
    "extra_evaluator",
    "unsafe_no_sandbox",
)
_STANDING = [name for name in Experiment.model_fields if name not in _NEVER]


def with_defaults(typed: Mapping[str, Any], among: Collection[str] = _STANDING) -> Experiment:
    """`among` are the options that the command has. None in `typed` is "not given"."""
    typed = {name: value for name, value in typed.items() if value is not None}
    if typed.get("resume") or typed.get("like"):
        among = ["db"]  # A run's stored settings outrank standing defaults; only what is typed is a change.
    if typed.get("answers"):  # Otherwise a usual model would be asked, at a cost, beside the recorded ones.
        unwanted = (
            "data_dir",
            "repeats",
            *(() if "student_model" in typed else ("student_model", *OF_A_STUDENT)),
        )
        among = [name for name in among if name not in unwanted]
    among = [name for name in among if name != "reuse" or not typed.get("fresh")]
    standing = {name: value for name, value in _standing().items() if name in among and name not in typed}
    try:
        options = Experiment(**standing, **typed)
        if "student_model" in standing and (code := next(filter(is_code, options.student_model), None)):
            message = f"{code} runs code, so it cannot be a default: type it after --student."
            raise InputError(message, option="student_model")
        return options
    except InputError as error:
        if (name := error.option) not in standing:
            raise
        remedy = f"Correct {name} in {SETTINGS_FILE}, or the variable MARKSCHEME_{name.upper()}."
        raise InputError(f"{error} {remedy}") from None


def default_database() -> str:
    return str(_standing().get("db", DEFAULT_DATABASE))


def _standing() -> dict[str, Any]:
    settings = Settings.load()
    for key in settings.section("defaults"):
        if key.replace("-", "_") not in _STANDING:
            nearest = difflib.get_close_matches(key, _STANDING, 1, cutoff=0)[0]
            raise InputError(
                f"{SETTINGS_FILE}, [defaults]: {key!r} cannot be set here. The nearest is {nearest!r}."
            )
    values = {name: settings.default_for(name) for name in _STANDING}
    return {name: _as_typed(name, value) for name, value in values.items() if value not in (None, [])}


def _as_typed(name: str, value: Any) -> str | list[str]:
    """TOML has types of its own, such as dates, which mean here what their text would mean in a flag."""
    texts = [str(item) for item in (value if isinstance(value, list) else [value])]
    return texts if takes_a_list(name) else ",".join(texts)
