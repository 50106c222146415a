"""The answers in a log that Inspect wrote: `.eval`, a zip with a file for each sample, or `.json`."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from markscheme.core.text import counted, shorten
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import Row, read_contents, suffix_of
from markscheme.questions.limits import MEGABYTE, MOST_FILE_BYTES, JsonBudget, check_rows, check_size
from markscheme.questions.messages import without_a_begun_reply
from markscheme.questions.pieces import opening_of

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile  # Inspect compresses with Zstandard.

MOST_UNPACKED_BYTES = 16 * MOST_FILE_BYTES
"""More than other files may hold, since most of it is transcripts, which are dropped sample by sample."""

_OPENING = re.compile(rb'\s*\{\s*"(?:version|status|eval)":.*?"(?:run_id|task_id)":', re.DOTALL)
_CUT_OFF = ("max_tokens", "model_length")
_WRONG_SHAPE = (ArithmeticError, AttributeError, LookupError, TypeError)
_COPY_AGAIN = "Copy the log again, once Inspect has stopped writing it."


def recognises(source: Source) -> bool:
    if (suffix := suffix_of(source.path)) != ".json":
        return suffix == ".eval"
    opening = opening_of(source, 4096)
    return bool(_OPENING.match(opening) and re.search(rb'"eval":\s*\{', opening))


def rows(source: Source) -> Iterator[Row]:
    try:
        yield from _archive_rows(source) if suffix_of(source.path) == ".eval" else _document_rows(source)
    except _WRONG_SHAPE as error:
        raise Unreadable(f"is not laid out as Inspect's logs are. {_COPY_AGAIN}") from error


def _document_rows(source: Source) -> Iterator[Row]:
    contents = read_contents(source)
    log = contents.document() if contents.document else contents.outline
    samples = log.get("samples") or []
    _check_progress(log, len(samples), source)
    yield from _rows(log, ((f"sample {n}", sample) for n, sample in enumerate(samples, 1)), source)


def _archive_rows(source: Source) -> Iterator[Row]:
    check_size(source.path.stat().st_size)
    try:
        archive = zipfile.ZipFile(source.path)
    except Exception as error:  # A damaged zip raises whatever the part of zipfile that meets it does.
        raise _damaged(error) from error
    with archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise Unreadable(
                f"unpacks to more than {MOST_UNPACKED_BYTES // MEGABYTE:,} MB. Run the task in parts."
            )
        # A sample that was run again is there twice, and its name leads to the later one.
        names = set(archive.namelist())
        log = _member(archive, "header.json" if "header.json" in names else "_journal/start.json")
        samples = sorted(filter(re.compile(r"samples/.+\.json").fullmatch, names), key=_natural_order)
        _check_progress(log, len(samples), source)
        kept = 0
        for place, row in _rows(log, ((name, _member(archive, name)) for name in samples), source):
            check_size(kept := kept + len(str(row)))
            yield place, row


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    size = archive.getinfo(name).file_size
    check_size(size)
    try:
        with archive.open(name) as file:
            text = file.read(size + 1).decode()  # With a size, a member that lies about its own stops there.
        JsonBudget().spend(text)
        return json.loads(text)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise _damaged(error, shorten(name, 60)) from error


def _damaged(error: Exception, place: str = "") -> Unreadable:
    return Unreadable(f"is a damaged Inspect log ({shorten(str(error), 80)}). {_COPY_AGAIN}", place)


def _natural_order(name: str) -> list[str]:
    """Samples are written as they finish, which differs from run to run."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _check_progress(log: dict[str, Any], count: int, source: Source) -> None:
    check_rows(count)
    if "model" not in log["eval"]:
        raise Unreadable(f"is an Inspect log that names no model. {_COPY_AGAIN}")
    if not count:
        raise Unreadable(
            "is an Inspect log without samples. Let the task finish, and leave out --no-log-samples."
        )
    if log.get("status") != "success":
        source.notice(
            f"is the log of a task that did not finish. It holds {counted(count, 'sample')}; "
            "`inspect eval-retry` runs the rest."
        )


def _rows(log: dict[str, Any], samples: Iterable[tuple[str, Any]], source: Source) -> Iterator[Row]:
    for position, sample in samples:
        try:
            place = f"sample {shorten(str(sample['id']), 40)} epoch {sample.get('epoch', 1)}"
            row = _question(sample, source, place) | _spending(sample) | {"model": log["eval"]["model"]}
            answer = _answer(sample)
        except _WRONG_SHAPE:
            source.bad_row(f"is not laid out as Inspect's samples are. {_COPY_AGAIN}", shorten(position, 60))
            continue
        yield place, {key: value for key, value in row.items() if value not in (None, "", [], {})} | answer


def _question(sample: dict[str, Any], source: Source, place: str) -> dict[str, Any]:
    asked, target, choices = sample["input"], sample.get("target"), sample.get("choices")
    if isinstance(asked, list):
        parts = [
            part for message in asked if isinstance(message["content"], list) for part in message["content"]
        ]
        if any(part["type"] in ("image", "audio", "video", "document") for part in parts):
            source.notice("has a picture, sound or file in its question. Only the text was read.", place)
        asked = without_a_begun_reply(
            [{"role": each["role"], "content": _text(each["content"], sample)} for each in asked]
        )
    else:
        asked = _text(asked, sample)
    if choices and isinstance(target, list) and all(re.fullmatch("[A-Z]", letter) for letter in target):
        target = ", ".join(sorted(target))  # Here a list means all of these, and elsewhere any of them.
    # Solvers and scorers write into the sample's metadata, so the data set's own is taken from the start.
    begun = (event["sample"] for event in sample.get("events") or () if event["event"] == "sample_init")
    metadata = next(begun, sample).get("metadata")
    return {
        "id": sample["id"],
        "question": asked,
        "options": choices,
        "reference": target,
        "metadata": metadata,
    }


def _text(content: Any, sample: dict[str, Any]) -> str:
    """Without reasoning, which is a part of another type."""
    texts = [content] if isinstance(content, str) else [p["text"] for p in content if p["type"] == "text"]
    attached = sample.get("attachments") or {}
    return "\n".join(
        attached.get(text.removeprefix("attachment://"), text) if text.startswith("attachment://") else text
        for text in texts
    )


def _answer(sample: dict[str, Any]) -> dict[str, Any]:
    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    stop, limit = choice.get("stop_reason"), sample.get("limit")
    # Older logs have no completion, and a solver may set one without any message.
    text = _text(output.get("completion") or choice.get("message", {}).get("content", ""), sample)
    if sample.get("invalidation"):
        return _failure("The sample was marked invalid in Inspect.")
    if sample.get("error") and not _reached_scoring(sample):
        return _failure(sample["error"]["message"])
    if output.get("error"):
        return _failure(output["error"])
    if stop in ("model_length", "content_filter") and not output.get("usage"):
        return _failure(text or stop)  # Inspect puts a provider's rejection where the reply would be.
    if limit and (limit["type"] == "operator" or not (choice or text)):
        return _failure(f"Inspect stopped the sample at its {limit['type']} limit.")
    if not (choice or text):
        return _failure("The log holds no reply.")
    finish = "length" if limit or stop in _CUT_OFF else stop
    return {"response": text} | ({"finish reason": finish} if finish not in (None, "unknown") else {})


def _failure(message: str) -> dict[str, Any]:
    # Inspect quotes the whole request before the provider's complaint.
    return {"response": None, "error": re.sub(r"\\nRequest:\\n.*\\n\}\\n\\n", "", message, count=1)}


def _starts_scoring(event: dict[str, Any]) -> bool:
    return event["event"] in ("span_begin", "step") and event.get("type") in ("scorers", "scorer")


def _reached_scoring(sample: dict[str, Any]) -> bool:
    """If so, the error is a scorer's, and the answer stands."""
    before_error = takewhile(lambda event: event["event"] != "error", sample.get("events") or ())
    return any(map(_starts_scoring, before_error))


def _spending(sample: dict[str, Any]) -> dict[str, Any]:
    """Summed over the solver's calls. The sample's own totals include its judges'."""
    solving = takewhile(lambda event: not _starts_scoring(event), sample.get("events") or ())
    outputs = [event["output"] for event in solving if event["event"] == "model"]
    calls = [output for output in outputs or [sample.get("output") or {}] if output.get("usage")]
    return {
        "cost": _total([call["usage"].get("total_cost") for call in calls]),
        "seconds": _total([call.get("time") for call in calls]),
        "prompt tokens": _total([_prompt_tokens(call["usage"]) for call in calls]),
        "completion tokens": _total([call["usage"]["output_tokens"] for call in calls]),
    }


def _prompt_tokens(usage: dict[str, Any]) -> Any:
    """Cached tokens are counted apart from the input, unless the total leaves no room for them."""
    cached = (usage.get("input_tokens_cache_read") or 0) + (usage.get("input_tokens_cache_write") or 0)
    is_apart = usage["input_tokens"] + cached + usage["output_tokens"] <= usage["total_tokens"]
    return usage["input_tokens"] + (cached if is_apart else 0)


def _total(amounts: list[Any]) -> Any:
    return sum(amounts) if amounts and None not in amounts else None
