"""Put code in a Markdown fence, and take it out of a model's reply."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

_FENCE = re.compile(r"`{3,}|^\s*~{3,}")
_TAG = re.compile(r"[A-Za-z][\w+#.-]*")
_TAG_AND_ATTRIBUTES = re.compile(rf"({_TAG.pattern})?(:\S+| +(title|filename|name)=.*| *\{{[\d ,-]+\}})?")
_OPENS_A_STRING = re.compile(r"""[^'"#]*+(\"{3}|'{3})""")
_LONGEST_STRING = 200  # In lines.
_WITHIN_A_LINE = re.compile(r"(?<!`)```(?!`)(.+?)```")


def fenced(code: str, tag: str = "") -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}{tag}\n{code.rstrip().lstrip(chr(10))}\n{fence}"


def code_in(reply: str, tags: Sequence[str] = ()) -> str:
    """The longest fenced block, else the whole reply. The first line keeps its indentation.

    A block tagged as something other than `tags`, such as a sample of output, is the last resort.
    """
    reply = reply.replace("\r\n", "\n")
    wanted = {tag.lower() for tag in tags}
    blocks = [(tag, code) for tag, code in blocks_and_prose(reply, wanted) if tag is not None]
    candidates = (
        [code for tag, code in blocks if not tag or tag in wanted or not wanted]
        or [code for _, code in blocks]
        or [_parted(code.strip(), wanted)[1] for code in _WITHIN_A_LINE.findall(reply)]
        or [reply]
    )
    lines = max(candidates, key=len).rstrip().split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return "\n".join(lines[first:])


def blocks_and_prose(reply: str, wanted: set[str]) -> Iterator[tuple[str | None, str]]:
    """In order: each block with its tag, which may be empty, and the text between blocks with None."""
    lines = reply.replace("\r\n", "\n").split("\n")
    remaining, prose = deque(lines), list[str]()
    is_first = True
    while remaining:
        prose.append(line := remaining.popleft())
        if not (found := _FENCE.search(line)):
            continue
        fence, after = found[0].strip(), line[found.end() :].strip()
        before = line[: line.index(fence)]
        heading = _TAG_AND_ATTRIBUTES.fullmatch(after)
        if fence in after or (before.strip() and not heading):
            continue  # A block within one line, or prose that only mentions a fence.
        tag, start = (heading[1] or "", "") if heading else _parted(after, wanted)
        # A block inside a list is indented as far as its fence.
        body, is_closed = _body(remaining, fence, margin="" if before.strip() else before)
        if is_closed or after or body.strip():
            yield None, "\n".join(prose[:-1])
            yield tag.lower(), f"{start}\n{body}" if start else body
        elif is_first:  # The stray end of a reply that never opened a block.
            yield "", "\n".join(lines).rstrip().removesuffix(fence)
        is_first, prose = False, []
    yield None, "\n".join(prose)


def _body(lines: deque[str], fence: str, margin: str) -> tuple[str, bool]:
    body: list[str] = []
    while lines:
        line = lines.popleft()
        if line.lstrip().startswith(fence):
            return "\n".join(body), True
        body.append(line.removeprefix(margin))
        if line.rstrip().endswith(fence):
            return "\n".join(body).rstrip().rstrip(fence[0]), True
        # A docstring may show an example in fences of its own.
        if (opened := _OPENS_A_STRING.match(line)) and opened[1] not in line[opened.end() :]:
            ends = (at for at, later in enumerate(islice(lines, _LONGEST_STRING), 1) if opened[1] in later)
            body += [lines.popleft().removeprefix(margin) for _ in range(next(ends, 0))]
    # Either the token limit came first, or the block ended in the middle of a line.
    return "\n".join(body).partition(fence + " ")[0], False


def _parted(text: str, wanted: set[str]) -> tuple[str, str]:
    """The tag and the code, where both share the fence's line."""
    found = _TAG.match(text)
    if found and found[0].lower() in {"json", *wanted} and text != found[0]:
        return found[0], text[found.end() :].lstrip()
    return "", text
