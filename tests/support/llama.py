"""A real llama.cpp server with a tiny chat model. It proves protocols, and says nothing of quality."""

import json
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
from filelock import FileLock

from tests.support.programs import TEST_CACHE, free_port, installed

MODEL = "smol"
_REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def llama_server(context=2048, most_tokens=256):
    """Yields the server's address, without `/v1`. The first use installs it and converts the model.

    `most_tokens` holds only for requests that set no limit of their own.
    """
    program, port = installed("llama", "llama.cpp ==9222 cpu*") / "llama-server", free_port()
    command = [program, "-m", _model_file(), "-a", MODEL, "--host", "127.0.0.1", "--port", port, "--offline", "--no-ui"]
    command += ["-t", 1, "-np", 1, "-c", context, "-n", most_tokens, "--cache-ram", 0]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            _wait_until_ready(process, url)
            yield url
        finally:
            process.kill()


def _wait_until_ready(process, url):
    deadline = time.monotonic() + 90
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.1)
    raise RuntimeError(f"llama-server did not start (exit status {process.returncode})")


def _model_file():
    from huggingface_hub import hf_hub_download

    file = TEST_CACHE / f"{MODEL}.gguf"
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            names = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
            _convert(*(Path(hf_hub_download(_REPOSITORY, name)) for name in names), file.with_suffix(".part"))
            file.with_suffix(".part").replace(file)
    return file


def _convert(config_file, tokenizer_file, template_file, weights_file, target):
    import gguf

    config, tokenizer, template = (json.loads(f.read_bytes()) for f in (config_file, tokenizer_file, template_file))
    writer = gguf.GGUFWriter(target, "llama")
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ):
        add(config[key])
    _add_tokenizer(writer, tokenizer)
    writer.add_chat_template(template["chat_template"])
    _add_weights(writer, config, weights_file)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, tokenizer):
    from gguf import TokenType

    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    controls = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_add_bos_token(False)
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in controls else TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])


def _add_weights(writer, config, weights_file):
    import gguf
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
    from safetensors.numpy import load_file

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    # The source stores each head's rotary halves one after the other; llama.cpp wants them alternating.
    alternating = [row // 2 + row % 2 * head // 2 for row in range(head)]
    for name, weights in load_file(weights_file).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = weights.reshape(-1, head, weights.shape[1])[:, alternating].reshape(weights.shape)
        precision = "float16" if weights.ndim > 1 else "float32"
        writer.add_tensor(names.get_name(name, (".weight",)), weights.astype(precision, order="C"))
