"""From a table's rows to plain questions."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from markscheme.core.records import Json, Question
from markscheme.questions import choices
from markscheme.questions.cells import agreed_text, metadata_of
from markscheme.questions.columns import Columns, find_columns
from markscheme.questions.findings import Source, Unreadable, quoted
from markscheme.questions.formats import Row
from markscheme.questions.images import Images
from markscheme.questions.limits import JsonBudget

_NOTHING: Json = {}
"""Shared, because two empty dictionaries for each question add up."""
_PLACEHOLDERS = {"nan", "n/a", "null", "tbd", "todo", "?", "-"}
_WITHOUT_SOLUTIONS = "--missing-solutions skip|judge"


def questions_of(rows: list[Row], source: Source, images: Images) -> Iterator[tuple[str, Question]]:
    """Each sound question and its place. `rows` is emptied on the way, to keep memory low."""
    columns = _columns(rows, source)
    reading = _reading(rows, columns)
    budget = JsonBudget()
    rows.reverse()
    while rows:
        place, row = rows.pop()
        try:
            question = _question(row, columns, reading, source, images, budget)
        except Unreadable as fault:
            source.problem(str(fault), place)
            continue
        if _is_kept(question, source, place):
            yield place, question


def _columns(rows: list[Row], source: Source) -> Columns:
    """Chosen for the whole table, so that a row with a gap does not fall back on some other column."""
    names = list({name: None for _, row in rows for name in row})
    columns, options = find_columns(names, source.options), source.options
    has = f"it has {quoted(names)}"
    if not columns.question:
        wanted = f"'{options.question_field}'" if options.question_field else "for the question"
        raise Unreadable(f"has no column {wanted}; {has}. Name the right one with --question-field.")
    if options.solution_field and not columns.worked:
        raise Unreadable(f"has no column '{options.solution_field}'; {has}. Correct --solution-field.")
    if not columns.has_reference and options.missing_solutions == "refuse":
        raise Unreadable(
            f"has no column for the solution; {has}. "
            f"Name it with --solution-field, or use {_WITHOUT_SOLUTIONS}."
        )
    for name in columns.unseen:
        source.notice(f"'{name}' is kept as metadata. If students need it, make it part of the question.")
    return columns


def _references(row: dict[str, Any], columns: Columns) -> tuple[str, str]:
    return (
        agreed_text(row, columns.worked, "--solution-field"),
        agreed_text(row, columns.answer, "--solution-field"),
    )


def _reading(rows: list[Row], columns: Columns) -> choices.Reading | None:
    if not columns.options and not columns.one_option_each:
        return None
    answered = []
    for _, row in rows:
        with suppress(Unreadable):  # It is reported when the row itself is read.
            worked, answer = _references(row, columns)
            key = answer if columns.answer else worked
            if key and (options := choices.options_of(row, columns)):
                answered.append((key, options))
    return choices.choose_reading(answered)


def _question(
    row: dict[str, Any],
    columns: Columns,
    reading: choices.Reading | None,
    source: Source,
    images: Images,
    budget: JsonBudget,
) -> Question:
    text = agreed_text(row, columns.question, "--question-field")
    if not text:
        raise Unreadable("has no question. Write one, or remove the row.")
    if text.isdecimal() and not source.options.question_field and not columns.image:
        raise Unreadable(
            f"'{columns.question[0]}' holds only a number. Name the question's column with --question-field."
        )
    worked, answer = _references(row, columns)
    solution, final_answer, expected = worked or answer, answer if worked else "", _NOTHING
    if reading and (options := choices.options_of(row, columns)):
        text, expected = choices.with_options(text, options), {"options": options}
        key = answer or worked
        letter = reading(key, options)
        if answer and not letter:
            raise Unreadable(
                f"the answer does not name one of the options. Give its letter, such as {min(options)}."
            )
        final_answer = letter or ""
        if letter and solution == key and choices.letter_or_text(key, options) != letter:
            solution = letter  # A position would mean nothing to a judge.
    urls = (images.url(row.get(column), column, source.path) for column in columns.image)
    return Question(
        text=text,
        solution=solution or None,
        final_answer=final_answer or None,
        image=next(filter(None, urls), None) if columns.image else None,
        inputs=_NOTHING,
        expected=expected,
        source_file=source.name,
        metadata=metadata_of(row, columns.used, budget),
    )


def _is_kept(question: Question, source: Source, place: str) -> bool:
    if question.solution is not None:
        if len(question.solution) < 5 and question.solution.lower() in _PLACEHOLDERS:
            source.notice(
                f"the solution is the text '{question.solution}'. If there is none, empty it.", place
            )
        return True
    choice = source.options.missing_solutions
    if choice == "refuse":
        source.problem(f"has no solution. Write one, or use {_WITHOUT_SOLUTIONS}.", place)
    elif choice == "skip":
        source.notice("has no solution, and was left out.", place)
    else:
        source.notice("has no solution, so judges will grade it without a reference.", place)
    return choice == "judge"
