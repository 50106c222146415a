"""A model as the judge of two answers. It is asked twice, so that each answer comes first once."""

from collections.abc import Sequence

from markscheme.core.conversations import as_asked
from markscheme.core.errors import UnreadableGrade
from markscheme.core.prefixes import constant_lengths
from markscheme.core.protocols import Evaluator
from markscheme.core.records import Case, Criterion, Grade, Prefix, Question, Reply, Request, Spec
from markscheme.core.templates import Prompt, fence_for, object_schema, user_message
from markscheme.features.pairwise.comparisons import answers_in
from markscheme.features.pairwise.verdicts import read_verdict

VOTES = ("in_order", "swapped")
"""The scores. In both, 1 is for the comparison's first answer, −1 for its second, and 0 a tie."""

_REPLY_FORMAT = (
    'Reply with one JSON object and nothing else. Give your reasons first, then "A", "B" or "tie":\n'
    '{"feedback": "<your reasons>", "verdict": "<A, B or tie>"}'
)
_REPLY_SCHEMA = object_schema(
    {"feedback": {"type": "string"}, "verdict": {"type": "string", "enum": ["A", "B", "tie"]}}
)


def preference_spec(prompt: str, origin: str) -> Spec:
    """Raises InputError, naming `origin`, if the prompt cannot be used."""
    PreferenceJudge(prompt, origin)
    return {"kind": "preference", "prompt": prompt}


class PreferenceJudge(Evaluator):
    most_requests = 2
    criteria = tuple(Criterion(name=name, low=-1, high=1) for name in VOTES)

    def __init__(self, prompt: str, origin: str = "The pairwise prompt") -> None:
        self._prompt = Prompt(
            prompt,
            origin,
            settings=["temperature"],
            required=["answer_a", "answer_b"],
            optional=["question", "solution", "fence", "reply_format"],
            takes_columns=True,
        )
        self.columns = self._prompt.columns
        self.reads_solution = "solution" in self._prompt.variables
        self.temperature = self._prompt.number("temperature", 0, 2)
        for solution in () if self.columns else (None, "A solution"):
            self._request(Question(text="", solution=solution), "", "")

    def next_step(self, case: Case, replies: Sequence[Reply]) -> Request | Grade:
        first, second = answers = answers_in(case.answer)
        if any(reply.cut_off for reply in replies):
            raise UnreadableGrade("the reply was cut off at the token limit, so any verdict may be a draft")
        verdicts = [read_verdict(reply.text, answers) for reply in replies]
        if len(replies) < self.most_requests:
            return self._request(case.question, *((second, first) if replies else answers))
        return Grade(
            scores=dict(zip(VOTES, (verdicts[0], -verdicts[1]), strict=True)),
            feedback=f"In this order: {replies[0].text}\n\nWith A and B swapped: {replies[1].text}",
        )

    def _request(self, question: Question, answer_a: str, answer_b: str) -> Request:
        values = dict(
            **question.inputs.get("columns", {}),
            question=as_asked(question),
            solution=question.solution or "",
            answer_a=answer_a,
            answer_b=answer_b,
            fence=fence_for("".join(sorted((answer_a, answer_b)))),
            reply_format=_REPLY_FORMAT,
        )
        text, of_question = self._prompt.render(**values), ["question", "solution", *self.columns]
        # The question is sure to come again, with the answers swapped.
        lengths = constant_lengths(self._prompt, values, text, of_question, ["answer_a", "answer_b", "fence"])
        schema = _REPLY_SCHEMA if "reply_format" in self._prompt.variables else None
        return Request(
            messages=[user_message(text, question.image)],
            response_schema=schema,
            prefixes=[Prefix(message=0, length=length) for length in lengths],
        )
