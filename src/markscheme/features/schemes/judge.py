"""A model as marker: it is shown the scheme and the answer, and says which points are earned."""

import dataclasses
from collections.abc import Sequence

from markscheme.analysis.summary import out_of
from markscheme.core.columns import values_in, whole_row
from markscheme.core.conversations import as_answered, as_asked
from markscheme.core.errors import InputError, UnreadableGrade
from markscheme.core.prefixes import constant_lengths
from markscheme.core.protocols import Evaluator
from markscheme.core.records import MARKS, TALLIES, Case, Grade, Prefix, Reply, Request, Spec, Status
from markscheme.core.templates import Prompt, fence_for, object_schema, user_message
from markscheme.features.schemes.awards import awards_for
from markscheme.features.schemes.column_names import AWARDED, named
from markscheme.features.schemes.reply import read_reply
from markscheme.features.schemes.scheme import Scheme, total

_WRITTEN_FORMAT = """\
Reply with one JSON object and nothing else:
{"points": [{"point": "<name>", "evidence": "<quotation>", "marks": <number>}], "feedback": "<advice>"}
Give an entry for each point that is earned, and an entry with 0 marks for each point that is missed. \
Leave out alternatives that do not apply. Name a point by its part, its code and its first words, as the \
scheme has them: "(b) M1 for dividing by 7". Do not give a total."""
_LISTED_FORMAT = """\
Reply with one JSON object and nothing else:
{"points": [{"point": "<number>", "evidence": "<quotation>", "marks": <number>}], "feedback": "<advice>"}
Give exactly one entry for every numbered point. Its marks are the figure in its square brackets, sign \
and all, if what it describes is true of the answer, and otherwise 0. Do not give a total."""


class SchemeJudge(Evaluator):
    criteria = (MARKS,)
    tallies = TALLIES
    most_requests = 1

    def __init__(self, prompt: str, origin: str = "The evaluation prompt") -> None:
        self._prompt = Prompt(
            prompt,
            origin,
            settings=["temperature"],
            required=["answer", "scheme"],
            optional=["question", "solution", "marks", "is_listed", "fence", "reply_format"],
            takes_columns=True,
        )
        self.columns = self._prompt.columns
        if leaked := named(self.columns, AWARDED):
            raise InputError(
                f"{origin} uses {{{{ {leaked[0]} }}}}, and no judge may see a person's marks. Take it out."
            )
        self.temperature = self._prompt.number("temperature", 0, 2)

    @classmethod
    def with_prompt(cls, text: str, origin: str) -> Spec:
        cls(text, origin)
        return {"kind": "scheme", "prompt": text}

    def next_step(self, case: Case, replies: Sequence[Reply]) -> Request | Grade:
        if (scheme := Scheme.of(case.question)) is None:
            return Grade(status=Status.ABSTAINED, feedback="The question has no mark scheme.")
        answered = as_answered(case.question, case.answer)
        if not replies:
            return self._request(case, scheme, answered)
        if replies[0].cut_off:
            raise UnreadableGrade("the reply was cut off at the token limit, so points may be missing")
        entries, feedback = read_reply(replies[0].text, answered)
        awards = awards_for(scheme, entries, answered)
        awarded = min(total(award.marks for award in awards), scheme.marks)
        unfounded = sum(award.evidence_found is False for award in awards)
        tallies = {"awarded": awarded, "available": scheme.marks, "unfounded": unfounded}
        return Grade(
            scores={MARKS.name: awarded / scheme.marks, **tallies},
            feedback=feedback,
            detail={
                "in_words": out_of(awarded, scheme.marks)
                + f", {unfounded} without evidence" * bool(unfounded),
                "points": [dataclasses.asdict(award) for award in awards],
            },
        )

    def _request(self, case: Case, scheme: Scheme, answered: str) -> Request:
        question, reply_format = case.question, _LISTED_FORMAT if scheme.points else _WRITTEN_FORMAT
        values = dict(
            **(values_in(whole_row(question, case.answer), self.columns) if self.columns else {}),
            question=as_asked(question, [name for name in self.columns if name not in case.answer.columns]),
            solution=question.whole_solution,
            scheme=scheme.text,
            marks=f"{scheme.marks:g}",
            is_listed=bool(scheme.points),
            answer=answered,
            fence=fence_for(answered),
            reply_format=reply_format,
        )
        text = self._prompt.render(**values)
        of_answer = ["answer", "fence", *(name for name in self.columns if name in case.answer.columns)]
        of_question = ["question", "solution", "scheme", "marks", *self.columns]
        lengths = constant_lengths(self._prompt, values, text, of_question, of_answer)
        prefixes = [
            Prefix(message=0, length=length, is_once_an_answer=length > lengths[0]) for length in lengths
        ]
        if "reply_format" not in self._prompt.variables:
            text += f"\n\n{reply_format}"
        return Request(
            messages=[user_message(text, question.image)], response_schema=_REPLY_SCHEMA, prefixes=prefixes
        )


_TEXT = {"type": "string"}
_POINT = object_schema({"point": _TEXT, "evidence": _TEXT, "marks": {"type": "number"}})
# One for every question, since a provider compiles each new schema before it replies.
_REPLY_SCHEMA = object_schema({"points": {"type": "array", "items": _POINT}, "feedback": _TEXT})
