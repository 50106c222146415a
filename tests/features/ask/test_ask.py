import io
import json
import sys
import threading

import pytest
from rich.console import Console

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.features.ask.asking import start
from markscheme.features.ask.exchanges import Column, State, history, mark, totals
from markscheme.features.ask.side_by_side import in_columns
from tests.support.provider import KEY, Says, error, events
from tests.support.workspace import job

A, B, C = "test/student-10", "test/student-20", "test/student-30"


def ask(workspace, *more, models=(A, B), status=0):
    said = workspace.run("ask", *more, "--models", ",".join(models), "--json", status=status)
    return json.loads(said.out)["columns"]


def begin(workspace, models=(A, B), **more):
    return start("Why?", Experiment(student_model=models, db=workspace.db, retry_wait=0.005), **more)


def finished(workspace, **more):
    asking = begin(workspace, **more)
    assert asking.wait(60)
    return asking.poll()


def delta(**fields):
    return {"choices": [{"index": 0, "delta": fields}]}


def test_all_the_models_are_asked_at_once(workspace, provider):
    together = threading.Barrier(3, timeout=30)
    provider.script = lambda seen: f"{seen.model} was number {together.wait()}"
    columns = ask(workspace, "Why?", models=(A, B, C))
    assert [column["text"].split()[0] for column in columns] == [A, B, C]
    assert all(seen.body["stream"] for seen in provider.requests)


def test_the_figures_are_the_providers_and_cost_is_set_against_the_cheapest_paid(workspace, provider):
    prices = {A: 0.003, B: 0.001, C: 0}
    provider.script = lambda seen: Says("word " * 40, usage={"cost": prices[seen.model]})
    columns = ask(workspace, "Why?", models=(A, B, C))
    assert [column["cost_usd"] for column in columns] == [0.003, 0.001, 0]
    assert [column["cost_ratio"] for column in columns] == pytest.approx([3, 1, 0])
    for column in columns:
        assert 0 < column["first_token_seconds"] <= column["seconds"]
        assert column["tokens_per_second"] == pytest.approx(50 / column["seconds"])


@pytest.mark.both_databases
def test_an_unknown_cost_is_never_the_cheapest(workspace, provider):
    provider.offer("test/unpriced", pricing={})
    provider.script = lambda seen: Says("Hello.", reports_cost=False)
    unpriced, priced = ask(workspace, "Why?", models=("test/unpriced", A))
    assert (unpriced["cost_usd"], unpriced["cost_ratio"], priced["cost_ratio"]) == (None, None, 1)


@pytest.mark.parametrize("status", [401, 402, 404, 500])
def test_one_model_failing_leaves_the_others_running(workspace, provider, status):
    provider.script = lambda seen: error(status, f"No, {KEY}") if seen.model == A else "Fine."
    failed, fine = ask(workspace, "Why?", "--retries", 1, status=1)
    assert (failed["state"], failed["cost_ratio"], fine["text"]) == ("failed", None, "Fine.")
    again = workspace.run("ask", "--show", 1)
    assert f"HTTP {status}" in again and "Fine." in again and KEY not in again


@pytest.mark.parametrize(
    "reply",
    [
        Says("<think>Hmm, scattering.</think>Blue."),
        Says("Hmm, scattering.</think>Blue."),
        Says("Blue.", {"reasoning_content": "Hmm, scattering."}),
    ],
)
def test_reasoning_is_kept_apart_from_the_answer(workspace, provider, reply):
    provider.script = lambda seen: reply
    (column,) = ask(workspace, "Why?", models=[A])
    assert (column["reasoning"], column["text"]) == ("Hmm, scattering.", "Blue.")


def test_tagged_reasoning_shows_apart_while_it_streams(workspace, provider):
    pieces = ["<th", "ink>Hmm, ", "light.</thi", "nk>", "Blue", "."]
    stream = events(*(delta(content=piece) for piece in pieces))
    seen = set()

    def hold_until_seen(piece):
        for word, state in {b"light": State.THINKING, b"Blue": State.ANSWERING}.items():
            if word in piece:
                workspace.wait_until(
                    lambda state=state: any(each[0] is state for each in set(seen)), seconds=30
                )

    stream.drip, stream.after_piece = 0.1, hold_until_seen
    provider.script = lambda _: stream
    asking = begin(workspace, [A])
    while not asking.wait(0.005):
        seen |= {(column.state, column.reasoning, column.text) for column in asking.poll().columns}
    assert {State.THINKING, State.ANSWERING} <= {state for state, _, _ in seen}
    assert all("Hmm, light.".startswith(thought) and "Blue.".startswith(text) for _, thought, text in seen)


def test_a_broken_attempts_words_are_dropped_when_it_is_tried_again(workspace, provider):
    retried, go_on = threading.Event(), threading.Event()

    def script(seen):
        if len(provider.requests) == 1:
            return events(delta(content="A false st"), done=False)
        retried.set()
        go_on.wait(30)
        return "Whole."

    provider.script = script
    asking = begin(workspace, [A])
    assert retried.wait(30)
    assert asking.poll().columns[0].text == ""
    go_on.set()
    assert asking.wait(30) and asking.poll().columns[0].text == "Whole."


def test_a_stop_stores_the_reply_in_flight_and_retries_nothing(workspace, provider):
    go_on = threading.Event()
    provider.script = lambda seen: go_on.wait(30) and (error(500) if seen.model == A else "Paid for.")
    asking = begin(workspace)
    workspace.wait_until(lambda: len(provider.requests) == 2)
    asking.stop()
    go_on.set()
    assert asking.wait(30)
    with workspace.database() as db:
        assert history(db) == [asking.poll()]
    assert [column.state for column in asking.poll().columns] == [State.FAILED, State.DONE]
    assert len(provider.requests) == 2


def test_standard_input_and_a_system_prompt_are_sent_as_typed(workspace, provider, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Café {{ x }}?\r\n".encode("utf-16"))))
    ask(workspace, "--system", "Be {brief}.", "--no-reasoning", models=[A])
    (seen,) = provider.requests
    assert [(m["role"], m["content"]) for m in seen.body["messages"]] == [
        ("system", "Be {brief}."),
        ("user", "Café {{ x }}?"),
    ]
    assert "reasoning" not in seen.body


def test_a_prediction_goes_only_where_it_is_taken_and_its_tokens_are_stored(workspace, provider):
    details = {"accepted_prediction_tokens": 31, "rejected_prediction_tokens": 7}
    usage = {"completion_tokens_details": details}
    provider.script = lambda seen: Says("x = 2", usage=usage if "prediction" in seen.body else {})
    workspace.write("old.py", "x = 1\n")
    said = workspace.run("ask", "Make it 2.", "--predict", "old.py", "--models", f"{A},ollama:{B}")
    assert f"ollama:{B} is asked without the prediction" in said
    sent = [(seen.model, seen.body["prediction"]) for seen in provider.requests if "prediction" in seen.body]
    assert len(provider.requests) == 3 and sent == [(A, {"type": "content", "content": "x = 1\n"})]
    assert f"{A} 31 7" in workspace.run("ask", "--show", 1)


def test_exchanges_stay_apart_from_benchmarks(workspace, provider):
    workspace.questions(2)
    workspace.run(*job(judges=()))
    provider.script = lambda seen: error(404) if seen.model == A else None
    ask(workspace, "Why is that?", status=1)
    assert len(json.loads(workspace.run("analyze", "--json").out)["summary"]) == 1
    assert B not in workspace.run("runs")
    assert "Nothing is owed" in workspace.run("run", "--resume")
    listed = workspace.run("ask", "--history")
    assert "Why is that? 1/2" in listed and "student-70" not in listed
    assert "has no exchange 1" in workspace.run("ask", "--show", 1, status=2)


@pytest.mark.both_databases
def test_each_purpose_has_its_own_history_newest_first(workspace):
    ids = [finished(workspace, purpose=purpose).id for purpose in ("ask", "autocomplete", "ask", "ask")]
    with workspace.database() as db:
        assert [exchange.id for exchange in history(db, limit=2)] == [ids[3], ids[2]]
        assert [exchange.id for exchange in history(db, "autocomplete")] == [ids[1]]


@pytest.mark.both_databases
def test_totals_count_the_latest_marks_and_never_a_failure(workspace, provider):
    provider.script = lambda seen: Says("So.", usage={"cost": 0.002 if seen.model == A else 0.001})
    first, second = finished(workspace), finished(workspace)
    provider.script = lambda seen: error(404) if seen.model == A else Says("So.", usage={"cost": 0.004})
    third = finished(workspace)
    with workspace.database() as db:
        for exchange, place, verdicts in (
            (first, 0, [True, False]),
            (second, 0, [True]),
            (first, 1, [False, None]),
        ):
            for verdict in verdicts:
                mark(db, exchange.columns[place].run_id, verdict)
        with pytest.raises(InputError, match="finished reply"):
            mark(db, third.columns[0].run_id, False)
        exchanges = history(db)
    a, b = totals(exchanges)
    assert (a.replies, a.failures, a.share_right, a.total_cost_usd) == (2, 1, 0.5, 0.004)
    assert (b.share_right, b.last_cost_usd, b.total_cost_usd) == (None, 0.004, 0.006)
    assert (a.cost_ratio, b.cost_ratio) == pytest.approx((1, 1))
    assert a.last_seconds == second.columns[0].seconds


def test_a_setting_that_a_model_ignores_is_named_before_anything_is_sent(workspace, provider):
    provider.offer(A, supported_parameters=["max_tokens"])
    provider.offer(B, supported_parameters=["max_tokens", "temperature"])
    words, heard = f"{A} ignores the setting of temperature.", []
    options = Experiment(student_model=[A, B], temperature=0, db=workspace.db)
    assert start("Why?", options, announce=lambda said: heard.append((said, len(provider.requests)))).wait(60)
    assert heard == [(words, 0)]
    assert words in workspace.run("ask", "Why?", "--models", A, "--temperature", 0)
    assert "ignores" not in workspace.run("ask", "Why?", "--models", A)


def test_the_cap_refuses_a_reply_that_could_pass_it(workspace, provider):
    provider.offer("test/dear", pricing={"prompt": "0.001", "completion": "0.001"})
    dear, cheap = ask(workspace, "Why?", "--max-cost", 0.1, models=("test/dear", A), status=1)
    assert "--max-cost" in dear["error"] and cheap["state"] == "done"
    assert not provider.asked("test/dear")


def test_exchanges_that_share_a_cap_count_replies_in_flight_and_send_no_late_retry(workspace, provider):
    provider.offer("test/dear", pricing={"prompt": "0", "completion": "0.001"})
    options = Experiment(
        student_model=["test/dear"], db=workspace.db, retry_wait=0.005, max_tokens=100, max_cost=0.15
    )
    gate = threading.Event()
    provider.script = lambda seen: gate.wait(60) and error(429)
    first = start("One?", options)
    workspace.wait_until(lambda: provider.requests)
    second = start("Two?", options, shares_cap_with=[first.poll().id])
    assert second.wait(60) and "--max-cost" in second.poll().columns[0].error
    gate.set()
    assert first.wait(60) and len(provider.requests) == 1

    provider.script = lambda seen: "It cost nothing, so there is room again."
    third = start("Three?", options, shares_cap_with=[first.poll().id, second.poll().id])
    assert third.wait(60) and third.poll().columns[0].state is State.DONE


def test_a_reply_cannot_drive_the_terminal(workspace, provider):
    provider.script = lambda seen: "[bold]\x1b]0;title\x07plain"
    said = workspace.run("ask", "Why?", "--models", A)
    assert "[bold]" in said and "\x1b" not in said.out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([" ", "--models", A], "prompt is empty"),
        (["Why?", "--models", f"{A},test/studnet-20"], "Did you mean"),
        (["Why?", "--models", A, "--predict", "absent.txt"], "Cannot read absent.txt"),
        (["Why?", "--history"], "only one of"),
    ],
)
def test_bad_input_spends_nothing(workspace, provider, arguments, complaint):
    assert complaint in workspace.run("ask", *arguments, status=2)
    assert not provider.requests


def test_streaming_columns_fit_the_screen_and_show_the_latest_words():
    text = "".join(f"line {number}\n" for number in range(500)) + "latest"
    columns = [
        Column(run_id=n, label=f"model-{n}", model="m", predicted=False, state=State.ANSWERING, text=text)
        for n in range(5)
    ]
    screen = Console(width=90, height=24, file=io.StringIO())
    screen.print(in_columns(columns, screen, fitted=True))
    drawn = screen.file.getvalue()
    assert len(drawn.splitlines()) < 24 and drawn.count("latest") == drawn.count("model-") == 5
