r"""Backslashes in a JSON string whose writer typed LaTeX without doubling them.

`\sqrt` is merely invalid, but `\frac` and `\times` are valid JSON for a form feed and a tab.
"""

import re

from markscheme.core.latex import LONG_COMMANDS, SHORT_COMMANDS

_COMMANDS_LIKE_ESCAPES = rf"""
    [bf][a-zA-Z] | {LONG_COMMANDS}
  | (?: {SHORT_COMMANDS} | tan | tau | tag | to | top | tt | tr | ref | root | rank | neg | not )(?![a-zA-Z])
    # These could as well be a new line that starts with a one-letter word: "so:\nu = 2x", "\ne.g."
  | (?<![.:,;]\\)(?<!\\n\\) n[eui](?![a-zA-Z.)])
"""
_BACKSLASH = re.compile(
    rf"""\\(?: (?!{_COMMANDS_LIKE_ESCAPES}) (?P<valid> ["\\/bfnrt] | u[0-9a-fA-F]{{4}} )
             | (?P<quote> ' ) )?""",
    re.VERBOSE,
)


def double_stray_backslashes(text: str) -> str:
    """The same JSON text, with every backslash that was not meant as an escape made literal."""
    if "\\" not in text:
        return text
    return _BACKSLASH.sub(lambda found: found[0] if found["valid"] else found["quote"] or "\\\\", text)
