"""Embedding on this machine: the default model, or any ONNX export, run in batches of like length."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from remembrancer.errors import ModelError
from remembrancer.models.embedding.vectors import readable, unit_length
from remembrancer.models.encoder import bpe, files
from remembrancer.models.encoder.runtime import open_session

MAX_TOKENS = 768  # A passage takes about 230 in English. Attention's memory grows with the square of this.
_BATCH_TOKENS = 512  # Larger batches take more memory and are no faster.
_TEXTS_AT_ONCE = 1024  # How many are tokenised and sorted together.


class Network(Protocol):
    def tokenise(self, text: str) -> list[int]: ...

    def run(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[Any]:
        """One vector for each row of a right-padded batch."""


class LocalEmbedder:
    def __init__(self, model: Network) -> None:
        self._model = model
        # Two runs at a time bound the memory, yet let a query pass a backlog. Only one may be over the budget.
        self._runs = threading.Semaphore(2)
        self._oversized = threading.Lock()
        # A model that cannot run should fail while it loads.
        self._width = self._run([model.tokenise("a")]).shape[1]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.empty((len(texts), self._width), np.float32)
        try:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                tokens = [self._model.tokenise(readable(text)) for text in texts[start : start + _TEXTS_AT_ONCE]]
                for batch in _batches([len(ids) for ids in tokens]):
                    vectors[[start + index for index in batch]] = self._run([tokens[index] for index in batch])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"The embedding model failed: {error}. Run `remembrancer doctor`.") from error
        return vectors

    def _run(self, rows: list[list[int]]) -> NDArray[np.float32]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(rows)
        with self._oversized if ids.size > _BATCH_TOKENS else nullcontext(), self._runs:
            return unit_length(self._model.run(ids, mask))


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Indexes, grouped so that little is padding and a padded batch stays within the token budget."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    yield batch


class BuiltModel:
    """The default model, as `modernbert.build` leaves it."""

    def __init__(self, folder: Path) -> None:
        # The graph is built from fused operators, so optimising it would only slow the start.
        self._session = open_session(folder / files.GRAPH, optimise=False)
        self._tokenizer = bpe.Tokenizer(folder / files.VOCABULARY)
        self._table = folder / files.TOKEN_TABLE
        self._width: int = self._session.get_inputs()[0].shape[-1]

    def tokenise(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, MAX_TOKENS)

    def run(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[Any]:
        return np.asarray(self._session.run(None, {"tokens": self._look_up(ids), "mask": mask})[0])

    def _look_up(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        # Plain reads share the system's file cache just as a memory map would. But Linux maps megabytes around
        # each row touched, which soon makes the whole 130 MB table count as resident in every process.
        distinct, places = np.unique(ids.ravel(), return_inverse=True)
        rows = np.empty((len(distinct), self._width), np.float16)
        with self._table.open("rb", buffering=0) as table:
            for token, row in zip(distinct.tolist(), rows, strict=True):
                table.seek(token * row.nbytes)
                if table.readinto(row.data) != row.nbytes:
                    raise EOFError(f"{self._table} is cut short")
        return rows.astype(np.float32)[places.reshape(ids.shape)]


class ExportedModel:
    """A folder with an ONNX graph and a `tokenizer.json`, as Optimum and Sentence Transformers write them."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        self._session = open_session(files.export_graph(folder), optimise=True)
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._pooling = _pooling(_read_config(folder / files.EXPORT_POOLING))

        limits = (_read_config(folder / file).get(key) for file, key in files.EXPORT_LIMITS.items())
        tokenizer = Tokenizer.from_file(folder / files.EXPORT_TOKENIZER)
        tokenizer.padding = None
        # Few encoders have more than 512 positions, and not all say so.
        tokenizer.truncation = Truncation(int(min([512, *filter(None, limits)])))
        self._tokenizer = tokenizer.compile()

    def tokenise(self, text: str) -> list[int]:
        return self._tokenizer.encode(text).ids or [0]

    def run(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[Any]:
        known = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, np.int64)[1],
        }
        feed = {name: value for name, value in known.items() if name in self._inputs}
        states = np.asarray(self._session.run([self._output], feed)[0], np.float32)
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
