"""Find a question's scheme among its columns, and put it where no student sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from markscheme.core.columns import whole_row
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Question, Spec
from markscheme.core.resources import usual_prompt
from markscheme.core.text import read_text
from markscheme.features.schemes.column_names import AVAILABLE, AWARDED, SCHEME, named
from markscheme.features.schemes.parsing import read_available, read_scheme
from markscheme.questions.findings import Unreadable

PROMPT = "mark_scheme_prompt.md"


def columns(names: Sequence[str]) -> list[str]:
    return [*schemes, *named(names, AVAILABLE)[:1]] if (schemes := named(names, SCHEME)) else []


def read(question: Question, options: QuestionOptions) -> Question:
    row = {name: cell for name, cell in whole_row(question).items() if cell not in (None, "", [])}
    if not (schemes := named(row, SCHEME)):
        raise Unreadable("has no mark scheme. Write one in a column called 'mark scheme' or 'rubrics'.")
    marks = next((read_available(row[name], name) for name in named(row, AVAILABLE)), None)
    scheme = read_scheme(row[schemes[0]], schemes[0], marks, options.marks)
    # A person's marks belong to a recorded answer, and go with it only if they stay in the metadata.
    hidden = named(row, (*SCHEME, *AVAILABLE, *(() if options.answers else AWARDED)))
    question = _hiding(without_scheme_as_solution(question), hidden)
    return replace(question, expected={**question.expected, **scheme.as_expected()})


def evaluator() -> Spec:
    from markscheme.features.schemes.judge import SchemeJudge

    file = usual_prompt(PROMPT)
    return SchemeJudge.with_prompt(read_text(file), str(file))


def suggestion(question: Question) -> str | None:
    if not (schemes := named(whole_row(question), SCHEME)):
        return None
    return f"To award marks point by point from '{schemes[0]}', in place of the rubric, add --marking scheme."


def without_scheme_as_solution(question: Question) -> Question:
    """`mark scheme` is also a name for the solution, and the checker must not take a result from it."""
    if not named(question.reference_columns, SCHEME):
        return question
    expected = {key: value for key, value in question.expected.items() if key != "any_of"}
    return replace(question, solution=question.final_answer, final_answer=None, expected=expected)


def _hiding(question: Question, names: Iterable[str]) -> Question:
    metadata = dict(question.metadata)
    hidden = {name: metadata.pop(name) for name in names if name in metadata}
    return replace(question, metadata=metadata, reference_columns={**question.reference_columns, **hidden})
