"""How well items fit a coding prompt.

In a store about code, every coding prompt is close to something, so the ranker's confidence says little. What counts
here is whether an item is closer than the prompt's likeness to routine requests explains.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from remembrancer.context import Context
from remembrancer.embeddings import Embedded
from remembrancer.errors import ModelError
from remembrancer.models.embedding.calibration import Scale, Vectors
from remembrancer.models.judging.judges import Judges
from remembrancer.recall.candidates import Candidates, gather
from remembrancer.recall.ranking import Ranked, rank
from remembrancer.recall.retrieval import Hit, Retrieval, open_retrieval
from remembrancer.recall.signals import Signals, Values, measure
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
# Likewise for decisions, which the bearing judge reads too.
_MEANING, _OWN_WORDS, _SAME_SCRIPT, _ENOUGH_FOR_A_DECISION = 0.7, 0.5, 0.2, 1.27
# Without the model, in the ranker's log-odds: what is enough, and how many of them make one unit of fit.
_ENOUGH_BY_KEYWORDS, _LOG_ODDS_A_UNIT = 1.0, 10
_routine_vectors: WeakKeyDictionary[Scale, Vectors] = WeakKeyDictionary()
_Fits = Callable[[Candidates, Signals], Values]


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
    judges: Judges | None

    def best(self, kinds: Sequence[Kind], only: Condition, limit: int) -> list[Match]:
        """Those that best answer the prompt, whether or not they fit well enough."""
        return self._best_by(self._answering, kinds, only, limit)

    def touched(self, kinds: Sequence[Kind], only: Condition, limit: int) -> list[Match]:
        """As `best`, for decisions and rules. A prompt seldom asks about those, but asks for work that they govern."""
        return self._best_by(self._governing, kinds, only, limit)

    def _best_by(self, fits_of: _Fits, kinds: Sequence[Kind], only: Condition, limit: int) -> list[Match]:
        retrieval = self.retrieval
        if not (search := retrieval.search(kinds, only)):
            return []
        found = gather(search, retrieval.query, retrieval.embedded, {}, limit)
        if not found.passages:
            return []
        signals = measure(found)
        fits = fits_of(found, signals) if found.meaning else None
        rows = {passage.number: row for row, passage in enumerate(found.passages)}

        def fit(ranked: Ranked) -> float:
            if fits is None:
                return (ranked.log_odds - _ENOUGH_BY_KEYWORDS) / _LOG_ODDS_A_UNIT
            return float(fits[rows[ranked.passage.number]])

        best = sorted(rank(found, signals=signals), key=fit, reverse=True)[:limit]
        return [
            Match(hit, fit(each), float(signals["keywords"][rows[each.passage.number]]))
            for each, hit in zip(best, retrieval.hits(best), strict=True)
        ]

    def _answering(self, found: Candidates, signals: Signals) -> Values:
        rarest: Values = _shared_words(found).max(axis=0, initial=0)
        return signals["meaning"] + _RARE_WORD_BONUS * rarest - _ROUTINE_DISCOUNT * self.routineness - _ENOUGH

    def _governing(self, found: Candidates, signals: Signals) -> Values:
        embedded, meaning = self.retrieval.embedded, found.meaning
        if not (self.judges and embedded and embedded.reading and meaning):
            return self._answering(found, signals)
        judged = self.judges.bearing(embedded.reading, meaning.passages) * meaning.passages.any(axis=1)
        # A word that many decisions hold, such as the product's name, points to none of them.
        shared = _shared_words(found)
        own_words = np.log1p((shared / np.maximum((shared > 0).sum(axis=1, keepdims=True), 1)).sum(axis=0))
        fits: Values = _MEANING * signals["meaning"] + judged / meaning.scale.span + _OWN_WORDS * own_words
        return fits + _SAME_SCRIPT * signals["same script"] - _ENOUGH_FOR_A_DECISION


@contextmanager
def open_search(ctx: Context, text: str, wanted: Filter, deadline: float) -> Iterator[PromptSearch]:
    """Past the deadline, keywords decide alone."""
    with open_retrieval(ctx, text, wanted, None, max(deadline - time.monotonic(), 0)) as retrieval:
        routineness = _routineness(ctx, retrieval.embedded, deadline) if retrieval.embedded else 0
        yield PromptSearch(retrieval, routineness, ctx.embeddings.judges.loaded)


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


def _shared_words(found: Candidates) -> Values:
    """The rarity, up to 1, of each word of the prompt (the rows) in each passage that holds it (the columns)."""
    held = [set(each.terms.split()) for each in found.passages]
    rarest = math.log((found.statistics.passages + 20) / 1.5)
    rows = [[min(rarity / rarest, 1) * (term in each) for each in held] for term, rarity in found.rarity.items()]
    return np.reshape(rows, (len(rows), len(held)))
