"""Settle a table's columns, and say what became of each."""

from collections.abc import Sequence
from typing import Any

from markscheme.core.columns import variable_name
from markscheme.core.errors import flag
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Layout
from markscheme.core.text import shorten
from markscheme.questions import columns as roles
from markscheme.questions.columns import Columns, find_columns, is_empty, named
from markscheme.questions.findings import Source, Unreadable, quoted, some
from markscheme.questions.formats import Row
from markscheme.questions.markings import MARKINGS, chosen_marking
from markscheme.questions.nesting import names_in
from markscheme.questions.spool import like

WITHOUT_SOLUTIONS = "--missing-solutions skip|judge"
_MOST_LAYOUTS = 8


class Layouts:
    """Files whose columns have the same roles are described together."""

    def __init__(self, prompt_columns: Sequence[str] = ()) -> None:
        """`prompt_columns` are those that a student prompt reads."""
        self._in_prompt = set(map(variable_name, prompt_columns))
        self.of_answers: dict[str, str] = {}
        """The parts that the table in hand has as a file of recorded answers, by role."""
        self._met: dict[tuple[tuple[str, str], ...], tuple[dict[str, None], dict[str, None]]] = {}

    def settle(self, rows: Sequence[Row], source: Source) -> Columns:
        """Chosen for the whole table, so that a row with a gap does not fall back on some other column."""
        names, records = names_in(rows), like(rows, (row for _, row in rows))
        marked_by = marking.columns(names) if (marking := chosen_marking(source.options)) else []
        names = [name for name in names if name not in marked_by or name == source.options.solution_field]
        columns = find_columns(names, source.options, records)
        filled = [name for name in names if not all(is_empty(row.get(name)) for row in records)]
        if not columns.used.issubset(filled):
            without_empty = find_columns(filled, source.options, records)
            if without_empty.question and (without_empty.has_reference or not columns.has_reference):
                columns = without_empty
        _check(columns, names, filled, records[0], source)
        placed = [
            name for name in filled if name not in columns.used and variable_name(name) in self._in_prompt
        ]
        unused = [name for name in filled if name not in columns.used and name not in placed]
        for name in roles.may_be_needed(unused):
            source.notice(f"'{name}' is not sent. If the question needs it, add --context-field {name}.")
        for name in [] if source.options.solution_field else roles.may_be_the_reference(unused):
            source.notice(f"'{name}' is not the reference. If it should be, add --solution-field {name}.")
        own = zip(("Question", "Context", "Options", "Reference"), _roles(columns, marked_by), strict=True)
        files, unsent = self._met.setdefault(
            (*own, *[("In prompt", _listed(placed))] * bool(placed), *self.of_answers.items()), ({}, {})
        )
        files[source.name] = None
        holders = {name.partition(".")[0] for name in columns.used}
        unsent.update({f"the rest of {name}" if name in holders else name: None for name in unused})
        return columns

    def described(self) -> list[Layout]:
        met = list(self._met.items())
        layouts: list[Layout] = [
            {"Files": _listed([*files], 3)} | dict(parts) | {"Not sent": _listed([*unsent])}
            for parts, (files, unsent) in met[:_MOST_LAYOUTS]
        ]
        if rest := [name for _, (files, _) in met[_MOST_LAYOUTS:] for name in files]:
            layouts.append(
                {"Files": _listed(rest, 3), "Question": "other columns; validate each to see them"}
            )
        return layouts


def for_missing_solutions(options: QuestionOptions, names: list[str]) -> str:
    """As --missing-solutions says; or `keep`, with no remark, where a reference is optional."""
    is_marked_otherwise = options.first_given("answers", "marking", "check") or roles.check_columns(names)
    return (
        "keep" if is_marked_otherwise and options.missing_solutions != "skip" else options.missing_solutions
    )


def _check(
    columns: Columns, names: list[str], filled: list[str], first: dict[str, Any], source: Source
) -> None:
    inner = [f"{name}.{key}" for name, value in first.items() if isinstance(value, dict) for key in value]
    options, has = source.options, f"it has {quoted([*names, *inner])}"
    if not columns.question:
        wanted = f"'{options.question_field}'" if options.question_field else "for the question"
        raise Unreadable(
            f"has no column {wanted}; {has}. Name the right one with --question-field, "
            "with dots if it lies within another (data.text)."
        )
    if options.solution_field and not columns.worked:
        raise Unreadable(f"has no column '{options.solution_field}'; {has}. Correct --solution-field.")
    for field in ("context_field", "options_field"):
        for wanted in getattr(options, field):
            if not (named(names, wanted) or roles.is_turned_off([wanted])):
                raise Unreadable(f"has no column '{wanted}'; {has}. Correct {flag(field)}.")
    if not columns.has_reference and for_missing_solutions(options, names) == "refuse":
        # Skipping would leave nothing to ask.
        naming = "Name it with --solution-field, or use" if set(filled) - columns.used else "Add one, or use"
        offers = (
            f" To mark by '{found[0]}', add --marking {name}."
            for name, marking in MARKINGS.items()
            if (found := marking.columns(names))
        )
        raise Unreadable(
            f"has no column for the solution; {has}.{next(offers, '')} {naming} --missing-solutions judge."
        )


def _roles(columns: Columns, marked_by: list[str]) -> tuple[str, ...]:
    question = _listed([*columns.question, *columns.material, *columns.image])
    options = _listed(columns.option_columns)
    if columns.wrong_answers:
        options = f"{_listed(columns.answer or columns.worked)}, {options}, shuffled"
    return (
        question,
        _listed(columns.context),
        options,
        _listed([*columns.worked, *columns.answer, *marked_by]),
    )


def _listed(names: list[str], most: int = 20) -> str:
    return some([shorten(name, 60) for name in names], most) or "none"
