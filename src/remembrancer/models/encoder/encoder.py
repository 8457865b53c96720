"""The default model, as `modernbert.build` leaves it. One pass gives a text's vector and all that the judges read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from remembrancer.models.embedding.vectors import readable, unit_length
from remembrancer.models.encoder import bpe, files
from remembrancer.models.encoder.batching import TEXTS_AT_ONCE, Batcher, as_model_error
from remembrancer.models.encoder.runtime import Session

MAX_TOKENS = 768  # A passage takes about 230 in English. Attention's memory grows with the square of this.


class Encoded(NamedTuple):
    ids: list[int]
    # Where each part of the text lies among the ids.
    spans: list[tuple[int, int]]
    vector: NDArray[np.float32]
    # A row for each token.
    states: NDArray[np.float32]


class Encoder:
    def __init__(self, folder: Path) -> None:
        # The graph is built from fused operators, so optimising it would only slow the start.
        self._session = Session(folder / files.GRAPH, optimise=False)
        self._tokenizer = bpe.Tokenizer(folder / files.VOCABULARY)
        self._table = folder / files.TOKEN_TABLE
        self._width: int = self._session.inputs["tokens"][-1]
        self._batcher = Batcher()
        # A model that cannot run should fail while it loads.
        list(self._batcher.run([self._tokenizer.encode("a", MAX_TOKENS)], self._run))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.empty((len(texts), self._width), np.float32)
        with as_model_error():
            for start in range(0, len(texts), TEXTS_AT_ONCE):
                rows = [
                    self._tokenizer.encode(readable(text), MAX_TOKENS) for text in texts[start : start + TEXTS_AT_ONCE]
                ]
                for places, (found, *_) in self._batcher.run(rows, self._run):
                    vectors[np.add(places, start)] = unit_length(found)
        return vectors

    def encode(self, texts: Sequence[Sequence[str]], most_tokens: int = MAX_TOKENS) -> list[Encoded]:
        """Each text comes as its parts, of which so many tokens are read. A token's states take 3 kB."""
        encoded: dict[int, Encoded] = {}
        with as_model_error():
            rows = [self._tokenizer.encode_parts([*map(readable, parts)], most_tokens) for parts in texts]
            for places, (found, *tapped) in self._batcher.run([ids for ids, _ in rows], self._run):
                for place, vector, states in zip(places, unit_length(found), np.concatenate(tapped, -1), strict=True):
                    encoded[place] = Encoded(*rows[place], vector, states[: len(rows[place][0])])
        return [encoded[place] for place in range(len(texts))]

    def _run(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> list[NDArray[Any]]:
        return self._session.run({"tokens": self._look_up(ids), "mask": mask})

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
