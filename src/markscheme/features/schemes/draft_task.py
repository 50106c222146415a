"""Ask a model for one question's scheme, and see whether its reply is one."""

from collections.abc import Sequence

from markscheme.core.conversations import as_asked
from markscheme.core.protocols import Evaluator, Task
from markscheme.core.records import Answer, Criterion, Grade, Question, Request, Turn
from markscheme.core.templates import Prompt, user_message
from markscheme.features.schemes.parsing import point_in, read_scheme
from markscheme.features.schemes.scheme import needs_in_words
from markscheme.questions.findings import Unreadable
from markscheme.reports.task_reports import TaskReport

WANTED_MARKS = "wanted_marks"
"""A key of a question's `inputs`."""


class DraftTask(Task):
    def __init__(self, prompt: str, origin: str = "The drafting prompt") -> None:
        self._prompt = Prompt(
            prompt, origin, settings=[], required=["question", "solution"], optional=["marks"]
        )

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if turns:
            return turns[-1].reply.text
        marks = question.inputs.get(WANTED_MARKS)
        text = self._prompt.render(
            question=as_asked(question), solution=question.whole_solution, marks=f"{marks:g}" if marks else ""
        )
        return Request(messages=[user_message(text, question.image)])


class DraftCheck(Evaluator):
    criteria = (Criterion(name="usable", description="1 if the reply reads as a scheme"),)

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        scheme, fault = scheme_in(answer, question.inputs.get(WANTED_MARKS))
        return Grade(scores={"usable": not fault}, feedback=fault, detail={"scheme": scheme})


def scheme_in(answer: Answer, marks: float | None) -> tuple[str, str]:
    """The reply's points, a line each and without any talk round them; and what a person must put right."""
    if answer.finish_reason == "length":
        return "", "The reply was cut off. Raise --max-tokens."
    points = filter(None, (point_in(line.replace("**", "")) for line in answer.text.splitlines()))
    if not (text := "\n".join(f"[{p.marks:g}] {p.text}{needs_in_words(p.needs)}" for p in points)):
        return "", "The reply held no points. Write the scheme, or try another --model."
    try:
        read_scheme(text, "mark scheme", marks, None)
    except Unreadable as fault:
        return text, f"As drafted, {str(fault).partition('. ')[0]}. Correct it."
    return text, ""


REPORT = TaskReport(grids=lambda *_: [], replaces_scores=True)
