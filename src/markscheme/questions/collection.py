"""Gather several files' questions into one suite, each question once."""

from collections.abc import Sequence
from dataclasses import replace

from markscheme.core.columns import row_of, values_in
from markscheme.core.records import Question, Suite
from markscheme.core.text import numeric_digest, shorten
from markscheme.questions.findings import Source, some
from markscheme.questions.spool import Spool, like

PLAIN = Suite(questions=())
MOST_IN_MEMORY = 5_000


class Collection:
    def __init__(self, prompt_columns: Sequence[str] = ()) -> None:
        """`prompt_columns` are those that a student prompt reads."""
        self._prompt_columns = prompt_columns
        self._met: list[Question] | Spool[Question] = []
        self._places: list[str] | Spool[str] = []
        """Where each of those is in its file."""
        self._numbers: dict[int, int] = {}
        self._disputed: set[int] = set()
        self._has_images = False
        self._kinds: list[tuple[Suite, list[str]]] = []
        """Each way of asking and marking that has been met, and the files that use it."""

    def __len__(self) -> int:
        return len(self._met) - len(self._disputed)

    def note_kind(self, suite: Suite, source: Source) -> None:
        for index, (known, files) in enumerate(self._kinds):
            if _way(known) == _way(suite):
                files.append(source.name)
                self._kinds[index] = _merged(known, suite), files
                return
        self._kinds.append((suite, [source.name]))

    def add(self, question: Question, source: Source, place: str) -> None:
        # The text alone settles a plain question's name.
        key = numeric_digest(question.name if question.inputs or question.image else question.text)
        number = self._numbers.setdefault(key, len(self._met))
        if number == len(self._met):
            self._met.append(question)
            self._places.append(place)
            self._has_images |= bool(question.image)  # Many may share one, which a file would repeat.
            if number == MOST_IN_MEMORY and not self._has_images:
                self._met, self._places = Spool(self._met), Spool(self._places)
            return
        first, first_place = self._met[number], self._places[number]
        if apart := told_apart(first, question, self._prompt_columns):
            self.add(apart, source, place)
            return
        earlier = first_place if first.source_file == source.name else f"{first.source_file}, {first_place}"
        if conflict(first, question):
            self._disputed.add(number)  # Nothing says which is right, so skipping leaves out both.
            source.bad_row(
                f"asks the same as {earlier} ('{shorten(question.text, 40)}') "
                "but has a different solution, so neither can be asked. Correct or remove one of them, "
                "or name a column that tells them apart with --context-field.",
                place,
            )
            return
        source.notice("repeats an earlier question, which is asked once.", f"{place} (as {earlier})")
        if first.solution is None and question.solution is not None:
            self._met[number], self._places[number] = question, place

    def disagreement(self) -> str | None:
        if len(self._kinds) < 2:
            return None
        groups = some([f"{suite.kind} ({some(files, 2)})" for suite, files in self._kinds])
        return (
            f"These files are asked or marked in different ways, and cannot share a run: {groups}. "
            "Give --data-dir one of the files, or a folder that holds one kind."
        )

    def suite(self) -> Suite:
        kept = (question for number, question in enumerate(self._met) if number not in self._disputed)
        return replace(self._kinds[0][0], questions=like(self._met, kept) if self._disputed else self._met)


def _way(suite: Suite) -> tuple[object, ...]:
    return suite.kind, dict(suite.tasks), list(suite.evaluators), suite.marking


def _merged(first: Suite, second: Suite) -> Suite:
    return replace(
        first,
        models=list(dict.fromkeys([*first.models, *second.models])),
        judges=list(dict.fromkeys([*first.judges, *second.judges])),
        max_tokens=max(filter(None, [first.max_tokens, second.max_tokens]), default=None),
    )


def told_apart(first: Question, second: Question, prompt_columns: Sequence[str]) -> Question | None:
    """The second as a question of its own, if a student prompt would word the two differently."""
    one, other = (values_in(row_of(question), prompt_columns) for question in (first, second))
    return None if one == other else replace(second, inputs={**second.inputs, "columns": other})


def conflict(first: Question, second: Question) -> bool:
    """Two workings that reach one stated answer do not conflict, nor does a missing reference."""
    if first.expected != second.expected:
        return True
    one, other = (question.final_answer or question.solution for question in (first, second))
    return one is not None and other is not None and one.split() != other.split()
