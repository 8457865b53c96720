"""Running a network on this machine, in batches of like length and within bounded memory."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from remembrancer.errors import ModelError

T = TypeVar("T")

TEXTS_AT_ONCE = 1024  # How many are tokenised and sorted together.
_BATCH_TOKENS = 512  # Larger batches take more memory and are no faster.


class Batcher:
    def __init__(self) -> None:
        # Two runs at a time bound the memory, yet let a query pass a backlog. Only one may be over the budget.
        self._runs = threading.Semaphore(2)
        self._oversized = threading.Lock()

    def run(
        self, rows: Sequence[list[int]], network: Callable[[NDArray[np.int64], NDArray[np.bool_]], T]
    ) -> Iterator[tuple[list[int], T]]:
        """For each batch, the places of its rows, and what the network makes of their right-padded ids and mask."""
        for places in _batches([len(row) for row in rows]):
            lengths = np.array([len(rows[place]) for place in places])
            mask = np.arange(lengths.max()) < lengths[:, None]
            ids = np.zeros(mask.shape, np.int64)
            ids[mask] = np.concatenate([rows[place] for place in places])
            with self._oversized if ids.size > _BATCH_TOKENS else nullcontext(), self._runs:
                result = network(ids, mask)
            yield places, result


@contextmanager
def as_model_error() -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"The embedding model failed: {error}. Run `remembrancer doctor`.") from error


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Indexes, grouped so that little is padding and a padded batch stays within the token budget."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
