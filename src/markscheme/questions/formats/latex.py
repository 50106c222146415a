r"""Put back LaTeX that was typed with single backslashes where a backslash starts an escape.

JSON reads `\frac` as a form feed and `rac`, and `\times` as a tab and `imes`, without complaint.
"""

import re
from bisect import bisect
from functools import lru_cache
from typing import Any, NamedTuple

from markscheme.core.latex import LONG_COMMANDS, SHORT_COMMANDS
from markscheme.questions.columns import response_columns
from markscheme.questions.findings import Source

REPAIRED = (
    r"LaTeX with single backslashes (\frac, \times) was read as LaTeX, not as escapes. "
    r"To be sure of it, double them (\\frac)."
)
DOUBTFUL = (
    r"\ne, \nu or the like was read as a line break and a word. "
    r"If it is LaTeX, double the backslash (\\ne)."
)

# No question holds these characters just before a small letter. The last five are escapes only in YAML.
_NEVER_MEANT = {"\b": "b", "\f": "f", "\a": "a", "\v": "v", "\x1b": "e", "\u2028": "L", "\u2029": "P"}
_SOMETIMES_MEANT = {"\t": "t", "\r": "r", "\n": "n"}
_COMMANDS = re.compile(f"{LONG_COMMANDS} | {SHORT_COMMANDS}", re.VERBOSE)
_LONG = re.compile(LONG_COMMANDS, re.VERBOSE)
_ALSO_WORDS = re.compile("text|right|nparallel|nexists|nsu[bp]set")
"""A real tab or line break may well come before 'ext' or 'exists', but never before 'imes'."""
_LOST_BACKSLASH = re.compile("[\b\f\a\v][a-z]")
_OPERAND_BEFORE = re.compile(r"(?:\b[a-zA-Z]|[\d)}]) \Z")
_OPERAND_AFTER = re.compile(r" (?:[a-zA-Z]\b|-?\d|\\)")
_AFTER_TAB = {"to", "tan", "tau", "top", "tag", "tt"}
_AFTER_LINE_BREAK = {"ne", "ni", "nu", "neg", "not"}
"""Commands whose tails also start ordinary lines: 'e = 3', 'i) first'."""

_ESCAPED_WORD = re.compile("([\b\f\a\v\x1b\u2028\u2029\t\r\n])([a-z][a-zA-Z]*)")
_MATHS = re.compile(
    r"\$\$[^$]+\$\$|\\\[.{1,500}?\\\]|\\\(.{1,500}?\\\)"
    r"|\$(?![\d.,]+\s+[a-z]{2})[^$]{1,500}\$(?!\d)",  # '$5 each … $7' is money.
    re.DOTALL,
)
_BETWEEN_OPERANDS = re.compile(r"(?<=[\w)}\]] )\n[a-z]+ [\w\\(-]")
_ORDINARY_LINE_BREAK = re.compile(r"\n(?!(?:eq?|i|u|eg|ot|otin|abla|mid)(?![a-zA-Z]))")


class _Formula(NamedTuple):
    start: int
    end: int
    is_one_line: bool
    """Whether it has no line break, other than those that may be LaTeX."""


def restore_row(row: dict[str, Any], source: Source, place: str, *, is_damaged: bool) -> dict[str, Any]:
    """Restore a row's texts, and those of its options, which lie at most three levels further in."""

    def within(value: Any, levels: int) -> Any:
        if isinstance(value, str):
            return restore(value, source, place, is_damaged=is_damaged)
        if levels and isinstance(value, list):
            return [within(item, levels - 1) for item in value]
        if levels and isinstance(value, dict):
            return {key: within(item, levels - 1) for key, item in value.items()}
        return value

    # A program wrote a recorded answer, and it is graded as it stands.
    kept = response_columns(list(row), source.options) if source.options.answers and not is_damaged else ()
    return {column: value if column in kept else within(value, 3) for column, value in row.items()}


def restore(text: str, source: Source, place: str, *, yaml: bool = False, is_damaged: bool = False) -> str:
    """`is_damaged` says that the file has single backslashes that start no escape."""
    is_damaged = is_damaged or bool(_LOST_BACKSLASH.search(text))

    def replace(match: re.Match[str]) -> str:
        control, tail = match.groups()
        if control in _NEVER_MEANT:
            return "\\" + _NEVER_MEANT[control] + tail if yaml or control in "\b\f" else match[0]
        command = _SOMETIMES_MEANT[control] + tail
        is_latex = _is_latex(command, text, match.start())
        if is_latex and not is_damaged and not _is_in_mathematics(command, text, match):
            is_latex = False
        if is_latex is None:
            source.notice(DOUBTFUL, place)
        return "\\" + command if is_latex else match[0]

    restored = _ESCAPED_WORD.sub(replace, text)
    if restored != text:
        source.notice(REPAIRED, place)
    return restored


def _is_latex(command: str, text: str, at: int) -> bool | None:
    """None where it cannot be told."""
    if _COMMANDS.fullmatch(command):
        return True
    if command[0] != "n":
        indents = at > 0 and text[at - 1] in "\n\t"
        return not indents and (command in _AFTER_TAB or (len(command) > 3 and _in_one_line_maths(text, at)))
    if command not in _AFTER_LINE_BREAK:
        return False
    if _BETWEEN_OPERANDS.match(text, at):
        return True if _maths_round(text, at) else None
    return _in_one_line_maths(text, at)


def _is_in_mathematics(command: str, text: str, match: re.Match[str]) -> bool:
    """Between delimiters, or plainly a formula without them: `3 \\times 4`, `\\text{cm}`, `x \\to 0`."""
    start, end = match.span()
    if _maths_round(text, start) or (_LONG.fullmatch(command) and not _ALSO_WORDS.fullmatch(command)):
        return True
    before, after = text[max(start - 3, 0) : start], text[end : end + 3]
    return after.startswith("{") or bool(_OPERAND_BEFORE.search(before) and _OPERAND_AFTER.match(after))


def _in_one_line_maths(text: str, at: int) -> bool:
    formula = _maths_round(text, at)
    return formula is not None and formula.is_one_line


def _maths_round(text: str, at: int) -> _Formula | None:
    formulas = _formulas(text)
    index = bisect(formulas, at, key=lambda formula: formula.start) - 1
    return formulas[index] if index >= 0 and at < formulas[index].end else None


@lru_cache(maxsize=1)  # A text is asked about once for each doubtful escape in it.
def _formulas(text: str) -> list[_Formula]:
    return [
        _Formula(*match.span(), not _ORDINARY_LINE_BREAK.search(match[0]) and "\\\\\n" not in match[0])
        for match in _MATHS.finditer(text)
    ]
