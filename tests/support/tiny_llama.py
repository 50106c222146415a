"""A Llama model with random weights, in the hub's layout, and its forward pass in NumPy."""

import json

import numpy as np

WIDTH, HEADS, SHARED_HEADS, HEAD_SIZE, INNER, LAYERS, VOCABULARY = 64, 4, 2, 16, 80, 2, 264
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": SHARED_HEADS,
    "intermediate_size": INNER,
    "num_hidden_layers": LAYERS,
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500,
}


def random_weights():
    shapes = {
        "model.embed_tokens": (VOCABULARY, WIDTH),
        "model.norm": (WIDTH,),
        "lm_head": (VOCABULARY, WIDTH),
    }
    layer = {
        "input_layernorm": (WIDTH,),
        "post_attention_layernorm": (WIDTH,),
        "self_attn.q_proj": (WIDTH, WIDTH),
        "self_attn.k_proj": (SHARED_HEADS * HEAD_SIZE, WIDTH),
        "self_attn.v_proj": (SHARED_HEADS * HEAD_SIZE, WIDTH),
        "self_attn.o_proj": (WIDTH, WIDTH),
        "mlp.gate_proj": (INNER, WIDTH),
        "mlp.up_proj": (INNER, WIDTH),
        "mlp.down_proj": (WIDTH, INNER),
    }
    shapes |= {f"model.layers.{n}.{name}": shape for n in range(LAYERS) for name, shape in layer.items()}
    random = np.random.default_rng(0)
    return {name: random.normal(len(shape) == 1, 0.15, shape).astype("<f4") for name, shape in shapes.items()}


def repository(number_format="BF16", shards=1, **config):
    """Its files' contents by name."""
    # Byte-level tokenisers spell each unprintable byte with a character from U+0100 onwards.
    alphabet = [*range(33, 127), *range(161, 173), *range(174, 256 + 68)]
    tokens = [*map(chr, alphabet), "ab"]
    files = {
        "config.json": CONFIG | config,
        "tokenizer.json": {
            "pre_tokenizer": {"type": "ByteLevel"},
            "model": {
                "type": "BPE",
                "vocab": {token: n for n, token in enumerate(tokens)},
                "merges": ["a b"],
            },
            "added_tokens": [{"id": len(tokens), "content": "<|im_end|>", "special": True}],
        },
        "tokenizer_config.json": {
            "bos_token": "<|im_end|>",
            "eos_token": "<|im_end|>",
            "chat_template": "{% for m in messages %}{{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}",
        },
    }
    files = {name: json.dumps(content).encode() for name, content in files.items()}
    weights = list(random_weights().items())
    for shard in range(shards):
        name = "model.safetensors" if shards == 1 else f"model-{shard + 1:05}-of-{shards:05}.safetensors"
        files[name] = _safetensors(weights[shard::shards], number_format)
    return files


def _safetensors(weights, number_format):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in weights:
        stored = {"F32": values, "F16": values.astype("<f2"), "BF16": values.view("<u2")[..., 1::2]}
        start, data = len(data), data + stored[number_format].tobytes()
        header[f"{name}.weight"] = {
            "dtype": number_format,
            "shape": values.shape,
            "data_offsets": [start, len(data)],
        }
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def next_token_log_probabilities(tokens, rope_scaling=None):
    weights, count = random_weights(), len(tokens)
    angles = np.outer(np.arange(count), list(_frequencies(rope_scaling)))

    def normalised(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * weights[name]

    def heads(x, name):
        split = (x @ weights[name].T).reshape(count, -1, HEAD_SIZE).swapaxes(0, 1)
        return np.repeat(split, HEADS // len(split), axis=0)

    def rotated(x):
        turned = (x[..., : HEAD_SIZE // 2] + 1j * x[..., HEAD_SIZE // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], axis=-1)

    x = weights["model.embed_tokens"][tokens]
    for layer in (f"model.layers.{n}." for n in range(LAYERS)):
        inner = normalised(x, layer + "input_layernorm")
        query, key, value = (heads(inner, f"{layer}self_attn.{part}_proj") for part in "qkv")
        attention = np.tril(np.exp(rotated(query) @ rotated(key).swapaxes(1, 2) / np.sqrt(HEAD_SIZE)))
        mixed = (attention / attention.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(count, WIDTH)
        x = x + mixed @ weights[layer + "self_attn.o_proj"].T
        inner = normalised(x, layer + "post_attention_layernorm")
        gate, up = (inner @ weights[f"{layer}mlp.{part}_proj"].T for part in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ weights[layer + "mlp.down_proj"].T
    logits = weights["lm_head"] @ normalised(x[-1], "model.norm")
    return logits - np.log(np.exp(logits).sum())


def _frequencies(scaling):
    for pair in range(HEAD_SIZE // 2):
        frequency = CONFIG["rope_theta"] ** (-2 * pair / HEAD_SIZE)
        if scaling:
            low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
            wavelength = 2 * np.pi / frequency
            blend = min(
                1, max(0, (scaling["original_max_position_embeddings"] / wavelength - low) / (high - low))
            )
            frequency = (1 - blend) * frequency / scaling["factor"] + blend * frequency
        yield frequency
