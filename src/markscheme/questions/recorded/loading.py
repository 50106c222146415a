"""Load files of recorded answers, with the questions that they hold or those of a suite."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from markscheme.core.columns import CONTEXT
from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Json, Layout, Question, Suite
from markscheme.core.text import counted, numeric_digest, shorten
from markscheme.questions.cells import metadata_of
from markscheme.questions.collection import PLAIN, conflict
from markscheme.questions.columns import find_columns, is_empty
from markscheme.questions.findings import Findings, Source, Unreadable, quoted, some
from markscheme.questions.formats import Row
from markscheme.questions.images import Images
from markscheme.questions.label_spelling import folded, in_one_spelling
from markscheme.questions.layout import Layouts
from markscheme.questions.limits import JsonBudget
from markscheme.questions.loading import SKIPPING, noting_faults, refuse_flags_for_other_kinds
from markscheme.questions.markings import chosen_marking
from markscheme.questions.nesting import names_in
from markscheme.questions.plain import questions_of
from markscheme.questions.recorded.answer_columns import AnswerColumns, find_answer_columns
from markscheme.questions.recorded.files import answer_files, tables_of
from markscheme.questions.recorded.joining import QuestionIndex, id_columns
from markscheme.questions.recorded.sheets import AnswerSheet, Pile
from markscheme.questions.selection import conditions, select
from markscheme.questions.spool import Spool
from markscheme.questions.wording import question_in

_EMPTY = "has an empty answer, which is graded. For one that is missing, remove the row."
_OTHER_REFERENCE = "asks the same as an earlier row with another reference, and is graded by its own."


def load_recorded(options: QuestionOptions, joined: Suite | None = None, repeats: int | None = None) -> Suite:
    """`joined` is all of --data-dir, before any choice among its questions. Raises InputError."""
    reader, path = _Reader(joined), Path(options.answers[0])
    findings = reader.findings
    for file, name in answer_files(options.answers).items():
        source = Source(file, name, options, findings)
        with noting_faults(source):
            reader.read(source)
    if findings.problems:
        raise findings.problems.refusal(path, *[SKIPPING] * (findings.has_bad_rows and reader.has_an_answer))
    if not reader.has_an_answer:
        advice = "Give its rows the ids or the texts of the questions." if joined else "Check --answer-field."
        raise InputError("\n".join([f"{path} has no answer to grade. {advice}", *findings.notices.lines()]))
    if not joined:
        refuse_flags_for_other_kinds(path, PLAIN, options)
    return reader.suite(options, repeats)


class _Reader:
    def __init__(self, joined: Suite | None) -> None:
        self.findings, self.has_an_answer = Findings(), False
        self._joined, self._index = joined, QuestionIndex(joined.questions) if joined else None
        self._layouts, self._joined_by = Layouts(), dict[str, Layout]()
        self._pile, self._own_questions = Pile(), Spool[Question]()
        self._questions = joined.questions if joined else self._own_questions
        self._numbers: dict[int, int] = {}
        self._own_columns: dict[str, None] = {}
        """Those that differ between answers to one question, and so are not the question's."""
        self._model_columns = {"model"}

    def read(self, source: Source) -> None:
        images, answers = Images(source.path.parent), None
        for rows, is_a_table in tables_of(source):
            # What an earlier piece of the file had, a later one may have left empty throughout.
            names = list(dict.fromkeys([*names_in(rows), *(sorted(answers.used) if answers else ())]))
            answers = find_answer_columns(names, [row for _, row in rows], source, is_a_table=is_a_table)
            self._model_columns.add(folded(answers.model or "model"))
            self._own_columns |= {CONTEXT: None} if answers.context else {}
            used, whole = answers.used, dict(rows)
            rest = [(place, {name: v for name, v in row.items() if name not in used}) for place, row in rows]
            found = (
                self._join(rest, answers, source, self._index)
                if self._index
                else self._ask(rest, answers, source, images)
            )
            for place, number, turns, columns in found:
                try:
                    self._add(whole[place], place, answers, source, number, turns, columns)
                except Unreadable as fault:
                    source.bad_row(str(fault), place)

    def _add(
        self,
        row: dict[str, Any],
        place: str,
        answers: AnswerColumns,
        source: Source,
        number: int,
        turns: int,
        columns: Json,
    ) -> None:
        for who, answer in list(answers.answers_in(row, turns)):
            self._pile.add(source.name, who, number, answer, columns)
            self.has_an_answer |= any(reply.text for reply in answer.replies)
            if answers.has_empty_cells and answer.replies and not answer.replies[-1].text:
                source.notice(_EMPTY, place)

    def _ask(
        self, rows: list[Row], answers: AnswerColumns, source: Source, images: Images
    ) -> Iterator[tuple[str, int, int, Json]]:
        """For each row: its place, its question's number and turns, and its other columns."""
        if not find_columns(names_in(rows), source.options).question and id_columns(names_in(rows)):
            raise Unreadable(
                f"has no column for the question; it has {quoted(names_in(rows))}. Name it with "
                "--question-field; or give the questions with --data-dir, to be joined by id."
            )
        self._layouts.of_answers = answers.described
        for place, question in questions_of(rows, source, images, self._layouts):
            yield (
                place,
                self._number_of(question, source, place),
                1 + len(question.later_turns),
                question.metadata,
            )

    def _number_of(self, question: Question, source: Source, place: str) -> int:
        number = self._numbers.setdefault(hash(question.name), len(self._questions))
        if number == len(self._questions):
            self._own_questions.append(question)
            return number
        first = self._questions[number]
        if first.solution is None and question.solution is not None:
            self._own_questions[number] = question
        elif (question.solution or question.expected) and conflict(first, question):
            source.notice(_OTHER_REFERENCE, place)
            apart = {**question.inputs, "reference": numeric_digest([question.solution, question.expected])}
            return self._number_of(replace(question, inputs=apart), source, place)
        names = first.metadata.keys() | question.metadata.keys()
        self._own_columns |= dict.fromkeys(
            sorted(n for n in names if first.metadata.get(n) != question.metadata.get(n))
        )
        return number

    def _join(
        self, rows: list[Row], answers: AnswerColumns, source: Source, index: QuestionIndex
    ) -> Iterator[tuple[str, int, int, Json]]:
        names, budget = names_in(rows), JsonBudget()
        columns, ids = find_columns(names, source.options), id_columns(names)[:1]
        columns = columns if columns.question else find_columns(names, QuestionOptions())
        if not (columns.question or ids):
            raise Unreadable(
                f"has neither the questions nor their ids; it has {quoted(names)}. Add a column named id."
            )
        keys = ", ".join([*columns.question, *ids])
        self._joined_by[source.name] = {"Files": source.name, **answers.described, "Joined by": keys}
        for place, row in rows:
            given = next((row[name] for name in ids if not is_empty(row.get(name))), None)
            try:
                text = question_in(row, columns).text if columns.question else ""
                number = index.place_of(given, text)
            except Unreadable as fault:
                source.notice(f"{str(fault).removesuffix('.')}, and was left out.", place)
                continue
            question, own = self._questions[number], metadata_of(row, columns.used | {*ids}, budget)
            own = {name: value for name, value in own.items() if question.metadata.get(name) != value}
            self._own_columns |= dict.fromkeys(own)
            yield place, number, 1 + len(question.later_turns), own

    def suite(self, options: QuestionOptions, repeats: int | None) -> Suite:
        notices, joined = self.findings.notices, self._joined
        arranged = self._pile.arranged(len(self._questions), repeats)
        asked = Spool(self._as_asked(number, copy) for number, copy in arranged.questions.tolist())
        every = in_one_spelling(asked, notices)
        of_models = [
            each for each in options.where if conditions([each]).popitem()[0][0] in self._model_columns
        ]
        of_questions = tuple(each for each in options.where if each not in of_models)
        places = select(every, options.model_copy(update={"where": of_questions}))
        if copies := int((arranged.questions[places, 1] > 0).sum()):
            notices.add(
                f"Some questions have more answers than the rest. Each counts again for each further one, "
                f"which adds {counted(copies, 'question')}."
            )
        marking = chosen_marking(options)
        return replace(
            joined or PLAIN,
            questions=every if len(places) == len(every) else Spool(every[place] for place in places),
            marking=marking.evaluator() if marking else (joined or PLAIN).marking,
            notices=[*(joined.notices if joined else ()), *notices.lines()],
            layouts=[*joined.layouts, *self._joined_by.values()] if joined else self._layouts.described(),
            sheets={
                who: AnswerSheet(self._pile.answers, arranged.numbers[who][places], self._own_columns)
                for who in _chosen(list(arranged.numbers), of_models)
            },
            repeats=arranged.repeats,
            answer_columns=list(self._own_columns),
        )

    def _as_asked(self, number: int, copy: int) -> Question:
        question: Question = self._questions[number]
        if self._own_columns and not self._joined:
            shared = {
                name: value for name, value in question.metadata.items() if name not in self._own_columns
            }
            question = replace(question, metadata=shared)
        return replace(question, inputs={**question.inputs, "copy": copy}) if copy else question


def _chosen(names: list[str], where: Sequence[str]) -> list[str]:
    """--where can also choose among those who answered."""
    chosen = names
    for (key, is_wanted), values in conditions(where).items():
        named = {spelling for value in values for spelling in (folded(value), folded(f"{key} {value}"))}
        chosen = [name for name in chosen if (folded(name) in named) == is_wanted]
    if not chosen:
        listing = some([shorten(name, 40) for name in names], 20)
        raise InputError(f"--where {where[0]} leaves nobody's answers. They were given by {listing}.")
    return chosen
