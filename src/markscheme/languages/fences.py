"""Take the code out of a model's reply."""

import re
from collections.abc import Iterator, Sequence

# A fence opens a block where it ends its line, the language's name aside. Prose may come before it.
_OPENING = re.compile(r"(?<![`~])(`{3,}+|~{3,}+)[ \t]*+([\w+#.-]*+)(?:[ :][^`\n]*+)?$")
_WITHIN_A_LINE = re.compile(r"(?<!`)```(?!`)(.+?)```")


def code_in(reply: str, tags: Sequence[str] = ()) -> str:
    """The longest fenced block, else the whole reply. The first line keeps its indentation.

    A block tagged as something other than `tags`, such as a sample of output, is the last resort.
    """
    reply = reply.replace("\r\n", "\n")
    blocks = list(_blocks(reply.split("\n")))
    wanted = {"", *(tag.lower() for tag in tags)}
    candidates = (
        [code for tag, code in blocks if tag in wanted or not tags]
        or [code for _, code in blocks]
        or [_without_tag(code, wanted) for code in _WITHIN_A_LINE.findall(reply)]
        or [reply]
    )
    lines = max(candidates, key=len).rstrip().split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return "\n".join(lines[first:])


def _blocks(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    remaining = iter(lines)
    for line in remaining:
        opening = _OPENING.search(line.rstrip())
        if not opening or opening[1] in line[: opening.start()]:
            continue
        fence, before = opening[1], line[: opening.start()]
        if before.strip() and (fence[0] == "~" or opening[0].strip("` ") != opening[2]):
            continue  # Prose or code that only mentions a fence.
        # A block inside a list is indented as far as its fence.
        margin = "" if before.strip() else before
        body: list[str] = []
        for inner in remaining:
            text = inner.removeprefix(margin)
            if inner.lstrip().startswith(fence):
                break
            if text.rstrip().endswith(fence):
                body.append(text.rstrip().rstrip(fence[0]))
                break
            body.append(text)
        else:
            # Never closed: the token limit came first, or this was the stray end of an unfenced reply.
            if not "".join(body).strip() and not opening[2]:
                yield "", "\n".join(lines).rstrip().removesuffix(fence)
                return
        yield opening[2].lower(), "\n".join(body)


def _without_tag(code: str, tags: set[str]) -> str:
    first, _, rest = code.strip().partition(" ")
    return rest if rest and first.lower() in tags else code.strip()
