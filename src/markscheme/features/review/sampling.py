"""Labelling by a person: which answers to show next, blind, and storing the marks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markscheme.analysis.results import RunResults
from markscheme.core.conversations import as_answered
from markscheme.core.errors import InputError
from markscheme.core.records import CORRECT, Answer, Grade, Job, Question, Status
from markscheme.core.text import digest
from markscheme.database import Database, changes, job_inputs
from markscheme.database.batches import find_run
from markscheme.database.transcripts import grades_at
from markscheme.features.review.labels import PERSON, draw, load_labels
from markscheme.reports.task_reports import reference_for

DEFAULT_SAMPLE = 50
_ITEM_NAME = re.compile(r"item-([0-9]{1,9})-([0-9]{1,9})-([0-9a-f]{8})([0-9a-f]{8})")
_MARKS = re.compile(r"([-+]?\d{1,7}(?:[.,]\d{1,9})?)(?: ?(?:/|of|out of) ?(\d{1,7}(?:\.\d{1,9})?))?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Label:
    mark: float | None
    """From 0, wrong, to 1, right; or a share of a scheme's marks. None: the person could not say."""
    note: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """An answer as a person may see it: with no model's name, grade or mark but their own."""

    job: Job
    question: Question
    question_version: int
    reference: str
    reply: Answer
    label: Label | None

    @property
    def answer(self) -> str:
        """Of a conversation, every turn."""
        return as_answered(self.question, self.reply)

    @property
    def out_of(self) -> float | None:
        """Where it has a mark scheme, the person gives marks too."""
        return self.question.marks_available

    @property
    def marks_given(self) -> float | None:
        """The label as the person typed it."""
        mark = self.label.mark if self.label else None
        return mark if mark is None or not self.out_of else round(mark * self.out_of, 6)

    @property
    def marks_allowed(self) -> tuple[float, float]:
        return round(self.question.lowest_share * (self.out_of or 1), 6), self.out_of or 1

    def share_for(self, typed: str) -> float | None:
        """From '3' or '3/4', where it is out of 4. None for anything that its scheme does not allow."""
        found, (least, most) = _MARKS.fullmatch(typed.strip().replace("−", "-")), self.marks_allowed
        if not found or (found[2] and float(found[2]) != most):
            return None
        marks = float(found[1].replace(",", "."))
        return max(marks / most, self.question.lowest_share) if least <= marks <= most else None

    @property
    def name(self) -> str:
        """Changes with the question, the reference or the answer, so a mark cannot land on another text."""
        job = self.job
        check = int(digest([job.run_id, self.question_version, self.reply.text])[:8], 16)
        # The run is masked, so that the marker cannot tell which answers have one author.
        return f"item-{job.position}-{job.repeat}-{check:08x}{check ^ job.run_id:08x}"

    def relabelled(self, mark: float | None, note: str = "") -> Label:
        """Without a note, the earlier one is kept."""
        return Label(mark=mark, note=note or (self.label.note if self.label else ""))


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    jobs: Sequence[Job]
    """In the order in which to show them."""
    seen: frozenset[Job]
    """Those already marked or skipped."""


def sample_of(db: Database, loaded: Iterable[RunResults], size: int) -> Sample:
    """Up to `size` answers of each run. A larger sample begins with the smaller one."""
    keyed, seen = [], set()
    for results in loaded:
        run = results.run
        is_seen = load_labels(db, run).statuses.are(Status.OK, Status.ABSTAINED)
        positions, repeats = (drawn[:size].tolist() for drawn in draw(results))
        for turn, (position, repeat) in enumerate(zip(positions, repeats, strict=True)):
            job = Job(run.id, position, repeat, PERSON.id)
            # The runs take turns in a changing order, so that no place gives an author away.
            keyed.append(((turn, digest([turn, run.id])), job))
            if is_seen[position, repeat]:
                seen.add(job)
    if not keyed:
        raise InputError("There are no answers to review yet. Finish the run with --resume first.")
    return Sample(jobs=[job for _, job in sorted(keyed, key=lambda entry: entry[0])], seen=frozenset(seen))


def load_item(db: Database, job: Job) -> Item:
    """The job must be of a stored answer. Its evaluator is ignored."""
    job = Job(job.run_id, job.position, job.repeat, PERSON.id)
    stored = job_inputs.Inputs(db).to_grade(job)
    version = stored.question_version
    rows = grades_at(db, job.run_id, PERSON.id, [job.position], "repeat", "detail", "feedback")
    label = next(
        (Label(mark=r.detail["mark"], note=r.feedback) for r in rows if r.repeat == job.repeat), None
    )
    return Item(
        job=job,
        question=stored.question,
        question_version=version,
        reference=reference_for(find_run(db, job.run_id), stored.question),
        reply=stored.answer,
        label=label,
    )


def find_item(db: Database, name: str) -> Item | None:
    """None unless the database holds that very answer, to that very question and reference."""
    if not (parts := _ITEM_NAME.fullmatch(name.lower())):
        return None
    job = Job(int(parts[3], 16) ^ int(parts[4], 16), int(parts[1]), int(parts[2]))
    item = load_item(db, job) if job.run_id < 2**31 and job_inputs.is_answered(db, job) else None
    return item if item and item.name == parts[0] else None


def save_labels(db: Database, labelled: Sequence[tuple[Item, Label]]) -> None:
    """All or none. A new label replaces the answer's old one."""
    marks = ((item.question.lowest_share, label.mark) for item, label in labelled if label.mark is not None)
    if bad := [mark for lowest, mark in marks if not lowest <= mark <= 1]:
        raise InputError(f"{bad[0]} is not a mark. Give a number from 0, for wrong, to 1, for right.")
    grades = [(item.job, item.question_version, _grade(label)) for item, label in labelled]
    db.transact(lambda connection: changes.replace_grades(connection, PERSON, grades))


def _grade(label: Label) -> Grade:
    return Grade(
        status=Status.ABSTAINED if label.mark is None else Status.OK,
        scores={} if label.mark is None else {CORRECT.name: label.mark},
        feedback=label.note,
        detail={"mark": label.mark},
    )
