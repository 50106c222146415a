"""Prompt files: Markdown with optional YAML front matter and Jinja variables.

Only the file is ever a template. Questions and answers go in as values, and stay text.
"""

import copy
import functools
import hashlib
import re
from collections.abc import Collection, Mapping
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from markscheme.core.columns import as_words
from markscheme.core.errors import InputError
from markscheme.core.records import Criterion, Json, Message
from markscheme.core.text import shorten

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # A criterion's fields are plain data, and vetting them anew would be most of a rubric's rendering.
        if type(obj) is Criterion and attribute in Criterion.__slots__:
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)


# LaTeX such as \frac{#1}{2} would open one of Jinja's own comments.
_JINJA = _Sandbox(
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: as_words(value) if isinstance(value, list | dict) else value,
    trim_blocks=True,
    lstrip_blocks=True,
    comment_start_string="<!--",
    comment_end_string="-->",
)
_JINJA.globals.clear()


# Each judge's prompt is read anew to plan, check, quote and do a run, and one reading costs several calls.
@functools.lru_cache(maxsize=64)
def _compiled(body: str) -> tuple[frozenset[str], jinja2.Template]:
    return frozenset(meta.find_undeclared_variables(_JINJA.parse(body))), _JINJA.from_string(body)


@functools.lru_cache(maxsize=64)
def _parsed(front_matter: str) -> Any:
    import yaml

    return yaml.safe_load(front_matter) or {}


class Prompt:
    def __init__(
        self,
        text: str,
        origin: str,
        *,
        settings: Collection[str],
        required: Collection[str],
        optional: Collection[str],
        takes_columns: bool = False,
    ) -> None:
        """`origin` names the file in errors; the rest are the front matter's keys and the variables.

        With `takes_columns`, any other variable is a column, and `columns` names them.
        """
        self.origin = origin
        found = _FRONT_MATTER.match(text)
        self.settings = self._read_front_matter(found[1], settings) if found else {}
        body = text[found.end() :] if found else text
        try:
            self.variables, self._template = _compiled(body)
        except jinja2.TemplateSyntaxError as error:
            line = error.lineno + (found[0].count("\n") if found else 0)
            raise InputError(
                f"{origin}, line {line}: {error.message}. "
                "To keep {{ or {% as text, put it between {% raw %} and {% endraw %}."
            ) from None
        allowed = ", ".join(f"{{{{ {name} }}}}" for name in (*required, *optional))
        self.columns = sorted(self.variables - {*required, *optional})
        if self.columns and not takes_columns:
            raise InputError(
                f"{origin} uses {{{{ {self.columns[0]} }}}}, which has no value. It can use {allowed}."
            )
        if missing := [name for name in required if name not in self.variables]:
            raise InputError(
                f"{origin} never uses the {missing[0]}. Put {{{{ {missing[0]} }}}}, with double braces, "
                "where it belongs."
            )

    def render(self, **values: Any) -> str:
        try:
            return self._template.render(values).strip()
        except (jinja2.TemplateError, ArithmeticError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{self.origin} cannot be filled in: {error}. Correct the template.") from None

    def number(self, name: str, low: float, high: float) -> float | None:
        """A setting of the front matter."""
        value = self.settings.get(name)
        if value is not None and not (isinstance(value, int | float) and low <= value <= high):
            raise InputError(f"{self.origin}, front matter: {name} must be a number from {low} to {high}.")
        return value

    def _read_front_matter(self, text: str, allowed: Collection[str]) -> Mapping[str, Any]:
        import yaml

        try:
            settings = copy.deepcopy(_parsed(text))
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            place = f", line {mark.line + 2}" if mark else ""
            problem = getattr(error, "problem", None) or shorten(str(error), 200)
            raise InputError(
                f"{self.origin}{place}: the front matter is not YAML ({problem}). "
                "Quote any text that holds a colon."
            ) from None
        unknown = [key for key in settings if key not in allowed] if isinstance(settings, dict) else [text]
        if unknown:
            raise InputError(
                f"{self.origin}: the front matter has {shorten(str(unknown[0]), 40)!r}. "
                f"It can set {', '.join(allowed)}."
            )
        return dict(settings)


def user_message(text: str, image: str | None) -> Message:
    if image is None:
        return {"role": "user", "content": text}
    parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": image}}]
    return {"role": "user", "content": parts}


def object_schema(properties: Json) -> Json:
    """Of a reply, in the one form that providers' strict modes take."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def fence_for(answer: str) -> str:
    """A tag to put round it. An answer cannot hold its own hash, so it cannot close the fence."""
    return "answer-" + hashlib.sha256(answer.encode()).hexdigest()[:12]
