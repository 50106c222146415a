"""Rewrite an answer, whether LaTeX, Markdown, Unicode or keyboard maths, in one plain dialect of LaTeX."""

import re
import unicodedata
from collections.abc import Callable

_SYMBOLS = {
    "−": "-", "–": "-", "—": "-", "⁄": "/", "÷": "/", "×": "*", "·": "*", "⋅": "*", "∗": "*", "’": "'",
    "±": r"\pm ", "∓": r"\mp ", "≤": r"\le ", "≥": r"\ge ", "⩽": r"\le ", "⩾": r"\ge ", "≠": r"\ne ",
    "≈": r"\approx ", "∞": r"\infty ", "∪": r"\cup ", "∩": r"\cap ", "∈": r"\in ", "∅": r"\emptyset ",
    "π": r"\pi ", "θ": r"\theta ", "α": r"\alpha ", "β": r"\beta ", "γ": r"\gamma ", "λ": r"\lambda ",
    "σ": r"\sigma ", "φ": r"\phi ", "ω": r"\omega ", "ρ": r"\rho ", "ε": r"\epsilon ", "∠": r"\angle ",
    "⌊": r"\lfloor ", "⌋": r"\rfloor ", "⌈": r"\lceil ", "⌉": r"\rceil ", "⟨": "(", "⟩": ")", "。": ".",
    "√": " sqrt", "∛": " cbrt", "ℝ": r"\mathbb{R}", "º": "°", "€": "", "£": "", "₹": "", "¥": "", "、": ",",
    "Å": " angstrom", "∀": r"\forall ", "′": "'",
}  # fmt: skip
_TRANSLATION = str.maketrans(_SYMBOLS)
_COMMANDS = {
    "dfrac": r"\frac", "tfrac": r"\frac", "cfrac": r"\frac", "dbinom": r"\binom", "tbinom": r"\binom",
    "leq": r"\le", "leqslant": r"\le", "geq": r"\ge", "geqslant": r"\ge", "neq": r"\ne", "lt": "<", "gt": ">",
    "times": "*", "cdot": "*", "ast": "*", "div": "/", "colon": ":", "degree": "°", "textdegree": "°",
    "langle": "(", "rangle": ")", "lbrace": r"\{", "rbrace": r"\}", "lvert": "|", "rvert": "|", "vert": "|",
    "mid": "|", "varnothing": r"\emptyset", "varphi": r"\phi", "varepsilon": r"\epsilon", "Omega": "Ω",
    "AA": " angstrom", "prime": "'",
    "backslash": r"\setminus", "lor": " or ", "vee": " or ", "quad": " ", "qquad": " ", "newline": "\n",
} | dict.fromkeys(
    ["left", "right", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "Bigl", "Bigr", "biggl", "biggr",
     "displaystyle", "textstyle", "limits", "rm", "bf", "it"], ""
)  # fmt: skip
_FUNCTIONS = r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|ln|log|exp|gcd|lcm"
_GREEK = "pi|theta|alpha|beta|lambda|sigma"
_GROUP = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
_FONT = re.compile(
    r"\\(?:text(?:bf|it|rm|normal|sf|tt)?|math(?:rm|bf|it|sf)|mbox|operatorname|boldsymbol|bm|boxed|underline)"
    r" ?" + _GROUP
)
_ARGUMENT = r"\{(?:[^{}]|\{[^{}]*+\})*+\}|\\[a-zA-Z]++|\w"

Rewrite = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]


def _rewrites(*pairs: tuple[str, str | Callable[[re.Match[str]], str]]) -> list[Rewrite]:
    return [(re.compile(pattern), replacement) for pattern, replacement in pairs]


def _braced(argument: str) -> str:
    return argument if argument.startswith("{") else "{" + argument + "}"


def _recurring(match: re.Match[str]) -> str:
    whole, fixed, repeated = match.groups()
    numerator = int(whole + fixed + repeated) - int(whole + fixed or "0")
    return rf"\frac{{{numerator}}}{{{'9' * len(repeated)}{'0' * len(fixed)}}}"


_UNICODE = _rewrites(
    (r"[⁰¹²³⁴-⁹⁺⁻ⁿˣ]+", lambda match: "^{" + match[0] + "}"),
    (r"[₀-₉]+", lambda match: "_{" + match[0] + "}"),
    (r"[¼-¾⅐-⅞]", lambda match: r"\frac{" + unicodedata.normalize("NFKC", match[0]).replace("⁄", "}{") + "}"),
    (r"(?![0-9])\d", lambda match: str(int(match[0]))),
)
_DECORATION = _rewrites(
    (r"(?<=\d) ?\$(?=10\^)", r"*$"),  # Some sets lose the times sign between a number and its power of ten.
    (r"(?<=\d)'(?=\d{3}(?!\d))", ","),
    # Inside dollar signs a space means nothing, so "2 m" there is a product and not two metres.
    (r"(?<!\\)\$[^$]*+\$", lambda match: re.sub(r"(?<=\d) (?=[a-zA-Z](?![a-zA-Z]))", "", match[0])),
    (r"(?<![\w)}])\*\*|\*\*(?![\w(-])|`|(?m:^[ \t]*+(?:[*•]|#++) )", ""),
    (r"(?m)^[ \t]*+- (?=[A-Za-z]{2}|\(?[a-z]\)|\\\(|\$)", ""),
    (r"\\\\(?:\[\d+\w\w\])?", "\x00"),  # Row ends, kept from being read as the start of a command.
    (r"(?<=\d)(?:\{,\}|,\\! ?|\\,)(?=\d{2,3}(?!\d))", ","),
    (r"\\?\$|\\[()\[\]!]|\\(?:left|right)\.|\\(?:begin|end)\{(?:align|gather|equation)\w*\*?\}", ""),
    (r"\\[,;: ]|~|\\hspace\{[^{}]*\}", " "),
    (r"\\([a-zA-Z]+)", lambda match: _COMMANDS.get(match[1], match[0])),
    (r"\\%", "%"),
    (r"<su([pb])>([^<>]*)</su[pb]>", lambda match: ("^{" if match[1] == "p" else "_{") + match[2] + "}"),
    *[(_FONT.pattern, r" \1 ")] * 3,
    (r"[^\S\n]+", " "),
    (r" ?\^ ?(?:\{ ?(?:\\circ|°) ?\}|\\circ|°)", "°"),
    (r"(?<![\d.])(\d{1,3})° ?(\d\d?)'", lambda match: rf"{match[1]}\frac{{{match[2]}}}{{60}}°"),
    (r"(?<=\d) \{([a-zA-Z]{2,})\}", r" \1"),
    (r"\\mu ?(?=[a-zA-Z]\b)", "μ"),
    (r" ?\^ ?\{? ?(st|nd|rd|th)\b ?\}?", r"\1"),
    (r"\b(?:Rs\.?|INR|USD) ?(?=\d)", ""),
)
_KEYBOARD = _rewrites(
    (r"\*\*", "^"),
    (r"<=", r"\\le "),
    (r">=", r"\\ge "),
    (r"!=(?= )", r"\\ne "),
    (r"\+/-", r"\\pm "),
    (r"(?<=[)\]}]) ?[Uu] ?(?=[(\[])", r"\\cup "),
    (r"(?<=\d) ?[xX] ?(?=10 ?\^)|(?<=\d) x (?=\d)", "*"),
    (r"(?<=\d)[eE]([-+]\d\d|\d+|(?<=\.\de)-\d|(?<=\.\d\de)-\d)(?![\w.])", r"*10^{\1}"),
    (r"(?<![\\a-zA-Z])(?:[Ii]nfinity|inf|oo)(?![a-zA-Z])", r"\\infty "),
    (r"(?<![\\a-zA-Z])sec(?=(?:\^\S+)?(?:$|[,;.)\n]| and ))", "s"),  # With no argument, it is the unit.
    (r"\\?cosec", r"\\csc"),
    (rf"(?<![\\a-zA-Z])({_FUNCTIONS}|{_GREEK})(?![a-zA-Z])", r"\\\1"),
    (r"(?<=\d) over (?=\d)", "/"),
    (r" ?\^ ?", "^"),
    (r"\^(-?\d++(?:\.\d++)?|-[a-zA-Z])", r"^{\1}"),
    (r"(?<!\\)(sqrt|cbrt) ?(\d++(?:\.\d++)?|\\pi|[a-z](?![a-z]))", r"\1(\2)"),
    (r"(?<!\\)sqrt(?=\{)", r"\\sqrt"),
)
_SHORTHAND = _rewrites(
    (
        rf"\\frac ?({_ARGUMENT}) ?({_ARGUMENT})",
        lambda match: r"\frac" + _braced(match[1]) + _braced(match[2]),
    ),
    (r"\\sqrt ?(\d++|[a-zA-Z]|\\pi)", r"\\sqrt{\1}"),
    (r"(?<![\d.])(\d{0,20})\.(\d{0,20})\\overline\{(\d{1,20})\}", _recurring),
    (r"\{([^{}]*?)\\choose([^{}]*)\}", r"\\binom{\1}{\2}"),
    (r"(?<=[{(\[]) +|(?<! ) ++(?=[})\],.])", ""),
)
_CALL = re.compile(r"(?:\\?(sqrt|cbrt)|(\^)|\b(abs|floor|ceil)) ?\(")
_CALLED = {
    "sqrt": (r"\sqrt{", "}"),
    "cbrt": (r"\sqrt[3]{", "}"),
    "^": ("^{", "}"),
    "abs": ("|", "|"),
    "floor": (r"\lfloor ", r"\rfloor "),
    "ceil": (r"\lceil ", r"\rceil "),
}
_ESCAPES = {"\f": "f", "\b": "b", "\t": "t"}
_LOST_BACKSLASH = re.compile(r"\f(?=rac)|\x08(?=oxed|egin|inom|eta)|\t(?=ext\{|imes\b|heta\b)")
_BRACKET = re.compile(_CALL.pattern + r"|[()]")
_NESTING = re.compile(r"\\begin\{\w+\}|\\end\{\w+\}|[(\[{}\])]")


def normalise(answer: str) -> str:
    """Only the way of writing changes, never the value. The answer must be of bounded length."""
    if "\\\\" in answer and not re.search(r"(?<!\\)\\[a-zA-Z]", answer):
        answer = answer.replace("\\\\", "\\")  # Escaped twice on its way through JSON.
    if not answer.isascii():
        answer = _apply(_UNICODE, answer).translate(_TRANSLATION)
        answer = unicodedata.normalize("NFKC", answer).translate(_TRANSLATION)
    answer = _apply(_KEYBOARD, _apply(_DECORATION, answer.replace("\x00", "")))
    answer = _apply(_SHORTHAND, _calls_as_latex(answer)).replace("\x00", r" \\ ")
    if "\\begin" not in answer:
        answer = answer.replace("&", " ").replace(r"\\", "\n")
    return re.sub(" +", " ", answer).strip().removesuffix(".").strip(" \n,;")


def with_lost_backslashes(text: str) -> str:
    """LaTeX that was once read as a string with escapes has a form feed and `rac` for each fraction."""
    return _LOST_BACKSLASH.sub(lambda match: "\\" + _ESCAPES[match[0]], text)


def squeezed(text: str) -> str:
    """Without the spaces and optional braces in which two copies of one formula can differ."""
    return re.sub(r"\s|(?<=[\^_])\{(\w)\}", lambda match: match[1] or "", text)


def outermost(text: str) -> str:
    """The text with everything inside brackets blanked, so that a search sees only its top level."""
    pieces, depth, position = [], 0, 0
    for match in _NESTING.finditer(text):
        between = text[position : match.start()]
        pieces.append("#" * len(between) if depth else between)
        opens = match[0] in "([{" or match[0].startswith("\\begin")
        depth = depth + 1 if opens else max(depth - 1, 0)
        pieces.append(match[0] if depth == int(opens) and len(match[0]) == 1 else "#" * len(match[0]))
        position = match.end()
    return "".join(pieces) + text[position:]


def _apply(rewrites: list[Rewrite], text: str) -> str:
    for pattern, replacement in rewrites:
        text = pattern.sub(replacement, text)
    return text


def _calls_as_latex(text: str) -> str:
    """sqrt(x + 1) becomes \\sqrt{x + 1}, however its brackets nest."""
    closers: list[str] = []

    def rewrite(match: re.Match[str]) -> str:
        if match[0] == ")":
            return closers.pop() if closers else ")"
        opener, closer = _CALLED.get(match[1] or match[2] or match[3], ("(", ")"))
        closers.append(closer)
        return opener

    return _BRACKET.sub(rewrite, text) if _CALL.search(text) else text
