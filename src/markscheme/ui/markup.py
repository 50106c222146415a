"""Other people's text as Markdown that can only be text, and that shows every digit and operator.

All punctuation is escaped, except what is plainly emphasis, a heading, a table, code or mathematics.
So lists keep their own markers, and links, images, HTML and Streamlit's directives are shown as typed.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from markscheme.core.text import printable, shorten

_INVISIBLE = "\u200b"
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit rewrites these after parsing, so a backslash does not stop it: addresses, emoji and arrows.
_REWRITTEN = re.compile(r"(?<=:)(?=//|[\w+/-]{1,60}:)|(?<=\bwww)(?=\.)|(?<=\w@)|(?<=[<>~-])(?=[->=])", re.I)
_WORD = re.compile(r"([^\s`|]+)")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*(?:([A-Za-z]+(?:\+\+|#|(?<=python)3)?)(?!\S))?([^`]*)")
_HEADING = re.compile(r"(#{2,6} |# (?=[A-Z]))(?=.*[^\W\d])")
_ROW = re.compile(r" *\|.+\| *")
_RULE = re.compile(r" *(?:\| *:?-+:? *)+\| *")
_EMPHASIS = re.compile(
    r"""
    (?<![^\s"“]) (?: (\*\*)(?![\s*])([^*]{1,500}) | (\*)([^\W\d_]{2}[^\W\d_]*(?:\ [^\W\d_]+){0,30}) )
    (?<!\s) (?(1)\*\*|\*) (?=[.,:;!?"”]*(?:\s|$))
    """,
    re.VERBOSE,
)
_OPERAND_FOLLOWS = re.compile(r"\s+(?:[-+]?[\d(]|[^\W\d]\b)")
_SET_ASIDE = "\x00"
"""Stands in for a span of code or mathematics. `printable` leaves none in the text itself."""
_LONGEST_FORMULA = 4000
_SPANS = re.compile(
    rf"""
    `(?P<code>[^`|\n]{{1,500}})`
    | \$\$(?P<dollars>[^$]{{1,{_LONGEST_FORMULA}}})\$\$
    | \\\[(?P<brackets>(?:(?!\\\[|\\\]).|(?<=\\)\\\[){{1,{_LONGEST_FORMULA}}})\\\]
    | (?P<environment>\\begin\{{(?P<name>align\*?|aligned|equation\*?|gather\*?|cases|[pbv]?matrix|array)\}}
        (?:(?!\\begin\{{(?P=name)\}}).){{1,{_LONGEST_FORMULA}}}?\\end\{{(?P=name)\}})
    | \\\((?P<parentheses>(?:(?!\\[()]).){{1,{_LONGEST_FORMULA}}})\\\)
    | \$(?P<dollar>(?!\s)(?:\\.|[^$\\\n]){{1,1000}})(?<!\s)\$(?!\d)
    | \$\ (?P<spaced>(?=[^$\n]{{0,200}}[\\^_=])[^$\n]{{1,1000}})\ \$(?!\d)
    | (?P<boxed>\\boxed\{{(?:[^{{}}\n]|\{{(?:[^{{}}\n]|\{{[^{{}}\n]{{0,200}}\}}){{0,200}}\}}){{1,500}}\}})
    | \\(?P<escaped>[$%&\#_])
    """,
    re.VERBOSE | re.DOTALL,
)
_DISPLAYED = ("dollars", "brackets", "environment")


def literal(text: str) -> str:
    """With no formatting and nothing added, so that a command copied from it can be pasted."""

    def exactly(piece: str) -> str:
        # Streamlit rewrites nothing in a code span, and app.css has these look like the words around them.
        return f"`{piece}`" if _REWRITTEN.search(piece) else _escaped(piece)

    lines = printable(text).split("\n")
    return "  \n".join("".join(map(exactly, _WORD.split(line.strip()))) for line in lines)


def excerpt(text: str, width: int) -> str:
    """About `width` characters for a table's cell, with the mathematics kept and never cut in two."""
    line = " ".join(printable(text[: 20 * width + _LONGEST_FORMULA]).split())
    parts: list[str] = []
    done, end = 0, width
    for span in _SPANS.finditer(line):
        if span.start() >= end:
            break
        if len(span[0]) > 3 * width and span.start():  # One that opens the text is kept, or nothing would be.
            return "".join([*parts, _escaped(line[done : span.start()]), "…"])
        parts += [_escaped(line[done : span.start()]), _span(span, may_display=False)]
        # A formula is far shorter on the page than in its source.
        done, end = span.end(), max(end + min(len(span[0]) // 2, width), span.end())
    rest = line[done:] if len(line) <= end else line[done : end + 1].rpartition(" ")[0] + " …"
    return "".join([*parts, _escaped(rest if done or len(rest) > 2 else shorten(line, width))])


def blocks(text: str) -> Iterator[tuple[str | None, str]]:
    """Fenced code as (its language, the code), and what lies between as (None, safe Markdown)."""
    lines: list[str] = []
    fence, language = "", ""
    for line in printable(text).split("\n"):
        opening = None if fence else _FENCE.fullmatch(line)
        closes = fence and line.strip().startswith(fence) and not line.strip().strip(fence[0])
        if not (opening or closes):
            lines.append(line)
            continue
        if (body := "\n".join(lines)).strip():
            yield (language, body) if fence else (None, _formatted(body))
        fence, language, rest = opening.groups("") if opening else ("", "", "")
        lines = [rest.strip()] if rest.strip() else []
    if (body := "\n".join(lines)).strip():
        yield (language, body) if fence else (None, _formatted(body))


def _formatted(text: str) -> str:
    spans = _SPANS.finditer(text)
    parts = []
    for is_rows, group in groupby(_SPANS.sub(_SET_ASIDE, text).strip("\n").split("\n"), _is_row):
        lines = list(group)
        is_table = is_rows and _is_table(lines)
        first, *rest = (_table(lines) if is_table else "  \n".join(map(_line, lines))).split(_SET_ASIDE)
        parts.append(first + "".join(_span(next(spans), may_display=not is_table) + each for each in rest))
    return "  \n".join(parts)


def _is_row(line: str) -> bool:
    return bool(_ROW.fullmatch(line))


def _is_table(lines: Sequence[str]) -> bool:
    """Markdown would drop the cells that a row has beyond the header's."""
    return len(lines) > 2 and bool(_RULE.fullmatch(lines[1])) and len({n.count("|") for n in lines}) == 1


def _table(lines: Sequence[str]) -> str:
    header, _, *body = ("|".join(map(_emphasised, line.strip().split("|"))) for line in lines)
    return "\n".join(["", header, lines[1].strip(), *body, ""])


def _line(line: str) -> str:
    heading = found[1] if (found := _HEADING.match(line)) else ""
    return heading + _emphasised(_unindented(line.removeprefix(heading)))


def _emphasised(line: str) -> str:
    """Stars that could be multiplying or raising to a power are shown."""
    parts, done = [], 0
    for found in _EMPHASIS.finditer(line):
        stars, words = filter(None, found.groups())
        if words[-1] in ":." or not _OPERAND_FOLLOWS.match(line, found.end()):
            parts += [_escaped(line[done : found.start()]), stars, _escaped(words), stars]
            done = found.end()
    return "".join([*parts, _escaped(line[done:])])


def _escaped(line: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", _REWRITTEN.sub(_INVISIBLE, line))


def _span(span: re.Match[str], *, may_display: bool = True) -> str:
    kind = span.lastgroup or ""
    if kind == "escaped":
        return "\\" + span[kind]
    if kind == "code":
        # The marks on either side keep two spans that touch from reading as one longer fence.
        return f"{_INVISIBLE}`{span[kind]}`{_INVISIBLE}"
    formula = _inert(" ".join(span[kind].split()))
    formula = (
        formula if may_display else formula.replace("|", "")
    )  # An array's rules would end a table's cell.
    if not formula:
        return _escaped(" ".join(span[0].split()))
    return (
        f"\n\n$$\n{{}}{formula}\n$$\n\n"
        if kind in _DISPLAYED and may_display
        else f"{_INVISIBLE}${formula}${_INVISIBLE}"
    )


def _inert(formula: str) -> str:
    """The same mathematics, spelt so that it would do nothing even if it were read as Markdown."""
    formula = formula.replace("\\$", r"\text{\textdollar}").replace("$", "").replace("`", "'")
    formula = re.sub(r"\\.|%", lambda found: found[0].rjust(2, "\\"), formula)  # A bare % hides all after it.
    formula = formula.replace("\\|", r"\Vert ")
    formula = re.sub(r"(\\begin\{array\}\{[^}]*\})|\|", lambda found: found[1] or r"\vert ", formula)
    return re.sub(r"(?<=[\]!<:])(?=[\w\[(/:!?])", " ", formula).strip().removesuffix("\\").strip()


def _unindented(line: str) -> str:
    """An indent that Markdown would take for code, as spaces that it leaves alone."""
    words = line.lstrip(" \t")
    return "\u00a0" * (len(line) - len(words)) + words if words else ""
