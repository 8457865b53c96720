"""Closeness in meaning, where words alone leave a doubt. Everything that asks also works with no answer."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from remembrancer.context import Context
from remembrancer.errors import ModelError
from remembrancer.storage.index.indexer import decode_vectors

_PATIENCE_SECONDS = 10.0
_HURRIED_SECONDS = 1.0


def likeness(ctx: Context, pairs: Sequence[tuple[str, str]], *, hurried: bool = False) -> list[float]:
    """For each pair of short texts, from 0 for unrelated to 1 for the same. All 0 when the model is not at hand.

    It is never downloaded for this, and when `hurried` not even loaded.
    """
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    with suppress(ModelError):
        if texts and ctx.embeddings.is_downloaded:
            codes = ctx.embeddings.embed_texts(
                texts, _HURRIED_SECONDS if hurried else _PATIENCE_SECONDS, load=not hurried
            )
            vectors, scale = dict(zip(texts, decode_vectors(codes), strict=True)), ctx.embeddings.model(0).scale
            if scale.is_meaningful:
                return list(map(float, scale.likeness(np.array([vectors[a] @ vectors[b] for a, b in pairs]))))
    return [0.0] * len(pairs)
