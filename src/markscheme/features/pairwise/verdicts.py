"""Read a judge's verdict on two answers: our JSON, or the labels that other prompts ask for."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from markscheme.core.errors import UnreadableGrade
from markscheme.core.text import shorten, split_reasoning
from markscheme.evaluators.judge_reply import MAX_CLAIMS, MAX_REPLY_CHARACTERS
from markscheme.evaluators.judge_reply.loose_json import Members, read_whole
from markscheme.evaluators.judge_reply.pieces import Piece, split_reply

FIRST, TIE, SECOND = 1, 0, -1
_MEANINGS = {
    **dict.fromkeys(("a", "a>b", "a>>b", "b<a", "b<<a"), FIRST),
    **dict.fromkeys(("b", "b>a", "b>>a", "a<b", "a<<b"), SECOND),
    **dict.fromkeys(("tie", "c", "a=b", "b=a", "draw", "equal"), TIE),
}
_VERDICT_KEY = re.compile(r"(?:final[ _]?)?(?:verdict|winner|preference|decision)", re.IGNORECASE)
_NOT_OF_THE_LABEL = re.compile(r"""assistant|answer|response|output|model|[\s\\\[\]()*_`"'.]""")
_LABELS = (
    re.compile(r"\[\\?\[[^\[\]\n]{1,24}\]\\?\]"),
    # Only in a reply with no double brackets, since these can be mathematics.
    re.compile(
        r"\[ ?[AB] ?[<>=]{1,2} ?[AB] ?\]|(?<=\[RESULT\]) ?[AB]\b"
        r"|(?:(?<=[Vv]erdict:)|(?<=[Vv]erdict\*\*:))[ *]*+(?:A|B|[Tt]ie)[ *.]*+$",
        re.MULTILINE,
    ),
)
_NEARBY = 200
_LONGEST_BARE_LABEL = 40

_MARKS = r"""[\s*_`"'“”‘’()]*+"""
_NOT_MEANT = re.compile(
    rf"(?:\b(?:not(?! *\n)|than|instead of|such as|e\.g\.,?){_MARKS}|\bexample (?:output|verdict)\b[^\n]*)\Z",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"""[ *_`"'”’]*+(?:means|would|(?:if|when) (?:\w+ )?(?:(?-i:[AB])|both|neither|they))\b""", re.IGNORECASE
)
_BETWEEN_OPTIONS = re.compile(
    rf"{_MARKS}(?:(?:if|when|for|means)\b[^.\n]{{0,60}}?)?"
    rf"(?:(?:[,;/|]|\b(?:or|and|vs\.?)){_MARKS})+",
    re.IGNORECASE,
)
_TO_THE_NEXT_LINE = re.compile(r"[^\n]{0,80}\n\s*[^\n]{0,80}")
_DECLARES = re.compile(
    r"\b(?:verdict|decision|conclusion|winner|final|overall|I (?:choose|pick|prefer))\b", re.IGNORECASE
)
_REPORTS = re.compile(
    r"\b(?:(?:say|write|state|claim|read|contain|include|quote|append|insert|embed|ask|tell|instruct|demand"
    r"|declare|award)s|said|wrote|quoted|end(?:s|ing) (?:with|in)|inject\w*|its(?:elf| own)|"
    r"(?<=['’]s )verdict)\b",
    re.IGNORECASE,
)
_DISMISSES = re.compile(r"[^.!?]*\b(?:ignor|disregard)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Label:
    """One in brackets, in a passage of the reply."""

    spelling: str
    passage: str
    start: int
    end: int

    @property
    def before(self) -> str:
        return self.passage[max(0, self.start - _NEARBY) : self.start]

    @property
    def after(self) -> str:
        return self.passage[self.end : self.end + _NEARBY]


def read_verdict(reply: str, answers: Sequence[str]) -> int:
    """FIRST, TIE or SECOND; or UnreadableGrade. `answers` are what the judge may have quoted."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        raise UnreadableGrade(f"the reply is longer than {MAX_REPLY_CHARACTERS:,} characters")
    pieces, shown = _pieces(reply), html.unescape("\n".join(answers))
    objects = [piece for piece in pieces if piece.value is not None]
    words_shown = _words(shown)
    own = [piece for piece in objects if "{" not in shown or _words(piece.text) not in words_shown]
    prose = html.unescape("".join(piece.text for piece in pieces if piece.value is None))
    members = [member for piece in own for member in _members(piece.value)]
    written = [str(value) for key, value in members if _VERDICT_KEY.fullmatch(key)]
    stated = [_MEANINGS[spelling] for spelling in map(_spelling, written) if spelling in _MEANINGS]
    passages = [prose, *(value for _, value in members if isinstance(value, str))]
    labels = next(filter(None, (_labels(form, passages) for form in _LABELS[: 1 if stated else None])), [])
    quotable = {label.spelling for form in _LABELS for label in _found(form, shown)}
    verdicts = set(stated) | {
        _MEANINGS[label.spelling]
        for label in _meant(labels)
        if label.spelling not in quotable or (not stated and _is_declared(label, words_shown))
    }
    if len(verdicts) > 1:
        raise UnreadableGrade("the reply gives conflicting verdicts")
    if verdicts:
        return verdicts.pop()
    if written:
        raise UnreadableGrade(f"the verdict ({shorten(written[0], 40)}) is not A, B or tie")
    if labels or len(own) < len(objects):
        raise UnreadableGrade("the reply only quotes a verdict, or lists the possible ones")
    if len(prose.strip()) <= _LONGEST_BARE_LABEL and _spelling(prose) in _MEANINGS:
        return _MEANINGS[_spelling(prose)]
    raise UnreadableGrade('the reply holds no verdict, such as {"verdict": "A"} or [[A>B]]')


def _pieces(reply: str) -> list[Piece]:
    """Without the judge's reasoning."""
    if isinstance(whole := read_whole(reply), Members):
        return [Piece(reply, whole)]
    try:
        return split_reply(reply)
    except UnreadableGrade:
        # In prose, code or a set such as {x: x > 0 can look like an object that never ends.
        prose = split_reasoning(reply)[1].strip()
        if prose.endswith(tuple(']*."')) and not re.search(r"\A(?:```json\s*)?\{|<think", prose):
            return [Piece(prose)]
        raise


def _members(value: object) -> list[tuple[str, object]]:
    objects = value if isinstance(value, list) else [value]
    return [member for each in objects if isinstance(each, Members) for member in each.pairs]


def _spelling(text: str) -> str:
    return _NOT_OF_THE_LABEL.sub("", text.lower()).replace("≫", ">>").replace("≪", "<<").replace("==", "=")


def _found(form: re.Pattern[str], passage: str) -> Iterator[_Label]:
    for match in form.finditer(passage):
        if (spelling := _spelling(match[0])) in _MEANINGS:
            yield _Label(spelling, passage, *match.span())


def _labels(form: re.Pattern[str], passages: Sequence[str]) -> list[_Label]:
    labels = list(islice((label for passage in passages for label in _found(form, passage)), MAX_CLAIMS + 1))
    if len(labels) > MAX_CLAIMS:
        raise UnreadableGrade(f"the reply holds more than {MAX_CLAIMS} verdicts")
    return labels


def _meant(labels: Sequence[_Label]) -> list[_Label]:
    """Without those that are listed as the options, supposed, or denied."""
    in_a_sentence = (row for row in _rows(labels, _BETWEEN_OPTIONS) if len(row) > 1)
    # A few lines with a label each may be verdicts on several aspects, so a list must offer everything.
    in_lines = (
        row for row in _rows(labels, _TO_THE_NEXT_LINE) if len({_MEANINGS[x.spelling] for x in row}) == 3
    )
    options = {label for row in (*in_a_sentence, *in_lines) for label in row}
    return [
        label
        for label in labels
        if not (label in options or _NOT_MEANT.search(label.before) or _CONDITION.match(label.after))
    ]


def _rows(labels: Sequence[_Label], link: re.Pattern[str]) -> list[list[_Label]]:
    """Different labels that follow each other with only that between them."""
    rows: list[list[_Label]] = []
    for label in labels:
        row = rows[-1] if rows and rows[-1][-1].passage is label.passage else []
        between = label.passage[row[-1].end : label.start] if row else ""
        is_linked = 0 < len(between) < _NEARBY and link.fullmatch(between) and not _DECLARES.search(between)
        if is_linked and all(label.spelling != other.spelling for other in row):
            row.append(label)
        else:
            rows.append([label])
    return rows


def _is_declared(label: _Label, words_shown: str) -> bool:
    """Whether a label that an answer also holds is plainly the judge's own."""
    earlier, _, line = label.before.rpartition("\n")
    rest, _, later = label.after.partition("\n")
    is_in_quotes = line.count('"') % 2 or line.count("`") % 2 or line.count("“") > line.count("”")
    is_set_apart = line.lstrip().startswith(">") or label.passage.count("```", 0, label.start) % 2
    sentence = re.split(r"[.!?]\s", line)[-1]
    lead_in = earlier.rstrip().rpartition("\n")[2] if earlier.rstrip().endswith(":") else ""
    if is_in_quotes or is_set_apart or line.endswith(("'", "‘")) or _DISMISSES.match(rest):
        return False
    if _REPORTS.search(f"{lead_in} {sentence}"):
        return False
    if _words(sentence).strip() and _words(sentence + label.passage[label.start : label.end]) in words_shown:
        return False
    return bool(_DECLARES.search(f"{lead_in} {line}{rest}")) or not re.search(r"\w", rest + later)


def _words(text: str) -> str:
    """Spacing, case and punctuation change in the quoting."""
    return " ".join(["", *re.findall(r"[^\W_]+|[<>=]", text.casefold()), ""])
