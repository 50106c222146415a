"""Other people's text as Markdown that can only be text.

Emphasis, lists, tables, code and mathematics are kept. Links, images, HTML and Streamlit's own
directives and substitutions are shown as they were typed.
"""

import re
from collections.abc import Iterator

from markscheme.core.text import printable, shorten

_INVISIBLE = "\u200b"
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit rewrites these after parsing, so a backslash does not stop it: addresses, emoji and arrows.
_REWRITTEN = re.compile(r"(?<=:)(?=//|[\w+/-]{1,60}:)|(?<=\bwww)(?=\.)|(?<=\w@)|(?<=[<>~-])(?=[->=])", re.I)
_ACTIVE = re.compile(r"[\\\[\]<>&$`~_:]|(?<=[\w)])\*(?=[\w(])")
_RULE = re.compile(r"[ |:-]+")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*([\w+#-]*)[^`]*")
_LIST_ITEM = re.compile(r" *(?:[-*+]|\d{1,9}[.)]) ")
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
    """With no formatting at all, and its lines kept."""
    return "  \n".join(_escaped(_unindented(line)) for line in printable(text).split("\n"))


def excerpt(text: str, width: int) -> str:
    """About `width` characters for a table's cell, with the mathematics kept and never cut in two."""
    line = " ".join(printable(text[: 20 * width]).split())
    parts, done, end = [], 0, width
    for span in _SPANS.finditer(line):
        if span.start() >= end or len(span[0]) > 3 * width:
            break
        parts += [_escaped(line[done : span.start()]), _span(span, may_display=False)]
        # A formula is far shorter on the page than in its source.
        done, end = span.end(), max(end + len(span[0]) // 2, span.end())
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
        lines, (fence, language) = [], opening.groups() if opening else ("", "")
    if (body := "\n".join(lines)).strip():
        yield (language, body) if fence else (None, _formatted(body))


def _formatted(text: str) -> str:
    lines = text.strip("\n").split("\n")
    text = "\n".join(line if _LIST_ITEM.match(line) else _unindented(line) for line in lines)
    parts, done = [], 0
    for span in _SPANS.finditer(text):
        parts += [_prose(text[done : span.start()]), _span(span)]
        done = span.end()
    return "".join([*parts, _prose(text[done:])])


def _escaped(line: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", _REWRITTEN.sub(_INVISIBLE, line))


def _prose(text: str) -> str:
    lines = (
        line
        if len(line) > 2 and _RULE.fullmatch(line)
        else _ACTIVE.sub(r"\\\g<0>", _REWRITTEN.sub(_INVISIBLE, line))
        for line in text.split("\n")
    )
    return "  \n".join(lines)


def _span(span: re.Match[str], *, may_display: bool = True) -> str:
    kind = span.lastgroup or ""
    if kind == "escaped":
        return "\\" + span[kind]
    if kind == "code":
        # The marks on either side keep two spans that touch from reading as one longer fence.
        return f"{_INVISIBLE}`{span[kind]}`{_INVISIBLE}"
    formula = _inert(" ".join(span[kind].split()))
    if not formula:
        return _prose(span[0])
    return (
        f"\n\n$$\n{{}}{formula}\n$$\n\n"
        if kind in _DISPLAYED and may_display
        else f"{_INVISIBLE}${formula}${_INVISIBLE}"
    )


def _inert(formula: str) -> str:
    """The same mathematics, spelt so that it would do nothing even if it were read as Markdown."""
    formula = formula.replace("\\$", r"\char36 ").replace("$", "").replace("`", "'")
    formula = formula.replace("\\|", r"\Vert ")
    formula = re.sub(r"(\\begin\{array\}\{[^}]*\})|\|", lambda found: found[1] or r"\vert ", formula)
    return re.sub(r"(?<=[\]!<:])(?=[\w\[(/:!?])", " ", formula).strip().removesuffix("\\").strip()


def _unindented(line: str) -> str:
    """An indent that Markdown would take for code, as spaces that it leaves alone."""
    words = line.lstrip(" \t")
    return "\u00a0" * (len(line) - len(words)) + words if words else ""
