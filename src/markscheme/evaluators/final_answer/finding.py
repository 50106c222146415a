"""Find where a text states its final answer. Nothing here knows what the right answer is."""

import re
from dataclasses import dataclass, replace

from markscheme.core.text import split_reasoning
from markscheme.evaluators.final_answer.notation import with_lost_backslashes

LONGEST_ANSWER = 1000
WINDOW = 100_000
"""A final answer is looked for in this many characters at the end of a text."""

# Without a brace or a value after it, the command is only being mentioned.
_BOX = re.compile(
    r"\\(?:boxed|fbox|framebox)(?![a-zA-Z])(?:\s{0,9}(?=\{)| ?(?=-?\d|[A-Za-z](?:[$.]|\s*+\Z)))"
    r"(?!\{\s{0,3}(?:\.\.\.|…|\\[lc]?dots|(?:\\text\{)?<?(?i:(?:your |final )?answer)>?\}?)?\s{0,3}\})"
)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_JOINS_BOXES = re.compile(r"(?:[\s$,;]|\\[()\[\], ]|\\q?quad|\\text|[{}]|\band\b|\bor\b|\w(?:_\w)? ?=)*+")
_TRAILING_NAME = re.compile(r"(?<![\w^\\+-])(?<![-+] )([a-zA-Z](?:_\w)?) ?= ?$")
_TAG = re.compile(r"<(answer|final_answer)>", re.IGNORECASE)
_MARKER = re.compile(
    r"(?m:^[ \t]{0,9}(?:####(?= ?[-$]?\d[\d,./]*+[ \t]*+$)|A:(?=[^\n]*+\s*+\Z)))"
    r"|(?i:\b(?:answer|ans|antwort|respuesta|réponse)s?|\bfinal_answer|答案|答え|정답|(?<!\w)[答답]"
    r"|\b(?:correct|right|best) (?:option|choice))[*\"' ]{0,4}"
    r"(?:[:：=]|(?:is|are|would be|should be|must be)\b[* ]{0,4}:?|应?[是为选]|[は은]|(?m:$))"
    r"|\A[`\s]{0,9}(?:json\s)?\{\s{0,9}\"(?:choice|option)\":"
    r"|(?m:^[ *]{0,4}(?i:correct|choice)[* ]{0,4}:(?=[* ]{0,4}\(?[A-Za-z]\)?[*.]{0,3}\s*+\Z))"
    r"|(?:故|所以|因此|应)选[:：择]?(?= ?[(（]?[A-Z])"
    r"|(?i:\b(?:answer|ans|correct (?:option|choice)))[ .:-]{1,3}(?=\(?[A-Z]\)?\.?(?m:$))"
)
_NEXT_EXERCISE = re.compile(
    r"\n[#* ]{0,6}(?:Question|Problem|Exercise|Q|Human|User|Frage|Pregunta|问题?|题目|問題|문제|질문)"
    r"[ \d]{0,4}[*]{0,2}[:：]"
)
_SUPPOSED = re.compile(
    r"(?i)(?:\b(?:if|otherwise)\b[^.\n]*\bwould be|\bif\b[^.\n]*\b(?:asked|were)\b[^.\n]*\bis"
    r"|\b(?:tempting|common|wrong|incorrect|naive|(?:might|may) (?:think|say)(?: that)? the) answer \w+)"
    r"[* :]*$"
)
_DOUBTED = re.compile(r"(?i)(?:(?:n't|\bnot) (?:think|believe)|\bI doubt)(?: that)? the (?:\w+ )?$")
_WITHDRAWN = re.compile(r"(?i)[^\n.]{1,40}[.\s]++(?:wait, no|no, wait)[,.!]")
_JSON_VALUE = re.compile(r"""(["'])((?:\\.|(?!\1).)*+)\1|\[[^\]]*\]|[^,}\n]+""")
_DISPLAY = re.compile(r"\\\[.*?\\\]|\$\$.*?\$\$", re.DOTALL)
MATHS = re.compile(
    r"\$\$[^$]++\$\$|\$[^$\s](?:[^$\n]*[^$\s])?\$(?!\d)"
    r"|\\\((?:(?!\\[()]).)++\\\)|\\\[(?:(?!\\[\[\]]).)++\\\]",
    re.DOTALL,
)
_SENTENCE_ENDS = re.compile(
    r"(?<!\bRs)(?<!\bsq)(?<!approx)(?<!\b[A-Z])[.!?]\**+\s++(?=[A-Z*(])|。|(?<=[다요])\.\s"
)
_ASIDE = re.compile(
    r",? (?:which|because|since|as (?:required|expected|shown))\b.*"
    r"|(?<=\d)(?:, (?!or\b|and\b)[a-z]{2,}+(?: [a-z]++)++)+\.?$"
)
_BOLD = re.compile(r"\*\*([^*\n]++)\*\*")
_CONNECTIVE = re.compile(
    r".*\b(?:so|thus|hence|therefore|giving|gives|we get|we have|we find)\b(?: that)?[,:]?",
    re.IGNORECASE | re.DOTALL,
)
NUMBER = re.compile(
    r"(?<![A-Za-z\d_.^/*{)}+-])(?<![-+*/×] )(?<!\d[:,'])(?!(?<=\()\d\))"
    r"-?\$?(?:\d{1,3}(?:(?:[ '\xa0\u2009\u202f]|\\,)\d{3}(?!\d))++|\d++)(?:,\d++)*+(?:\.\d++)?+(?:/\d++)?+%?+"
    r"(?![\^/{}]|:\d| ?[-+*×] ?\d)"
)
_OPENING = re.compile(r"(?i)[\s*]{0,9}(yes|no)\**[,.!]")
_LIST_LINE = re.compile(r"\s*(?:[-*•] |\**\(?(?:[a-h]|[ivx]{1,4}|\d)[).]\** |\\\[|\$\$)")


@dataclass(frozen=True, slots=True)
class Found:
    text: str
    stated: bool = True
    """Whether the writer marked it as the answer, or it is only how the text ends."""
    earlier: tuple[str, ...] = ()
    """The boxes before it, in order, which may hold the other parts of the answer."""
    opening: str = ""
    """The yes or no with which a text that marks no answer begins."""
    unmarked: str = ""
    """The whole text, if it marks no answer."""
    closing: str = ""
    """What a phrase such as 'the answer is' gives after the last box."""
    is_boxed: bool = False


def without_reasoning(reply: str) -> str:
    if len(reply) > WINDOW:  # The start is kept to show whether a reasoning block was opened.
        reply = reply[:40] + "\n" + reply[-WINDOW:]
    return split_reasoning(reply)[1] if "<" in reply else reply


def find_answer(text: str, *, cut_off: bool = False) -> Found | None:
    """In order of trust: answer tags, the last box, a phrase such as 'the answer is', the ending."""
    text = _before_next_exercise(with_lost_backslashes(text[-WINDOW:]))
    if "<" in text and (tagged := _tagged(text)) is not None:
        found = find_answer(tagged) if _BOX.search(tagged) else Found(tagged.strip())
    elif boxes := list(_BOX.finditer(text))[-40:]:
        found = _boxed(text, boxes)
    else:
        found = _marked(text, cut_off=cut_off)
        if not found and not cut_off and (found := _ending(text)):
            opening = _OPENING.match(text)
            found = replace(found, opening=opening[1] if opening else "", unmarked=text)
    return found if found and 0 < len(found.text) <= LONGEST_ANSWER else None


def _before_next_exercise(text: str) -> str:
    """A base model that has answered may go on to set itself another question."""
    if _NEXT_EXERCISE.search(text):
        answered = [match.end() for pattern in (_BOX, _MARKER) if (match := pattern.search(text))]
        if answered and (exercise := _NEXT_EXERCISE.search(text, min(answered))):
            return text[: exercise.start()]
    return text


def _tagged(text: str) -> str | None:
    if not (tags := list(_TAG.finditer(text))):
        return None
    closing = re.compile(f"</{tags[-1][1]}>", re.IGNORECASE).search(text, tags[-1].end())
    return text[tags[-1].end() : closing.start()] if closing else None


def _box_content(text: str, start: int) -> tuple[str, int] | None:
    """What a box holds and where it ends; None if it is never closed."""
    if not text.startswith("{", start):
        bare = re.compile(r"-?[\w.]*\w").match(text, start, start + 40)
        return (bare[0], bare.end()) if bare else ("", start)
    depth = 0
    for brace in _BRACE.finditer(text, start, start + 2 * LONGEST_ANSWER):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[start + 1 : brace.start()].strip(), brace.end()
    return None


def _boxed(text: str, boxes: list[re.Match[str]]) -> Found | None:
    """Boxes with only a comma or an 'or' between them are one answer. An unclosed last box is none."""
    groups: list[list[str]] = []
    end = 0
    for box in boxes:
        if box.start() < end:
            continue
        content = _box_content(text, box.end())
        if content is None and box is boxes[-1]:
            return None
        if content is None or not content[0]:
            continue
        gap = text[end : box.start()]
        name = _TRAILING_NAME.search(gap[-12:])
        stated = f"{name[1]} = {content[0]}" if name and "=" not in content[0] else content[0]
        if groups and re.search(r",|\b(?:and|or)\b", gap[:60]) and _JOINS_BOXES.fullmatch(gap):
            groups[-1].append(stated)
        else:
            groups.append([stated])
        end, last = content[1], content[0]
    if not groups:
        return _marked(text, cut_off=False)
    revised = _marked(text[end:], cut_off=False)
    closing = revised.text if revised else ""
    # The box was then a step, unless the closing line only rounds it.
    is_number = NUMBER.fullmatch(closing.strip("*$. ")) and (
        "." not in closing.strip(". ") or "\\" not in last
    )
    if revised and is_number and re.search(r"(?im)final answer|^\W*answer\W*:", text[end:]):
        return revised
    *earlier, final = (", ".join(group) for group in groups)
    return Found(
        final if len(groups[-1]) > 1 else last, earlier=tuple(earlier), closing=closing, is_boxed=True
    )


def _marked(text: str, *, cut_off: bool) -> Found | None:
    markers = [
        each
        for each in list(_MARKER.finditer(text))[-5:]
        if not _DOUBTED.search(text[: each.start()][-60:]) and not _WITHDRAWN.match(text, each.end())
    ]
    # "If it were smaller, the answer would be 3" does not replace an answer that was given outright.
    outright = [each for each in markers if not _SUPPOSED.search(text[max(each.end() - 200, 0) : each.end()])]
    for marker in reversed(outright or markers):
        rest = text[marker.end() : marker.end() + 2 * LONGEST_ANSWER]
        rest = re.sub(r"^(?:[\s:：—]|\*\*(?=\s))++", "", rest)
        if re.search(r"[\"'] ?:$", marker[0]) and (value := _JSON_VALUE.match(rest)):
            if cut_off and value.end() == len(rest):
                continue
            return Found(value[2] if value[1] else value[0].strip().replace('"', ""))
        if cut_off and not re.search(r"\n|\. ", rest):
            continue  # Its last digits may be missing.
        statement = _first_statement(rest)
        if re.search(r"\d|\\|\b[A-Z]\b", statement) or 0 < len(statement.split()) <= 4:
            return Found(statement)
    return None


def _first_statement(text: str) -> str:
    """The first sentence, or the whole list or displayed formula that the text opens with."""
    if display := _DISPLAY.match(text):
        return display[0]
    first, *others = [line for line in text.splitlines() if line.strip()] or [""]
    if first.rstrip(" *").endswith(":") and others and not _LIST_LINE.match(others[0]):
        return _first_statement("\n".join(others[:20]).replace(":\n", " "))
    if _LIST_LINE.match(first) or first.rstrip(" *").endswith(":"):
        if others and (display := _DISPLAY.match("\n".join(others))):
            return display[0]
        count = next((place for place, line in enumerate(others) if not _LIST_LINE.match(line)), len(others))
        return "\n".join([first, *others[:count]]).strip()
    return _emphasised(_ASIDE.sub("", _SENTENCE_ENDS.split(first)[0]).strip())


def _emphasised(sentence: str) -> str:
    """What a sentence puts in bold, if that is a result; else the whole sentence."""
    bold = [each for each in _BOLD.findall(sentence) if not each.rstrip().endswith(":")]
    results = [each for each in bold if re.search(r"\d|^\(?[A-Z]\b(?! [a-z])|^(?i:yes|no)\b", each)]
    return ", ".join(results) if results else sentence


def _ending(text: str) -> Found | None:
    """A short text is its own answer. A longer one ends with its conclusion."""
    text = re.sub(r"<<[^<>]*+>>", "", text[-2 * LONGEST_ANSWER :]).strip()
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines:
        return None
    if re.match(r"(?i)\**(?:yes|no)\**[,.!]|\(?[A-Z][).] ", text) and len(lines) == 1:
        return Found(text)
    if len(text) < 300 and len(lines) > 1 and all(map(_LIST_LINE.match, lines)):
        return Found(text)
    displays = list(_DISPLAY.finditer(text))
    if displays and not text[displays[-1].end() :].strip(". "):
        return Found(displays[-1][0], stated=displays[-1].start() == 0)
    sentences = [each for line in lines[-3:] for each in _SENTENCE_ENDS.split(line) if each.strip()] or [text]
    if len(lines) == len(sentences) == 1 and not _CONNECTIVE.match(text):
        return Found(_calculated(text) or _emphasised(text))
    # A closing pleasantry, such as "I hope this helps", is not the conclusion.
    telling = [each for each in sentences[-2:] if re.search(r"\d|\\|\*\*|\b[A-HJ-Z]\b(?! [a-z])", each)]
    conclusion = (telling or sentences)[-1]
    conclusion = conclusion if "=" in conclusion.rpartition(",")[2] else _ASIDE.sub("", conclusion)
    conclusion = _CONNECTIVE.sub("", conclusion, count=1).strip() or conclusion
    return Found(_calculated(conclusion) or _emphasised(conclusion), stated=False)


def _calculated(sentence: str) -> str | None:
    """The end of a story with one sum in it: 'At 3 a can, she used 3 * 4 = 12 tomatoes'."""
    story, _, result = sentence.partition("=")
    is_story = len(re.findall(r"(?<![\\a-z])[a-z]{3,}", story)) > 1 and not re.search(
        r"\b(?:and|or)\b", sentence
    )
    has_a_sum = re.search(r"\d[^=,]{0,30}[-+*/×–x] ?\$?[\d.]", story) and re.match(r" ?\$?-?[\d.]", result)
    return result.strip() if is_story and has_a_sum and "=" not in result else None
