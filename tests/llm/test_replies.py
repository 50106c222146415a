import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme.llm.failures import CallFailure, Cause
from markscheme.llm.replies import ReplyBuilder
from tests.support.needs import public_data
from tests.support.provider import Raw, Says, events


def plain(message, finish="stop", **top):
    return Raw({"choices": [{"message": message, "finish_reason": finish}], **top})


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def call(name=None, arguments="", **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("says", "text", "reasoning"),
    [
        (Says("56", {"reasoning": "7 x 8"}), "56", "7 x 8"),
        (Says("56", {"reasoning_content": "7 x 8"}), "56", "7 x 8"),
        (
            Says("56", {"reasoning_details": [{"type": "reasoning.summary", "summary": "7 x 8"}]}),
            "56",
            "7 x 8",
        ),
        (Says("56", {"reasoning_details": [{"type": "reasoning.encrypted", "data": "AAAA"}]}), "56", ""),
        (Says("<think>seven eights, slowly</think>\n56"), "56", "seven eights, slowly"),
        (Says("<thought>7 x 8</thought>56"), "56", "7 x 8"),
        (Says("7 x 8\n</think>\n56"), "56", "7 x 8"),
        (Says("<think>7 x", finish="length"), "", "7 x"),
        (Says("Write <think> and then </think>."), "Write <think> and then </think>.", ""),
        (Says('{"feedback": "A stray </think> tag"}'), '{"feedback": "A stray </think> tag"}', ""),
        (Says(None, {"refusal": "I will not."}), "I will not.", ""),
    ],
)
def test_reasoning_is_parted_from_the_answer_wherever_it_comes(attempt, says, text, reasoning, stream):
    reply = attempt(says, stream=stream)
    assert (reply.text, reply.reasoning) == (text, reasoning)


@pytest.mark.parametrize(
    ("usage", "tokens", "nano"),
    [
        ({"prompt_tokens": 40, "completion_tokens": 20, "cost": 0.5}, (40, 20, 60), 500_000_000),
        ({"prompt_tokens": 40, "completion_tokens": 20, "cost": 0}, (40, 20, 60), 0),
        ({"prompt_tokens": 40, "completion_tokens": 20, "cost": None}, (40, 20, 60), 80_000),
        ({"prompt_tokens": 35, "completion_tokens": 12, "total_tokens": 109}, (35, 74, 109), 183_000),
        (
            {"cost": 0.1, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.1}},
            (None,) * 3,
            10**8,
        ),
        (
            {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}},
            (None,) * 3,
            21 * 10**8,
        ),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, (None,) * 3, None),
        ({"prompt_tokens": 40, "prompt_tokens_details": None, "cost": -1}, (40, None, None), None),
        (None, (None,) * 3, None),
    ],
)
def test_cost_is_the_providers_else_the_prices_else_unknown(attempt, usage, tokens, nano):
    used = attempt(plain({"content": "x"}, usage=usage)).usage
    assert ((used.prompt_tokens, used.completion_tokens, used.total_tokens), used.cost_nano) == (tokens, nano)


@pytest.mark.parametrize(
    "cached", [{"prompt_cache_hit_tokens": 30}, {"prompt_tokens_details": {"cached_tokens": 30}}]
)
def test_cached_tokens_are_priced_at_their_own_rate(attempt, provider, cached):
    provider.offer(
        "test/student-70", pricing={"prompt": "1e-6", "completion": "2e-6", "input_cache_read": "1e-7"}
    )
    usage = {"prompt_tokens": 40, "completion_tokens": 1} | cached
    assert attempt(plain({"content": "x"}, usage=usage)).usage.cost_nano == 10_000 + 3_000 + 2_000


@pytest.mark.parametrize(
    "stream",
    [
        events(chunk(content=None), chunk(content="5"), chunk(content="6"), chunk("stop"), done=False),
        events(chunk(content="5"), chunk(content="6")),
        events(chunk("stop", content="56"), chunk("stop", content="") | {"usage": None}),
        Raw([b'data:{"choices":[{"delta":{"con', b'tent":"56"}}]}\r\n\r\ndata: [DONE]'], drip=0.01),
        Raw(events(chunk("stop", content="56"), done=False).body, promised_length=9999),
        plain({"content": [{"type": "text", "text": "56"}]}),
    ],
)
def test_a_stream_is_whole_with_either_ending(attempt, stream):
    assert attempt(stream, stream=True).text == "56"


def test_a_surrogate_pair_split_across_chunks_is_rejoined(attempt):
    assert attempt(events(chunk(content="\ud83d"), chunk("stop", content="\ude00")), stream=True).text == "😀"


@pytest.mark.parametrize(
    "pieces",
    [
        [
            call("a", index=0, id="1"),
            call(None, '{"x"', index=0),
            call("b", "{}", index=1, id="2"),
            call(None, ":1}", index=0),
        ],
        [call("a", '{"x":1}', id=""), call("b", "{}", id="")],
        [call("a", '{"x":1}', index=0, id="1"), call("b", "{}", index=0, id="2")],
        [call("a", '{"x"', index=0, id="1"), call("a", ":1}", index=0, id="1"), call("b", {}, index=1)],
    ],
)
def test_streamed_tool_calls_are_joined_and_each_gets_an_id(attempt, pieces):
    reply = attempt(events(*(chunk(tool_calls=[piece]) for piece in pieces), chunk("stop")), stream=True)
    assert [tuple(made["function"].values()) for made in reply.tool_calls] == [("a", '{"x":1}'), ("b", "{}")]
    assert len({made["id"] for made in reply.tool_calls} - {""}) == 2


def test_the_fields_that_providers_need_back_are_in_the_next_message(attempt):
    signature = {"google": {"thought_signature": "SIG"}}
    detail = {"type": "reasoning.text", "index": 0}
    stream = events(
        chunk(reasoning_content="Hm", reasoning_details=[detail | {"text": "H"}]),
        chunk(reasoning_details=[detail | {"text": "", "signature": "S"}]),
        chunk("stop", tool_calls=[call("a", "{}", id="1", extra_content=signature)]),
    )
    message = attempt(stream, stream=True).as_message()
    assert message["reasoning_content"] == "Hm"
    assert message["reasoning_details"] == [detail | {"text": "H", "signature": "S"}]
    assert message["tool_calls"][0]["extra_content"] == signature


def recorded(name):
    head, _, body = (
        public_data(f"wire/{name}.http").read_bytes().partition(b"### RESPONSE\n")[2].partition(b"\r\n\r\n")
    )
    if b"chunked" in head:
        body = b"".join(body.split(b"\r\n")[1::2])
    return Raw(body, int(head.split()[1]))


def test_a_real_servers_recorded_replies_are_read(attempt, provider, workspace):
    cut_short = attempt(recorded("chat-plain"))
    assert (cut_short.cut_off, cut_short.usage.total_tokens) == (True, 78)
    assert json.loads(attempt(recorded("chat-judge-schema")).text)["clarity"] == 0
    streamed = attempt(recorded("chat-stream"), stream=True)
    assert streamed.text
    assert streamed.usage.completion_tokens
    with pytest.raises(CallFailure) as failure:
        attempt(recorded("error-context-overflow"))
    assert failure.value.cause is Cause.TOO_LONG
    provider.catalogue = dict(enumerate(json.loads(recorded("models").body)["data"]))
    assert "2,048" in workspace.run("models", "ollama:smollm2")


KEYS = st.sampled_from(
    [
        "choices",
        "message",
        "delta",
        "content",
        "reasoning",
        "reasoning_details",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "index",
        "id",
        "usage",
        "cost",
        "prompt_tokens",
        "total_tokens",
        "error",
        "code",
        "metadata",
        "finish_reason",
        "type",
        "text",
        "provider",
        "availability",
    ]
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
ANY_JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=12
)
TABLE = st.dictionaries(KEYS, ANY_JSON, max_size=4)


@given(TABLE, TABLE, TABLE)
def test_any_json_gives_a_reply_or_a_call_failure(top, choice, message):
    try:
        reply = ReplyBuilder(None).read_plain({"choices": [{"message": message} | choice]} | top)
    except CallFailure as failure:
        assert failure.cause in Cause
    else:
        assert isinstance(reply.text, str)


def test_mistrals_thinking_and_cached_tokens_are_read(attempt):
    content = [{"type": "thinking", "thinking": [{"type": "text", "text": "7 x 8"}]}, {"text": "56"}]
    reply = attempt(Says("", {"content": content}, usage={"num_cached_tokens": 1}))
    assert (reply.text, reply.reasoning, reply.usage.cached_tokens) == ("56", "7 x 8", 1)


def test_groqs_streamed_usage_is_read(attempt):
    last = {"delta": {"content": "56"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 3, "completion_tokens": 2}
    reply = attempt(events({"choices": [last], "x_groq": {"usage": usage}}), stream=True)
    assert (reply.usage.total_tokens, reply.usage.cost_nano) == (5, 7000)
