"""Parting a reply into its JSON values and the prose round them, with the judge's reasoning left out."""

import re
from dataclasses import dataclass
from typing import Any

from markscheme.core.errors import UnreadableGrade
from markscheme.evaluators.judge_reply.loose_json import OPENING, LooseReader, Malformed, Unfinished

_NAMES = "(?:seed:)?(?:think|thinking|thoughts?|reasoning|scratchpad|reflection|analysis)"
_BEGINS = rf"<{_NAMES}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
_ENDS = rf"</{_NAMES}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final|assistantfinal"
_LEADING_REASONING = re.compile(rf"\s*+(?:{_BEGINS})", re.IGNORECASE)
_END_OF_REASONING = re.compile(_ENDS, re.IGNORECASE)
_LANDMARK = re.compile(rf"(?P<begins>{_BEGINS})|(?P<ends>{_ENDS})|{OPENING}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    value: Any = None
    """None for prose."""


def split_reply(reply: str) -> list[Piece]:
    """Tags and objects are found in one pass, so that a tag mentioned in the feedback is only text."""
    reader = LooseReader(reply)
    pieces: list[Piece] = []
    prose_from = at = _end_of_reasoning(reply, 0, "its reasoning") if _LEADING_REASONING.match(reply) else 0
    before_reasoning: int | None = None
    is_reasoning = False
    while landmark := _LANDMARK.search(reply, at):
        start, at = landmark.span()
        if landmark["begins"]:
            if not is_reasoning:
                pieces.append(Piece(reply[prose_from:start]))
                prose_from, before_reasoning = start, len(pieces)
                # In the middle of a line, a tag that is never closed was only mentioned.
                is_reasoning = reply[start - 1] in "\n>"
        elif landmark["ends"]:
            # Some chat templates supply the opening tag, and then everything so far was reasoning.
            del pieces[before_reasoning or 0 :]
            prose_from, before_reasoning, is_reasoning = at, None, False
        else:
            try:
                value, at = reader.read(start)
            except Unfinished:
                at = _end_of_reasoning(reply, start, "a JSON object")
                del pieces[before_reasoning or 0 :]
                prose_from, before_reasoning, is_reasoning = at, None, False
            except Malformed:
                at = start + 1
            else:
                pieces += [Piece(reply[prose_from:start]), Piece(reply[start:at], value)]
                prose_from = at
    if is_reasoning:
        raise UnreadableGrade("the reply ends in the middle of its reasoning")
    return [*pieces, Piece(reply[prose_from:])]


def _end_of_reasoning(reply: str, start: int, inside: str) -> int:
    end = _END_OF_REASONING.search(reply, start)
    if not end:
        raise UnreadableGrade(f"the reply ends in the middle of {inside}")
    return end.end()
