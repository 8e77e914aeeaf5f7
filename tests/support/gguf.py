"""Convert a SmolLM2 model from the Hub to GGUF: `python -m tests.support.gguf REPOSITORY FILE`."""

import json
import struct
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download

from wsb.util.files import replacing

ALIGNMENT = 32
INT32, UINT32, FLOAT32, BOOL, STRING, ARRAY = 5, 4, 6, 7, 8, 9
NORMAL_TOKEN, CONTROL_TOKEN = 1, 3
TENSOR_TYPES = {"float32": 0, "float16": 1}

TENSOR_NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def convert(repository, target):
    wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    folder = Path(snapshot_download(repository, allow_patterns=wanted))
    config, tokenizer, chat = (json.loads((folder / name).read_bytes()) for name in wanted[:3])
    facts = _model_facts(config) | _tokenizer_facts(config, tokenizer, chat)
    tensors = dict(_converted(name, values, config) for name, values in _read(folder / wanted[3]))
    with replacing(target) as partial, partial.open("wb") as stream:
        stream.write(_padded(_header(facts, tensors)))
        for values in tensors.values():
            stream.write(_padded(values.tobytes()))


def _model_facts(config):
    return {
        "general.architecture": "llama",
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.block_count": config["num_hidden_layers"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        "llama.rope.freq_base": float(config["rope_theta"]),
    }


def _tokenizer_facts(config, tokenizer, chat):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [
            CONTROL_TOKEN if token in special else NORMAL_TOKEN for token in tokens
        ],
        "tokenizer.ggml.merges": tokenizer["model"]["merges"],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.ggml.add_bos_token": False,
        "tokenizer.chat_template": chat["chat_template"],
    }


def _read(path):
    """The tensors of a safetensors file in bfloat16, which is the top half of float32."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"
            begin, end = entry["data_offsets"]
            halves = np.frombuffer(data[start + begin : start + end], "<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def _converted(name, values, config):
    for theirs, ours in TENSOR_NAMES.items():
        name = name.replace(theirs, ours)
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp rotates neighbouring pairs of a head's rows, and transformers its two halves.
        values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    return name, values.astype("float16" if values.ndim == 2 else "float32")


def _header(facts, tensors):
    parts = [b"GGUF", struct.pack("<IQQ", 3, len(tensors), len(facts))]
    parts += [_string(key) + _typed(value) for key, value in facts.items()]
    offset = 0
    for name, values in tensors.items():
        shape = struct.pack(f"<I{values.ndim}Q", values.ndim, *reversed(values.shape))
        parts.append(_string(name) + shape + struct.pack("<IQ", TENSOR_TYPES[values.dtype.name], offset))
        offset += values.nbytes + -values.nbytes % ALIGNMENT
    return b"".join(parts)


def _typed(value):
    match value:
        case bool():
            return struct.pack("<I?", BOOL, value)
        case int():
            return struct.pack("<II", UINT32, value)
        case float():
            return struct.pack("<If", FLOAT32, value)
        case str():
            return struct.pack("<I", STRING) + _string(value)
        case [str(), *_]:
            return struct.pack("<IIQ", ARRAY, STRING, len(value)) + b"".join(map(_string, value))
        case _:
            return struct.pack(f"<IIQ{len(value)}i", ARRAY, INT32, len(value), *value)


def _string(text):
    data = text.encode()
    return struct.pack("<Q", len(data)) + data


def _padded(data):
    return data + bytes(-len(data) % ALIGNMENT)


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
