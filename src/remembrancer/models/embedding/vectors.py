"""What every embedder does to the text that goes in and the vectors that come out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Several times a passage's length. Only a very long query is cut.
MAX_CHARACTERS = 4000


def readable(text: str) -> str:
    """Cut to a bounded length, and replace the lone surrogates that UTF-8 cannot hold."""
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()


def unit_length(vectors: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("a vector is zero or not finite")
    return np.asarray(vectors / lengths, np.float32)
