"""From a file to its text, however it was compressed or encoded."""

import codecs
import gzip
import re
import zlib

from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.limits import MEGABYTE, MOST_FILE_BYTES, check_size

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NOT_TEXT = {b"PK\x03\x04": ".xlsx", b"PAR1": ".parquet"}
# Western text has an accent here and there; other scripts' code pages give runs of high bytes.
_OTHER_SCRIPT = re.compile(rb"[\xc0-\xd6\xd8-\xf6\xf8-\xff]{3,}|[\xa1-\xff]{4,}|(?:[\x81-\x83].){2,}")
_FENCE = re.compile(r"\s*```[\w-]* *(?=\n)")


def read_bytes(source: Source) -> bytes:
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
    declared = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked_utf16(data)
    try:
        return data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if declared or not _is_western(data[: error.start + MEGABYTE]):
            line = data[: error.start].decode(declared or "utf-8", "replace").count("\n") + 1
            raise Unreadable(
                "is damaged, or in an encoding other than UTF-8, UTF-16 and Windows-1252. "
                "Save it as UTF-8 (in Excel, 'CSV UTF-8').",
                f"line {line}",
            ) from error
    source.notice("is not UTF-8, so it was read as Windows-1252. If accents look wrong, save it as UTF-8.")
    return data.decode("cp1252", "replace")


def _unmarked_utf16(data: bytes) -> str | None:
    """In UTF-16 every ASCII character, separators included, comes with a NUL on the same side."""
    even, odd = data[0:2000:2].count(0), data[1:2000:2].count(0)
    if max(even, odd) <= 3 * min(even, odd) + min(len(data), 2000) // 20:
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _is_western(data: bytes) -> bool:
    if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data):  # Windows-1252 has no such characters.
        return False
    ascii_count = len(data.decode("ascii", "ignore"))
    as_utf8 = data.decode("utf-8", "replace")
    faults = as_utf8.count("\ufffd")
    if len(as_utf8) - ascii_count - faults >= faults:  # Mostly sound UTF-8, so damaged or mixed.
        return False
    return sum(map(len, _OTHER_SCRIPT.findall(data))) < 0.3 * (len(data) - ascii_count)
