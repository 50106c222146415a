"""Rewrite as one number what is written in pieces: '7 and 1/4', '1 hour 40 minutes', '三分之一'."""

import re
from fractions import Fraction

from markscheme.evaluators.final_answer.units import is_unit_symbol, read_unit

_MIXED = re.compile(
    r"(?<![\d./])(\d{1,9}) ?(?:and|又|과|와) ?(?:(\d{1,3})/(\d{1,3})|\\frac\{(\d+)\}\{(\d+)\})"
)
_AND_A_PART = re.compile(r"(?<![\d./])(\d{1,9}) and (?:a|one)[ -](half|quarter)\b")
_AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?) ?([^\W\d_]{1,12}+)\.?"
_TWO_AMOUNTS = re.compile(rf"(?<![A-Za-z\d.,/^{{-]){_AMOUNT}(?=(,? ?(?:and )?){_AMOUNT}(?![\^/]))")
_HOURS_AND_MINUTES = re.compile(r"(?<![\d.])(\d+ ?(?:hours?|hrs?|h)) ?([0-5]?\d)(?: ?m)?(?= ?$|[,;)])")

_KOREAN = str.maketrans("십백천만억", "十百千万亿")
_SCALES = "十百千万亿십백천만억"
# 千米 is a kilometre, and 百分 a hundredth. A lone 万 stays, since the question may ask for so many of them.
_NUMERAL = re.compile(
    rf"(?<![\d.])(?:\d{{1,9}}(?:\.\d{{1,9}})?(?:[{_SCALES}](?![米克瓦焦帕卡分])){{1,3}} ?){{1,6}}+"
    r"(?:\d{1,4}(?![\d.]))?"
    # Many words hold a numeral, as 三角形 does. One that is a number stands alone, or before a measure.
    r"|(?:(?<![一-鿿])|(?<=[是为有之负约于共了]))"
    r"[零一二两三四五六七八九十百](?:[零一二两三四五六七八九十百万亿]|千(?![米克瓦焦帕卡])){0,20}+"
    r"(?:点[零一二三四五六七八九]{1,9}+)?"
    r"(?=分之|(?:[个只本人元块天年岁米厘千克次种条张件名位倍度小分秒支辆棵页][一-鿿]{0,2})?(?![一-鿿]))"
)
_EAST_ASIAN = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<![\d.])100分之([\d.]+)", r"\1%"),
        (r"(?<![\d.])(\d+) ?(?:分之|분의) ?(\d+)", r"\2/\1"),
        (r"(?:负|마이너스) ?(?=\d)", "-"),
        (r"(?<![\d.])(\d+) ?(?:시간 ?반|个半小时)", r"\1.5 hours"),
        (r"(?<=\d) ?(?:퍼센트|프로)", "%"),
        (r" ?(?:입니다|이다|이에요|예요|이며|임)$", ""),
        (r"(?<=[\d}]) ?(?:或者?|또는|혹은) ?", " or "),
        (r"(?<=[\d}]) ?(?:和|与|그리고|[과와](?= )) ?(?=[-\d\\a-zA-Z])", " and "),
    )
]


def as_plain_numbers(text: str) -> str:
    """The text has been normalised."""
    if not text.isascii():
        text = _NUMERAL.sub(_in_digits, text.replace("百分之", "100分之"))
        for pattern, replacement in _EAST_ASIAN:
            text = pattern.sub(replacement, text)
    text = re.sub(r"(\d ?[ckm]?m)([23])\b(?![.,]\d| ?[a-z]\b)", r"\1^{\2}", text)  # cm2 and ㎠
    text = _AND_A_PART.sub(lambda match: match[1] + (".5" if match[2] == "half" else ".25"), text)
    return _in_one_unit(_HOURS_AND_MINUTES.sub(r"\1 \2 min", text))


def as_mixed_number(text: str) -> str:
    """'7 and 1/4' could as well be two results, so this is asked only where one is wanted."""
    return _MIXED.sub(
        lambda match: rf"{match[1]}\frac{{{match[2] or match[4]}}}{{{match[3] or match[5]}}}", text
    )


def with_decimal_points(text: str) -> str:
    """2,5 and 1.250,5 as they would be written in English. 1,250 stays a whole number."""
    return re.sub(
        r"(?<![\d.,])(?:(\d+)(?:,|\{,\})(?!\d{3}\b)|(0|\d{1,3}(?:[. ]\d{3})+)(?:,|\{,\}))(\d++)(?![.,]\d)",
        lambda match: re.sub("[. ]", "", match[1] or match[2]) + "." + match[3],
        text,
    )


def _in_digits(match: re.Match[str]) -> str:
    numeral = match[0].replace(" ", "").translate(_KOREAN)
    if re.fullmatch(r"[\d.]+[万亿]", numeral):
        return match[0]
    import cn2an  # Slow to load, and only these scripts need it.

    # In Chinese a last digit takes the next place down, so that 1万5 is 15,000. In Korean it is units.
    units = re.search(r"(?<=[십백천만억 ])\d+$", match[0])
    try:
        value = cn2an.cn2an(numeral.removesuffix(units[0] if units else ""), "smart")
    except (ValueError, KeyError, IndexError):
        return match[0]
    return _written(Fraction(str(value)) + int(units[0] if units else 0)) + " " * match[0].endswith(" ")


def _in_one_unit(text: str) -> str:
    for match in _TWO_AMOUNTS.finditer(text):
        large_name, small_name = match[2], {"分": "分钟"}.get(match[5], match[5])
        if large_name == small_name or not all(
            len(name) > 2 or is_unit_symbol(name) or not name.isascii() for name in (large_name, small_name)
        ):
            continue
        large, small = read_unit(large_name), read_unit(small_name)
        if large and small and large.dimensions == small.dimensions:
            ratio = large.size / small.size
            if "." not in match[1] and ratio.denominator == 1 and Fraction(match[4]) < ratio:
                total = _written(int(match[1]) * ratio + Fraction(match[4]))
                return _in_one_unit(f"{text[: match.start()]}{total} {small_name}{text[match.end(5) :]}")
    return text


def _written(value: Fraction) -> str:
    return str(value) if value.denominator == 1 else f"{float(value):.9f}".rstrip("0")
