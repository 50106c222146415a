"""Multiple choice: the options that a question offers, and the letters that an answer picks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from markscheme.core.records import Question
from markscheme.evaluators.final_answer.finding import LONGEST_ANSWER, WINDOW, Found
from markscheme.evaluators.final_answer.notation import normalise

_LABEL = re.compile(
    r"(?:\\(?:text|mathrm)\w{0,2} ?\{ ?\(?([A-Z])[).:] ?\\? ?\}|(?<![^\s&,;$\\])\(?([A-Z])\)"
    r"|^[ \t]{0,9}([A-Z])[.:]|(?<= )([A-Z])[.:](?= )|(?<!\S)\(?([a-z])\))",
    re.MULTILINE,
)
_OPTION_ENDS = re.compile(r"\n[ \t]*\n|\\end\{align|\\item")
_LEAD = re.compile(
    r"^.*(?:\b(?:is|are|be|it's|choose|select|pick)\b|[是为选]):? ?|^(?:answer:? )", re.IGNORECASE
)
_FIRST = re.compile(
    r"(?:(?i:option|choice)s? |选项)?[\"'“\[]?"
    r"(?:\(([A-Za-z])\)|([A-Z])(?:[).:]|(?= ?$|[,;!\"'”\]]| and | or | ?- | \(| is\b| ?[^\x00-\u2e7f]))"
    r"|([a-z])(?:\)|$|(?= is (?:the )?(?:correct|right)(?: answer| option| choice| one)?$)))"
)
_FURTHER = re.compile(
    r"(?:,|/|\band|\bor|\bpossibly|\bmaybe|[和或与와과]|또는) ?(?:option )?"
    r"(?:\(?([A-Z])\)|([A-Z])(?= ?$|\. |[,\]]| and | or | are\b| ?[^\x00-\u2e7f]))"
)
_LAST = re.compile(r"(?:\b(?i:option|choice) \(?([A-Z])\b|\(([A-Z])\)$)")
_DENIES = re.compile(
    r"(?i)\b(?:not|cannot|never|neither|unlikely|eliminat\w+|rul\w+ out|exclud\w+|doubt|no way|impossible for"
    r"|(?:anything|all) (?:but|except)|other than|reject)\b|n't|不"
)
_IS_WRONG = (
    r"(?: ?(?:is|are|-|:|(?:would|must|can) be)? ?(?:\w+ly )?"
    r"(?:not\b|n't|incorrect|wrong|false|ruled out|eliminated|excluded|错误|不正确|不对)"
    r"| is (?:impossible|unlikely|too|out(?! of)|a (?:trap|distractor))\b| fails\W*$"
    r"| (?:does|can) ?(?:not|n?'t) (?:fit|work|be (?:right|correct|the answer))\b"
    r"| ?(?:选项)?(?:是?错|不正确|不对|不是)|번?[이가은는] (?:정답이 )?(?:아[니닙닌]|오답|틀))"
)
_IS_RIGHT = (
    r" (?:is|are|must be|seems|would be) (?:\w+ly )?(?:the )?(?:only |most )?"
    r"(?:correct|right|best|true|answer)\b| ?(?:是正确|正确|[이가] 정답)"
)
_LETTERS = r"(?<![A-Za-z\\])(\(?[A-Z]\)?(?:(?:,|,? and|,? or) \(?[A-Z]\)?)*)(?![A-Za-z])"
_CHOOSES = r"(?i:choose|select|pick|go with|going with|opt for) (?i:option |choice )?"
_LEANS_TO = r"\b(?i:it(?:'s| is| must be)(?: really)?|I think|I'd say) (?=\(?[A-Z]\)?(?:\.|$))"
_NOT_ITS_OWN_VIEW = (
    r"\b(?:if|whether|might|may(?:be)?|perhaps|suppose|assume"
    r"|(?:some|many|people|students) (?:\w+ )?(?:say|think|$))"
)
_ONLY_WONDERS = re.compile(r"(?i)(?:\?\s*no|\b(?:can ?not|can't|don't|do not) (?:tell|say|know|decide))\W*$")
_SENTENCE_BREAK = re.compile(r"(?<=[\w)])\.\s+|\n+")
_CONCLUDES = re.compile(r"(?i)\b(?:so|thus|hence|therefore|leaves|leaving|only|answer|correct|best)\b")
_ASKS_FOR_THE_WRONG_ONE = re.compile(r"(?i)\b(?:not|incorrect|false|wrong|except)\b|不正确|错误|않은")
_RETRACTS = re.compile(r"(?i)\b(?:wait|actually|correction|on (?:second thought|reflection)|I was wrong)\b")
_LINE_LABEL = re.compile(r"(?m)^[ #-]*(?:(?i:option) )?\(?([A-Z])(?:[).:](?= |$)| *$| - |,? because\b)")
_LETTER_IN_PASSING = re.compile(r"(?<=\w)(?<![Oo]ption),? (?:\(([A-Z])\)|option ([A-Z])\b)")
_PASSES_OVER = re.compile(
    r"(?i)\b(?:next|second|runner|tempting|close|unlike|whereas|while|compared|distractor|than|mistake)\b"
)


@dataclass(frozen=True, slots=True)
class Choice:
    letters: frozenset[str]
    value: str = ""
    """What follows the letter: the 31 m of '(C) 31 m'."""


def options_of(question: Question) -> Mapping[str, str]:
    """By capital letter, from the file's own column or else from the question's text."""
    if given := question.expected.get("options"):
        return {str(letter).upper(): str(text)[:LONGEST_ANSWER] for letter, text in given.items()}
    text = question.text[-WINDOW:]
    run: list[re.Match[str]] = []
    best: list[re.Match[str]] = []
    for label in _LABEL.finditer(text):
        letter = _letter(label)
        if letter == "A":
            run = [label]
        elif run and ord(letter) == ord("A") + len(run):
            best = run = [*run, label]
    ends = [label.start() for label in best[1:]] + [len(text)]
    return {_letter(label): _tidy(text[label.end() : end]) for label, end in zip(best, ends, strict=False)}


def _letter(match: re.Match[str]) -> str:
    return match[match.lastindex or 0].upper()


def _tidy(option: str) -> str:
    option = _OPTION_ENDS.split(option[:LONGEST_ANSWER].strip())[0]
    return option.lstrip("& \t").removeprefix("\\ ").rstrip("\\& \t\n").lstrip("& \t")


def choosing_part(found: Found, question: str, options: Mapping[str, str]) -> str:
    """The words in which a reply makes its choice. Options that it goes on to discuss are not chosen."""
    stem = _LABEL.split(question[-LONGEST_ANSWER:])[0]
    praise = _IS_WRONG if _ASKS_FOR_THE_WRONG_ONE.search(stem) else _IS_RIGHT
    if not found.unmarked:
        stated = found.closing if choice_in(found.closing).letters else found.text
        return re.sub(f"^{_LETTERS}(?:{praise}).*", r"\1", stated)
    *retracted, reply = _RETRACTS.split(re.sub(r"[*_`]", "", found.unmarked[-5 * LONGEST_ANSWER :]).strip())
    labels = list(_LINE_LABEL.finditer(reply))
    goes_through_them = (
        len(labels) > 1 and labels[0][1] == "A" and len(labels[0][0]) < len(reply.split("\n")[0])
    )
    if labels and labels[0].start() == 0 and not retracted and not goes_through_them:
        paragraph = reply.split("\n\n")[0].splitlines()
        is_a_list = all(map(_LINE_LABEL.match, paragraph))
        line = ", ".join(paragraph) if is_a_list else re.split(r"(?<=\w\w)\. |,? because\b", paragraph[0])[0]
        if not re.search(_IS_WRONG, line.replace(options.get(labels[0][1], ""), "")):
            return line
    concludes = _CONCLUDES.search(_SENTENCE_BREAK.split(reply)[-1]) and choice_in(found.text).letters
    chooses = _CHOOSES if concludes else f"{_CHOOSES}|{_LEANS_TO}"
    chosen = [
        match[1] or match[2]
        for match in re.finditer(f"{_LETTERS}(?:{praise})|(?:{chooses}){_LETTERS}", reply)
        if not re.search(f"{_DENIES.pattern}|{_NOT_ITS_OWN_VIEW}", _clause(reply[: match.start()]))
    ]
    if chosen:
        return " and ".join(chosen)
    if _ONLY_WONDERS.search(reply[-LONGEST_ANSWER:]):
        return ""
    if {word.lower() for word in _PASSES_OVER.findall(found.text)} - set(re.findall(r"\w+", stem.lower())):
        return re.split(r"\n|(?<=\w\w)\. |,? (?:while|whereas|unlike|but)\b", reply)[0][:LONGEST_ANSWER]
    return found.text


def rival_part(found: Found) -> str | None:
    """An opening sentence that points to an option, where the reply ends on one without concluding."""
    first, *others = _SENTENCE_BREAK.split(found.unmarked.strip())
    if not others or len(first) > LONGEST_ANSWER or _CONCLUDES.search(others[-1]):
        return None
    named = _LETTER_IN_PASSING.findall(first)
    return "".join(named[0]) if len(named) == 1 and not _DENIES.search(first) else None


def _clause(before: str) -> str:
    return re.split(r"[.,;:\n]|\b(?:but|so)\b", before[-200:])[-1]


def choice_in(answer: str) -> Choice:
    """What an answer picks: 'C', '(C) 31 m', 'the answer is option C', 'B and C', 'BC'."""
    text = normalise(answer)
    if re.fullmatch("[A-Z]{2,6}", text) and list(text) == sorted(set(text)):
        return Choice(frozenset(text))
    for candidate in (text, _LEAD.sub("", text)):
        if first := _FIRST.match(candidate):
            is_denied = _DENIES.search(_clause(text.removesuffix(candidate)))
            if is_denied or (first[0][-1] not in ".:" and re.match(_IS_WRONG, candidate[first.end() :])):
                return Choice(frozenset())
            further = _FURTHER.finditer(candidate, first.end())
            kept = (each for each in further if not re.match(_IS_WRONG, candidate[each.end() :]))
            letters = frozenset(map(_letter, [first, *kept]))
            return Choice(letters, candidate[first.end() :].lstrip(" :.") if first[0][-1] in ").:" else "")
    if _DENIES.search(text) or re.search(r"\b(?:incorrect|wrong|fails)\b", text):
        return Choice(frozenset())
    return Choice(frozenset(map(_letter, _LAST.finditer(text))))
