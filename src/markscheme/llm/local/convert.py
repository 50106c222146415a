"""A Llama-architecture model, from the hub's safetensors to an 8-bit GGUF file, without PyTorch."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from markscheme.core.records import Json
from markscheme.llm.local.weights import Tensor, tensors_in

SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")

_Format = gguf.GGMLQuantizationType
_LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_WORD_SPLITTERS: dict[tuple[str, ...], str] = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_LLAMA_3_WORDS, "ByteLevel"): "llama-bpe",
}
"""llama.cpp knows each way of splitting text into words by a name. The wrong one quietly harms answers."""
_ROWS_AT_ONCE = 1024


class Unconvertible(Exception):
    """The reason, as a clause."""


class Converter:
    """Built from the settings files alone, so that a model is refused before its weights are fetched."""

    def __init__(self, folder: Path) -> None:
        self._writer = gguf.GGUFWriter(None, "llama")
        with _damage_explained():
            config = _read(folder / "config.json")
            self._describe_network(config)
            self._describe_rotation(config)
            self._describe_tokeniser(folder, config["vocab_size"])

    def write(self, weights: Sequence[Path], target: Path) -> None:
        with _damage_explained(), closing(self._writer) as writer:
            # llama.cpp computes the rotary frequencies, which older checkpoints store.
            tensors = [each for path in weights for each in tensors_in(path) if "inv_freq" not in each.name]
            for tensor in tensors:
                self._declare(tensor)
            writer.write_header_to_file(target)
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            if self._stretch is not None:
                writer.write_tensor_data(self._stretch)
            for tensor in tensors:
                writer.write_tensor_data(np.concatenate(list(self._encoded(tensor))))

    def _describe_network(self, config: Json) -> None:
        if config.get("model_type") != "llama":
            raise Unconvertible(
                f"its architecture is {config.get('model_type')}, and only llama is converted"
            )
        for unusual in ("quantization_config", "attention_bias", "mlp_bias", "rope_interleaved"):
            if config.get(unusual):
                raise Unconvertible(f"its config.json sets {unusual}")
        if config.get("hidden_act", "silu") != "silu":
            raise Unconvertible(f"its activation is {config['hidden_act']}")
        heads, writer = config["num_attention_heads"], self._writer
        self._head_size: int = config.get("head_dim") or config["hidden_size"] // heads
        self._names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_head_count(heads)
        writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
        writer.add_key_length(self._head_size)
        writer.add_value_length(self._head_size)

    def _describe_rotation(self, config: Json) -> None:
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        base = float(rope.get("rope_theta") or config.get("rope_theta") or 10_000)
        self._writer.add_context_length(config["max_position_embeddings"])
        self._writer.add_rope_dimension_count(self._head_size)
        self._writer.add_rope_freq_base(base)
        kind = rope.get("rope_type") or rope.get("type") or "default"
        if kind not in ("default", "llama3"):
            raise Unconvertible(f"it uses {kind} position scaling")
        self._stretch = _llama_3_stretch(rope, base, self._head_size) if kind == "llama3" else None
        if (stretch := self._stretch) is not None:
            self._writer.add_tensor_info("rope_freqs.weight", stretch.shape, stretch.dtype, stretch.nbytes)

    def _describe_tokeniser(self, folder: Path, size: int) -> None:
        tokeniser = _read(folder / "tokenizer.json")
        splitter = tokeniser.get("pre_tokenizer") or {}
        steps = tuple(
            step.get("pattern", {}).get("Regex") or step.get("type")
            for step in splitter.get("pretokenizers", [splitter])
        )
        if tokeniser["model"]["type"] != "BPE" or steps not in _WORD_SPLITTERS:
            raise Unconvertible("its tokeniser is not that of SmolLM, Llama 3 or GPT-2")
        special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
        if not special.chat_template:
            raise Unconvertible("it has no chat template, so it is probably not an instruction-tuned model")
        # The embedding matrix may be padded with rows that no token uses.
        tokens = [(f"[unused {number}]", gguf.TokenType.UNUSED) for number in range(size)]
        for text, number in tokeniser["model"]["vocab"].items():
            tokens[number] = (text, gguf.TokenType.NORMAL)
        for added in tokeniser["added_tokens"]:
            kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
            tokens[added["id"]] = (added["content"], kind)
        self._writer.add_tokenizer_model("gpt2")
        self._writer.add_tokenizer_pre(_WORD_SPLITTERS[steps])
        self._writer.add_token_list([text for text, _ in tokens])
        self._writer.add_token_types([kind for _, kind in tokens])
        special.add_to_gguf(self._writer, quiet=True)

    def _declare(self, tensor: Tensor) -> None:
        name = self._names.get_name(tensor.name, try_suffixes=[".weight"])
        if name is None:
            raise Unconvertible(f"a Llama model has no tensor {tensor.name}")
        stored_as = _format_for(tensor)
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, stored_as))
        self._writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=stored_as)

    def _encoded(self, tensor: Tensor) -> Iterator[NDArray[np.generic]]:
        is_rotated = ".q_proj." in tensor.name or ".k_proj." in tensor.name
        # Within a head the hub's code rotates row i with row i + half, and llama.cpp's with row i + 1.
        paired = np.arange(self._head_size).reshape(2, -1).T.ravel() if is_rotated else slice(None)
        for block in tensor.blocks(self._head_size if is_rotated else _ROWS_AT_ONCE):
            yield gguf.quantize(block[paired], _format_for(tensor))


def _format_for(tensor: Tensor) -> gguf.GGMLQuantizationType:
    if len(tensor.shape) == 1:
        return _Format.F32
    block_size, _ = gguf.GGML_QUANT_SIZES[_Format.Q8_0]
    return _Format.F16 if tensor.shape[-1] % block_size else _Format.Q8_0


def _llama_3_stretch(rope: Json, base: float, head_size: int) -> NDArray[np.float32]:
    """What each rotary frequency is divided by: slow ones by the whole factor, fast ones not at all."""
    frequencies = base ** -(np.arange(0, head_size, 2) / head_size)
    turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), dtype=np.float32)


def _read(path: Path) -> Json:
    if not path.exists():
        raise Unconvertible(f"it has no {path.name}")
    content: Json = json.loads(path.read_bytes())
    return content


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Unconvertible(f"its files are not as expected ({error!r})") from error
