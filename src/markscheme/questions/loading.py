"""Load a folder of question files, or one file."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from markscheme.core.errors import InputError, MarkschemeError, SetupError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Suite
from markscheme.core.registry import Registry
from markscheme.core.text import counted, printable, storable
from markscheme.questions.cells import json_safe
from markscheme.questions.collection import PLAIN, Collection
from markscheme.questions.discovery import files_under
from markscheme.questions.entries import refuse_unmatched
from markscheme.questions.findings import Findings, Source, Unreadable, some
from markscheme.questions.formats import FORMATS, Contents, Row, read_contents, suffix_of
from markscheme.questions.formats.documents import NotQuestions
from markscheme.questions.images import Images
from markscheme.questions.label_spelling import in_one_spelling
from markscheme.questions.layout import Layouts
from markscheme.questions.limits import MEGABYTE, MOST_QUESTIONS, check_rows, check_size
from markscheme.questions.markings import chosen_marking
from markscheme.questions.nesting import Table
from markscheme.questions.pieces import pieces_of
from markscheme.questions.plain import questions_of
from markscheme.questions.selection import select
from markscheme.questions.spool import Spool, like

MOST_BYTES_IN_MEMORY = 2 * MEGABYTE
_CODE_FLAGS = ("tier", "problem", "mode", "skill_md", "fix_attempts", "keep_temps", "unsafe_no_sandbox")
_TOOL_CALL_FLAGS = ("technique", "max_turns")
SKIPPING = "To go on without the rows that cannot be read, add --skip-unreadable."
_ONLY_PLAIN_KEYS = {"question", "solution", "answer", "final_answer", "metadata", "topic", "difficulty", "id"}


class SuiteReader(Protocol):
    """A module, for a kind of suite that brings its own task and evaluators.

    `document` is a JSON or YAML file as parsed, or the list of a JSON Lines file's values.
    """

    def recognises(self, document: Any) -> bool:
        """Whether the document is meant to be of this kind, even if it has faults. Never raises."""

    def read(self, document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
        """Raise InputError with every fault. `source_file` is the name to show and store."""


READERS: Registry[SuiteReader] = Registry("reader")


def load_suite(path: Path, options: QuestionOptions, prompt_columns: Sequence[str] = ()) -> Suite:
    """Raise InputError with every problem at once. What does not stop a run is in `Suite.notices`."""
    folder, files = _files(path)
    findings, collection, images, layouts = (
        Findings(),
        Collection(prompt_columns),
        Images(folder),
        Layouts(prompt_columns),
    )
    skipped = []
    for file in files:
        source = Source(file, storable(file.relative_to(folder).as_posix()), options, findings)
        if suffix_of(file) not in FORMATS or not _load(
            source, collection, images, layouts, alone=file == path
        ):
            skipped.append(source)
        if len(collection) > MOST_QUESTIONS:
            raise InputError(f"{path} holds more than {MOST_QUESTIONS:,} questions. Use a part of it.")
    if names := [source.name for source in skipped if source.path not in images]:
        findings.notices.add(f"Skipped {counted(len(names), 'file')} with no questions: {some(names, 10)}.")
    if disagreement := collection.disagreement():
        findings.problems.add(disagreement)
    if findings.problems:
        can_skip = findings.has_bad_rows and len(collection) > 0
        raise findings.problems.refusal(path, *[SKIPPING] * can_skip)
    if not collection:
        advice = f"Question files end in {', '.join(FORMATS)}; check also any flag that leaves questions out."
        raise InputError("\n".join([f"{path} has no questions to ask. {advice}", *findings.notices.lines()]))
    suite = collection.suite()
    refuse_flags_for_other_kinds(path, suite, options)
    refuse_unmatched(suite.questions, options)
    questions = in_one_spelling(suite.questions, findings.notices)
    places = select(questions, options)
    chosen = questions if len(places) == len(questions) else like(questions, (questions[at] for at in places))
    marking = chosen_marking(options)
    return replace(
        suite,
        questions=chosen,
        marking=marking.evaluator() if marking else suite.marking,
        notices=findings.notices.lines(),
        layouts=layouts.described(),
    )


def _files(path: Path) -> tuple[Path, list[Path]]:
    try:
        if path.is_dir():
            return path, files_under(path)
        exists = path.exists()
    except OSError as error:
        raise InputError(f"{printable(str(path))} cannot be opened: {error.strerror}.") from error
    if not exists:
        raise InputError(f"{printable(str(path))} does not exist. Name a question file, or a folder of them.")
    if suffix_of(path) not in FORMATS:
        raise InputError(
            f"{printable(str(path))} is not a question file. Save it as one of: {', '.join(FORMATS)}."
        )
    return path.parent, [path]


def _load(source: Source, collection: Collection, images: Images, layouts: Layouts, *, alone: bool) -> bool:
    """Whether the file was meant to hold questions."""
    with noting_faults(source):
        try:
            found = _read(source)
        except NotQuestions:
            if not alone:
                return False
            raise
        if isinstance(found, Suite):
            _add_suite(found, source, collection)
        else:
            _add_tables(found, source, collection, images, layouts)
    return True


@contextlib.contextmanager
def noting_faults(source: Source) -> Iterator[None]:
    """Whatever stops a file from being read becomes one of its problems."""
    try:
        yield
    except Unreadable as fault:
        source.problem(str(fault), fault.place)
    except MemoryError:
        source.problem("does not fit in the memory that is free. Remove bulky metadata, or use a part of it.")
    except SetupError:
        raise
    except MarkschemeError as error:  # From another kind's reader, which names the file itself.
        source.findings.problems.add(str(error))
    except OSError as error:
        source.problem(
            f"cannot be read: {error}. Close any program that has it open, and check its permissions."
        )


def _read(source: Source) -> Suite | Sequence[Table]:
    if not source.path.is_file():
        raise Unreadable("is a broken link, or not an ordinary file. Replace or remove it.")
    if source.path.stat().st_size > MOST_BYTES_IN_MEMORY and (rows := _rows_on_disk(source)):
        return [rows]
    contents = read_contents(source)
    if contents.document and (reader := _reader_of(contents, source)):
        json_safe(contents.outline)  # Refuses deep nesting, so that readers may recurse.
        return reader.read(contents.document(), source.path, source.name, source.options)
    return contents.rows()


def _rows_on_disk(source: Source) -> Spool[Row] | None:
    """A long file's, read in pieces. None at any remark, since the whole file may then read otherwise."""
    check_size(source.path.stat().st_size)
    findings, rows, size = Findings(), None, 0
    for piece in pieces_of(replace(source, findings=findings)):
        if piece.piece is None:
            return None
        check_size(size := size + len(piece.piece.lstrip()))
        rows = rows or Spool[Row]()
        try:
            contents = read_contents(piece)
            if _reader_of(contents, piece):
                return None
            for row in chain.from_iterable(contents.rows()):
                rows.append(row)
        except Unreadable:
            return None
        if findings.problems or findings.notices:
            return None
        check_rows(len(rows))
    return rows


def _reader_of(contents: Contents, source: Source) -> SuiteReader | None:
    if not (contents.document and _may_be_another_kind(contents, source)):
        return None
    return next((reader for reader in READERS.values() if reader.recognises(contents.outline)), None)


def _may_be_another_kind(contents: Contents, source: Source) -> bool:
    """The commonest files are settled here, without importing any other reader."""
    if source.options.question_field:
        return False
    first: Any = contents.outline[0] if isinstance(contents.outline, list) and contents.outline else None
    return not (isinstance(first, dict) and "question" in first and _ONLY_PLAIN_KEYS.issuperset(first))


def _add_suite(suite: Suite, source: Source, collection: Collection) -> None:
    for notice in suite.notices:
        source.findings.notices.add(notice)
    if suite.questions:
        collection.note_kind(suite, source)
    for number, question in enumerate(suite.questions, 1):
        collection.add(question, source, f"item {number}")


def _add_tables(
    tables: Sequence[Table], source: Source, collection: Collection, images: Images, layouts: Layouts
) -> None:
    if not any(tables) and not source.findings.problems.concern(source.name):
        raise Unreadable("holds no questions. Add some, or remove the file.")
    collection.note_kind(PLAIN, source)
    for rows in filter(None, tables):
        for place, question in questions_of(rows, source, images, layouts):
            collection.add(question, source, place)


def refuse_flags_for_other_kinds(path: Path, suite: Suite, options: QuestionOptions) -> None:
    is_plain = suite.kind == PLAIN.kind
    if not is_plain and options.first_given("marking"):
        raise InputError(
            f"{path} holds a suite that says how it is marked. Leave out --marking.", option="marking"
        )
    if is_plain and (flag := options.first_given(*_CODE_FLAGS)):
        meant_for = "code"
    elif not suite.uses_tools and (flag := options.first_given(*_TOOL_CALL_FLAGS)):
        meant_for = "tool-call"
    else:
        return
    raise InputError(
        f"{flag} is for {meant_for} suites, and {path} holds "
        f"{'plain questions' if is_plain else 'a suite of another kind'}. "
        "Leave it out; to choose among questions, use --where."
    )
