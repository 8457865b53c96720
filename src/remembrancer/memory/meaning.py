"""Closeness in meaning, where words alone leave a doubt. Everything that asks also works with no answer."""

from collections.abc import Sequence

from remembrancer.context import Context
from remembrancer.errors import ModelError
from remembrancer.storage.index import decode_vectors


def cosines(ctx: Context, pairs: Sequence[tuple[str, str]], patience: float = 10.0) -> list[float]:
    """One for each pair of short texts; all 0 when the model is not at hand. It is never downloaded for this."""
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    try:
        if texts and ctx.embeddings.is_downloaded:
            vectors = dict(zip(texts, decode_vectors(ctx.embeddings.model(patience).encode(texts)), strict=True))
            return [float(vectors[first] @ vectors[second]) for first, second in pairs]
    except ModelError:
        pass
    return [0.0] * len(pairs)
