"""From a table's rows to plain questions."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from markscheme.core.columns import CONTEXT
from markscheme.core.records import Json, Question
from markscheme.questions import choices, correct_options
from markscheme.questions.cells import json_safe, metadata_of
from markscheme.questions.columns import Columns, is_turned_off
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.images import Images
from markscheme.questions.layout import WITHOUT_SOLUTIONS, Layouts, for_missing_solutions
from markscheme.questions.limits import JsonBudget
from markscheme.questions.markings import chosen_marking
from markscheme.questions.nesting import Table, flattened, names_in
from markscheme.questions.references import references_by_turn, references_in
from markscheme.questions.spool import Spool, like
from markscheme.questions.wording import (
    is_turns,
    passage,
    question_in,
    turn_asked,
    with_context,
    with_material,
)

_NOTHING: Json = {}
"""Shared, because two empty dictionaries for each question add up."""
_PLACEHOLDERS = {"nan", "n/a", "null", "tbd", "todo", "?", "-"}
_ANY_OF = (
    "has a list of references, and any one of them counts as right. If together they are one answer, "
    'write them as one text: "1, 2" in any order, or "[1, 2]" in that order.'
)
_NO_OPTIONS = (
    "has a letter for its reference, but no options would be sent. Name their columns with --options-field; "
    "if the letter itself is the answer, use --options-field none."
)


def questions_of(
    rows: Table, source: Source, images: Images, layouts: Layouts
) -> Iterable[tuple[str, Question]]:
    """Each sound question and its place. `rows` is emptied on the way, to keep memory low."""
    rows = flattened(rows, source.options)
    table = _Table(rows, layouts.settle(rows, source), source, images)
    # Questions may share one large image, of which a file would hold a copy for each.
    found: list[tuple[str, Question]] | Spool[tuple[str, Question]] = (
        [] if table.columns.image else like(rows, ())
    )
    marking = chosen_marking(source.options)
    for index, (place, row) in enumerate(rows):
        if isinstance(rows, list):
            rows[index] = place, {}
        try:
            question = table.question(row, place)
            question = marking.read(question, source.options) if marking else question
        except Unreadable as fault:
            source.bad_row(str(fault), place)
            continue
        if _is_kept(question, table.if_unsolved, source, place):
            found.append((place, question))
    if is_turned_off(source.options.options_field):
        return found
    return _with_their_options(found, source, has_options=bool(table.columns.option_columns))


class _Table:
    def __init__(self, rows: Table, columns: Columns, source: Source, images: Images) -> None:
        self.columns, self._source, self._images = columns, source, images
        self._budget, self._turn = JsonBudget(), turn_asked(columns)
        self.if_unsolved = for_missing_solutions(source.options, names_in(rows))
        self._reading = self._choose_reading(rows) if columns.option_columns else None

    def _choose_reading(self, rows: Table) -> correct_options.Reading:
        answered = []
        for _, row in rows:
            with suppress(Unreadable):  # It is reported when the row itself is read.
                worked, answers = references_in(row, self.columns, self._turn)
                keys = answers if self.columns.answer else worked
                offer = choices.offer_in(row, self.columns, "", keys)
                if offer.options and not offer.right:
                    answered += [(key, offer.options) for key in correct_options.parts(keys, offer.options)]
        counts_from_0 = "".join(self.columns.one_option_each[:1]).endswith("0")
        stated = self._source.options.answer_numbers
        return correct_options.choose_reading(answered, stated, counts_from_0=counts_from_0)

    def question(self, row: dict[str, Any], place: str) -> Question:
        columns, source = self.columns, self._source
        asked = question_in(row, columns)
        text, later = self._text(asked.text, row), len(asked.later_turns)
        worked, answers = references_in(row, columns, later if is_turns(columns) else self._turn)
        keys, expected = answers or worked, _NOTHING
        solution, final_answer = _first(worked or answers), _first(answers) if worked else ""
        offer = choices.offer_in(row, columns, text, keys) if self._reading else None
        if self._reading and offer and offer.options:
            text, expected = choices.with_options(text, offer.options), {"options": offer.options}
            final_answer = offer.right or correct_options.letters(keys, offer.options, self._reading)
            if not final_answer and (answers or len(keys) > 1):
                raise Unreadable(
                    f"the answer does not name one of the options. Give its letter, such as "
                    f"{min(offer.options)}, or name its column with --solution-field."
                )
            is_only_a_key = not (worked and (answers or offer.is_scored))
            is_clear = (
                len(keys) == 1 and correct_options.letter_or_text(keys[0], offer.options) == final_answer
            )
            if final_answer and is_only_a_key and not is_clear:
                solution = final_answer  # A position would mean nothing to a judge.
        elif len(keys) > 1 and (letters := correct_options.as_letters(keys)):
            solution, final_answer = (solution, letters) if worked and answers else (letters, "")
        elif len(keys) > 1:
            expected = {"any_of": keys}
            source.notice(_ANY_OF, place)
        if later and (by_turn := references_by_turn(row, columns, 1 + later)):
            expected = {**expected, "by_turn": by_turn}
        urls = (self._images.url(row.get(column), column, source.path) for column in columns.image)
        return Question(
            text=text,
            solution=solution or None,
            final_answer=final_answer or None,
            image=next(filter(None, urls), None) if columns.image else None,
            inputs={name: part for name, part in asked._asdict().items() if part and name != "text"}
            or _NOTHING,
            expected=expected,
            source_file=source.name,
            metadata=metadata_of(row, columns.used, self._budget),
            columns=self._parts(asked.text, row) or _NOTHING,
            reference_columns=_held(row, [*columns.worked, *columns.answer], ("solution", "answer"))
            or _NOTHING,
        )

    def _parts(self, asked: str, row: dict[str, Any]) -> dict[str, Any]:
        """For a prompt to place by itself. The usual file has none, and so stores nothing twice."""
        columns = self.columns
        parts: dict[str, Any] = {name: asked for name in columns.question if name.casefold() != "question"}
        for name in (*columns.material, *columns.context):
            parts[name] = passage(row.get(name), name)
        if columns.context:
            parts.setdefault(
                CONTEXT, "\n\n".join(filter(None, dict.fromkeys(map(parts.get, columns.context))))
            )
        if columns.answer != columns.options:  # Otherwise they say which is right.
            parts |= _held(row, [*columns.options, *columns.one_option_each])
        return parts

    def _text(self, asked: str, row: dict[str, Any]) -> str:
        columns, column = self.columns, self.columns.question[0]
        text = with_material(asked, row, columns)
        if not text:
            raise Unreadable("has no question. Write one, or remove the row.")
        if text.isdecimal() and not self._source.options.question_field and not columns.image:
            raise Unreadable(
                f"'{column}' holds only a number. Name the question's column with --question-field."
            )
        return with_context(text, row, columns) if columns.context else text


def _held(row: dict[str, Any], columns: list[str], unless: Sequence[str] = ()) -> dict[str, Any]:
    return {name: json_safe(row.get(name)) for name in columns if name.casefold() not in unless}


def _first(texts: list[str]) -> str:
    return texts[0] if texts else ""


def _is_kept(question: Question, choice: str, source: Source, place: str) -> bool:
    if question.solution is not None:
        if len(question.solution) < 5 and question.solution.lower() in _PLACEHOLDERS:
            source.notice(
                f"the solution is the text '{question.solution}'. If there is none, empty it.", place
            )
        return True
    if choice == "keep" or "by_turn" in question.expected:
        return True
    if choice == "refuse":
        source.problem(f"has no solution. Write one, or use {WITHOUT_SOLUTIONS}.", place)
    elif choice == "skip":
        source.notice("has no solution, and was left out.", place)
    else:
        source.notice("has no solution, so judges will grade it without a reference.", place)
    return choice == "judge"


def _with_their_options(
    found: Sequence[tuple[str, Question]], source: Source, *, has_options: bool
) -> Iterable[tuple[str, Question]]:
    """Without those whose letter names nothing that is sent. Among other answers, 'C' may be a vitamin."""
    lettered, bare = 0, dict[str, None]()
    for place, question in found:
        if correct_options.is_lettered(question):
            lettered += 1
            bare |= {} if correct_options.are_shown(question) else {place: None}
    is_multiple_choice = has_options or 2 * lettered > len(found)
    for place in bare:
        if is_multiple_choice:
            source.bad_row(_NO_OPTIONS, place)
        else:
            source.notice(
                "has a letter for its reference and no options, so that letter is the answer.", place
            )
    return (each for each in found if not (is_multiple_choice and each[0] in bare))
