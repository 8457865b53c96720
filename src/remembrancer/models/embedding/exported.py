"""Any other model's ONNX export, as an embedder."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from remembrancer.models.embedding.vectors import readable, unit_length
from remembrancer.models.encoder import files
from remembrancer.models.encoder.batching import TEXTS_AT_ONCE, Batcher, as_model_error
from remembrancer.models.encoder.runtime import Session


class ExportedModel:
    """A folder with an ONNX graph and a `tokenizer.json`, as Optimum and Sentence Transformers write them."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        self._session = Session(files.export_graph(folder), optimise=True)
        outputs = self._session.outputs
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._pooling = _pooling(_read_config(folder / files.EXPORT_POOLING))

        limits = (_read_config(folder / file).get(key) for file, key in files.EXPORT_LIMITS.items())
        tokenizer = Tokenizer.from_file(folder / files.EXPORT_TOKENIZER)
        tokenizer.padding = None
        # Few encoders have more than 512 positions, and not all say so.
        tokenizer.truncation = Truncation(int(min([512, *filter(None, limits)])))
        self._tokenizer = tokenizer.compile()
        self._batcher = Batcher()
        # A model that cannot run should fail while it loads.
        self._width = self._run(np.array([self._tokenise("a")]), np.ones((1, len(self._tokenise("a"))), bool)).shape[1]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.empty((len(texts), self._width), np.float32)
        with as_model_error():
            for start in range(0, len(texts), TEXTS_AT_ONCE):
                rows = [self._tokenise(text) for text in texts[start : start + TEXTS_AT_ONCE]]
                for places, found in self._batcher.run(rows, self._run):
                    vectors[np.add(places, start)] = unit_length(found)
        return vectors

    def _tokenise(self, text: str) -> list[int]:
        return self._tokenizer.encode(readable(text)).ids or [0]

    def _run(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[Any]:
        known = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, np.int64)[1],
        }
        states = np.asarray(self._session.run(known, [self._output])[0], np.float32)
        if states.ndim == 2:  # The graph pools for itself.
            return states
        return np.stack([_POOLS[self._pooling](text[real]) for text, real in zip(states, mask, strict=True)])


_POOLS: dict[str, Callable[[NDArray[Any]], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}


def _pooling(config: dict[str, Any]) -> str:
    """Sentence Transformers writes either one name, or a flag such as `pooling_mode_cls_token` for each mode."""
    flags = [key for key, on in config.items() if on and key.startswith("pooling_mode_")]
    flagged = "+".join(
        flag.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token") for flag in flags
    )
    mode = str(config.get("pooling_mode") or flagged or "mean")
    if mode not in _POOLS:
        raise ValueError(f"its pooling is {mode}, and only {', '.join(_POOLS)} are supported")
    return mode


def _read_config(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.is_file() else {}
