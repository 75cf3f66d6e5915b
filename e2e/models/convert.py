"""Writes SmolLM2's or SmolVLM's weights as GGUF, which llama.cpp and Ollama load.

Usage: convert.py FOLDER. It adds model.gguf, and projector.gguf if the model sees.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401. It gives NumPy the bfloat16 that the weights are in.
import numpy as np
from safetensors.numpy import load_file

folder = Path(sys.argv[1])
config = json.loads((folder / "config.json").read_text())
weights = load_file(folder / "model.safetensors")


def finish(writer, architecture, layers, tensors):
    names = gguf.get_tensor_name_map(architecture, layers)
    for name, tensor in tensors.items():
        tensor, kind = tensor.astype(np.float32), gguf.GGMLQuantizationType.F32
        if tensor.ndim == 2 and "position" not in name:
            kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, size):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    by_id = {number: token for token, number in (tokenizer["model"]["vocab"] | special).items()}
    tokens = [by_id[number] for number in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(special[settings["bos_token"]])
    writer.add_eos_token_id(special[settings["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def write_model(text, tensors):
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_block_count(text["num_hidden_layers"])
    writer.add_context_length(text["max_position_embeddings"])
    writer.add_embedding_length(text["hidden_size"])
    writer.add_feed_forward_length(text["intermediate_size"])
    writer.add_head_count(text["num_attention_heads"])
    writer.add_head_count_kv(text["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(text["rms_norm_eps"])
    writer.add_rope_freq_base(text["rope_theta"])
    add_tokenizer(writer, text["vocab_size"])
    # Transformers rotates the two halves of a head against each other, and llama.cpp neighbouring rows.
    half = text["hidden_size"] // text["num_attention_heads"] // 2
    for name, tensor in tensors.items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensors[name] = tensor.reshape(-1, 2, half, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    finish(writer, gguf.MODEL_ARCH.LLAMA, text["num_hidden_layers"], tensors)


def write_projector(vision, tensors):
    pictures = json.loads((folder / "preprocessor_config.json").read_text())
    writer = gguf.GGUFWriter(folder / "projector.gguf", "clip")
    writer.add_type(gguf.GGUFType.MMPROJ)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(pictures["image_mean"])
    writer.add_vision_image_std(pictures["image_std"])
    finish(writer, gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"], tensors)


seeing = {name: t for name, t in weights.items() if ".vision_model." in name or ".connector." in name}
if seeing:
    write_projector(config["vision_config"], seeing)
write_model(
    config.get("text_config", config),
    {name.replace("text_model.", ""): t for name, t in weights.items() if name not in seeing},
)
