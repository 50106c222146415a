import json
import os

import pytest

from markscheme.core.errors import InputError
from tests.support import tiny_llama
from tests.support.needs import need

LLAMA_3_SCALING = {
    "rope_type": "llama3",
    "factor": 8,
    "low_freq_factor": 1,
    "high_freq_factor": 4,
    "original_max_position_embeddings": 64,
}


@pytest.mark.parametrize(
    ("number_format", "shards", "scaling"), [("BF16", 1, None), ("F16", 2, None), ("F32", 1, LLAMA_3_SCALING)]
)
def test_llama_cpp_predicts_what_the_original_weights_do(hub, served, post, number_format, shards, scaling):
    hub.files = tiny_llama.repository(number_format, shards, rope_scaling=scaling)
    server = served("acme/tiny")
    prompt = list(range(5, 250, 5))
    _, reply = post(
        server.base_url,
        server.key,
        "/completion",
        prompt=prompt,
        n_predict=1,
        n_probs=20,
        temperature=0,
        grammar='root ::= "a"',
    )
    given = {token["id"]: token["logprob"] for token in reply["completion_probabilities"][0]["top_logprobs"]}
    expected = tiny_llama.next_token_log_probabilities(prompt, scaling)
    assert len(given) == 20
    # Rounding to 8 bits costs about 0.05 here, and wrong position scaling about 1.
    assert abs(expected[list(given)] - list(given.values())).mean() < 0.1


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("config.json", {"model_type": "qwen2"}, "architecture is qwen2"),
        ("config.json", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("config.json", {"rope_scaling": {"type": "yarn"}}, "yarn position scaling"),
        ("config.json", {"vocab_size": 3}, "not as expected"),
        ("tokenizer.json", {"pre_tokenizer": {"type": "Metaspace"}}, "tokeniser"),
        ("tokenizer_config.json", {"chat_template": None}, "no chat template"),
    ],
)
def test_a_model_that_cannot_be_converted_is_refused_before_its_weights_are_fetched(
    hub, served, file, change, reason
):
    hub.files[file] = json.dumps(json.loads(hub.files[file]) | change).encode()
    with pytest.raises(InputError, match=f"{reason}.*acme/tiny-GGUF"):
        served("acme/tiny")
    assert "model.safetensors" not in hub.downloads


def test_damaged_weights_leave_nothing_in_the_cache(hub, served, tmp_path):
    hub.files["model.safetensors"] = hub.files["model.safetensors"][:-100]
    with pytest.raises(InputError, match="not as expected"):
        served("acme/tiny")
    assert not list(tmp_path.rglob("*.gguf"))


def test_a_real_model_answers_sensibly_and_keeps_to_a_schema(served, post):
    need(
        os.environ.get("MARKSCHEME_TEST_LOCAL_MODEL") == "1",
        "MARKSCHEME_TEST_LOCAL_MODEL=1 (a 269 MB download)",
    )
    server = served("HuggingFaceTB/SmolLM2-135M-Instruct")

    def ask(question, **options):
        options |= {"messages": [{"role": "user", "content": question}], "max_tokens": 20, "temperature": 0}
        _, reply = post(server.base_url, server.key, "/v1/chat/completions", **options)
        return reply["choices"][0]["message"]["content"]

    assert "Paris" in ask("What is the capital of France?")
    schema = {"properties": {"n": {"type": "integer", "minimum": 3, "maximum": 5}}, "required": ["n"]}
    form = {"type": "json_schema", "json_schema": {"schema": schema | {"additionalProperties": False}}}
    assert json.loads(ask("Pick a number.", response_format=form))["n"] in (3, 4, 5)
