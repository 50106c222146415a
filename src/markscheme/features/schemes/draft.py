"""`markscheme schemes draft`: a model writes the schemes that questions lack, each of them only once."""

import contextlib
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from markscheme.core.columns import whole_row
from markscheme.core.errors import InputError
from markscheme.core.experiment import PACE, Experiment, options_in
from markscheme.core.files import write_whole, writing_in
from markscheme.core.records import Answer, Question, Status
from markscheme.core.resources import usual_prompt
from markscheme.core.settings import Settings
from markscheme.core.text import counted, printable, read_text, shorten
from markscheme.database import Database, transcripts
from markscheme.database.batches import PlannedRun, Run, list_runs
from markscheme.database.changes import add_note
from markscheme.database.location import Location
from markscheme.database.owed import is_unfinished
from markscheme.database.questions import question_versions, questions_at
from markscheme.features.schemes import draft_file
from markscheme.features.schemes.column_names import AVAILABLE, SCHEME, named
from markscheme.features.schemes.draft_task import WANTED_MARKS, DraftTask, scheme_in
from markscheme.features.schemes.parsing import read_available
from markscheme.llm.directory import DEFAULT_MODEL, Directory
from markscheme.questions.findings import Unreadable
from markscheme.reports.console import say
from markscheme.runs import panel
from markscheme.runs.plan import Plan, read_suite
from markscheme.students.model import model_specs

DRAFT = "schemes draft"
"""The kind of batch, which is also the command that resumes it."""
PROMPT = "draft_scheme_prompt.md"
USUAL_OUTPUT = "schemes.csv"


class Drafting:
    """One command's work. Everything is checked on creation, before anything is spent."""

    def __init__(self, options: Experiment, model: str | None, output: Path | None) -> None:
        self._given, self._directory = options, Directory(Settings.load(), offline=True)
        with _history(options.db) as db:
            earlier = list_runs(db, kind=DRAFT)
            if options.resume and not earlier:
                raise InputError("There is no draft to resume. To start one, leave out --resume.")
            if options.resume:
                last = next((run for run in reversed(earlier) if is_unfinished(db, run)), earlier[-1])
                options, output = options.over(last.batch.settings), output or Path(last.notes["output"])
                self._run = PlannedRun(
                    label=last.label, student=last.student, task=last.task, evaluators=last.evaluators
                )
            else:
                self._run = self._planned(model or DEFAULT_MODEL)
            self._options, self.output = options, output or Path(USUAL_OUTPUT)
            self._questions = read_suite(options).questions
            self._wanted = [self._as_drafted(question) for question in self._questions]
            if not any(self._wanted):
                raise InputError(
                    f"Every question in {options.data_dir} has a scheme already, or has no solution to draft "
                    "one from. To mark by the schemes, use `markscheme run --marking scheme`."
                )
            draft_file.require_writable(self.output, _written_by(earlier))
            replies = self._replies(db)
            self._lacking = [wanted for wanted in self._wanted if wanted and wanted.version not in replies]
            lacking = {wanted.version for wanted in self._lacking}
            begun = (run for run in self._alike(db) if not lacking.isdisjoint(question_versions(db, run)))
            self._unfinished = next((run for run in begun if is_unfinished(db, run)), None)

    @property
    def work(self) -> Experiment | None:
        """For what is still to be bought. An unfinished draft of it goes on, under its own cap."""
        if self._unfinished is None:
            return self._options if self._lacking and not self._given.resume else None
        kept = ("db", "max_cost", "dry_run", "results_dir", "verbose", *options_in(PACE))
        given = {name: value for name, value in self._given.given.items() if name in kept}
        return Experiment(**given, resume=True, run=(str(self._unfinished.id),))

    def plan(self, _options: Experiment, _directory: Directory) -> Plan:
        stored = sum(map(bool, self._wanted)) - len(self._lacking)
        notices = [f"Already drafted, and not bought again: {counted(stored, 'scheme')}."] * bool(stored)
        run = replace(self._run, notes={"output": str(self.output)})
        return Plan(kind=DRAFT, runs=[run], questions=self._lacking, notices=notices)

    def write(self) -> int:
        """Write every question, with whatever has been drafted. Returns how many are still to be drafted."""
        with _history(self._given.db) as db:
            replies, runs = self._replies(db), list_runs(db, kind=DRAFT)
            drafts = [
                scheme_in(replies[wanted.version], wanted.inputs.get(WANTED_MARKS))
                if wanted and wanted.version in replies
                else None
                for wanted in self._wanted
            ]
            content = draft_file.content_of(self._questions, drafts, self._run.label, self.output)
            draft_file.require_writable(self.output, _written_by(runs))  # It may have been edited meanwhile.
            add_note(db, runs[-1].id, "written", draft_file.fingerprint(content), str(self.output))
            with writing_in(self.output.parent, "Name another --output: the drafts are stored."):
                write_whole({self.output: content})
        done, faulty = (sum(bool(draft and draft[part]) for draft in drafts) for part in (0, 1))
        say(f"Wrote {counted(done, 'model-written scheme')} in {self.output}. Check them before use.")
        if faulty:
            say(f"For {counted(faulty, 'question')}, the column 'to correct' says what is wrong.", "yellow")
        if lacking := sum(
            bool(wanted and not draft) for wanted, draft in zip(self._wanted, drafts, strict=True)
        ):
            say(
                f"Not drafted yet: {counted(lacking, 'question')}. The command that began it continues.",
                "yellow",
            )
        else:
            say(f"Next: markscheme run --marking scheme --data-dir {shlex.quote(str(self.output))}", "bold")
        return lacking

    def _planned(self, model: str) -> PlannedRun:
        file = usual_prompt(PROMPT)
        DraftTask(prompt := read_text(file), str(file))
        [writer] = model_specs([model], self._given.given, self._directory)
        evaluators = panel.free_evaluators([{"kind": "scheme_draft"}], Experiment())
        task = {"kind": "scheme_draft", "prompt": prompt}
        return PlannedRun(label=printable(model), student=writer, task=task, evaluators=evaluators)

    def _as_drafted(self, question: Question) -> Question | None:
        """Only what the model is shown, so that its version tells whether a stored reply still serves."""
        row = whole_row(question)
        if any(row[name] for name in named(row, SCHEME)) or not question.whole_solution:
            return None
        try:
            marks = next(
                (read_available(row[name], name) for name in named(row, AVAILABLE)), self._options.marks
            )
        except Unreadable as fault:
            raise InputError(f"{question.source_file}, '{shorten(question.text, 40)}': {fault}") from None
        return replace(question, inputs={**question.inputs, WANTED_MARKS: marks})

    def _alike(self, db: Database) -> list[Run]:
        def setting(run: PlannedRun) -> tuple[object, ...]:
            return (
                self._directory.canonical(run.student.name),
                run.student.settings["reasoning_effort"],
                run.task,
            )

        return [run for run in list_runs(db, kind=DRAFT) if setting(run) == setting(self._run)]

    def _replies(self, db: Database) -> dict[int, Answer]:
        """By question's version. One that was cut off under a lower limit than today's is wanted again."""
        replies = {}
        for run in self._alike(db):
            is_raised = (self._run.student.max_tokens or 0) > (run.student.max_tokens or 0)
            for page in transcripts.pages(db, run):
                questions = questions_at(db, run.id, page)
                for record in transcripts.answer_records(db, run, page):
                    if record["status"] == Status.OK and not (
                        is_raised and record["finish_reason"] == "length"
                    ):
                        answer = Answer(text=record["answer"], finish_reason=record["finish_reason"])
                        replies[questions[record["position"]].version] = answer
        return replies


@contextlib.contextmanager
def _history(location: str) -> Iterator[Database]:
    """An empty one stands in for a file that is not there yet, so that a refusal leaves nothing behind."""
    path = Location.parse(location).path
    is_new = path and not path.exists()
    with (
        tempfile.TemporaryDirectory() as folder,
        Database(f"{folder}/empty.db" if is_new else location) as db,
    ):
        yield db


def _written_by(runs: Sequence[Run]) -> set[str]:
    return {fingerprint for run in runs for fingerprint in run.notes.get("written", ())}
