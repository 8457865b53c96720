"""How well items fit a coding prompt.

In a store about code, every coding prompt is close to something, so the ranker's confidence says little. What counts
here is whether an item is closer than the prompt's likeness to routine requests explains.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from remembrancer.context import Context
from remembrancer.embeddings import Embedded
from remembrancer.errors import ModelError
from remembrancer.models.embedding.calibration import Scale, Vectors
from remembrancer.recall.candidates import Candidates, gather
from remembrancer.recall.ranking import Ranked, rank
from remembrancer.recall.retrieval import Hit, Retrieval, open_retrieval
from remembrancer.recall.signals import measure
from remembrancer.records.filters import Filter
from remembrancer.records.items import Kind, Searchable
from remembrancer.storage.conditions import Condition
from remembrancer.storage.index.indexer import decode_vectors

_ROUTINE_REQUESTS = [
    "Fix the bug in this function.",
    "Run the test suite and fix what fails.",
    "Refactor this code.",
    "Add a comment to this file.",
    "Commit the changes and push.",
    "The build fails with an error.",
    "Rename this method.",
    "Review the code in this repository.",
    "Update the documentation.",
    "Add a new option to the command.",
    "修改这段代码。",
    "Clean up this module.",
]
# Chosen on the tuning cases of `benchmarks/coding.py`.
_ROUTINE_DISCOUNT = 0.7
_RARE_WORD_BONUS = 0.2
_ENOUGH = 0.45
# Without the model, in the ranker's log-odds: what is enough, and how many of them make one unit of fit.
_ENOUGH_BY_KEYWORDS, _LOG_ODDS_A_UNIT = 1.0, 10
_routine_vectors: WeakKeyDictionary[Scale, Vectors] = WeakKeyDictionary()


class Match(NamedTuple):
    hit: Hit[Searchable]
    # How far it is past what is enough. An answer is about 1 closer to its question than an unrelated text.
    fit: float
    # How much of the prompt's wording it holds, from 0 to 1.
    keywords: float


@dataclass(frozen=True)
class PromptSearch:
    retrieval: Retrieval
    routineness: float

    def best(self, kinds: Sequence[Kind], only: Condition, limit: int) -> list[Match]:
        """Best first, whether or not they fit well enough."""
        retrieval = self.retrieval
        if not (search := retrieval.search(kinds, only)):
            return []
        found = gather(search, retrieval.query, retrieval.embedded, {}, limit)
        if not found.passages:
            return []
        signals = measure(found)
        rows = {passage.number: row for row, passage in enumerate(found.passages)}

        def fit(ranked: Ranked) -> float:
            if "meaning" not in signals:
                return (ranked.log_odds - _ENOUGH_BY_KEYWORDS) / _LOG_ODDS_A_UNIT
            closeness = float(signals["meaning"][rows[ranked.passage.number]])
            bonus = _RARE_WORD_BONUS * _rarest_shared(found, ranked.passage.terms)
            return closeness + bonus - _ROUTINE_DISCOUNT * self.routineness - _ENOUGH

        best = sorted(rank(found, signals=signals), key=fit, reverse=True)[:limit]
        return [
            Match(hit, fit(each), float(signals["keywords"][rows[each.passage.number]]))
            for each, hit in zip(best, retrieval.hits(best), strict=True)
        ]


@contextmanager
def open_search(ctx: Context, text: str, wanted: Filter, deadline: float) -> Iterator[PromptSearch]:
    """Past the deadline, keywords decide alone."""
    with open_retrieval(ctx, text, wanted, None, max(deadline - time.monotonic(), 0)) as retrieval:
        yield PromptSearch(retrieval, _routineness(ctx, retrieval.embedded, deadline) if retrieval.embedded else 0)


def _routineness(ctx: Context, embedded: Embedded, deadline: float) -> float:
    scale = embedded.model.scale
    if scale not in _routine_vectors:
        try:
            codes = ctx.embeddings.embed_texts(_ROUTINE_REQUESTS, max(deadline - time.monotonic(), 1))
        except ModelError:
            # As routine as can be, so that only the closest is offered.
            return 1
        _routine_vectors[scale] = decode_vectors(codes)
    return float(np.max(scale.closeness(_routine_vectors[scale] @ decode_vectors(embedded.code))))


def _rarest_shared(found: Candidates, terms: str) -> float:
    """1 for a word of the prompt that no other passage holds, and 0 for none in common."""
    held = set(terms.split())
    rarest = max((rarity for term, rarity in found.rarity.items() if term in held), default=0)
    return min(rarest / math.log((found.statistics.passages + 20) / 1.5), 1)
