"""The frozen records that pass between layers and threads. None holds a database row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol

from markscheme.core.text import digest, numeric_digest

Json = Mapping[str, Any]
Message = Mapping[str, Any]
"""A chat message in the OpenAI format."""
Spec = Mapping[str, Any]
"""JSON from which a task or an evaluator is rebuilt: its `kind`, and its constructor's arguments."""
Layout = Mapping[str, str]
"""For some `Files`, in words: the columns that are the `Question`, the `Reference` and so on."""

DEFAULT_DATABASE = "benchmarking.db"
STUDENT, EVALUATOR = "student", "evaluator"
NANO = 10**9
"""Money is counted in whole nano-dollars, so that sums are exact."""


class Status(StrEnum):
    """How a piece of work ended."""

    OK = "ok"
    ABSTAINED = "abstained"  # The evaluator cannot say: final, and no score.
    REJECTED = "rejected"  # Failed for good (moderated, too long): counted, no longer owed.
    FAILED = "failed"  # Counted, and owed again.
    STARTED = "started"  # A conversation with stored turns and more to come.
    MISSING = "missing"  # A file of recorded answers has none here: neither wrong nor a failure.


FINAL = (Status.OK, Status.ABSTAINED, Status.REJECTED, Status.MISSING)
FAILURES = (Status.FAILED, Status.REJECTED)


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    text: str
    """Everything in words that the student is asked, options included."""
    solution: str | None = None
    """The reference that judges see. Where a file has only a short answer, this is it."""
    final_answer: str | None = None
    """The short answer or correct letter, where the file has one beside a worked solution."""
    image: str | None = None
    """A `data:` URL."""
    inputs: Json = field(default_factory=dict)
    """Whatever else shapes the student's conversation: tools, a `history` of messages, `later_turns`."""
    expected: Json = field(default_factory=dict)
    """Whatever else evaluators need: tests, expected calls, `options` by letter, `any_of` references."""
    source_file: str = ""
    metadata: Json = field(default_factory=dict)
    """The columns that have no part of their own."""
    columns: Json = field(default_factory=dict)
    """Those that the text was made from, by the file's names for them."""
    reference_columns: Json = field(default_factory=dict)
    """Those that the reference was made from. No student sees them."""

    @property
    def history(self) -> Sequence[Message]:
        """The messages before `text`."""
        return self.inputs.get("history", ())  # type: ignore[no-any-return]

    @property
    def later_turns(self) -> Sequence[str]:
        """What the user says after each reply."""
        return self.inputs.get("later_turns", ())  # type: ignore[no-any-return]

    @property
    def marks_available(self) -> float | None:
        """Where it is marked by the `scheme` in `expected`."""
        return self.expected.get("marks")

    @property
    def lowest_share(self) -> float:
        """Of those marks, for an answer that earns nothing and incurs every penalty."""
        return self.expected.get("lowest_share", 0)  # type: ignore[no-any-return]

    @property
    def whole_reference(self) -> str:
        """All that a judge or a person is given to mark by."""
        if not self.marks_available:
            return self.whole_solution
        scheme = f"Mark scheme, out of {self.marks_available:g}:\n\n{self.expected['scheme']}"
        return "\n\n".join(filter(None, (self.whole_solution, scheme)))

    @property
    def whole_solution(self) -> str:
        if by_turn := self.expected.get("by_turn"):
            return "\n\n".join(f"For turn {n}: {text}" for n, text in enumerate(by_turn, 1) if text)
        if any_of := self.expected.get("any_of"):
            worked = [self.solution] if self.solution and self.solution not in any_of else []
            listing = "\n".join(["Any one of these is right:", *(f"- {each}" for each in any_of)])
            return "\n\n".join([*worked, listing])
        return "\n\nFinal answer: ".join(filter(None, (self.solution, self.final_answer)))

    @property
    def name(self) -> str:
        """Stays the same for as long as the student would be asked the same thing."""
        return "q" + digest([self.text, self.image, self.inputs])[:14]

    @property
    def version(self) -> int:
        """Stays the same for as long as an answer would be graded against the same thing."""
        content = [self.text, self.image, self.inputs, self.solution, self.final_answer, self.expected]
        return numeric_digest(content)


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelSettings:
    """A model, and every setting that shapes a request to it. None leaves the choice to the provider."""

    name: str
    max_tokens: int | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    hosts: Sequence[str] | None = None
    stream: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ResponderSpec:
    """Whatever replies, as a student or a judge. Its kind says what the settings mean."""

    name: str
    kind: str = "model"
    settings: Json = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: Json) -> "ResponderSpec":
        """Format 0001 stored no kind: a student was a model, or in an audit had no name."""
        settings = dict(stored)
        name = settings.pop("name")
        return cls(name=name, kind=settings.pop("kind", "model" if name else "nobody"), settings=settings)

    def as_json(self) -> Json:
        return {"name": self.name, **({} if self.kind == "model" else {"kind": self.kind}), **self.settings}

    def changed(self, **settings: Any) -> "ResponderSpec":
        return replace(self, settings={**self.settings, **settings})

    @property
    def max_tokens(self) -> int | None:
        return self.settings.get("max_tokens")


NOBODY = ResponderSpec(name="", kind="nobody")


@dataclass(frozen=True, slots=True, kw_only=True)
class Prefix:
    """A start that a request shares with others, up to `length` characters into the text of a `message`."""

    message: int
    length: int
    is_once_an_answer: bool = False
    """Whether it comes again only with another answer to the same question."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[Json] = ()
    """In the OpenAI format: `{"type": "function", "function": {…}}`."""
    tool_choice: str | None = None
    response_schema: Json | None = None
    """A JSON Schema for the reply, sent in the strongest form that the provider accepts."""
    prediction: str | None = None
    wants_reasoning: bool = False
    """Ask for the model's reasoning where the provider sends it only when asked."""
    prefixes: Sequence[Prefix] = ()
    """What a provider could cache, shortest first."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """None is unknown, never zero."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    accepted_prediction_tokens: int | None = None
    rejected_prediction_tokens: int | None = None
    cost_nano: int | None = None
    flex_saved_nano: int | None = field(default=None, compare=False)
    cache_saved_nano: int | None = field(default=None, compare=False)
    """Negative where a write cost extra. With the cost, these two add up to the full price."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    text: str
    """The answer alone, without the reasoning."""
    reasoning: str = ""
    finish_reason: str | None = None
    tool_calls: Sequence[Json] = ()
    """In the OpenAI format, each with an id. `function.arguments` is text, and may be bad JSON."""
    carry: Json = field(default_factory=dict)
    """Fields that the provider needs sent back with this reply in the next request."""
    host: str | None = None
    usage: Usage = Usage()
    latency_seconds: float | None = None
    first_token_seconds: float | None = None
    columns: Json = field(default_factory=dict)
    """What an application returned beside its answer: its `context`."""

    @property
    def cut_off(self) -> bool:
        return self.finish_reason == "length"

    def as_message(self) -> Message:
        """This reply as it is sent back in a later turn."""
        calls = {"tool_calls": list(self.tool_calls)} if self.tool_calls else {}
        return {"role": "assistant", "content": self.text or (None if calls else ""), **calls, **self.carry}


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One request and reply of a conversation."""

    sent: Sequence[Message]
    """The messages that were new in this turn's request, the system prompt aside."""
    reply: Reply
    observation: Json | None = None
    """What the task saw when it examined the reply: diagnostics, tool results."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """A finished conversation, as evaluators see it."""

    text: str
    finish_reason: str | None = None
    turns: Sequence[Turn] = ()
    """Empty where one unobserved reply was the whole conversation."""
    columns: Json = field(default_factory=dict)
    """Its own, and not its question's: an application's `context`, or a column of recorded answers."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """What an evaluator grades."""

    question: Question
    answer: Answer


@dataclass(frozen=True, slots=True, kw_only=True)
class Criterion:
    """A score that an evaluator gives, and its range."""

    name: str
    low: float = 0
    high: float = 1
    description: str = ""
    is_share: bool = False
    """Of the marks available. An answer's may go down to its question's `lowest_share`; a mean may not."""


CORRECT = Criterion(name="correct", description="1 if the answer is right, else 0")
USUAL_CRITERIA = ("correctness", "completeness", "clarity")
MARKS = Criterion(name="marks", description="The share of the available marks that it earns", is_share=True)
TALLIES = tuple(Criterion(name=name, low=-1e12, high=1e12) for name in ("awarded", "available", "unfounded"))
"""Stored with a share, to be added up: its marks, and the awards whose evidence is not in the answer."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Grade:
    status: Status = Status.OK
    scores: Mapping[str, float] = field(default_factory=dict)
    """Only with Status.OK. A free evaluator leaves out a score that does not apply to this answer."""
    feedback: str = ""
    final_answer: str | None = None
    """What the evaluator took to be the student's result: a boxed value, a program's output."""
    detail: Json = field(default_factory=dict)
    """Its `in_words`, such as '3 of 4', is shown in place of the scores."""


@dataclass(frozen=True, slots=True)
class Job:
    """The ids of one unit of work: an answer or, with an evaluator, a grade of that answer."""

    run_id: int
    position: int
    repeat: int
    evaluator_id: int | None = None

    @property
    def role(self) -> str:
        return STUDENT if self.evaluator_id is None else EVALUATOR

    @property
    def answer_key(self) -> dict[str, int]:
        return {"run_id": self.run_id, "position": self.position, "repeat": self.repeat}


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded:
    """An answer that the user already held."""

    replies: Sequence[Reply] = ()
    """One for each turn. With none, the answer is missing."""
    error: str | None = None
    """Why it is missing, if its file says."""


class Sheet(Protocol):
    """All the recorded answers of one model or pupil."""

    def at(self, place: int) -> Sequence[Recorded]:
        """To the suite's question at that place, one for each repeat."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    """What question files hold: the questions, and how they are asked and marked."""

    kind: str = "questions"
    """What to call this sort of file in a message: 'BENCHY', 'HumanEval'."""
    questions: Sequence[Question]
    tasks: Mapping[str, Spec] = field(default_factory=dict)
    """Ways to ask, by the name that goes in a run's label; each gets a run. Empty: the student prompt."""
    evaluators: Sequence[Spec] = ()
    """Free evaluators; the first one's `correct` fills accuracy. Empty: the final-answer checker."""
    models: Sequence[str] = ()
    """Students that the file names. A suffix such as `@low` is the reasoning effort."""
    judges: Sequence[str] = ()
    """Judges that the file names."""
    marking: Spec | None = None
    """The evaluator that asks the judges. None: the evaluation prompt's rubric."""
    uses_tools: bool = False
    max_tokens: int | None = None
    """The format's own default limit on a student's reply."""
    notices: Sequence[str] = ()
    """Things to tell the user that do not stop a run: duplicates, skipped files."""
    layouts: Sequence[Layout] = ()
    sheets: Mapping[str, Sheet] = field(default_factory=dict)
    """Recorded answers, by whoever gave them."""
    repeats: int = 1
    """How many answers a sheet has to each question."""
    answer_columns: Sequence[str] = ()
    """The columns that recorded answers have of their own."""
