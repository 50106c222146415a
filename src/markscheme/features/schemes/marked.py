"""A run's stored grades, read back as marked answers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markscheme.core.conversations import as_answered
from markscheme.core.errors import InputError
from markscheme.core.records import MARKS, Answer, Job, Json, Question, Status
from markscheme.core.text import numeric_digest, shorten
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.database.job_inputs import stored_turns
from markscheme.database.questions import questions_at
from markscheme.features.schemes import overruling
from markscheme.features.schemes.awards import Award
from markscheme.features.schemes.column_names import AWARDED, NUMBER, named
from markscheme.features.schemes.parsing import number_in
from markscheme.features.schemes.scheme import ROUNDING, Scheme, total
from markscheme.features.schemes.written_points import label_of
from markscheme.runs.recorded import is_recorded

_PRINTED_NUMBER = re.compile(r"(?:Q|Question )?([1-9]\d{0,2})[.):]?\s+[(A-Z]")
_PERSONS_MARK = re.compile(r"\s*([-−]?\d{1,7}(?:[.,]\d+)?)(?: ?(?:/|out of|of) ?\d{1,7})?(?: marks?)?\s*")


@dataclass(frozen=True, slots=True, kw_only=True)
class Marking:
    """One judge's, of one answer."""

    judge: str
    awarded: float
    awards: Sequence[Award]
    feedback: str
    standing: Mapping[str, Award]
    """By point: `awards` once a person's overrulings are applied, then any point that the person added."""
    overruled: Mapping[str, float]
    """The person's marks for those of them that were overruled."""
    final: float
    """What `standing` comes to."""

    def judges_marks(self, point: str) -> float:
        return dict(zip(self.standing, (award.marks for award in self.awards), strict=False)).get(point, 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class MarkedAnswer:
    run: Run
    question: Question
    number: str
    """What a teacher calls the question: its own number, or its place in the files."""
    scheme: Scheme
    position: int
    repeat: int
    status: Status | None
    """The answer's. None while it is owed."""
    text: str
    markings: Sequence[Marking]
    persons_mark: str | None
    """As the file of recorded answers has it."""

    @property
    def awarded(self) -> float | None:
        """The judges' mean. None, never 0, where none has marked it."""
        return sum(each.awarded for each in self.markings) / len(self.markings) if self.markings else None

    @property
    def final(self) -> float | None:
        """`awarded`, after any overruling."""
        return sum(each.final for each in self.markings) / len(self.markings) if self.markings else None

    @property
    def is_overruled(self) -> bool:
        return any(each.overruled for each in self.markings)

    @property
    def is_to_check(self) -> bool:
        """Whether an award still stands on evidence that is not in the answer."""
        return any(a.evidence_found is False for each in self.markings for a in each.standing.values())

    @property
    def unfounded(self) -> int:
        return sum(award.evidence_found is False for each in self.markings for award in each.awards)

    @property
    def awarded_by_person(self) -> float | None:
        """None unless it is a mark that the scheme allows."""
        found = _PERSONS_MARK.fullmatch(self.persons_mark or "")
        least, most = self.question.lowest_share * self.scheme.marks, self.scheme.marks
        return marks if found and least - ROUNDING <= (marks := number_in(found[1])) <= most else None

    @property
    def why_unmarked(self) -> str:
        reasons = {Status.MISSING: "no answer", Status.OK: "not marked", None: "not asked"}
        return reasons.get(self.status, "failed")

    def wording_of(self, award: Award) -> str:
        """The point, in the scheme's own words where they can be found."""
        if not self.scheme.points:
            return label_of(award.point, self.scheme)
        point = self.scheme.points[int(award.point) - 1]
        return f"{award.point}. {'Penalty: ' * (point.marks < 0)}{point.text}"


def identity_of(question: Question) -> int:
    """The same for the copies of a question that a file with several answers to it makes."""
    return numeric_digest([question.text, question.history, question.image, question.expected])


def marked_answers(db: Database, run: Run, only: Sequence[int] | None = None) -> Iterator[MarkedAnswer]:
    """One for every question and repeat, answered or not, in the files' order; or at these positions."""
    places: dict[int, int] = {}
    judges = {judge.id: place for place, judge in enumerate(run.judges)}
    for page in ([only] if only else transcripts.pages(db, run)) if run.gives_shares else ():
        questions, grades = questions_at(db, run.id, page), defaultdict(list)
        answers = {
            (each["position"], each["repeat"]): each for each in transcripts.answer_records(db, run, page)
        }
        for grade in transcripts.grade_records(db, run, page):
            if grade["evaluator_id"] in judges and grade["status"] == Status.OK:
                grades[grade["position"], grade["repeat"]].append(grade)
        overrulings = overruling.stored_at(db, run.id, page)
        is_whole = len(page) == run.question_count
        printed = _printed_numbers([questions[position] for position in page]) if is_whole else {}
        for position in page:
            question = questions[position]
            place = printed.get(question.text) or places.setdefault(identity_of(question), len(places) + 1)
            if (scheme := Scheme.of(question)) is None:
                continue
            for repeat in range(run.batch.repeats):
                answer = answers.get((position, repeat), {})
                own = sorted(grades[position, repeat], key=lambda grade: judges[grade["evaluator_id"]])
                turns = stored_turns(db, Job(run.id, position, repeat)) if question.later_turns else ()
                text = as_answered(question, Answer(text=answer.get("answer") or "", turns=turns))
                given = overruling.marks_in(overrulings.get((position, repeat)), text)
                yield MarkedAnswer(
                    run=run,
                    question=question,
                    number=_number_of(question, place),
                    scheme=scheme,
                    position=position,
                    repeat=repeat,
                    status=Status(answer["status"]) if answer else None,
                    text=text,
                    markings=[_marking(grade, scheme, given) for grade in own],
                    persons_mark=_persons_mark(question, answer) if is_recorded(run) else None,
                )


def overrule(db: Database, answer: MarkedAnswer, point: str, marks: float | None) -> None:
    """Give a point these marks in place of the judges', whose awards are kept. None takes that back."""
    if marks is not None:
        if not any(point in overruling.open_to_overruling(answer.scheme, m.awards) for m in answer.markings):
            raise InputError(f"This answer was not marked on a point {point!r}. Choose one that is listed.")
        overruling.require_allowed(answer.scheme, point, marks)
    job = Job(answer.run.id, answer.position, answer.repeat)
    overruling.store(db, job, answer.question.version, answer.text, point, marks)


def positions_of(db: Database, run: Run, number: str) -> list[int]:
    """Of the question that the paper numbers so, as in '3', 'Q3' or '3a'."""
    names = {number.casefold(), f"q{number}".casefold()}
    found = (each.position for each in marked_answers(db, run) if each.number.casefold() in names)
    return list(dict.fromkeys(found))


def _marking(grade: Json, scheme: Scheme, given: Mapping[str, float]) -> Marking:
    awards = [Award(**award) for award in grade["detail"]["points"]]
    awarded = round(grade["scores"][MARKS.name] * scheme.marks, 9)
    standing = overruling.applied(scheme, awards, given)
    overruled = {point: marks for point, marks in given.items() if point in standing}
    final = min(total(award.marks for award in standing.values()), scheme.marks) if overruled else awarded
    return Marking(
        judge=grade["evaluator"],
        awarded=awarded,
        awards=awards,
        feedback=grade["feedback"],
        standing=standing,
        overruled=overruled,
        final=final if scheme.points else max(final, 0),
    )


def _printed_numbers(questions: Sequence[Question]) -> dict[str, int]:
    """By text, where they all start with a number and those rise: '20 pears cost…' alone is not Q20."""
    found = {question.text: _PRINTED_NUMBER.match(question.text) for question in questions}
    numbers = {text: int(each[1]) for text, each in found.items() if each}
    is_numbered = len(numbers) == len(found) > 1 and all(a < b for a, b in pairwise(numbers.values()))
    return numbers if is_numbered else {}


def _number_of(question: Question, place: int) -> str:
    own = (str(question.metadata[name]) for name in named(question.metadata, NUMBER))
    number = next((each.removesuffix(".0") for each in own if len(each) <= 16), str(place))
    return shorten(f"Q{number}" if number[:1].isdecimal() else number, 17)


def _persons_mark(question: Question, answer: Json) -> str | None:
    row = {**question.metadata, **(answer.get("columns") or {})}
    return next((str(row[name]) for name in named(row, AWARDED)), None)
