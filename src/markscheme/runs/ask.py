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
from collections.abc import Sequence
from dataclasses import replace

from markscheme.calls import Calls, Stopped
from markscheme.core.experiment import Experiment
from markscheme.database import Database, ledger
from markscheme.database.batches import Run
from markscheme.database.rows import answer_row
from markscheme.errors import InputError, MarkschemeError
from markscheme.llm.directory import DEFAULT_MODEL, DEFAULT_STUDENT_TOKENS, Directory
from markscheme.llm.retry import RetryPolicy
from markscheme.records import NANO, Job, ModelSettings, Question, Status
from markscheme.runs.ceiling import require_prices
from markscheme.runs.exchanges import ASK, Column, Exchange, State, find_exchange, with_cost_ratios
from markscheme.runs.plan import Plan, PlannedRun, store_plan
from markscheme.settings import Settings
from markscheme.text import dollars, printable, split_reasoning, storable
from markscheme.work import Halt, Workplace, do_job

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
    wants_reasoning: bool = True,
    purpose: str = ASK,
    directory: Directory | None = None,
    shares_cap_with: Sequence[int] = (),
) -> "Asking":
    """Store the exchange and send its requests. Raises InputError, with nothing spent, for bad input.

    Of the options, the models, their settings, the cap, the retries and `db` apply. Each `purpose` has a
    history of its own. Passing one `directory` again saves fetching the providers' catalogues.
    The earlier exchanges in `shares_cap_with` count against the cap, and under one they send nothing more.
    """
    if not prompt.strip():
        raise InputError("The prompt is empty. Say what to ask.")
    if prediction is not None and not prediction.strip():
        raise InputError("The prediction is empty. Give the text that the reply should resemble.")
    directory = directory or Directory(Settings.load())
    students = _students(options, directory)
    takers = [s for s in students if prediction and directory.model(s.name).provider.predictions]
    planned = [
        PlannedRun(
            label=_label(student, predicts),
            student=student,
            task={"kind": ASK, "predicts": predicts, "wants_reasoning": wants_reasoning},
            evaluators=(),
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
            options = replace(options, max_cost=max(cap - spent, 0) / NANO)
            notices.append(
                f"Earlier requests used up to {dollars(spent / NANO)} of the cap of {dollars(cap / NANO)}."
            )
        runs = store_plan(db, Plan(kind=ASK, runs=planned, questions=[question]), options)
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
        self._stopping, self._finished = threading.Event(), threading.Event()
        self._streams = [_Stream(column, self._stopping) for column in self._exchange.columns]
        self._threads = []
        for run, stream in zip(runs, self._streams, strict=True):
            policy = RetryPolicy.of(options)
            calls = Calls(db=db, directory=directory, batch=run.batch, policy=policy, sleep=stream.pause)
            workplace = Workplace(calls, [run], {run.id: stream.add})
            self._threads.append(threading.Thread(target=self._ask, args=(workplace, stream), daemon=True))
        threading.Thread(target=self._see_through, name="ask", daemon=True).start()

    def poll(self) -> Exchange:
        """The exchange as it now stands. A column that has ended is as it was stored."""
        return replace(self._exchange, columns=with_cost_ratios([stream.now() for stream in self._streams]))

    def wait(self, seconds: float | None = None) -> bool:
        """Whether every column has ended, waiting at most that long."""
        return self._finished.wait(seconds)

    def stop(self) -> None:
        """Send nothing more. The replies in flight are paid for, so they still finish and are stored."""
        self._stopping.set()

    def _see_through(self) -> None:
        try:
            with self._db:
                for thread in self._threads:
                    thread.start()
                for thread in self._threads:
                    thread.join()
        finally:
            self._finished.set()

    def _ask(self, workplace: Workplace, stream: "_Stream") -> None:
        job = Job(stream.column.run_id, 0, 0)
        outcome = do_job(workplace, job)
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

    def __init__(self, column: Column, stopping: threading.Event) -> None:
        self.column, self._stopping = column, stopping
        self.ended: Column | None = None
        self._pieces: list[tuple[str, str]] = []
        self._began = time.monotonic()

    def pause(self, seconds: float) -> None:
        """Every attempt begins with a pause, so this is where a broken attempt's words are dropped."""
        self._pieces = []
        if self._stopping.wait(seconds):
            raise Stopped

    def add(self, text: str, reasoning: str) -> None:
        self._pieces.append((text, reasoning))

    def now(self) -> Column:
        if self.ended:
            return self.ended
        pieces = self._pieces[:]
        tagged, text = split_reasoning(_HALF_A_TAG.sub("", "".join(text for text, _ in pieces)))
        reasoning = "\n\n".join(filter(None, ("".join(thought for _, thought in pieces), tagged)))
        state = State.ANSWERING if text.strip() else State.THINKING if reasoning else State.WAITING
        seconds = time.monotonic() - self._began
        return replace(self.column, state=state, text=text, reasoning=reasoning, seconds=seconds)


def _students(options: Experiment, directory: Directory) -> list[ModelSettings]:
    names = options.student_model or [DEFAULT_MODEL]
    if len(names) > MOST_MODELS:
        raise InputError(f"That is {len(names):,} models, and the limit is {MOST_MODELS}. Name fewer.")
    wanted = ModelSettings(
        name="",
        max_tokens=options.max_tokens,
        temperature=options.temperature,
        reasoning_effort=options.reasoning_effort,
        stream=True,
    )
    students = [directory.settings_for(name, wanted, DEFAULT_STUDENT_TOKENS) for name in names]
    return list({(directory.canonical(s.name), s.reasoning_effort): s for s in students}.values())


def _label(student: ModelSettings, predicts: bool) -> str:
    effort = f"@{student.reasoning_effort}" if student.reasoning_effort else ""
    return printable(student.name + effort + (" + prediction" if predicts else ""))
