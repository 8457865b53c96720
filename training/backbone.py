"""ModernBERT in PyTorch, for our model and its teacher. Texts are packed with no padding, which saves a third."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

# More than this no longer fits the processor's cache.
_PACK_TOKENS = 600
# Three times as fast where the processor has it, and far slower where it does not.
FASTEST = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def hub_file(model: str, file: str) -> Path:
    name, _, revision = model.partition("@")
    return Path(hf_hub_download(name, file, revision=revision or None))


class Backbone(nn.Module):
    def __init__(self, model: str, precision: torch.dtype = FASTEST) -> None:
        super().__init__()
        self._precision = precision
        self.config = json.loads(hub_file(model, "config.json").read_bytes())
        self._weights = {
            name: each.to(precision if ".W" in name else torch.float32)
            for name, each in load_file(hub_file(model, "model.safetensors")).items()
        }
        self._updates: dict[str, tuple[Tensor, Tensor]] = {}
        self._trained = nn.ParameterList()

    def add_update(self, rank: int, first_layer: int) -> None:
        """A low-rank update to every linear layer from there on. Nothing else is trained."""
        for number in range(first_layer, self.config["num_hidden_layers"]):
            for name in (f"layers.{number}.{part}" for part in ("attn.Wqkv", "attn.Wo", "mlp.Wi", "mlp.Wo")):
                outputs, inputs = self._weights[f"{name}.weight"].shape
                down = nn.Linear(inputs, rank).weight
                self._updates[name] = (down, nn.Parameter(torch.zeros(outputs, rank)))
                self._trained.extend(self._updates[name])

    def update(self) -> dict[str, Tensor]:
        return {
            f"{name}.{half}.weight": weight.detach()
            for name, halves in self._updates.items()
            for half, weight in zip(("down", "up"), halves, strict=True)
        }

    def forward(self, texts: Sequence[list[int]], tapped: Collection[int] = ()) -> list[tuple[Tensor, Tensor]]:
        """For each text, its unit vector, and its tokens' states as they enter the `tapped` layers."""
        found = {}
        for pack in _packs(texts):
            own = [texts[at] for at in pack]
            # Each new size of matrix has its kernel compiled, so packs are filled up to a few sizes.
            filler = [0] * (32 - sum(map(len, own)) % 32)
            found |= zip(pack, self._run([*own, filler], tapped), strict=False)
        return [found[at] for at in range(len(texts))]

    def _run(self, texts: list[list[int]], tapped: Collection[int]) -> Iterator[tuple[Tensor, Tensor]]:
        lengths = [len(each) for each in texts]
        ids, places = (
            torch.tensor([token for each in texts for token in each]),
            torch.cat([*map(torch.arange, lengths)]),
        )
        state = self._norm(self._weights["embeddings.tok_embeddings.weight"][ids], "embeddings.norm")
        states, layers = [state[:, :0]], self.config["num_hidden_layers"]
        activation = getattr(functional, self.config["hidden_activation"])
        for number in range(layers):
            layer = f"layers.{number}"
            normed = self._norm(state, f"{layer}.attn_norm") if number else state
            states += [normed] * (number in tapped)
            state = state + self._attention(normed, number, lengths, places)
            if number == layers - 1:
                state = state[places == 0]
            signal, gate = self._linear(self._norm(state, f"{layer}.mlp_norm"), f"{layer}.mlp.Wi").chunk(2, -1)
            state = state + self._linear(activation(signal) * gate, f"{layer}.mlp.Wo")
        vectors = functional.normalize(self._norm(state, "final_norm"))
        return zip(vectors.unbind(), torch.cat(states, -1).split(lengths), strict=True)

    def _attention(self, state: Tensor, number: int, lengths: list[int], places: Tensor) -> Tensor:
        config, is_local = self.config, bool(number % self.config["global_attn_every_n_layers"])
        heads = config["num_attention_heads"]
        query, key, value = self._linear(state, f"layers.{number}.attn.Wqkv").view(len(state), 3, heads, -1).unbind(1)
        size, theta = query.shape[-1], config["local_rope_theta" if is_local else "global_rope_theta"]
        angles = (places[:, None] * theta ** (-torch.arange(0, size, 2) / size))[:, None]
        cosines, sines = angles.cos().repeat(1, 1, 2), torch.cat([-angles.sin(), angles.sin()], -1)
        query, key = (each * cosines + each.roll(size // 2, -1) * sines for each in (query, key))

        # Texts of one length are one batch.
        runs = [(length, len(list(same))) for length, same in groupby(lengths)]
        parts = (each.split([length * count for length, count in runs]) for each in (query, key, value))
        mixed = []
        for (length, count), *three in zip(runs, *parts, strict=True):
            distance = (torch.arange(length)[:, None] - torch.arange(length)).abs()
            mask = distance <= config["local_attention"] // 2 if is_local else None
            batched = (each.view(count, length, heads, size).transpose(1, 2) for each in three)
            attended = functional.scaled_dot_product_attention(*(each.float() for each in batched), mask)
            mixed.append(attended.transpose(1, 2).reshape(count * length, -1))
        return self._linear(torch.cat(mixed), f"layers.{number}.attn.Wo")

    def _linear(self, state: Tensor, name: str) -> Tensor:
        state = state.to(self._precision)
        result = functional.linear(state, self._weights[f"{name}.weight"])
        if name not in self._updates:
            return result
        down, up = (each.to(self._precision) for each in self._updates[name])
        return result.addmm_(state @ down.T, up.T)

    def _norm(self, state: Tensor, name: str) -> Tensor:
        return functional.layer_norm(
            state, state.shape[-1:], self._weights[f"{name}.weight"], eps=self.config["norm_eps"]
        )


def _packs(texts: Sequence[list[int]]) -> Iterator[list[int]]:
    pack, tokens = [], 0
    for at in sorted(range(len(texts)), key=lambda at: len(texts[at])):
        if tokens > _PACK_TOKENS:
            yield pack
            pack, tokens = [], 0
        pack.append(at)
        tokens += len(texts[at])
    yield pack
