"""The pair judge for texts that are compared many times, or that are no longer there."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

import numpy as np

from remembrancer.models.encoder.encoder import Encoded
from remembrancer.models.judging.judges import Judges

# The pair judge only asks which tokens are equal. Their remainders answer that, and spell no text.
_TOKEN_CLASSES = 16_381


class Reader:
    """Encodes each text once. It holds 3 kB a token, so it is for one job."""

    def __init__(self, judges: Judges) -> None:
        self.judges = judges
        self._known: dict[str, Encoded] = {}

    def read(self, texts: Iterable[str]) -> list[Encoded]:
        texts = list(texts)
        fresh = sorted(set(texts) - self._known.keys(), key=lambda text: (len(text), text))
        for text, each in zip(fresh, self.judges.read(fresh), strict=True):
            self._known[text] = each._replace(ids=[token % _TOKEN_CLASSES for token in each.ids])
        return [self._known[text] for text in texts]


def pack(reading: Encoded) -> dict[str, Any]:
    return {"ids": reading.ids, "vector": pack_numbers(reading.vector), "states": pack_numbers(reading.states)}


def unpack(packed: dict[str, Any]) -> Encoded:
    states = unpack_numbers(packed["states"]).reshape(len(packed["ids"]), -1)
    return Encoded(packed["ids"], [], unpack_numbers(packed["vector"]), states)


def pack_numbers(numbers: np.ndarray) -> str:
    return b64encode(numbers.astype("<f2").tobytes()).decode()


def unpack_numbers(packed: str) -> np.ndarray:
    return np.frombuffer(b64decode(packed), "<f2").astype(np.float32)
