"""Read the shape of a found answer: its parts, lists, tuples, intervals, equations and units."""

import re
from dataclasses import replace

from markscheme.evaluators.final_answer import prose
from markscheme.evaluators.final_answer.moments import MOMENT, only_moment, with_plain_moments
from markscheme.evaluators.final_answer.notation import normalise, outermost
from markscheme.evaluators.final_answer.quantities import read_number
from markscheme.evaluators.final_answer.values import (
    PARTS,
    RATIO,
    Ordered,
    Relation,
    Scalar,
    Unordered,
    Value,
    Words,
    entries,
)
from markscheme.evaluators.final_answer.worded_numbers import as_plain_numbers

DEEPEST = 12
_PART_LABEL = re.compile(r"(?:^|(?<=[\s,;]))(?:[Pp]art )?\(?([a-h]|[ivx]{1,4}|[1-9])\)[:.]?(?= |\d|\\|-)")
_LABEL_RUNS = ("a b c d e f g h", "i ii iii iv v vi vii viii", "1 2 3 4 5 6 7 8 9")
_GROUPED_DIGITS = re.compile(
    r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:(?:,\d{3})++|(?:,\d\d(?!\d))++,\d{3})(?!,?\d)"
)
_SEPARATOR = re.compile(r"[,;\n]|\b(?:and|or)\b|\\cup(?![a-z])")
_IMPLIES = re.compile(r"\\(?:Rightarrow|Longrightarrow|implies|therefore)(?![a-z])|=>|[⇒⟹∴]")
_SIGN = re.compile(r"(<|>|\\le(?![a-z])|\\ge(?![a-z])|\\ne(?![a-z]))")
_MATRIX = re.compile(
    r"([^(\[]*?)[(\[]?\\begin\{([pb]?matrix|array)\}(?:\{[lcr| ]+\})?(.*)\\end\{\2\}[)\]]?", re.DOTALL
)
_STACKED_LINES = re.compile(
    r"\\begin\{(?:array\}\{l+|cases)\}(?!.*\b(?:if|for)\b)(.*)\\end\{\w+\}", re.DOTALL
)
_LETTER = re.compile(r"(?:[a-df-zA-Z]|\\(?:theta|alpha|beta|lambda))(?:_\{?\w+\}?)?|[fg]\(x\)")
_REALS = r"(?:\\mathbb ?\{?R\}?|(?i:all real(?: number)?s))"
_LOWEST, _HIGHEST = Scalar(r"-\infty"), Scalar(r"\infty")


def read(answer: str, *, part: bool = False) -> Value:
    """With `part`, the answer is one part among several, and may open with its own label."""
    text = with_plain_moments(as_plain_numbers(normalise(answer)))
    if lines := _STACKED_LINES.fullmatch(text):
        text = lines[1].replace("&", " ").replace(r"\\", "\n").strip()
    if part and (label := _PART_LABEL.match(text)):
        text = text[label.end() :]
    if parts := _parts(text):
        return Ordered(tuple(_list(part, 0) for part in parts), PARTS)
    return _list(text, 0)


def _parts(text: str) -> list[str]:
    """The text after each of the labels (a), (b)…, or (i), (ii)…, or (1), (2)…"""
    for run in _LABEL_RUNS:
        names = run.split()
        labels: list[re.Match[str]] = []
        for match in _PART_LABEL.finditer(text):
            before = text[: match.start()]
            outside = match[0].startswith("(") or sum(map(before.count, "([")) <= sum(map(before.count, ")]"))
            if outside and [match[1]] == names[len(labels) : len(labels) + 1]:
                labels.append(match)
        if len(labels) > 1:
            ends = [label.start() for label in labels[1:]] + [len(text)]
            return [text[label.end() : end] for label, end in zip(labels, ends, strict=True)]
    return []


def _split(text: str, separator: str | re.Pattern[str], *, grouped_digits: bool = False) -> list[str]:
    outer = outermost(text)
    for whole in (MOMENT, _GROUPED_DIGITS) if grouped_digits else ():  # Their commas separate nothing.
        outer = whole.sub(lambda match: "#" * len(match[0]), outer)
    cuts = [0, *(edge for match in re.finditer(separator, outer) for edge in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _list(text: str, depth: int, *, grouped_digits: bool = True) -> Value:
    text = text.strip(" \n,;").removesuffix(".")
    if phrase := prose.stock_phrase(text):
        return Words(phrase)
    text = prose.without_ranges(_IMPLIES.split(text)[-1].strip())
    pieces = _split(prose.without_subject(text), _SEPARATOR, grouped_digits=grouped_digits)
    signed = [each for piece in pieces if piece and not piece.endswith(":") for each in _both_signs(piece)]
    items = [_item(piece.removesuffix("."), depth) for piece in signed]
    if len(items) == 1:
        return items[0]
    if all(isinstance(item, Words) for item in items) and len(prose.words(text)) > 3 * len(items):
        return Words(text)
    return Unordered(tuple(entry for item in items for entry in entries(item))) if items else Words(text)


def _both_signs(text: str) -> list[str]:
    """Signs in one expression go together; those of a pair such as (±1, ±2) vary separately."""
    count = len(re.findall(r"\\(?:pm|mp)(?![a-z])", text))
    if not count or text.startswith("\\{"):
        return [text]
    if 1 < count <= 4 and "," in text and "\\mp" not in text:
        return [each for sign in "+-" for each in _both_signs(text.replace("\\pm", sign, 1))]
    return [
        re.sub(r"\\mp(?![a-z]) ?", lower, re.sub(r"\\pm(?![a-z]) ?", upper, text))
        for upper, lower in ("+-", "-+")
    ]


def _item(text: str, depth: int) -> Value:
    if depth > DEEPEST:
        return Words(text)
    if dated := only_moment(text):
        is_qualified = prose.changes_the_value(dated[1]) or re.search(r"\b(?:before|after)\s+$", dated[1])
        return Words(text) if is_qualified else dated[0]
    label, stated = prose.split_label(text)
    value = _statement(stated, depth + 1)
    if isinstance(value, Words):
        number = prose.only_number(text)
        return Scalar(*prose.split_unit(number)) if number and _is_amount(number) else value
    return replace(value, name=label) if isinstance(value, Scalar) and not value.name else value


def _is_amount(text: str) -> bool:
    return read_number(prose.split_unit(text)[0]) is not None


def _statement(text: str, depth: int) -> Value:
    if phrase := prose.stock_phrase(text):
        return Words(phrase)
    if len(member := _split(text, r"\\in(?![a-z])")) == 2:
        return _term(member[1], depth)
    if signs := _SIGN.findall(outermost(text)):
        return _inequality(_split(text, _SIGN), signs, depth) or Words(text)
    exact, *rounded = _split(text, r"\\approx")
    *names, last = _split(exact, "=")
    if rounded and not names and (_LETTER.fullmatch(last) or prose.words(last)):
        names, last, rounded = [last], rounded[-1], []
    value = _term(last, depth)
    if not isinstance(value, Scalar):
        return value
    decimal, unit = prose.split_unit(rounded[-1]) if rounded else ("", "")
    return Scalar(value.text, value.unit or unit, names[0] if names else "", decimal)


def _inequality(sides: list[str], signs: list[str], depth: int) -> Value | None:
    """A range of one letter becomes an interval, so that the two ways of writing it meet."""
    if lead := re.fullmatch(r"(?:[A-Za-z]+ )+(?:such that|with|when|for) (.+)", sides[0]):
        sides[0] = lead[1]
    if any(map(prose.words, sides)):
        return None
    is_descending = signs[0] in (">", r"\ge")
    if any(side[:1] == "-" and _LETTER.fullmatch(side[1:].strip()) for side in sides) and r"\ne" not in signs:
        # Multiplied through by -1. Any other multiple may be the question's own inequality, unsolved.
        sides, signs = [_negated(side) for side in sides[::-1]], signs[::-1]
    if is_descending:
        sides, signs = sides[::-1], [{">": "<", r"\ge": r"\le"}.get(sign, ">") for sign in signs[::-1]]
    letters = [bool(_LETTER.fullmatch(side)) for side in sides]
    ends = [_term(side, depth) for side in sides]
    opening, closing = "(" if signs[0] == "<" else "[", ")" if signs[-1] == "<" else "]"
    if signs == [r"\ne"] and letters[0]:
        return _all_but(ends[1])
    if len(signs) == 2 and letters[1] and set(signs) <= {"<", r"\le"}:
        return Ordered((ends[0], ends[2]), opening + closing)
    if len(signs) > 1:  # An ordering, such as c < a < b < d.
        return Ordered(tuple(map(Relation, sides, signs, sides[1:])))
    constant = [not re.search(r"(?<![\\a-z])[a-df-z]", side) for side in sides]
    if signs[0] != r"\ne" and letters[0] and constant[1]:
        return Ordered((_LOWEST, ends[1]), "(" + closing)
    if signs[0] != r"\ne" and letters[1] and constant[0]:
        return Ordered((ends[0], _HIGHEST), opening + ")")
    return Relation(sides[0], signs[0], sides[1])


def _negated(side: str) -> str:
    if re.search(r"[-+]", outermost(side)[1:]):
        return f"-({side})"
    return side[1:].strip() if side.startswith("-") else side if side == "0" else f"-{side}"


def _all_but(point: Value) -> Value:
    return _without_point(Ordered((_LOWEST, _HIGHEST), "()"), point) or point


def _without_point(interval: Value, point: Value) -> Value | None:
    if not isinstance(interval, Ordered) or len(interval.items) != 2 or len(interval.brackets) != 2:
        return None
    (low, high), (opening, closing) = interval.items, tuple(interval.brackets)
    return Unordered((Ordered((low, point), opening + ")"), Ordered((point, high), "(" + closing)))


def _term(text: str, depth: int) -> Value:
    if depth > DEEPEST:
        return Words(text)
    if re.fullmatch(_REALS, text):
        return Ordered((_LOWEST, _HIGHEST), "()")
    if match := re.fullmatch(
        rf"(?:{_REALS}|R) ?(?:-|\\setminus|except) ?(?:\\?\{{)?([^,]+?)(?:\\\}})?", text
    ):
        return _all_but(_term(match[1], depth + 1))
    if (match := re.fullmatch(r"(.+[)\]}]) ?(?:-|\\setminus) ?\\\{([^,{}]+)\\\}", text)) and (
        punctured := _without_point(_term(match[1], depth + 1), Scalar(match[2]))
    ):
        return punctured
    if match := _MATRIX.fullmatch(text):
        factor = {"": "", "-": "-1"}.get(match[1].strip(" *"), match[1].strip(" *"))
        rows = [_split(row, "&") for row in _split(match[3], r"\\\\") if row]
        return _matrix([[f"({factor})*({cell})" if factor else cell for cell in row] for row in rows], depth)
    if bracketed := _bracketed(text, depth):
        return bracketed
    if len(terms := _split(text, ":")) > 1 and not prose.words(text) and not re.search(r":0\d|[AP]M", text):
        return Ordered(tuple(_term(term, depth + 1) for term in terms), RATIO)
    amount, unit = prose.split_unit(text)
    if unit and (bracketed := _bracketed(amount, depth)):
        return bracketed
    if prose.words(amount) or not amount:
        return Words(text)
    return Scalar(re.sub(r"^\+ ?", "", amount), unit)


def _bracketed(text: str, depth: int) -> Value | None:
    text = re.sub(r"(?<=[)\]])\^\{? ?(?:T|\\top) ?\}?$", "", text)
    outer = outermost(text)
    if re.fullmatch(r"\\?\{#+\}", outer):
        inside = text.removeprefix("\\")[1:-1].removesuffix("\\")
        builder = re.fullmatch(r" ?[a-z] ?(?:\\in[^|:]*)?[|:](.+)", inside)
        return _list(builder[1] if builder else inside, depth, grouped_digits=False)
    if not re.fullmatch(r"[(\[]#+[)\]]", outer):
        return None
    rows = [_split(row, ",") for row in _split(text[1:-1], ";")]
    if len(rows) > 1 and len(rows[0]) > 1:
        return _matrix(rows, depth)
    cells = [cell for row in rows for cell in row]
    return (
        Ordered(tuple(_item(cell, depth) for cell in cells), text[0] + text[-1]) if len(cells) > 1 else None
    )


def _matrix(rows: list[list[str]], depth: int) -> Value:
    """A single row or column is a vector, and equals the tuple of its entries."""
    cells = [tuple(_item(cell, depth) for cell in row) for row in rows]
    if len(rows) == 1 or all(len(row) == 1 for row in rows):
        return Ordered(tuple(cell for row in cells for cell in row))
    return Ordered(tuple(map(Ordered, cells)))
