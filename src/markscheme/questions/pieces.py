"""Cut a long JSON Lines or CSV file into pieces that the usual readers take one at a time."""

import codecs
import csv
import gzip
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, cast

from markscheme.questions.columns import names_a_question
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import suffix_of
from markscheme.questions.formats.delimited import separator_of
from markscheme.questions.limits import MEGABYTE, MOST_FILE_BYTES, check_rows, check_size

PIECE_BYTES = MEGABYTE


def pieces_of(source: Source) -> Iterator[Source]:
    """The file itself, if it is short or its records cannot be told apart line by line."""
    suffix = suffix_of(source.path)
    try:
        with _opened(source) as file:
            start = file.read(2 * PIECE_BYTES)
            file.seek(0)
            first = start.partition(b"\n")[0].removeprefix(codecs.BOM_UTF8).strip()
            # A NUL means UTF-16, whose lines do not end on a byte.
            is_long = len(start) == 2 * PIECE_BYTES and b"\0" not in first and b"\r" not in first
            if is_long and suffix in (".jsonl", ".ndjson") and first[:1] + first[-1:] == b"{}":
                yield from _of_lines(file, source)
            elif (
                is_long
                and suffix in (".csv", ".tsv")
                and (separator := _under_a_header(start, first, source))
            ):
                yield from _of_rows(file, separator, source)
            else:
                yield source
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Unreadable(f"is a damaged gzip file ({error}). Download or compress it again.") from error


def opening_of(source: Source, size: int) -> bytes:
    """Empty if it cannot be read. Whatever goes on to read the file says why."""
    try:
        with _opened(source) as file:
            return file.read(size).removeprefix(codecs.BOM_UTF8)
    except (OSError, EOFError, zlib.error):
        return b""


def _opened(source: Source) -> IO[bytes]:
    return cast(IO[bytes], (gzip.open if source.path.suffix.lower() == ".gz" else open)(source.path, "rb"))


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    while line := file.readline(MOST_FILE_BYTES + 1):
        check_size(len(line))
        yield line


def _of_lines(file: IO[bytes], source: Source) -> Iterator[Source]:
    piece, number = bytearray(), 0
    for number, line in enumerate(_lines(file), 1):
        check_rows(number // 2)  # Some files leave a blank line between records.
        if len(piece) > PIECE_BYTES + number and line.startswith(b"{"):
            yield replace(source, piece=bytes(piece))
            piece = bytearray(b"\n" * (number - 1))  # So that its lines keep their numbers.
        piece += line
    yield replace(source, piece=bytes(piece))


def _under_a_header(start: bytes, first: bytes, source: Source) -> str | None:
    """The separator, if the first line is the header."""
    separator = separator_of(start.decode("utf-8-sig", "replace"), source)
    names = next(csv.reader([first.decode(errors="replace")], delimiter=separator), [])
    return separator if names_a_question(names, source.options) and first.count(b'"') % 2 == 0 else None


def _of_rows(file: IO[bytes], separator: str, source: Source) -> Iterator[Source]:
    header = file.readline()
    piece, before = bytearray(header), 0

    def lines() -> Iterator[str]:
        for line in _lines(file):
            piece.extend(line)
            check_size(len(piece))
            # Only quotes, separators and line ends matter here, and every encoding writes those alike.
            yield line.decode("latin-1").replace("\r", "")

    csv.field_size_limit(MOST_FILE_BYTES)
    for count, _ in enumerate(csv.reader(lines(), delimiter=separator, skipinitialspace=True), 1):
        check_rows(count // 2)
        if len(piece) > PIECE_BYTES:
            yield replace(source, piece=bytes(piece), rows_before=before)
            piece[:], before = header, count
    yield replace(source, piece=bytes(piece), rows_before=before)
