"""A conversation written out as text, for a judge or a person to read."""

from collections.abc import Iterable

from markscheme.core.records import Answer, Message, Question


def transcript(messages: Iterable[Message]) -> str:
    return "\n\n".join(f"{message['role'].capitalize()}: {message['content']}" for message in messages)


def as_asked(question: Question) -> str:
    """All that came before the student's first reply."""
    if not question.history:
        return question.text
    return transcript([*question.history, {"role": "user", "content": question.text}])


def as_answered(question: Question, answer: Answer) -> str:
    """The student's replies, with what the user said between them."""
    if not (question.later_turns and answer.turns):
        return answer.text
    messages: list[Message] = []
    for said, turn in zip([None, *question.later_turns], answer.turns, strict=False):
        messages += [{"role": "user", "content": said}] if said else []
        messages.append({"role": "assistant", "content": turn.reply.text})
    return transcript(messages)
