import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from markscheme.ui.markup import blocks, excerpt, literal

# It knows no mathematics, so it also shows what a formula would do if it were read as Markdown.
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
ACTIVE = {"image", "link_open", "html_inline", "html_block"}
PIECES = [
    *(
        "![a](b)",
        "[a](b)",
        "[a]: b",
        "[a]",
        "<img src=b>",
        "<http://b>",
        "<!-- a -->",
        "!",
        "[",
        "]",
        "(b)",
        "<",
    ),
    *(
        "$",
        "$$",
        "\\(",
        "\\)",
        "\\[",
        "\\]",
        "\\",
        "`",
        "``",
        "```",
        "~~~",
        "|",
        "|---|---|",
        "\\boxed{",
        "}",
    ),
    *("\n", "\n\n", " ", "    ", "- ", "> ", "1", "a", "*", "\\begin{array}{", "\\end{array}", "\\$"),
]


def kinds_in(markdown):
    return {token.type for block in READER.parse(markdown) for token in (block, *(block.children or ()))}


def as_read(markdown):
    words = (t.content or "\n" for block in READER.parse(markdown) for t in block.children or ())
    return "".join(words).replace("\u200b", "")


def prose(text):
    return "".join(body for language, body in blocks(text) if language is None).replace("\u200b", "")


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_becomes_a_link_an_image_or_html(text):
    parts = [body for language, body in blocks(text) if language is None]
    in_a_table = f"| a | b |\n|---|---|\n| {excerpt(text, 30)} | {excerpt(text, 500)} |"
    for markdown in (*parts, literal(text), in_a_table):
        assert not kinds_in(markdown) & ACTIVE


@pytest.mark.parametrize("text", ["# a *b* `c` $d$", "a\\b &amp; :red[c]\n- d", "1. a_b_c ~~d~~"])
def test_a_literal_reads_back_as_it_was_typed(text):
    assert as_read(literal(text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"so \(x^2\) it is", "so $x^2$ it is"),
        (r"so $ x^2 $ it is", "so $x^2$ it is"),
        (r"\boxed{\frac{1}{2}}", r"$\boxed{\frac{1}{2}}$"),
        ("\\[\na \\\\[2pt] b\n\\]", "\n\n$$\n{}a \\\\[2pt] b\n$$\n\n"),
        (r"$|x| < \$3$", r"$\vert x\vert  < \char36 3$"),
        ("$5 or $6", r"\$5 or \$6"),
        (r"\$5 and $x$", r"\$5 and $x$"),
        ("**2*3*4**", r"**2\*3\*4**"),
    ],
)
def test_mathematics_is_found_however_it_is_delimited_and_money_is_left_alone(text, expected):
    assert prose(text) == expected


def test_code_is_passed_on_untouched_even_while_its_fence_is_still_open():
    text = "Here:\n````md\n```\n$x$\n````\nand\n```python\n  a[0](b)"
    assert list(blocks(text)) == [
        (None, "Here\\:"),
        ("md", "```\n$x$"),
        (None, "and"),
        ("python", "  a[0](b)"),
    ]


def test_an_excerpt_never_cuts_a_formula():
    text = r"Find $\frac{a}{b}$ where $a + b = 100$ and so on for a long while yet."
    for width in range(5, 70):
        assert excerpt(text, width).replace("\\$", "").count("$") % 2 == 0
    assert excerpt(text, 20).endswith("…") and "long" not in excerpt(text, 20)
    assert as_read(excerpt("x" * 99, 10)) == "x" * 9 + "…"
