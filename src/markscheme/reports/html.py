"""The templates of HTML pages, in which text from users and models stays text."""

import jinja2

from markscheme.core.text import printable


def html_templates() -> jinja2.Environment:
    return jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
