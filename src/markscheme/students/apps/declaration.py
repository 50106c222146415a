"""A service as `[students.NAME]` declares it, and the request that it makes of a question."""

import dataclasses
import difflib
import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from markscheme.core.columns import as_words
from markscheme.core.errors import InputError
from markscheme.core.records import Json
from markscheme.core.settings import SETTINGS_FILE
from markscheme.students.apps.secrets import SECRET_NAME

VARIABLE = re.compile(r"\$\{(\w+)\}")
_PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s][^{}]*?)\s*\}\}")
_METHODS = ("POST", "PUT", "GET")
_PATHS = ("answer", "context", "cost", "tokens")


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class Declaration:
    url: str
    method: str = "POST"
    headers: Mapping[str, str] = dataclasses.field(default_factory=dict)
    body: Json
    answer: str
    context: str | None = None
    cost: str | None = None
    tokens: str | None = None
    version: str | None = None

    @property
    def paths(self) -> dict[str, str]:
        return {name: path for name in _PATHS if (path := getattr(self, name)) is not None}

    @property
    def variables(self) -> list[str]:
        return [name for value in self.headers.values() for name in VARIABLE.findall(value)]

    @property
    def placeholders(self) -> set[str]:
        found: set[str] = set()
        each_text(self.body, lambda text: found.update(_PLACEHOLDER.findall(text)))
        return found

    def body_with(self, values: Json) -> Any:
        """Filled in once and as data, so that nothing in a question can change the request's shape."""

        def filled(text: str) -> Any:
            if alone := _PLACEHOLDER.fullmatch(text):
                return values[alone[1]]
            return _PLACEHOLDER.sub(lambda found: as_words(values[found[1]]), text)

        return each_text(self.body, filled)


def each_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def place_of(name: str) -> str:
    return f"{SETTINGS_FILE}, [students.{name}]"


def read_declaration(name: str, table: Any, providers_keys: Collection[str]) -> Declaration:
    """Raises InputError, which never quotes a value that may be a secret."""
    if fault := _fault_in_the_table(table):
        raise InputError(f"{place_of(name)}: {fault}")
    tidied = {"method": table.get("method", "POST").upper(), "version": str(table.get("version", "")) or None}
    declared = Declaration(**table | tidied)
    if fault := _fault_in_the_request(declared) or _fault_in_the_headers(declared, providers_keys):
        raise InputError(f"{place_of(name)}: {fault}")
    return declared


def _fault_in_the_table(table: Any) -> str | None:
    known = [field.name for field in dataclasses.fields(Declaration)]
    if not isinstance(table, dict):
        return "give a table, with url, body and answer."
    for key, value in table.items():
        if key not in known:
            nearest = difflib.get_close_matches(key, known, 1, cutoff=0)[0]
            return f"there is no setting {key!r}. The nearest is {nearest!r}."
        if key in ("headers", "body") and not isinstance(value, dict):
            return f'{key} must be a table, as in {key} = {{ name = "value" }}.'
        if key not in ("headers", "body", "version") and not isinstance(value, str):
            return f"{key} must be text, in quotes."
    examples = {"url": '"https://host/ask"', "body": '{ query = "{{ question }}" }', "answer": '"reply.text"'}
    missing = (
        f"add {key}, as in {key} = {example}." for key, example in examples.items() if key not in table
    )
    return next(missing, None)


def _fault_in_the_request(declared: Declaration) -> str | None:
    try:
        address = urlsplit(declared.url)
        is_usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or "@" in address.netloc or re.search(r"[\s{}\x00-\x1f]", declared.url):
        return "url must look like https://host/ask, with no password, variable or placeholder in it."
    if declared.method not in _METHODS:
        return f"method must be one of {', '.join(_METHODS)}."
    try:
        written = json.dumps(declared.body, allow_nan=False)
    except (TypeError, ValueError):
        return "body holds a date, a time or a number that JSON cannot. Put it in quotes."
    if VARIABLE.search(written):
        return "a variable is filled in only in headers. Move it there."
    if not declared.placeholders:
        return 'body never holds the question. Put "{{ question }}" or "{{ messages }}" where it belongs.'
    return None


def _fault_in_the_headers(declared: Declaration, providers_keys: Collection[str]) -> str | None:
    for header, value in declared.headers.items():
        if not (re.fullmatch(r"[\w-]+", header, re.ASCII) and isinstance(value, str) and is_sendable(value)):
            return f"the header {header!r} needs a plain name, and a line of ASCII text in quotes."
        if SECRET_NAME.search(header) and not VARIABLE.search(value):
            return f"the header {header} holds a secret. Put NAME=... in .env, and write ${{NAME}} here."
    for variable in declared.variables:
        if variable.upper() in map(str.upper, providers_keys):
            return (
                f"{variable} is a model provider's key, and goes only to that provider. "
                "Give the service a variable of its own."
            )
    return None


def is_sendable(header_value: str) -> bool:
    return header_value.isascii() and header_value.isprintable()
