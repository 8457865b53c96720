"""Build the default model, a ModernBERT published only as safetensors, into files that load and run fast."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import safetensors.numpy
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from remembrancer.models.encoder import bpe, files
from remembrancer.models.judging.labels import TAPPED_LAYERS

_LARGEST_WEIGHT = 64  # Past this, the sums overflow on processors that have AVX2 but not VNNI.
_POSITIONS = 1024  # Rows in the rotary tables: no input may be longer.
_MICROSOFT = "com.microsoft"


def build(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    weights = {
        name: np.frombuffer(tensor["data"], ml_dtypes.bfloat16).reshape(tensor["shape"])
        for name, tensor in safetensors.deserialize((source / "model.safetensors").read_bytes())  # type: ignore[no-untyped-call]
    }
    weights |= _updated(weights, safetensors.numpy.load_file(files.UPDATE))
    target.mkdir()
    # Outside the graph, the table can stay on disk.
    weights.pop("embeddings.tok_embeddings.weight").astype(np.float16).tofile(target / files.TOKEN_TABLE)
    # With the weights in a file of their own, the graph loads in half the time.
    model = _Graph(config, weights).model()
    onnx.save(model, target / files.GRAPH, save_as_external_data=True, location=files.WEIGHTS)
    bpe.convert(source / "tokenizer.json", target / files.VOCABULARY, config["cls_token_id"], config["sep_token_id"])


def _updated(weights: dict[str, NDArray[Any]], update: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Merged into the weights, our low-rank update costs nothing at run time."""
    merged = {}
    for layer in {name.rsplit(".", 2)[0] for name in update}:
        up, down = (update[f"{layer}.{half}.weight"].astype(np.float32) for half in ("up", "down"))
        merged[f"{layer}.weight"] = weights[f"{layer}.weight"].astype(np.float32) + up @ down
    return merged


class _Graph:
    """Takes token vectors and a padding mask; gives each text's vector, and the states that the judges read."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        config = self._config
        global_bias, local_bias = self._attention_biases()
        everywhere = (global_bias, self._rotary_tables(config["global_rope_theta"]))
        nearby = (local_bias, self._rotary_tables(config["local_rope_theta"]))

        state = self._norm("tokens", "embeddings.norm")
        tapped = []
        for number in range(config["num_hidden_layers"]):
            layer = f"layers.{number}"
            normed = self._norm(state, f"{layer}.attn_norm") if number else state
            tapped += [normed] * (number in TAPPED_LAYERS)
            reach = nearby if number % config["global_attn_every_n_layers"] else everywhere
            state = self._op("Add", state, self._attention(normed, layer, *reach))
            if number == config["num_hidden_layers"] - 1:
                # Only the first token is read, so the others can skip the last MLP.
                state = self._op("Gather", state, self._integers(0), axis=1)
            state = self._op("Add", state, self._mlp(self._norm(state, f"{layer}.mlp_norm"), layer))
        output = self._norm(state, "final_norm")

        width = config["hidden_size"]
        inputs = [
            helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["batch", "length", width]),
            helper.make_tensor_value_info("mask", TensorProto.BOOL, ["batch", "length"]),
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["batch", width])]
        outputs += [
            helper.make_tensor_value_info(each, TensorProto.FLOAT, ["batch", "length", width]) for each in tapped
        ]
        graph = helper.make_graph(self._nodes, "modernbert", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _attention_biases(self) -> tuple[str, str]:
        """For global and for local layers: (batch, 1, length, length), very negative where a token may not look."""
        length = self._op("Gather", self._op("Shape", "mask"), self._integers(1))
        positions = self._op("Range", self._integers(0), length, self._integers(1))
        distance = self._op("Abs", self._op("Sub", self._op("Unsqueeze", positions, self._integers([1])), positions))
        real = self._op("Unsqueeze", "mask", self._integers([1, 2]))
        allowed, barred = (self._constant(np.array(value, np.float32)) for value in (0, -1e9))

        def within(reach: int) -> str:
            near = self._op("LessOrEqual", distance, self._integers(reach))
            return self._op("Where", self._op("And", real, near), allowed, barred)

        return within(_POSITIONS), within(self._config["local_attention"] // 2)

    def _rotary_tables(self, theta: float) -> list[str]:
        """The inputs of `RotaryEmbedding` after the first: starting position, cosines, sines."""
        size = self._config["hidden_size"] // self._config["num_attention_heads"]
        angles = np.outer(np.arange(_POSITIONS), theta ** (-np.arange(0, size, 2) / size))
        return [self._integers([0]), *(self._constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin))]

    def _attention(self, state: str, layer: str, bias: str, rotary: list[str]) -> str:
        heads = self._config["num_attention_heads"]
        query, key, value = self._linear(state, *np.split(self._weight(f"{layer}.attn.Wqkv"), 3))
        query, key = (self._op("RotaryEmbedding", each, *rotary, domain=_MICROSOFT) for each in (query, key))
        mixed = self._op("MultiHeadAttention", query, key, value, "", "", bias, domain=_MICROSOFT, num_heads=heads)
        return self._linear(mixed, self._weight(f"{layer}.attn.Wo"))[0]

    def _mlp(self, state: str, layer: str) -> str:
        signal, gate = self._linear(state, *np.split(self._weight(f"{layer}.mlp.Wi"), 2))
        silu = self._op("QuickGelu", signal, domain=_MICROSOFT, alpha=1.0)  # x * sigmoid(alpha * x)
        return self._linear(self._op("Mul", silu, gate), self._weight(f"{layer}.mlp.Wo"))[0]

    def _norm(self, state: str, name: str) -> str:
        scale = self._constant(self._weight(name))
        return self._op("LayerNormalization", state, scale, epsilon=self._config["norm_eps"])

    def _linear(self, state: str, *weights: NDArray[np.float32]) -> list[str]:
        """The state times each weight, in integers. Each token has its own scale: one for all would ruin this model."""
        step, zero = self._constant(np.array(1 / 127, np.float32)), self._constant(np.array(128, np.uint8))
        largest = self._op("ReduceMax", self._op("Abs", state), self._integers([-1]))
        rounded = self._op("QuantizeLinear", self._op("Div", state, largest), step, zero)
        products = []
        for weight in weights:
            scales = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
            inputs = (self._constant(np.rint(weight.T / scales).astype(np.int8)), step, self._constant(scales), zero)
            product = self._op("MatMulIntegerToFloat", rounded, *inputs, domain=_MICROSOFT)
            products.append(self._op("Mul", product, largest))
        return products

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[f"{name}.weight"].astype(np.float32)

    def _integers(self, value: int | list[int]) -> str:
        return self._constant(np.array(value, np.int64))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name
