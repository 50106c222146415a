"""Reading a grade from a judge's reply: lenient about the form, and never guessing at a score."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from markscheme.core.errors import UnreadableGrade
from markscheme.core.records import Criterion, Grade
from markscheme.core.text import shorten, storable
from markscheme.evaluators.judge_reply.claims import NUMBER, Claim, ClaimFinder, number_in
from markscheme.evaluators.judge_reply.loose_json import Members, read_whole
from markscheme.evaluators.judge_reply.pieces import Piece, split_reply
from markscheme.evaluators.judge_reply.quotation import StudentText

__all__ = ["pieces_of", "read_grade"]

MAX_REPLY_CHARACTERS = 1_000_000
MAX_CLAIMS = 500

_ONLY_FENCES = re.compile(r"(?:[\s`]|json)*+", re.IGNORECASE)
_STRAY_SCORE = re.compile(rf"""["']([^"'\n]{{1,60}}+)["']\s*+:\s*+["']?({NUMBER})""")


def read_grade(reply: str, criteria: Sequence[Criterion], *, student_answer: str, cut_off: bool) -> Grade:
    """The judge's own score for every criterion, or UnreadableGrade with the reason."""
    try:
        pieces = pieces_of(reply)
        if cut_off and not _is_only_json(pieces):
            raise UnreadableGrade("any grade in it may be a draft")
        return _grade(pieces, criteria, StudentText(student_answer))
    except UnreadableGrade as problem:
        if cut_off:
            raise UnreadableGrade(f"the reply was cut off at the token limit: {problem}") from None
        raise


def pieces_of(reply: str) -> list[Piece]:
    """Its JSON values and the prose round them, without the judge's reasoning."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        raise UnreadableGrade(f"the reply is longer than {MAX_REPLY_CHARACTERS:,} characters")
    whole = read_whole(reply)
    if isinstance(whole, Members):
        return [Piece(reply, whole)]
    # A reply that is one JSON string was encoded twice.
    return split_reply(whole if isinstance(whole, str) else reply)


def _is_only_json(pieces: Sequence[Piece]) -> bool:
    """Some models follow a finished object with white space until they reach the limit."""
    return all(piece.value is not None or _ONLY_FENCES.fullmatch(piece.text) for piece in pieces)


def _grade(pieces: Sequence[Piece], criteria: Sequence[Criterion], student: StudentText) -> Grade:
    finder = ClaimFinder(criteria)
    prose = "".join(piece.text for piece in pieces if piece.value is None)
    claims = _bounded(claim for piece in pieces for claim in finder.in_json(piece.value, piece.text))
    own = [claim for claim in claims if not student.is_source_of(claim)]
    if not claims:
        claims = list(finder.in_lines(prose))
        own = [claim for claim in claims if not student.awards_scores_of(claim)]
    if not claims:
        raise UnreadableGrade("the reply holds no JSON object with the scores")
    if not own:
        raise UnreadableGrade("the only grade in the reply is quoted from the student's answer")

    stated = [claim for claim in own if claim.has_numbers] or own
    fullest = max(reversed(stated), key=lambda claim: (len(dict(claim.written)), bool(claim.feedback)))
    scores = _scores(fullest, criteria)
    strays = [claim for claim in _bounded(_strays(prose, finder)) if not student.is_source_of(claim)]
    for claim in (*stated, *strays):
        for criterion, value in claim.written:
            if number_in(value, criterion) != scores[criterion.name]:
                raise UnreadableGrade(f"the reply gives conflicting scores for {criterion.name}")
    return Grade(scores=scores, feedback=storable(fullest.feedback))


def _strays(prose: str, finder: ClaimFinder) -> Iterator[Claim]:
    """Scores in an object too broken to read. They cannot make a grade, but they can contradict one."""
    for found in _STRAY_SCORE.finditer(prose):
        if criterion := finder.named(found[1]):
            yield Claim(written=[(criterion, found[2])], source=found[0])


def _bounded(claims: Iterator[Claim]) -> list[Claim]:
    some = list(islice(claims, MAX_CLAIMS + 1))
    if len(some) > MAX_CLAIMS:
        raise UnreadableGrade(f"the reply holds more than {MAX_CLAIMS} grades")
    return some


def _scores(claim: Claim, criteria: Sequence[Criterion]) -> dict[str, float]:
    written = dict(claim.written)
    if missing := [criterion.name for criterion in criteria if criterion not in written]:
        raise UnreadableGrade(f"the reply has no score for {', '.join(missing)}")
    scores = {}
    for criterion in criteria:
        value = written[criterion]
        score = number_in(value, criterion)
        if score is None or not criterion.low <= score <= criterion.high:
            shown = f" ({shorten(storable(str(value)), 40)})" if isinstance(value, str | float | bool) else ""
            raise UnreadableGrade(
                f"the score for {criterion.name}{shown} is not a number "
                f"from {criterion.low:g} to {criterion.high:g}"
            )
        scores[criterion.name] = score
    return scores
