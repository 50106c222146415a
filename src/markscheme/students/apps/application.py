"""What every kind of application has in common, as a student."""

import dataclasses
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from markscheme.core.columns import CONTEXT, row_of
from markscheme.core.conversations import transcript
from markscheme.core.errors import InputError, SetupError
from markscheme.core.protocols import Attempt, CallContext, Responder, RetryPolicy, Sleep
from markscheme.core.records import Json, Message, Question, Reply, Request, ResponderSpec
from markscheme.llm.directory import Directory
from markscheme.llm.failures import CallFailure, Cause
from markscheme.students.apps.retrying import Retrier
from markscheme.students.apps.returned import reply_from
from markscheme.students.apps.secrets import Scrubber

TIMED_OUT = "No answer came in time; --timeout allows longer."
Result = TypeVar("Result")


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class Asked:
    messages: Sequence[Message]
    row: Json

    @property
    def latest(self) -> str:
        return _words(self.messages[-1])

    @property
    def whole(self) -> str:
        """For an application that takes no messages, and would otherwise be marked on half a conversation."""
        if len(self.messages) == 1:
            return self.latest
        return transcript({**message, "content": _words(message)} for message in self.messages)


class Application(Responder):
    """Building one runs nothing. Its settings hold its `hash`, its `version`, and where to find it."""

    takes_usual_prompt = False
    is_covered_by_cap = False
    runs_code: ClassVar[bool] = True
    takes_messages = False

    def __init__(self, spec: ResponderSpec, directory: Directory) -> None:
        self.name, self._stored, self._directory = spec.name, spec.settings, directory
        self.columns = (CONTEXT,) if spec.settings.get("returns_context") else ()
        self._scrub = Scrubber(directory.settings)
        self._retrier = Retrier(spec.name, directory.new_gate(spec.name))
        self._loading, self._is_loaded = threading.Lock(), False

    @classmethod
    def locate(cls, name: str, directory: Directory) -> Json:
        """The settings that say where it is, from any folder. Raises InputError."""
        raise NotImplementedError

    def as_it_is_now(self) -> Json:
        """Its `hash`, and any `own_version` that it declares. Raises InputError."""
        raise NotImplementedError

    def _load(self) -> None:
        """Get ready to be called. Raises SetupError."""

    def _call(self, asked: Asked, deadline: float) -> object:
        """Text, or a mapping with an `answer`. Raises CallFailure."""
        raise NotImplementedError

    def require_permission(self) -> None:
        if self.runs_code and not self._directory.may_run_code:
            raise SetupError(
                f"{self.name} runs code, which is not allowed here. Start or resume such a run from a "
                "terminal, not the web app; and start a worker with --run-applications."
            )

    def require_askable(self, questions: Sequence[Question], first: Request | str) -> None:
        """Raise InputError, before a run is stored, for questions that it cannot be given."""
        if isinstance(first, Request) and first.tools:
            raise InputError(
                f"These questions offer tools for a model to call, and {self.name} cannot be given any. "
                "Use --technique json, which lists them in the prompt."
            )

    def prepare(self) -> Sequence[str]:
        if not self._directory.is_offline:
            self._make_ready()
        return ()

    def check(self, request: Request, cut_off_after: int | None) -> None:
        self._make_ready()  # Here, so that a worker's slow import is not held against the first call.
        if not self.takes_messages and any(not isinstance(m["content"], str) for m in request.messages):
            raise CallFailure(
                Cause.CANNOT_SEE, f"{self.name} takes no messages, so it cannot see the question's image."
            )

    def reply(self, request: Request, context: CallContext) -> Reply:
        began = time.monotonic()
        asked = Asked(messages=request.messages, row=row_of(context.question) if context.question else {})
        reply = reply_from(self._call(asked, context.deadline), self._retrier.warn_once)
        return dataclasses.replace(reply, latency_seconds=time.monotonic() - began)

    def keep_trying(self, attempt: Attempt, policy: RetryPolicy, sleep: Sleep) -> Reply:
        return self._retrier.keep_trying(attempt, policy, sleep)

    def worst_cost(self, request: Request, unseen_tokens: int = 0) -> None:
        return None

    def description(self, *, is_to_be_asked: bool) -> str:
        version = f"version {self._stored['version']}, " if self._stored.get("version") else ""
        cost = "unknown unless it reports one" if self._stored.get("returns_cost") else "unknown"
        return f"{version}your application. Its cost is {cost}, and no cap covers it."

    def identity(self) -> Json | None:
        own = {name: self._stored.get(name) for name in ("function", "hash", "version")}
        return own if own["version"] else None

    def unapplied(self, request: Request | None = None) -> Json:
        return {"ignored": self._stored["ignores"]} if self._stored.get("ignores") and not request else {}

    def _make_ready(self) -> None:
        with self._loading:
            if not self._is_loaded:
                self.require_permission()
                self._require_unchanged()
                self._load()
                self._is_loaded = True

    def _require_unchanged(self) -> None:
        if any(self._stored.get(name) != value for name, value in self.as_it_is_now().items()):
            raise SetupError(
                f"{self.name} is not as it was when the run began, so its answers would be a mixture. "
                "Put it back as it was, on every machine that runs it, then use --resume."
            )

    def _failure(self, message: str, detail: str = "", **more: Any) -> CallFailure:
        cause = more.pop("cause", Cause.APP_ERROR)
        return CallFailure(cause, self._scrub(message), detail=self._scrub(detail), **more)


def in_a_thread(work: Callable[[], Result]) -> Future[Result]:
    """One that can be abandoned. An executor would wait for it when the process ends."""
    future: Future[Result] = Future()

    def do() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=do, name="application", daemon=True).start()
    return future


def result_by(deadline: float, future: Future[Result]) -> Result:
    try:
        future.exception(max(deadline - time.monotonic(), 0))
    except TimeoutError:
        future.cancel()
        raise CallFailure(Cause.APP_TIMED_OUT, TIMED_OUT) from None
    return future.result()


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SetupError(
            f"Cannot read the application {path}: {error.strerror}. Check that the file is at that path."
        ) from error


def _words(message: Message) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(p["text"] for p in content if "text" in p)
