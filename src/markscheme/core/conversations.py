"""A conversation written out as text, for a judge or a person to read."""

from collections.abc import Collection, Iterable, Sequence

from markscheme.core.columns import text_without
from markscheme.core.records import Answer, Message, Question


def transcript(messages: Iterable[Message]) -> str:
    return "\n\n".join(f"{message['role'].capitalize()}: {message['content']}" for message in messages)


def as_asked(question: Question, without: Collection[str] = ()) -> str:
    """All that came before the student's first reply, less the passages in these columns."""
    text = text_without(question, without) if without else question.text
    return transcript([*question.history, {"role": "user", "content": text}]) if question.history else text


def as_answered(question: Question, answer: Answer) -> str:
    """The student's replies, with what the user said between them."""
    if not (question.later_turns and answer.turns):
        return answer.text
    messages = messages_of(question, [turn.reply.text for turn in answer.turns])
    return transcript(messages[len(question.history) + 1 :])


def messages_of(question: Question, replies: Sequence[str]) -> list[Message]:
    """The whole conversation, as the question's file has it and without the student prompt."""
    messages = list(question.history)
    for number, said in enumerate([question.text, *question.later_turns]):
        messages.append({"role": "user", "content": said})
        messages += [{"role": "assistant", "content": reply} for reply in replies[number : number + 1]]
    return messages
