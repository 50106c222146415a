"""Which of a sentence's numbers is its result. The question helps to tell; the reference never does."""

import re

from markscheme.evaluators.final_answer.finding import LONGEST_ANSWER, MATHS, NUMBER
from markscheme.evaluators.final_answer.moments import MOMENT
from markscheme.evaluators.final_answer.quantities import NUMBER_WORDS

_RESULT = re.compile(f"{MATHS.pattern}|(?i:{MOMENT.pattern})|{NUMBER.pattern}", re.DOTALL)
_HEDGED = re.compile(
    r"\b(?:[Nn]ot|cannot|never|no|or|than|at least|at most|if|squared|cubed|factorial|between)\b|n't"
    r"|\bis (?:wrong|incorrect|too)\b"
    r"|或|不是|또는|혹은|아[니닙닌]|\d\$?(?:,|,? and| to) \$?-?\d[\d.,]*\$?\W*$"
)
_COUNTED = re.compile(r"(?i)how many (?:more |fewer |total )?(\w+?)(?:e?s)?\b|(?:多少|几|몇 ?)(\w)")
_MONEY = re.compile(
    r"(?i)how much[^.?]*\b(?:money|cost|pay|spen[dt]|earn|save|make)|\b(?:cost|price|profit)\b"
)
_ASIDE = re.compile(
    r"(?i)\b(?:after|in|over|for|with|among|from|during|within|per|every|each|at|by|out of|remainder(?: of)?)"
    r"(?: the| all| those| these)? $"
)
_PREDICATE = re.compile(
    r"(?P<denial>\bnot |n't )?(?:\bexists?\b(?: for [^,;]*)?"
    r"|(?:^|(?<=is )|(?<=are )|(?<=not )|(?<=n't ))(?:an? )?(?P<word>[a-z-]{3,}))$"
)
_NOT_OUTRIGHT = re.compile(
    r"(?i)\b(?:not?|none|never|neither|cannot|if|whether|only|unless|may|might|or)\b|n't"
)
_LEFT_OVER = re.compile(r"(?i)(?: \w+)? (?:left ?over|remaining|to spare|spare)\b")
_WANTS_THE_REST = re.compile(r"(?i)\b(?:left\w*|remain\w*|spare|modulo)\b")
_AFTERTHOUGHT = re.compile(
    rf"(?i)(\b(?:\d+|{'|'.join(NUMBER_WORDS)})\b\**(?: [a-z]+\**){{0,2}}?)"
    r"(?:,? (?:with|and) (?:a remainder of \**\d+|\**\d+\**(?: [a-z]+)? left ?over)|, not \d+)[*.\s]*$"
)


def results_in(sentence: str, question: str) -> list[str]:
    """What it may be reporting: one formula or number, or several if nothing tells them apart."""
    if _HEDGED.search(sentence):
        return []
    question = question[-LONGEST_ANSWER:]
    asked = _last_sentence(question)
    supplied = {_bare(match) for match in _RESULT.finditer(question)}
    counted = _COUNTED.search(asked)
    noun = re.escape(counted[1] or counted[2]) if counted else None
    wants_the_rest = _WANTS_THE_REST.search(asked)
    results = [
        match
        for match in _RESULT.finditer(sentence)
        if not (MOMENT.fullmatch(match[0]) and sentence.endswith(("before ", "after "), 0, match.start()))
    ]
    for is_likelier in (
        # What the question supplied is being repeated, not reported: "18 dollars for the 9 eggs".
        lambda match: _bare(match) not in supplied,
        lambda match: bool(_LEFT_OVER.match(sentence, match.end())) == bool(wants_the_rest),
        lambda match: noun and re.match(rf"(?i)\W*(?:[a-z]+ )?{noun}", sentence[match.end() :]),
        lambda match: _MONEY.search(asked) and re.match(r"\$[\d.,]+$", match[0]),
        lambda match: re.search(
            r"(?:=|\b(?:is|are|equals|be|(?<!out )of)|[是为])[ :]*$", sentence[: match.start()]
        ),
        lambda match: not _ASIDE.search(sentence[: match.start()]),
    ):
        results = list(filter(is_likelier, results)) or results
    if results and "=" in sentence[: results[-1].start()].rstrip()[-1:]:
        results = results[-1:]  # The end of a chain of sums.
    return list({_bare(match): match[0] + _scale_after(match) for match in results}.values())


def without_afterthought(reply: str, question: str) -> str:
    """'6 boxes, with 4 left over' and '6 boxes, not 4' both report 6, unless the rest was asked for."""
    asked = _last_sentence(question[-LONGEST_ANSWER:])
    if _WANTS_THE_REST.search(asked):
        return reply
    start, ending = reply[:-LONGEST_ANSWER], reply[-LONGEST_ANSWER:]
    if (counted := _COUNTED.search(asked)) and (noun := counted[1]):
        others = rf"\d+ (?!{noun})[a-z]+s"
        of_something_else = rf"\.\s+[a-z ]+(?:{others} left ?over|leaves {others})\W*$"
        ending = re.sub(rf"(?i)(\d {noun}\w*){of_something_else}", r"\1", ending)
    has_one = re.search("left ?over|remainder|, not ", ending.lower())
    return start + (_AFTERTHOUGHT.sub(r"\1", ending) if has_one else ending)


def _last_sentence(question: str) -> str:
    return re.split(r"[.。]\s*(?=\D)", question.strip())[-1]


def _bare(match: re.Match[str]) -> str:
    return match[0].strip("$\\() ")


def _scale_after(match: re.Match[str]) -> str:
    scale = re.match(
        r" (?:hundred|thousand|[mb]illion|trillion)\b|[百千万亿천만억]+", match.string[match.end() :]
    )
    return scale[0] if scale else ""


def yes_or_no(sentence: str, question: str) -> str | None:
    """'It is unstable' says no to 'Is it stable?'. None unless it ends on the question's own word."""
    asked = re.split(r"[.?]\s+(?=[A-Z])", question[-LONGEST_ANSWER:].strip())[-1].lower()
    said = _PREDICATE.search(sentence.lower().strip(" .*$"))
    if not said or not asked.endswith("?") or re.search(r"\b(?:or|not|no|true|false)\b|n't", asked):
        return None
    if _NOT_OUTRIGHT.search(sentence[: said.start()]):
        return None
    word, is_denied = said["word"] or "exist", bool(said["denial"])
    last = "exist" if not said["word"] and " exist" in asked else asked.rstrip("? ").rpartition(" ")[2]
    if word == last:
        return "no" if is_denied else "yes"
    return "no" if not is_denied and re.fullmatch(rf"(?:un|ir|non-?|dis){last}", word) else None
