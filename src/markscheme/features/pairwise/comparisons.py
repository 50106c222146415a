"""Set two runs' answers to one question side by side, as a question and an answer of their pair's run."""

from collections.abc import Collection, Mapping, Sequence

from markscheme.core.columns import values_in, whole_row
from markscheme.core.conversations import as_answered
from markscheme.core.errors import SetupError
from markscheme.core.protocols import Task
from markscheme.core.records import Answer, Question, Request, Turn
from markscheme.core.text import digest
from markscheme.database.batches import Run
from markscheme.database.pairs import AnswerKey, Stamp, StoredAnswer


class PairTask(Task):
    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        raise SetupError("A pair's answers are stored by `markscheme pairwise`. Continue with that command.")


def shared_keys(first: Mapping[AnswerKey, Stamp], second: Mapping[AnswerKey, Stamp]) -> list[AnswerKey]:
    """The answers that both runs have, except to a question for which they have different references."""
    return [
        key
        for key, one in first.items()
        if (other := second.get(key))
        and (one.version == other.version or not (one.has_reference and other.has_reference))
    ]


def comparison(
    key: AnswerKey,
    runs: Sequence[Run],
    sides: Sequence[StoredAnswer],
    columns: Collection[str],
    *,
    with_solution: bool,
) -> tuple[Question, Answer]:
    """The version covers just what a judge is shown. Whose answers they are goes in the metadata."""
    asked = max(sides, key=lambda side: side.stamp.has_reference).question
    texts = [as_answered(side.question, side.answer) for side in sides]
    order = sorted(range(2), key=texts.__getitem__)
    row = {name: value for side in sides for name, value in whole_row(side.question).items()}
    question = Question(
        text=asked.text,
        image=asked.image,
        solution=(with_solution and asked.whole_reference) or None,
        inputs={
            "history": list(asked.history),
            "columns": values_in(row, columns),
            "answers": [digest(texts[side]) for side in order],
        },
        source_file=asked.source_file,
        metadata={
            "key": list(key),
            "stamps": [list(side.stamp) for side in sides],
            "lengths": [_length(side) for side in sides],
            "first": order[0],
            "is_identical": texts[0] == texts[1],
        },
    )
    both, spans = "", []
    for letter, side in zip("AB", order, strict=True):
        both += f"──── {letter}, from run {runs[side].id} ────\n"
        spans.append([len(both), len(both) + len(texts[side])])
        both += f"{texts[side]}\n\n"
    return question, Answer(text=both, columns={"spans": spans})


def answers_in(both: Answer) -> list[str]:
    """Without the headings, which are for people who read the pair's run."""
    return [both.text[start:end] for start, end in both.columns["spans"]]


def _length(side: StoredAnswer) -> int:
    turns = side.answer.turns if side.question.later_turns else ()
    return sum(len(turn.reply.text) for turn in turns) or len(side.answer.text)
