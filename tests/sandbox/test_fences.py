import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme.sandbox.fences import code_in, fenced

REPLIES = {
    "no fence": ("print(1)\n", "print(1)"),
    "prose around": ("Here:\n```python\nprint(1)\n```\nDone.", "print(1)"),
    "no newline before the close": ("```python\nx = 1\nprint(x)```", "x = 1\nprint(x)"),
    "prose after the close": ("```python\nprint(1)\n``` That prints 1.", "print(1)"),
    "prose after a close on the code's line": ("```python\nprint(1)``` That prints 1.\nBye.", "print(1)"),
    "the longest of two": ("```\na\n```\nor\n```py\nlonger\n```\n```\nb\n```", "longer"),
    "longer output": ("```python\nf()\n```\n```text\na long sample of output\n```", "f()"),
    "only a strange tag": ("```pycon\nf()\n```", "f()"),
    "a tag in capitals": ("```Python\nf()\n```\n```sh\npython solution.py\n```", "f()"),
    "a title after the tag": ('```python title="a.py"\nf()\n```', "f()"),
    "cut off": ("Sure.\n```python\ndef f():\n    return", "def f():\n    return"),
    "only a closing fence": ("print(1)\n```", "print(1)"),
    "opened after prose": ("Try this: ```python\nprint(1)\n```", "print(1)"),
    "on one line": ("```print(1)```", "print(1)"),
    "on one line with a tag": ("Use ```python print(1)``` here.", "print(1)"),
    "code on the opening line": ("```python x = 1\nprint(x)\n```", "x = 1\nprint(x)"),
    "JSON on the opening line": ('```json{"a":\n1}```', '{"a":\n1}'),
    "in a list": ("1. Run:\n   ```python\n   if x:\n       y()\n   ```", "if x:\n    y()"),
    "an indented body": ("```python\n\n    return 1\n```", "    return 1"),
    "Windows line ends": ("```python\r\na\r\nb\r\n```\r\n", "a\nb"),
    "tildes": ("~~~python\nf()\n~~~", "f()"),
    "a fence in a string": ('```python\nmark = "```"\nprint(mark)\n```', 'mark = "```"\nprint(mark)'),
    "a fence in a longer one": ('````python\ns = """\n```\n"""\n````', 's = """\n```\n"""'),
    "a fence that is only mentioned": ("I use ``` marks below.\n```python\nf()\n```", "f()"),
    "an empty block": ("```python\n```", ""),
    "nothing": ("", ""),
}


@pytest.mark.parametrize(("reply", "code"), REPLIES.values(), ids=REPLIES)
def test_the_code_is_found(reply, code):
    assert code_in(reply, ["python", "py"]) == code


@given(st.text("ab `~\n'", min_size=1).map(str.strip).filter(bool), st.text("xy .\n"))
def test_any_code_survives_being_fenced(code, prose):
    assert code_in(f"{prose}\n{fenced(code, 'python')}\n{prose}", ["python"]) == code


@pytest.mark.parametrize("unit", ["`", "``` ", "```a", "~~~ `", "\n", " "])
def test_a_long_stutter_after_the_code_does_not_hide_it(unit):
    assert code_in("```python\nprint(1)\n```\nSo " + unit * 200_000, ["python"]) == "print(1)"
