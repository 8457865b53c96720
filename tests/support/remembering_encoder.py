"""The real encoder, spared from working out the same batch twice, as it would for a test on both engines."""

from functools import lru_cache

import numpy as np

from remembrancer.models.encoder.encoder import Encoder

_SHORT_TOKENS = 64


class RememberingEncoder(Encoder):
    def __init__(self, folder):
        # A token's states take 3 kB, so few long batches are kept.
        self._short, self._long = (lru_cache(size)(self._work_out) for size in (2_048, 128))
        super().__init__(folder)

    def _run(self, ids, mask):
        remembered = self._short if ids.size <= _SHORT_TOKENS else self._long
        return [each.copy() for each in remembered(ids.tobytes(), mask.tobytes(), ids.shape)]

    def _work_out(self, ids, mask, shape):
        return super()._run(np.frombuffer(ids, np.int64).reshape(shape), np.frombuffer(mask, np.bool_).reshape(shape))
