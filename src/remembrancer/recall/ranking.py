"""Scores candidate passages. Each signal adds to the log-odds that a passage is relevant."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from remembrancer.recall.query import Query
from remembrancer.storage.engine import Code
from remembrancer.storage.index import decode_vectors
from remembrancer.storage.search import Passage, Search, Statistics
from remembrancer.text.terms import query_terms


@dataclass
class Ranked:
    passage: Passage
    signals: dict[str, float]
    vector: NDArray[np.float32] | None

    @property
    def total(self) -> float:
        return sum(self.signals.values())

    @property
    def relevance(self) -> float:
        return 1 / (1 + math.exp(-self.total))


def rank(search: Search, query: Query, code: Code | None, related: dict[str, float], limit: int) -> list[Ranked]:
    """Each item's best passage, best first."""
    related_terms = {entity: query_terms(entity) for entity in related}
    statistics = search.statistics([*query.terms, *(term for each in related_terms.values() for term in each)])
    rarity = {term: _rarity(statistics, term) for term in query.terms}
    wide = max(2 * limit, 40)
    found = search.by_terms({term: rarity[term] for term in query.terms if term in statistics.holders}, wide)
    found += search.by_vector(code, wide) if code is not None else []
    found += search.by_terms({term: related[name] for name in related for term in related_terms[name]}, limit)
    passages = {passage.number: passage for passage in found}
    codes = search.codes(list(passages)) if code is not None else {}
    direction = decode_vectors(code) if code is not None else None

    ranked = []
    for passage in passages.values():
        vector = decode_vectors(codes[passage.number]) if passage.number in codes else None
        counts = Counter(passage.terms)
        signals = {"keywords": 0.3 * _bm25(counts, rarity, statistics)}
        if vector is not None and direction is not None:
            signals["meaning"] = 35 * (float(vector @ direction) - 0.835)
        else:
            signals["coverage"] = 5 * sum(rarity[t] for t in rarity if t in counts) / (sum(rarity.values()) or 1) - 2.5
        if query.periods:
            signals["date"] = 2.5 * _nearness(passage.about_at, query)
        if named := [related[name] for name, parts in related_terms.items() if parts and counts.keys() >= set(parts)]:
            signals["graph"] = 2.5 * max(named)
        if passage.speaker and set(query_terms(passage.speaker)) & set(query.terms):
            signals["speaker"] = 1.5
        if passage.derived:
            signals["derived"] = -0.5
        ranked.append(Ranked(passage, signals, vector))

    best: dict[str, Ranked] = {}
    for each in sorted(ranked, key=lambda each: (-each.total, -each.passage.number)):
        best.setdefault(each.passage.item_id, each)
    return list(best.values())


def later_first(ranked: list[Ranked], query: Query, as_of: datetime | None) -> list[Ranked]:
    """Of two hits that say nearly the same, lift the later above the other, unless the query singles that one out."""

    def when(each: Ranked) -> datetime:
        restated = each.passage.restated_at
        counts = restated is not None and (as_of is None or restated <= as_of)
        return max(each.passage.about_at, restated) if counts and restated else each.passage.about_at

    def outdates(later: Ranked, earlier: Ranked) -> bool:
        old, new = set(earlier.passage.terms), set(later.passage.terms)
        if (later.passage.derived and not earlier.passage.derived) or (old - new) & set(query.terms):
            return False
        if later.vector is not None and earlier.vector is not None and later.vector @ earlier.vector >= 0.9:
            return True
        return len(old & new) >= 0.5 * min(len(old), len(new)) > 0

    leaders = sorted(ranked[:8], key=when)
    for at, later in enumerate(leaders if not query.periods else []):
        outdated = [each.total for each in leaders[:at] if when(each) < when(later) and outdates(later, each)]
        if outdated and max(outdated) >= later.total:
            later.signals["later"] = max(outdated) - later.total + 0.01
    return sorted(ranked, key=lambda each: -each.total)


def _rarity(statistics: Statistics, term: str) -> float:
    holders = statistics.holders.get(term, 0)
    return math.log(1 + (statistics.passages - holders + 0.5) / (holders + 0.5))


def _bm25(counts: Counter[str], rarity: dict[str, float], statistics: Statistics) -> float:
    length = counts.total() * statistics.passages / max(statistics.terms, 1)
    return sum(rarity[t] * counts[t] * 2.2 / (counts[t] + 0.6 + 0.6 * length) for t in rarity if t in counts)


def _nearness(moment: datetime, query: Query) -> float:
    gaps = [max(period.start - moment, moment - period.end).total_seconds() / 86_400 for period in query.periods]
    return math.exp(-max(min(gaps), 0) / 7)
