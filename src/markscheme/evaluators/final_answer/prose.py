"""Tell the words in a normalised answer from its mathematics: labels, units, hedges, yes and no."""

import re

from markscheme.evaluators.final_answer.notation import squeezed
from markscheme.evaluators.final_answer.quantities import NUMBER_WORDS
from markscheme.evaluators.final_answer.units import is_unit_symbol
from markscheme.evaluators.final_answer.values import Verdict

# Letters with no vowel (mgh, xyz) or that run from the start of the alphabet (abc) are a product.
_WORD = re.compile(
    r"(?<![\\A-Za-z_])(?<!_\{)(?!a[bx][cdxy]{1,2}\b|(?:max|min|mod|det)\b ?[(\\{])"
    r"(?:(?=[a-z]{0,9}[aeiou]|[A-Z][a-z]{0,9}[aeiou]|[AEIOU])[A-Za-z][a-z]{2,}+|[Nn]o|[Ii][sf]|of|or|in|to)\b"
    r"|[^\W\x00-\u03ff]+"
)
_CHANGES_THE_VALUE = re.compile(
    r"\b(?:not|no|never|cannot|than|least|most|all|any|every|except|multiples?|divisible|mod|modulo|plus|minus"
    r"|squared|cubed|factorial|root|half|twice|negative|between|more|less|fewer|above|below|under|over|if)\b|n't"
    r"|\bis (?:wrong|incorrect|too)\b"
    r"|不是|不等于|[大小多少]于|至[少多]|以[上下]|아[니닙닌]|이[상하]|보다",
    re.IGNORECASE,
)
_LABEL_ENDS = re.compile(r"\b(?:is|are|was|were|be|equals?)\b(?: equal to)?:?|(?<=[^\W\d]|\)) ?:(?= |\d)")
_DENIAL = re.compile(r"(?:n't|not|\bnever)(?: possibly| (?:think|believe) (?:that )?(?:it|the answer))?$")
_HEDGE = re.compile(
    r"^(?:(?:approximately|approx\.?|about|around|roughly|exactly|only|so|thus|hence|therefore|then)\b,? ?"
    r"|\\approx ?|= ?)++|,? only$",
    re.IGNORECASE,
)
_RANGE_OF_A_LETTER = re.compile(
    r",? \(?(?:for (?:all|any|every|some|each)|where|\\forall)\b(?!.*\b(?:odd|even|prime)\b)"
    r"[^\n;]*?(?=$|[\n;]| or | and \w\()"
    r"|(?:,| for| \() ?[a-z] ?\\in ?(?:\\mathbb ?\{?[ZN]\}?|[ZN]\b)\)?$"
)
_UNIT_STARTS = re.compile(
    r"(?<=[\d})!]|[ie])(?: |(?=[%°μΩ]))|(?<=\d)(?=[a-zA-Z]{2}|_\{?\d+\}?$|[^\W\x00-\u03ff])"
    r"|(?<=\d)(?=[mgL](?:\^\{\d\})? of\b)"
)
_UNIT = re.compile(r"(?:[^\W\d_]|[%°/*.'() ]|-(?=[a-zA-Z]{2})|[_^](?:\{-?\d+\}|\d))+")
_ONE_NUMBER = re.compile(
    r"[^\d\\=<>^+*/]*?(?<![A-Za-z\d_.-])(-?\d[\d,]*+(?: \d{3}(?!\d))*+(?:\.\d++)?(?:/\d++)?)([^\d\\=<>^+*]*+)"
)
_SUBJECT = re.compile(r"[A-Za-z][^=:;\n]*? (?:is|are) ")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_FILLER = frozenset(["a", "an", "the", "is", "are", "it", "they"])
_NEGATIONS = frozenset(["no", "not", "non", "never", "neither", "nor", "cannot", "t"])
_SYNONYMS = {
    "yes": r"(?:yes|true|是的?|对|正确|예|네|맞습니다|참)(?:[,.!:;] .*)?",
    "no": r"(?:no|false|否|不是|不对|错误?|아니[요오]|아닙니다|거짓)(?:[,.!:;] .*)?",
    "none": r"(?:there (?:is|are) )?no (?:real |such |integer )?(?:solution|root|value)s?(?: exists?)?"
    r"|no such [^.]*|none|无解|해가 없다|(?:the )?empty(?: set)?|\\emptyset|\\?\{ ?\\?\}",
    "undefined": r"undefined|not defined|dne|(?:(?:it|the limit) )?does not exist",
    "infinitely many": r"infinite(?:ly many)?(?: solutions)?",
}


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def changes_the_value(text: str) -> bool:
    return bool(_CHANGES_THE_VALUE.search(text))


def stock_phrase(text: str) -> str | None:
    """The one spelling of an answer that is said in many ways, such as 'no solution'."""
    lowered = text.lower()
    return next((key for key, ways in _SYNONYMS.items() if re.fullmatch(ways, lowered, re.DOTALL)), None)


def without_ranges(text: str) -> str:
    """Drop 'for all real x' and the like, which one writer spells out and another takes as read."""
    return _RANGE_OF_A_LETTER.sub("", text)


def without_subject(text: str) -> str:
    """'The sum of 3 and 4 is 7' has one result, although it has an 'and'."""
    subject = _SUBJECT.match(text)
    if (
        subject
        and len(_LABEL_ENDS.findall(text)) == 1
        and re.search(r",| and ", subject[0])
        and words(text[:12])
    ):
        return text[subject.end() :]
    return text


def split_label(text: str) -> tuple[str, str]:
    """'The least value is about 4' gives ('The least value', '4')."""
    label = ""
    ends = list(_LABEL_ENDS.finditer(text)) if "\\{" not in text.partition(":")[0] or " is " in text else []
    for end in reversed(ends):
        before, after = text[: end.start()].strip(), text[end.end() :].strip()
        if _DENIAL.search(before):
            break  # "It cannot be 4" gives no value a name.
        if after and before and (end[0].strip() != ":" or words(before)):
            label, text = before, after
            break
    text = _HEDGE.sub("", text).strip()
    first, space, rest = text.partition(" ")
    return label, NUMBER_WORDS.get(first.lower(), first) + space + rest


def split_unit(text: str) -> tuple[str, str]:
    """'12 km/h' gives ('12', 'km/h'), and '58 members' gives ('58', 'members')."""
    first_word = _WORD.search(text)
    for start in _UNIT_STARTS.finditer(text, 0, first_word.start() + 2 if first_word else len(text)):
        amount, unit = text[: start.start()], text[start.end() :]
        if _UNIT.fullmatch(unit) and _is_unit(unit, spaced=bool(start[0])):
            return amount.strip(), unit
    return text, ""


def _is_unit(text: str, *, spaced: bool) -> bool:
    if text[0] in "%°μΩ_" or text in _ORDINAL_ENDINGS:
        return True
    if _CHANGES_THE_VALUE.search(text) or not (text[0].isalpha() or words(text)):
        return False
    first = re.split(r"[^a-zA-Z]", text.lstrip("("))[0]
    if not spaced and first in ("mn", "nm", "ms", "dm", "mg", "ml", "kl", "ks"):
        return False  # More likely to be a product of two letters.
    return bool(is_unit_symbol(first) or words(first) or text[0] >= "\u3000") or first in (
        "sq",
        "AM",
        "PM",
        "rpm",
        "HP",
        *_ORDINAL_ENDINGS,
    )


def only_number(sentence: str) -> str | None:
    """'The club has 58 members' gives '58 members'; a sentence that qualifies its number gives None."""
    match = _ONE_NUMBER.fullmatch(sentence)
    if not match or _CHANGES_THE_VALUE.search(sentence):
        return None
    return match[1].rstrip(",") + match[2]


def same_words(expected: str, given: str) -> Verdict:
    """Words are compared as words. Where one phrase holds the other, only a reader could say."""
    if expected == "no" and given in ("none", "undefined"):
        return True
    ours, theirs = (
        [word for word in re.findall(r"\w+|[^\w\s.,;:!'\"()-]", text.lower()) if word not in _FILLER]
        for text in (expected, given)
    )
    if ours == theirs or squeezed(expected).lower() == squeezed(given).lower():
        return True
    if not ours or not theirs or (set(ours) ^ set(theirs)) & _NEGATIONS:
        return False
    return None if set(ours) <= set(theirs) or set(theirs) <= set(ours) else False


def is_a_copy(reference: str, text: str) -> bool:
    """Whether prose is the reference word for word. Only in words does the case of a letter not matter."""
    if len(text) > 2 * len(reference) + 20 or not _WORD.search(reference):
        return False
    first, second = (
        re.sub(r"[^\W\d]{3,}|^A\b", lambda word: word[0].lower(), " ".join(each.split()).strip('*"“”.。! '))
        for each in (reference, text)
    )
    return first == second
