"""The CSV files that `--export` writes for runs marked by schemes. Their columns are public."""

from collections.abc import Iterator
from dataclasses import replace

from markscheme.analysis.breakdowns import Record, of_run, spelt_out
from markscheme.analysis.tables import Analysis, Table
from markscheme.features.schemes.figures import Paper, papers
from markscheme.features.schemes.marked import MarkedAnswer, marked_answers


def _answers(analysis: Analysis) -> Iterator[tuple[Record, MarkedAnswer]]:
    for run in (results.run for results in analysis.results):
        for answer in marked_answers(analysis.db, run):
            yield of_run(run) | {"question_id": answer.question.name, "repeat": answer.repeat}, answer


def _marks(analysis: Analysis) -> Iterator[Record]:
    for place, answer in _answers(analysis):
        for marking in answer.markings:
            for number, (point, final) in enumerate(marking.standing.items()):
                is_judges = number < len(marking.awards)
                award = marking.awards[number] if is_judges else replace(final, marks=0)
                yield place | {
                    "evaluator": marking.judge,
                    "point": award.point,
                    "marks": award.marks,
                    "evidence": award.evidence,
                    "evidence_found": None if award.evidence_found is None else int(award.evidence_found),
                    "wording": answer.wording_of(award),
                    "marks_by_person": marking.overruled.get(point),
                    "final_marks": final.marks,
                }


def _by_question(analysis: Analysis) -> Iterator[Record]:
    for place, answer in _answers(analysis):
        yield place | {
            "number": answer.number,
            "awarded": answer.awarded,
            "available": answer.scheme.marks,
            "unfounded_awards": answer.unfounded if answer.markings else None,
            "awarded_by_person": answer.awarded_by_person,
            "why_unmarked": None if answer.markings else answer.why_unmarked,
            "final_marks": answer.final,
        }


def _points(analysis: Analysis) -> Iterator[Record]:
    for paper in papers(analysis):
        for point in paper.points:
            yield _runs_of(paper) | {
                "question_id": point.question.name,
                "number": point.question.number,
                "point": point.wording,
                "answers": len(point.question.awarded),
                "missed": point.missed,
                "judges_differ": point.disputed,
            }


def _agreement(analysis: Analysis) -> Iterator[Record]:
    for paper in papers(analysis):
        for found in paper.agreements():
            yield _runs_of(paper) | {
                "evaluator": found.judge,
                "answers": found.answers,
                "same": found.same.value,
                "within_one": found.within_one.value,
                **spelt_out("bias", found.bias),
            }


def _runs_of(paper: Paper) -> Record:
    return {"runs": " ".join(str(run.id) for run in paper.runs)}


MARKS = Table(
    "run question_id repeat evaluator point marks evidence evidence_found wording "
    "marks_by_person final_marks",
    _marks,
)
BY_QUESTION = Table(
    "run label question_id repeat number awarded available unfounded_awards awarded_by_person "
    "why_unmarked final_marks",
    _by_question,
)
POINTS = Table("runs question_id number point answers missed judges_differ", _points)
AGREEMENT = Table("runs evaluator answers same within_one bias bias_low bias_high", _agreement)
