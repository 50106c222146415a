"""Put one prompt to several models at once, and watch the replies come in.

    asking = start("Why is the sky blue?", Experiment(student_model=["A", "B"]))
    while not asking.wait(0.1):
        draw(asking.poll())
    draw(asking.poll())

`exchanges` reads them again later.
"""

import contextlib
import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from markscheme.analysis.run_differences import unapplied
from markscheme.core.errors import InputError, MarkschemeError
from markscheme.core.experiment import Experiment
from markscheme.core.protocols import OnDelta, Task
from markscheme.core.records import NANO, STUDENT, Job, Question, Request, ResponderSpec, Status, Turn
from markscheme.core.settings import Settings
from markscheme.core.text import dollars, printable, split_reasoning, storable
from markscheme.database import Database, ledger
from markscheme.database.batches import PlannedRun, Run
from markscheme.database.exchanges import ASK
from markscheme.database.job_inputs import Inputs
from markscheme.database.rows import answer_row
from markscheme.engines import Lane
from markscheme.engines.threads import ThreadEngine
from markscheme.features.ask.exchanges import Column, Exchange, State, find_exchange, with_cost_ratios
from markscheme.llm.directory import DEFAULT_MODEL, Directory
from markscheme.llm.failures import TRANSIENT, CallFailure, Cause
from markscheme.runs.cost_estimate import require_prices
from markscheme.runs.plan import Plan, store_plan
from markscheme.students import build_responder
from markscheme.students.model import model_specs
from markscheme.tasks.prompt import opening
from markscheme.work.unit import Halt, Outcome

MOST_MODELS = 64
_HALF_A_TAG = re.compile(r"</?[a-z]{0,9}\Z", re.IGNORECASE)
OVER_THE_CAP = "Its reply could cost more than --max-cost leaves. Raise that, or lower --max-tokens."
_WHY_UNSENT = {Halt.STOPPING: "Stopped before it replied.", Halt.CAP: OVER_THE_CAP}


def start(
    prompt: str,
    options: Experiment,
    *,
    system: str = "",
    prediction: str | None = None,
    students: Sequence[ResponderSpec] = (),
    wants_reasoning: bool = True,
    purpose: str = ASK,
    directory: Directory | None = None,
    shares_cap_with: Sequence[int] = (),
    announce: Callable[[str], None] = lambda _: None,
) -> "Asking":
    """Store the exchange and send its requests. Raises InputError, with nothing spent, for bad input.

    Of the options, the models, their settings, the cap, the retries and `db` apply. Each `purpose` has a
    history of its own. Passing one `directory` again saves fetching the providers' catalogues.
    The earlier exchanges in `shares_cap_with` count against the cap, and under one they send nothing more.
    `students`, from an earlier exchange, are asked as they were then, in place of the options' models.
    `announce` is given each notice before anything is sent.
    """
    if not prompt.strip():
        raise InputError("The prompt is empty. Say what to ask.")
    if prediction is not None and not prediction.strip():
        raise InputError("The prediction is empty. Give the text that the reply should resemble.")
    directory = directory or Directory(Settings.load())
    students = students or _students(options, directory)
    takers = [s for s in students if prediction and directory.model(s.name).provider.predictions]
    planned = [
        PlannedRun(
            label=_label(student, predicts),
            student=student,
            task={"kind": ASK, "predicts": predicts, "wants_reasoning": wants_reasoning},
            evaluators=(),
            notes={
                kind: {STUDENT: value}
                for kind, value in build_responder(student, directory).unapplied().items()
            },
        )
        for student in students
        for predicts in ((False, True) if student in takers else (False,))
    ]
    if options.max_cost is not None:
        require_prices(directory, planned)
    question = Question(
        text=storable(prompt),
        inputs={"system": storable(system), "prediction": prediction and storable(prediction)},
        metadata={"purpose": purpose},
    )
    notices = [
        f"{student.name} is asked without the prediction, since its provider takes none."
        for student in students
        if prediction and student not in takers
    ]
    with contextlib.ExitStack() as on_failure:
        db = on_failure.enter_context(Database(options.db))
        if shares_cap_with and (cap := options.cap_nano) is not None:
            spent = db.transact(lambda connection: ledger.seal(connection, shares_cap_with, ASK))
            options = options.changed(max_cost=max(cap - spent, 0) / NANO)
            notices.append(
                f"Earlier requests used up to {dollars(spent / NANO)} of the cap of {dollars(cap / NANO)}."
            )
        runs = store_plan(db, Plan(kind=ASK, runs=planned, questions=[question]), options)
        notices += dict.fromkeys(words for run in runs for words in unapplied(run))
        for notice in notices:
            announce(notice)
        asking = Asking(db, directory, options, runs, notices)
        on_failure.pop_all()
    return asking


class Asking:
    """An exchange in progress, on threads of its own. Any thread may call these methods."""

    def __init__(
        self, db: Database, directory: Directory, options: Experiment, runs: Sequence[Run], notices: list[str]
    ) -> None:
        self.notices = notices
        self._db, self._exchange = db, find_exchange(db, runs[0].batch.id)
        self._streams = {column.run_id: _Stream(column) for column in self._exchange.columns}
        options = options.changed(parallel_answers=len(runs))
        self._engine = ThreadEngine(Inputs(db), runs, directory, options, self._streams, halts_together=False)
        self._finished = threading.Event()
        for run in runs:
            self._engine.submit(Job(run.id, 0, 0), Lane("student", run.label))
        threading.Thread(target=self._see_through, name="ask", daemon=True).start()

    def poll(self) -> Exchange:
        """The exchange as it now stands. A column that has ended is as it was stored."""
        return replace(
            self._exchange, columns=with_cost_ratios([stream.now() for stream in self._streams.values()])
        )

    def wait(self, seconds: float | None = None) -> bool:
        """Whether every column has ended, waiting at most that long."""
        return self._finished.wait(seconds)

    def stop(self) -> None:
        """Send nothing more. The replies in flight are paid for, so they still finish and are stored."""
        self._engine.stop()

    def _see_through(self) -> None:
        try:
            with self._db, contextlib.closing(self._engine):
                while not all(stream.ended for stream in self._streams.values()):
                    for outcome in self._engine.collect(1):
                        self._take_in(outcome)
        finally:
            self._finished.set()

    def _take_in(self, outcome: Outcome) -> None:
        job, stream = outcome.job, self._streams[outcome.job.run_id]
        try:
            if outcome.status is not Status.OK:
                # A benchmark would leave some of these owed and unrecorded, but nobody resumes an exchange.
                why = outcome.message or _WHY_UNSENT.get(outcome.halt or Halt.STOPPING)
                self._db.write([answer_row(job, Status.FAILED, [], cause=outcome.cause, error=why)])
            columns = find_exchange(self._db, self._exchange.id).columns
            stream.ended = next(column for column in columns if column.run_id == job.run_id)
        except MarkschemeError as error:
            stream.ended = replace(stream.now(), state=State.FAILED, error=str(error))


class _Stream:
    """One column's reply so far. Its own thread writes, and others read."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.ended: Column | None = None
        self._pieces: list[tuple[str, str]] = []
        self._trouble: str | None = None
        self._began = time.monotonic()

    def begin(self) -> OnDelta:
        """A new attempt drops a broken one's words."""
        pieces = self._pieces = []
        return lambda text, reasoning: pieces.append((text, reasoning))

    def fail(self, failure: CallFailure) -> None:
        self._pieces = []
        if failure.cause in TRANSIENT and failure.cause is not Cause.ADJUSTED:
            self._trouble = f"The last attempt failed, and it is being tried again: {failure}"

    def now(self) -> Column:
        if self.ended:
            return self.ended
        pieces = self._pieces[:]
        tagged, text = split_reasoning(_HALF_A_TAG.sub("", "".join(text for text, _ in pieces)))
        reasoning = "\n\n".join(filter(None, ("".join(thought for _, thought in pieces), tagged)))
        state = State.ANSWERING if text.strip() else State.THINKING if reasoning else State.WAITING
        seconds = time.monotonic() - self._began
        error = self._trouble if state is State.WAITING else None
        return replace(self.column, state=state, text=text, reasoning=reasoning, seconds=seconds, error=error)


def _students(options: Experiment, directory: Directory) -> list[ResponderSpec]:
    names = options.student_model or [DEFAULT_MODEL]
    if len(names) > MOST_MODELS:
        raise InputError(f"That is {len(names):,} models, and the limit is {MOST_MODELS}. Name fewer.")
    if len(options.temperature) > 1:
        raise InputError(
            "ask takes one --temperature. To compare several, use `markscheme run`.", option="temperature"
        )
    return model_specs(names, options.given | {"stream": True, "hosts": None}, directory)


def _label(student: ResponderSpec, predicts: bool) -> str:
    effort = student.settings["reasoning_effort"]
    return printable(student.name + (f"@{effort}" if effort else "") + " + prediction" * predicts)


class AskTask(Task):
    # An observed reply is stored whole as a turn, which keeps its counts of predicted tokens.
    observes = True

    def __init__(self, predicts: bool, wants_reasoning: bool) -> None:
        self._predicts, self._wants_reasoning = predicts, wants_reasoning

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if turns:
            return turns[0].reply.text
        return Request(
            messages=opening(question.inputs["system"], question),
            prediction=question.inputs["prediction"] if self._predicts else None,
            wants_reasoning=self._wants_reasoning,
        )
