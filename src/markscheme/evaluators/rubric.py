"""A model as judge: it is shown the rubric, the reference and the answer, and gives scores."""

import json
import math
import re
from collections.abc import Sequence

from markscheme.core.columns import values_in, whole_row
from markscheme.core.conversations import as_answered, as_asked
from markscheme.core.errors import InputError
from markscheme.core.protocols import Evaluator
from markscheme.core.records import (
    USUAL_CRITERIA,
    Answer,
    Case,
    Criterion,
    Grade,
    Json,
    Question,
    Reply,
    Request,
    Spec,
)
from markscheme.core.templates import Prompt, fence_for, object_schema, user_message
from markscheme.evaluators.judge_reply import read_grade

# A criterion becomes a column beside these, and a key beside `feedback` in the judge's reply.
_TAKEN = re.compile(
    r"overall.*|feedback|accuracy.*|run|label|student_model|started_at|questions?|question_id|answered|repeat"
    r"|evaluators?|evaluations|status|cause|failed_.*|cost_.*|topic|difficulty|source_file|graded|expected|state",
    re.IGNORECASE,
)
_MOST_CRITERIA = 50


def rubric_spec(prompt: str, origin: str) -> Spec:
    """Raises InputError, naming `origin`, if the prompt cannot be used."""
    RubricJudge(prompt, origin)
    return {"kind": "rubric", "prompt": prompt}


class RubricJudge(Evaluator):
    most_requests = 1

    def __init__(self, prompt: str, origin: str = "The evaluation prompt") -> None:
        self._prompt = Prompt(
            prompt,
            origin,
            settings=["criteria", "scale", "temperature", "feedback_length"],
            required=["answer"],
            optional=["question", "solution", "criteria", "low", "high", "fence", "reply_format"],
            takes_columns=True,
        )
        self.columns = self._prompt.columns
        self._low, self._high = self._scale()
        self.criteria = self._criteria()
        self.temperature = self._prompt.number("temperature", 0, 2)
        self._schema = self._reply_schema()
        shape = ", ".join(
            f"{json.dumps(criterion.name, ensure_ascii=False)}: <number>" for criterion in self.criteria
        )
        self._reply_format = (
            f"Reply with one JSON object and nothing else. Give your reasons first, then each score from "
            f'{self._low:g} to {self._high:g}:\n{{"feedback": "<your reasons>", {shape}}}'
        )
        for solution in () if self.columns else (None, "A solution"):
            self._request(Question(text="", solution=solution), Answer(text=""))

    def next_step(self, case: Case, replies: Sequence[Reply]) -> Request | Grade:
        if not replies:
            return self._request(case.question, case.answer)
        text, cut_off = replies[0].text, replies[0].cut_off
        return read_grade(
            text, self.criteria, student_answer=as_answered(case.question, case.answer), cut_off=cut_off
        )

    def _request(self, question: Question, answer: Answer) -> Request:
        answered = as_answered(question, answer)
        text = self._prompt.render(
            **(values_in(whole_row(question, answer), self.columns) if self.columns else {}),
            question=as_asked(
                question, without=[name for name in self.columns if name not in answer.columns]
            ),
            solution=question.whole_reference,
            answer=answered,
            criteria=self.criteria,
            low=self._low,
            high=self._high,
            fence=fence_for(answered),
            reply_format=self._reply_format,
        )
        if "reply_format" not in self._prompt.variables:
            text += f"\n\n{self._reply_format}"
        return Request(messages=[user_message(text, question.image)], response_schema=self._schema)

    def _scale(self) -> tuple[float, float]:
        match self._prompt.settings.get("scale", [0, 10]):
            case [int() | float() as low, int() | float() as high] if -math.inf < low < high < math.inf:
                return low, high
        raise self._fault("scale must be the lowest and the highest score, such as `scale: [0, 10]`")

    def _criteria(self) -> list[Criterion]:
        declared = self._prompt.settings.get("criteria", list(USUAL_CRITERIA))
        if isinstance(declared, list) and all(isinstance(name, str) for name in declared):
            declared = dict.fromkeys(declared)
        is_usable = isinstance(declared, dict) and 0 < len(declared) <= _MOST_CRITERIA
        if not is_usable or not all(isinstance(meaning, str | None) for meaning in declared.values()):
            raise self._fault(f"criteria must hold 1 to {_MOST_CRITERIA} lines of `name: what it means`")
        for name in declared:
            if not isinstance(name, str) or not re.fullmatch(r"[^\W\d][\w -]{0,39}", name):
                raise self._fault(
                    f"the criterion {name!r} needs a name of at most 40 letters, digits and spaces"
                )
            if (
                _TAKEN.fullmatch(name)
                or [other.lower() for other in map(str, declared)].count(name.lower()) > 1
            ):
                raise self._fault(f"the name {name!r} is already in use, so give that criterion another")
        return [
            Criterion(name=name, low=self._low, high=self._high, description=(meaning or "").strip())
            for name, meaning in declared.items()
        ]

    def _reply_schema(self) -> Json:
        # llama.cpp enforces bounds on integers only; a scale such as 0 to 1 needs fractions.
        is_whole = isinstance(self._low + self._high, int) and self._high - self._low > 1
        score = {"type": "integer" if is_whole else "number", "minimum": self._low, "maximum": self._high}
        length = self._prompt.number("feedback_length", 20, 1000)
        feedback = {"type": "string"} | ({"maxLength": int(length)} if length else {})
        return object_schema({"feedback": feedback} | {criterion.name: score for criterion in self.criteria})

    def _fault(self, problem: str) -> InputError:
        return InputError(f"{self._prompt.origin}, front matter: {problem}.")
