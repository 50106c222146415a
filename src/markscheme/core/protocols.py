"""The things that can be swapped: who replies, what is asked of them, and how it is graded.

None keeps any state. Each is rebuilt from its stored specification, and called from many threads at once.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from markscheme.core.experiment import Experiment, QuestionOptions
from markscheme.core.records import (
    CORRECT,
    Answer,
    Case,
    Criterion,
    Grade,
    Json,
    Question,
    Reply,
    Request,
    Spec,
    Turn,
)

_FLEX_TIMEOUT = 3_600

Sleep = Callable[[float], None]
"""Waits that many seconds, or raises if the run is stopping."""

OnDelta = Callable[[str, str], None]
"""Is given each new piece of a reply's text, and of its reasoning."""

Attempt = Callable[[Callable[[], float], Sleep], Reply]
"""Is given a function that starts the call's clock and returns its deadline, and a way to wait."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RetryPolicy:
    """An experiment's options of the same names."""

    timeout: float
    retries: int
    retry_wait: float
    flex_timeout: float | None = None
    """For a call at the flex tier, where no --timeout was given. Waits for capacity come on top."""

    @classmethod
    def of(cls, options: Experiment) -> "RetryPolicy":
        is_patient = options.service_tier == "flex" and "timeout" not in options.given
        return cls(
            timeout=options.timeout,
            retries=options.retries,
            retry_wait=options.retry_wait,
            flex_timeout=_FLEX_TIMEOUT if is_patient else None,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class CallContext:
    deadline: float
    """By `time.monotonic`."""
    is_capped: bool = False
    on_delta: OnDelta | None = None
    cut_off_after: int | None = None
    """For a reply that is to replace one that was cut off after so many tokens."""
    question: Question | None = None
    """The one that a student is answering."""
    answers_per_question: int = 1
    """Over all the runs that are being worked on."""


class Responder(Protocol):
    """Anything that replies to a request: a student, or a judge. Costs are in nano-dollars."""

    takes_usual_prompt: bool = True
    """Otherwise, unless a student prompt is named, it gets each question as it is written."""
    columns: Collection[str] = ()
    """Those that its answers may have, such as `context`."""
    is_covered_by_cap: bool = True
    """Otherwise it reserves nothing, and any cost that it reports is shown but uses up no cap."""

    def reply(self, request: Request, context: CallContext) -> Reply:
        """One attempt. Raises CallFailure."""

    def worst_cost(self, request: Request, unseen_tokens: int = 0) -> int | None:
        """Of one attempt, were the request that much longer. None is unknown, and then no cap can hold."""
        return 0

    def likely_cost(self, request: Request, unseen_tokens: int = 0) -> int | None:
        return self.worst_cost(request, unseen_tokens)

    def keep_trying(self, attempt: Attempt, policy: RetryPolicy, sleep: Sleep) -> Reply:
        """Call `attempt` until it succeeds, or raise its last CallFailure."""
        return attempt(lambda: time.monotonic() + policy.timeout, sleep)

    def check(self, request: Request, cut_off_after: int | None) -> None:
        """Raise CallFailure for a request that is not worth sending."""
        return

    def prepare(self) -> Sequence[str]:
        """Raise InputError, before anything is spent, if it cannot be called. Returns any notices."""
        return ()

    def require_price(self) -> None:
        """Raise InputError if its costs are unknown."""
        return

    def token_limit(self, wanted: int) -> int:
        """As much of it as a reply can have."""
        return wanted

    def description(self, *, is_to_be_asked: bool) -> str:
        """What a run's opening says of it, after its name."""
        return ""

    def identity(self) -> Json | None:
        """Equal for two whose replies can stand in for each other. None where we cannot see it change."""
        return None

    def columns_given(self, row: Json) -> Json:
        """What it gets of a question's row, apart from the request."""
        return {}

    def endpoint(self) -> str | None:
        """A hash of its address, which must agree too."""
        return None

    def unapplied(self, request: Request | None = None) -> Json:
        """For the run's notes: the settings that have no effect, or what the request went without."""
        return {}


class Task:
    """Holds the conversation with the student."""

    observes: bool = False
    """Whether each reply is examined, by `observe`, before the next step is chosen."""
    most_turns: int = 1
    """The most requests that one answer can take, for the ceiling on a run's cost."""

    is_student_prompt: bool = False
    """Whether it is made from the user's student prompt, and not named by the question files."""
    columns: Collection[str] = ()
    """The question's columns that it reads."""

    def prepare(self) -> None:
        """Raise SetupError, before anything is spent, if this machine cannot do the task."""
        return

    def check(self, questions: Sequence[Question]) -> None:
        """Raise InputError, before anything is spent, if it cannot ask these."""
        return

    def turns_for(self, question: Question) -> int:
        """`most_turns`, unless a task's limit depends on the question."""
        return self.most_turns

    def observed_bytes(self, question: Question) -> int:
        """The most that observations are known to add to a conversation, for the same ceiling."""
        return 0

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        """The next request, whole; or, once the conversation is over, the answer's text."""
        raise NotImplementedError

    def observe(self, question: Question, turns: Sequence[Turn]) -> Json:
        """Examine the last reply, which is already stored. SetupError stops the run, and blames no model."""
        return {}


class Evaluator:
    """Turns a finished answer into scores, at once or by asking a judge."""

    criteria: Sequence[Criterion] = (CORRECT,)
    """The scores that it gives. `correct` is the one that can fill a run's accuracy."""

    tallies: Sequence[Criterion] = ()
    """Counts that it stores among its scores, and that enter no mean."""

    most_requests: int = 0
    """To its judge, for one answer."""

    temperature: float | None = None
    """Its judge's."""

    is_users_own: bool = False
    """Whether it was named by the user, and so may read anything of a question, its metadata too."""

    columns: Collection[str] = ()
    """The columns that it reads. When one is edited, that question's answers are graded again."""

    def next_step(self, case: Case, replies: Sequence[Reply]) -> Request | Grade:
        """The next request to its judge; or scores; or Status.ABSTAINED with the reason.

        UnreadableGrade has the last reply asked for again. SetupError stops the run, and blames no model.
        """
        return self.evaluate(case.question, case.answer)

    def dearest_step(self, case: Case) -> Request | Grade:
        """Its first step, were the answer such as to need the judge. For the ceiling on a run's cost."""
        return self.next_step(case, [])

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        """All that one needs which asks nobody."""
        raise NotImplementedError(f"{type(self).__name__} has neither evaluate nor next_step")

    def prepare(self) -> None:
        """Raise SetupError, before anything is spent, if this machine cannot do the grading."""
        return

    @classmethod
    def current(cls, spec: Spec) -> Spec:
        """A stored specification as it would now be written. If it differs, answers are marked again."""
        return spec

    @classmethod
    def with_prompt(cls, text: str, origin: str) -> Spec | None:
        """Its kind, told what to do by the user's --evaluation-prompt. None leaves that to a rubric."""
        return None

    @staticmethod
    def can_mark(question: Question) -> bool:
        """False where it would abstain whatever the answer."""
        return True

    @staticmethod
    def is_same_result(first: str, second: str) -> bool | None:
        """Of two `Grade.final_answer`s. Static, since reading results must not run a user's evaluator."""
        return first == second


class Marking(Protocol):
    """A module, for a way to mark plain questions other than by the rubric. --marking names one."""

    def columns(self, names: Sequence[str]) -> list[str]:
        """Those of a table's that it marks by, which then have no other role. Empty if it finds none."""

    def read(self, question: Question, options: QuestionOptions) -> Question:
        """With what it is marked by in `expected`, taken from its columns. Raises Unreadable."""

    def evaluator(self) -> Spec:
        """The one that asks the judges."""

    def suggestion(self, question: Question) -> str | None:
        """What to tell a user who has not chosen it, if this question seems made for it."""
