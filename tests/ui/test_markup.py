import re

import pytest
from hypothesis import given, settings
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
    tokens = (token for block in READER.parse(markdown) for token in block.children or ())
    words = ("\n" if token.type.endswith("break") else token.content for token in tokens)
    return "".join(words)


def prose(text):
    return "".join(body for language, body in blocks(text) if language is None).replace("\u200b", "")


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_becomes_a_link_an_image_or_html(text):
    parts = [body for language, body in blocks(text) if language is None]
    in_a_table = f"| a | b |\n|---|---|\n| {excerpt(text, 30)} | {excerpt(text, 500)} |"
    for markdown in (*parts, literal(text), in_a_table):
        assert not kinds_in(markdown) & ACTIVE


@pytest.mark.parametrize(
    "text",
    [
        "markscheme run --resume --db=a://b@c:1/d `--x`|--y",
        "# a *b* `c` $d$",
        "a\\b &amp; :red[c]\n- d",
        "1. a_b_c ~~d~~",
    ],
)
def test_a_literal_reads_back_as_it_was_typed(text):
    assert as_read(literal(text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"so \(x^2\) it is", "so $x^2$ it is"),
        (r"so $ x^2 $ it is", "so $x^2$ it is"),
        (r"\boxed{\frac{1}{2}}", r"$\boxed{\frac{1}{2}}$"),
        ("\\[\na \\\\[2pt] b\n\\]", "\n\n$$\n{}a \\\\[2pt] b\n$$\n\n"),
        (r"$|x| < \$3$", r"$\vert x\vert  < \text{\textdollar}3$"),
        ("$5 or $6", r"\$5 or \$6"),
        (r"\$5 and $x$", r"\$5 and $x$"),
        ("$50% + 3\\%$", r"$50\% + 3\%$"),
    ],
)
def test_mathematics_is_found_however_it_is_delimited_and_money_is_left_alone(text, expected):
    assert prose(text) == expected


def figures_in(text):
    return re.findall(r"[\d*+/^=<>~%|!()-]", text)


def as_shown(text):
    return "\n".join(as_read(body) if language is None else body for language, body in blocks(text))


ARITHMETIC = [
    *(
        "1498",
        "2",
        "10",
        "0",
        "x",
        "1.",
        "7)",
        "3. ",
        "- ",
        "+ ",
        "* ",
        "> ",
        "# ",
        "## ",
        "---",
        "===",
        "```",
    ),
    *"*+-/^=<>~%|!()[]_.:&#;",
    *("**", "__", "->", "<=", "&#50;", " ", "  ", "    ", "\t", "\n", "\n\n"),
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(ARITHMETIC), max_size=12))
def test_rendering_never_changes_a_digit_or_an_operator(pieces):
    text = "".join(pieces).replace("~~~", "```")  # A fence is no operator.
    shown = as_shown(text)
    is_marked_up = any(kinds_in(body) & {"strong_open", "table_open"} for _, body in blocks(text))
    # A table's bars and rule, and the stars around bold words, are drawn instead of being printed.
    for before, after in ((text, shown), (text, as_read(literal(text))), (text, as_read(excerpt(text, 500)))):
        if after is shown and is_marked_up:
            before, after = (re.sub(r"\*\*|\|[-:| ]*", "", each) for each in (before, after))
        assert figures_in(after) == figures_in(before)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.sampled_from(["2", "10", "x", "(1)", "-3"]), st.sampled_from(["", " "])), min_size=2
    ),
    st.data(),
)
def test_no_sum_is_taken_for_emphasis_or_a_list(terms, data):
    signs = st.sampled_from(["*", "**", "* ", "** ", "-", "- ", "+ ", "/", "\n- ", "\n* ", ".\n", "_"])
    text = "".join(term + gap + data.draw(signs) for term, gap in terms[:6]) + "8"
    assert figures_in(as_shown(text)) == figures_in(text)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("It is **42**.", "strong_open"),
        ("1. **Add:** 2 and 3", "strong_open"),
        ("So **$x$ wins** here", "strong_open"),
        ("It is *not so* big", "em_open"),
        ("## Step 1", "heading_open"),
        ("See\n| a | b |\n|:-|-:|\n| -1 | 2*3 |\nthen", "table_open"),
    ],
)
def test_what_is_plainly_formatting_is_still_set(text, kind):
    assert kind in kinds_in(prose(text))


def test_a_row_with_more_cells_than_its_header_loses_none():
    text = "| a | b |\n|---|---|\n| |1| | 2 |"
    assert figures_in(as_shown(text)) == figures_in(text)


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
    wide = "$" + " + ".join(f"x_{n}" for n in range(99)) + "$"
    assert excerpt(f"{wide} is what?", 10).replace("\u200b", "") == f"{wide} …"
    assert excerpt(f"Find {wide}.", 10) == "Find …"
    assert as_read(excerpt("x" * 99, 10)) == "x" * 9 + "…"
