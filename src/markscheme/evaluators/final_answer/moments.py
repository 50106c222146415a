"""Dates and times of day, which are neither sums nor ratios. dateutil reads them once they are found."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime

from dateutil import parser

from markscheme.evaluators.final_answer.quantities import NUMBER_WORDS
from markscheme.evaluators.final_answer.values import Moment, Scalar, Verdict

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?\b", r"[12]\d{3}"
_DATE = (
    rf"{_YEAR}(?P<y>[-/.])[01]?\d(?P=y)[0-3]?\d|[0-3]?\d(?P<d>[-/.])[0-3]?\d(?P=d){_YEAR}"
    r"|[0-3]\d/[0-3]\d/\d\d"
    rf"|{_DAY}(?: of |[ -]){_MONTH}(?:(?:, ?|[ -]){_YEAR})?"
    rf"|{_MONTH} ?(?:(?:the )?{_DAY}(?!:)(?:,? ?{_YEAR})?|(?:, ?|of )?{_YEAR})"
)
_HALF_OF_DAY = r" ?[ap]\.? ?m\b\.?"
_TIME = (
    rf"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?(?:{_HALF_OF_DAY})?"
    rf"|(?:0?[1-9]|1[0-2]):00{_HALF_OF_DAY}"
)
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
MOMENT = re.compile(
    rf"(?<![a-z\d.:/^{{\\-])(?:{_WEEKDAY},? (?:the |at )?)?"
    rf"(?P<moment>(?:(?:{_TIME})(?:,| on)? )?(?:{_DATE})(?:(?:T|,? (?:at )?)(?:{_TIME}))?|{_TIME})"
    r"(?![\d/^]|[-.:]\d)",
    re.IGNORECASE,
)
_QUALIFIER = re.compile(rf"(?i:{_WEEKDAY})|\b(?:[ECMP][SD]?T|[A-Z]{{1,2}}[SE]T|UTC|GMT|BCE?)\b(?:[-+]\d+)?")
_FIELDS = ("year", "month", "day", "hour", "minute")
_CLOCK = re.compile(r"\d+(?::\d\d)+")
_HOUR = "|".join(NUMBER_WORDS)
_MINUTES = {"five": "5", "ten": "10", "twenty": "20", "twenty-five": "25", "twenty five": "25"}


def _minutes_from_the_hour(match: re.Match[str]) -> str:
    minutes = {"half": 30, "quarter": 15}.get(match[1].lower()) or int(match[1])
    hour = int(match[3])
    return (
        f"{hour}:{minutes:02}"
        if match[2] in ("past", "after")
        else f"{(hour - 2) % 12 + 1}:{60 - minutes:02}"
    )


def _east_asian_time(match: re.Match[str]) -> str:
    half = "" if not match[1] else " am" if match[1] in ("上午", "早上", "凌晨", "오전") else " pm"
    return f"{match[2]}:{int(match[3] or (30 if match[4] else 0)):02}{half}"


_SPELLINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?i)\b(?:12(?::00)? )?(?:noon|midday)\b", "12:00 pm"),
    (r"(?i)\b(?:12(?::00)? )?midnight\b", "12:00 am"),
    (
        rf"(?i)(?:(?<=\bpast )|(?<=quarter to )|(?<=minutes to ))(?:{_HOUR})\b|\b(?:{_HOUR})(?= o'clock)",
        lambda match: NUMBER_WORDS[match[0].lower()],
    ),
    (
        rf"(?i)\b(?:{'|'.join(_MINUTES)})(?= (?:minutes (?:past|to)|past) \d)",
        lambda match: _MINUTES[match[0].lower()],
    ),
    (r"(?i)(?<![\d:])(\d\d?) o'clock", r"\1:00"),
    (
        r"(?:\ba )?\b((?i:half|quarter)|[0-5]?\d(?= minutes| past))(?: minutes)? (past|after|to) "
        r"(1[0-2]|[1-9])\b(?![:.]?\d| [a-z]{3})",
        _minutes_from_the_hour,
    ),
    (r"(?i)(?<=\d) in the (?:(morning)|afternoon|evening)", lambda match: " am" if match[1] else " pm"),
    (
        rf"(?i)(?<![\d:.])(1[0-2]|0?[1-9])(?:\.([0-5]\d))?(?={_HALF_OF_DAY})",
        lambda match: f"{match[1]}:{match[2] or '00'}",
    ),
    (r"(?<!\d)([12]\d{3})\. ([01]?\d)\. ([0-3]?\d)(?!\d)", r"\1-\2-\3"),
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日号일]", r"\1-\2-\3 "),
    (
        r"(?<!\d)(1[0-2]|0?[1-9]) ?[月월] ?(\d\d?) ?[日号일]",
        lambda match: f"{parser.parserinfo.MONTHS[int(match[1]) - 1][0]} {match[2]} ",
    ),
    (
        r"(上午|早上|凌晨|下午|晚上|오전|오후)? ?(?<![\d.])(\d\d?) ?(?:[点點]|时(?=\d)|시(?!간)) ?"
        r"(?:(\d\d?) ?[分분]|([半반]))?(?!\d)",
        _east_asian_time,
    ),
    (r"(?i)(?<=\d) ?: ?(\d\d) ?([ap])\.? ?m\b\.?", lambda match: f":{match[1]} {match[2].lower()}m"),
)


def with_plain_moments(text: str) -> str:
    """'half past 4' and '下午4点半' in the forms that MOMENT finds. The text has been normalised."""
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


def only_moment(text: str) -> tuple[Moment, str] | None:
    """The date or time in a text that has no other figure, and the words around it."""
    if not (match := MOMENT.search(text)):
        return None
    around = _QUALIFIER.sub("", f"{text[: match.start()]} {text[match.end() :]}")
    moment = Moment(match["moment"], frozenset(each.lower() for each in _QUALIFIER.findall(text)))
    return (moment, around) if not re.search(r"[\d\\+*]", around) and _readings(moment.text, "") else None


def may_be_a_ratio(reference: str, question: str) -> Verdict:
    """Of a reference such as 3:10. None where nothing says whether it is a ratio or a time."""
    if re.search(r"(?i)\b(?:ratios?|odds|proportion|scale)\b|比|비율", question):
        return True
    if re.search(
        r"(?i)\b(?:time|when|clock|hours?|minutes?|how long|[ap]\.?m)\b|几点|时间|몇 ?시|시각", question
    ):
        return False
    if not _CLOCK.fullmatch(reference):
        return True
    # A ratio would have been put in its lowest terms.
    return (
        None if math.gcd(*map(int, reference.split(":"))) == 1 and not re.search(r"\b0", reference) else False
    )


def same_moment(expected: Moment, given: Moment, question: str) -> Verdict:
    if expected.qualifiers and given.qualifiers and not expected.qualifiers <= given.qualifiers:
        return False
    if ("bc" in str(expected.qualifiers)) != ("bc" in str(given.qualifiers)):
        return False
    ours, theirs = _readings(expected.text, question), _readings(given.text, question)
    # Two dates such as 05/06/2021 are read the same way round.
    pairs = (
        zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ((a, b) for a in ours for b in theirs)
    )
    verdicts = {_same_fields(first, second, expected.text, given.text) for first, second in pairs}
    return verdicts.pop() if len(verdicts) == 1 else None


def same_as_amount(moment: Moment, amount: Scalar, *, is_expected: bool) -> Verdict:
    """A year may be answered with its date, and 5 pm with 5. 1:30 may be 90 minutes, or 90 seconds."""
    fields = _readings(moment.text, "")[0]
    if "hour" not in fields:
        if amount.text == str(fields.get("year")):
            return not is_expected
        return False
    if fields["minute"] == 0 and amount.text == str(int(re.split(r"\D", moment.text)[0])):
        return "day" not in fields and not amount.unit
    if moment.text.replace(":", ".") == f"{amount.text} pm":
        return not amount.unit  # It was picometres.
    as_minutes = str(fields["hour"] * 60 + fields["minute"])
    return None if amount.text == as_minutes and amount.unit and _CLOCK.fullmatch(moment.text) else False


def _same_fields(ours: dict[str, int], theirs: dict[str, int], expected: str, given: str) -> Verdict:
    shared = ours.keys() & theirs.keys()
    differing = {name for name in shared if ours[name] != theirs[name]}
    if differing == {"hour"} and (ours["hour"] - theirs["hour"]) % 12 == 0:
        vague = [bool(re.search(r"(?<![\d:])(?:[1-9]|1[0-2]):[\d:]+$", text)) for text in (expected, given)]
        # Leaving out pm is like leaving out a unit, but 5:45 need not be 17:45.
        return any(vague) and (bool(re.search(_HALF_OF_DAY, expected + given, re.IGNORECASE)) or None)
    if differing or not shared:
        return False
    return ours.keys() <= theirs.keys() or None


def _readings(text: str, question: str) -> list[dict[str, int]]:
    """The fields that it states: twice over if the day and the month could change places."""
    orders = [False]
    if numeric := re.search(r"(?<![\d/.-])\d\d?([-/.])\d\d?\1\d", text):
        told = re.search(r"(?i)(dd)[-/.]mm[-/.]yy|mm[-/.]dd[-/.]yy", question)
        orders = [bool(told[1])] if told else [True] if numeric[1] == "." else [False, True]
    readings = []
    for day_first in orders:
        try:
            # What comes out the same under two defaults was in the text.
            first, second = (
                parser.parse(
                    text, default=datetime(year, month, month, month, tzinfo=UTC), dayfirst=day_first
                )
                for year, month in ((2000, 1), (2004, 3))
            )
        except (ValueError, OverflowError):
            continue
        fields = {
            name: getattr(first, name) for name in _FIELDS if getattr(first, name) == getattr(second, name)
        }
        if "hour" in fields:
            fields["second"] = first.second
        else:
            del fields["minute"]
        if fields not in readings:
            readings.append(fields)
    return readings
