"""Cut a long JSON, JSON Lines or CSV file into pieces that the usual readers take one at a time."""

import codecs
import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, cast

from markscheme.questions.columns import names_a_question
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import suffix_of
from markscheme.questions.formats.delimited import separator_of
from markscheme.questions.limits import MEGABYTE, MOST_FILE_BYTES, check_rows, check_size

PIECE_BYTES = MEGABYTE
_BEFORE_A_RECORD = re.compile(r"\s*,\s*(?=\{)")
_DECODER = json.JSONDecoder(strict=False)


def pieces_of(source: Source) -> Iterator[Source]:
    """The file itself, if it is short or its records cannot be told apart without reading it all."""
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
            elif is_long and suffix == ".json" and _is_a_list_of_records(file):
                for text, before in _lists_within(file):
                    yield replace(source, piece=text.encode(), rows_before=before)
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


def _is_a_list_of_records(file: IO[bytes]) -> bool:
    """In strict JSON and UTF-8. Any other file is read whole, so that its faults are named by line."""
    try:
        return all(_lists_within(file))
    except (ValueError, RecursionError):
        return False
    finally:
        file.seek(0)


def _lists_within(file: IO[bytes]) -> Iterator[tuple[str, int]]:
    """A long list as several short ones, each with the number of records before it."""
    text = codecs.getreader("utf-8-sig")(file)
    rest, before = re.sub(r"^\s*\[", ",", text.read(PIECE_BYTES)), 0
    while more := text.read(PIECE_BYTES):
        end = count = 0
        with suppress(json.JSONDecodeError):  # The last record is usually cut short.
            while gap := _BEFORE_A_RECORD.match(rest, end):
                end, count = _DECODER.raw_decode(rest, gap.end())[1], count + 1
        if not count:
            raise ValueError
        yield f"[{rest[:end].partition(',')[2]}]", before
        rest, before = rest[end:] + more, before + count
        check_rows(before)
    last = "[" + rest.lstrip().removeprefix(",")
    if not (rest.lstrip()[:1] in ",]" and all(isinstance(item, dict) for item in _DECODER.decode(last))):
        raise ValueError
    yield last, before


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
