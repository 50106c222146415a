"""From a file to its text, however it was compressed or encoded."""

import gzip
import re
import zlib

from markscheme.core.text import decode
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.limits import MOST_FILE_BYTES, check_size

_NOT_TEXT = {b"PK\x03\x04": ".xlsx", b"PAR1": ".parquet"}
_FENCE = re.compile(r"\s*```[\w-]* *(?=\n)")


def read_bytes(source: Source) -> bytes:
    if source.piece is not None:
        return source.piece
    check_size(source.path.stat().st_size)
    data = source.path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(source.path) as file:
                data = file.read(MOST_FILE_BYTES + 1)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise Unreadable(f"is a damaged gzip file ({error}). Download or compress it again.") from error
        check_size(len(data))
    if not data or data.isspace():
        raise Unreadable("is empty. Save it again, or remove it.")
    return data


def read_text(source: Source) -> str:
    """With `\\n` for every kind of line end, and without the code fence that a chat puts round a file."""
    text = _decode(read_bytes(source), source)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\n\ufeff" in text:  # Files joined end to end keep their marks.
        text = text.replace("\n\ufeff", "\n")
    if (fence := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        text = "\n" * fence[0].count("\n") + text.rstrip()[fence.end() : -3]
    return text


def _decode(data: bytes, source: Source) -> str:
    if suffix := _NOT_TEXT.get(data[:4]):
        raise Unreadable(f"is not text. If it is a {suffix} file, give it that ending.")
    if (text := decode(data, source.notice)) is None:
        line = data.decode("utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
        raise Unreadable(
            "is damaged, or in an encoding other than UTF-8, UTF-16 and Windows-1252. "
            "Save it as UTF-8 (in Excel, 'CSV UTF-8').",
            "" if 0 in data else f"line {line}",  # Lines of UTF-16 cannot be counted so.
        )
    return text
