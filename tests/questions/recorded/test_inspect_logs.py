import gzip
import json
import random
import struct
import warnings
from pathlib import Path

import pytest

from markscheme.core.experiment import QuestionOptions
from markscheme.questions import limits
from markscheme.questions.findings import Findings, Source, Unreadable
from markscheme.questions.recorded import inspect_logs
from markscheme.questions.recorded.inspect_logs import zipfile

LOGS = Path(__file__).with_name("logs")
FIRST = "samples/1_epoch_1.json"


def source_of(path):
    return Source(path, path.name, QuestionOptions(), Findings())


def read(path):
    return [row for _, row in inspect_logs.rows(source_of(path))]


def sample(number):
    return next(row for row in read(LOGS / "inspect.eval") if row["id"] == number)


def members(name="inspect_killed.eval"):
    with zipfile.ZipFile(LOGS / name) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def packed(folder, pairs, compression=zipfile.ZIP_ZSTANDARD):
    path = folder / "log.eval"
    with zipfile.ZipFile(path, "w", compression) as archive, warnings.catch_warnings(action="ignore"):
        for name, data in pairs:
            archive.writestr(name, data)
    return path


def changed(folder, change):
    """The one row of a real log, once its sample has been changed."""
    log = members()
    record = json.loads(log[FIRST])
    change(record)
    (row,) = read(packed(folder, (log | {FIRST: json.dumps(record)}).items()))
    return row


def test_inspects_logs_are_recognised_and_no_others():
    found = {path.name for path in LOGS.iterdir() if inspect_logs.recognises(source_of(path))}
    assert found == {path.name for path in LOGS.glob("inspect*")} != set()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", b""),
        ("a.json", b'{"version": 1, "rows": [{"task_id": 3, "response": "4"}]}'),
        ("a.json", b'[{"eval": {"run_id": 1}, "response": "4"}]'),
        ("a.json.gz", b"\x1f\x8b not gzip"),
        ("missing.json", None),
    ],
)
def test_other_files_are_not_recognised(tmp_path, name, data):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    assert not inspect_logs.recognises(source_of(tmp_path / name))


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_a_sample_gives_its_question_answer_and_spending(name):
    place, row = next(inspect_logs.rows(source_of(LOGS / name)))
    assert place == "sample 1 epoch 1"
    assert 0 < row.pop("seconds") < 30
    assert row == {
        "id": 1,
        "question": "What is 6 × 7?",
        "reference": "42",
        "response": "42",
        "model": "openai-api/local/large",
        "cost": pytest.approx((20 * 1 + 5 * 4) / 1e6),
        "prompt tokens": 20,
        "completion tokens": 5,
        "finish reason": "stop",
        "metadata": {"topic": "Arithmetic", "level": 2},
    }


def test_a_gzipped_log_reads_the_same(tmp_path):
    path = tmp_path / "log.json.gz"
    path.write_bytes(gzip.compress((LOGS / "inspect.json").read_bytes()))
    assert inspect_logs.recognises(source_of(path))
    assert read(path) == read(LOGS / "inspect.json")


def test_epochs_are_further_rows_in_the_order_of_the_ids():
    assert [row["id"] for row in read(LOGS / "inspect.eval")] == sorted([1, 2, 3, 4, 5, 6, 7, 8, 10] * 2)


def test_a_list_of_targets_is_all_of_the_options_but_any_of_the_texts():
    assert (sample(2)["options"], sample(2)["reference"]) == (["Venus", "Mars", "Saturn"], "B")
    assert sample(3)["reference"] == "A, C"
    assert sample(4)["reference"] == ["Holland", "Nederland"]


def test_a_chat_keeps_its_turns_and_its_reply_loses_the_reasoning():
    assert sample(5)["question"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "What is 2 + 3?"},
        {"role": "assistant", "content": "5"},
        {"role": "user", "content": "Now double it."},
    ]
    assert sample(5)["response"] == "10"


def test_a_cut_off_or_empty_reply_is_an_answer_and_an_error_is_none():
    assert (sample(6)["response"], sample(6)["finish reason"]) == ("1, 2, 3,", "length")
    assert sample(7)["response"] == ""
    assert {"reference", "error"}.isdisjoint(sample(7))
    assert sample(8)["response"] is None
    assert "out of order" in sample(8)["error"][:100]
    assert "cost" not in sample(8)


def test_a_judges_spending_and_failure_are_not_the_students():
    rows = read(LOGS / "inspect_judged.eval")
    assert [(row["response"], row["prompt tokens"], row.get("error")) for row in rows] == [
        ("42", 20, None)
    ] * 2


def test_a_sample_that_a_limit_stopped_before_any_reply_has_no_answer():
    (row,) = read(LOGS / "inspect_limited.eval")
    assert row["response"] is None
    assert "message limit" in row["error"]


@pytest.mark.parametrize(
    ("name", "responses"), [("inspect_cancelled.eval", ["42", None]), ("inspect_killed.eval", ["42"])]
)
def test_an_unfinished_log_gives_what_it_has_and_says_so(name, responses):
    source = source_of(LOGS / name)
    assert [row["response"] for _, row in inspect_logs.rows(source)] == responses
    assert "did not finish" in source.findings.notices.lines()[0]


def fail_after_a_reply(record):
    record["error"] = {"message": "The sandbox died."}
    record["events"].insert(3, {"event": "error"})


def reject_the_request(record):
    del record["output"]["usage"]
    record["output"]["choices"][0]["stop_reason"] = "model_length"


@pytest.mark.parametrize(
    "change",
    [
        fail_after_a_reply,
        reject_the_request,
        lambda record: record.update(invalidation={"author": "me"}),
        lambda record: record.update(limit={"type": "operator"}),
        lambda record: record["output"].update(error="Refused."),
    ],
)
def test_the_text_that_a_failure_leaves_behind_is_no_answer(tmp_path, change):
    row = changed(tmp_path, change)
    assert row["response"] is None
    assert row["error"]


def test_a_reply_that_a_limit_ended_is_cut_off(tmp_path):
    row = changed(tmp_path, lambda record: record.update(limit={"type": "token"}))
    assert (row["response"], row["finish reason"]) == ("42", "length")


def test_what_a_solver_adds_to_the_metadata_is_left_out(tmp_path):
    row = changed(tmp_path, lambda record: record["metadata"].update(attempts=3))
    assert row["metadata"] == {"topic": "Arithmetic", "level": 2}


def test_all_of_a_solvers_calls_are_counted(tmp_path):
    def call_twice(record):
        record["events"].insert(0, next(event for event in record["events"] if event["event"] == "model"))

    row = changed(tmp_path, call_twice)
    assert (row["prompt tokens"], row["cost"]) == (40, pytest.approx(8e-5))


def test_attached_text_is_read_and_a_prefilled_reply_is_dropped(tmp_path):
    asked = [{"role": "user", "content": "attachment://ab"}, {"role": "assistant", "content": "It is"}]
    row = changed(tmp_path, lambda record: record.update(input=asked, attachments={"ab": "Why?"}))
    assert row["question"] == [{"role": "user", "content": "Why?"}]


def test_a_deflated_log_without_completions_reads_the_same(tmp_path):
    log = members("inspect.eval")
    older = [(name, data.replace(b'"completion":', b'"unused":')) for name, data in log.items()]
    assert read(packed(tmp_path, older, zipfile.ZIP_DEFLATED)) == read(LOGS / "inspect.eval")


def test_a_sample_that_was_written_again_counts_once(tmp_path):
    log = members()
    path = packed(tmp_path, [*log.items(), (FIRST, log[FIRST].replace(b'"42"', b'"43"'))])
    assert [row["response"] for row in read(path)] == ["43"]


def test_a_misshapen_sample_is_named_and_the_rest_are_read(tmp_path):
    source = source_of(packed(tmp_path, (members("inspect.eval") | {FIRST: "[1]"}).items()))
    assert len(list(inspect_logs.rows(source))) == 17
    assert FIRST in source.findings.problems.lines()[0]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"notes.txt": "Hello"}, "not laid out"),
        ({"header.json": '{"eval": {"model": "m"}}'}, "without samples"),
        ({"header.json": '{"eval": {"model": "m"}}', FIRST: '{"id": 1'}, "damaged"),
        ({"header.json": "[" * 100_000}, "damaged"),
    ],
)
def test_a_zip_that_is_no_sound_log_is_refused(tmp_path, pairs, message):
    with pytest.raises(Unreadable, match=message):
        read(packed(tmp_path, pairs.items()))


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_a_log_that_was_cut_short_is_refused_with_a_remedy(tmp_path, name):
    (tmp_path / name).write_bytes((LOGS / name).read_bytes()[:9000])
    with pytest.raises(Unreadable, match="again"):
        read(tmp_path / name)


def test_a_changed_byte_never_changes_an_answer(tmp_path):
    sound, path, chance = (LOGS / "inspect_killed.eval").read_bytes(), tmp_path / "a.eval", random.Random(1)
    expected, refusals = read(LOGS / "inspect_killed.eval"), 0
    for _ in range(300):
        data = bytearray(sound)
        data[chance.randrange(len(data))] ^= chance.randrange(1, 256)
        path.write_bytes(data)
        try:
            assert read(path) == expected
        except Unreadable:
            refusals += 1
    assert refusals > 100


def test_a_zip_bomb_is_refused(tmp_path, monkeypatch):
    path = packed(tmp_path, (members() | {FIRST: members()[FIRST] + b" " * 2_000_000}).items())
    assert len(read(path)) == 1
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", limits.MEGABYTE)
    with pytest.raises(Unreadable, match="more than 1 MB"):
        read(path)
    monkeypatch.setattr(inspect_logs, "MOST_UNPACKED_BYTES", limits.MEGABYTE)
    with pytest.raises(Unreadable, match="unpacks to more than 1 MB"):
        read(path)


def test_a_member_that_understates_its_size_is_refused(tmp_path):
    path = packed(tmp_path, [("header.json", b" " * 2_000_000)])
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 2_000_000), struct.pack("<I", 10)))
    with pytest.raises(Unreadable, match=r"damaged.*CRC"):
        read(path)
