"""The passages that are worth scoring for a query, with all that the signals need to know of them."""

import math
import re
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from remembrancer.embeddings import Embedded
from remembrancer.models.embedding.calibration import Scale, Vectors
from remembrancer.models.judging.judges import Intent
from remembrancer.recall.query import Query
from remembrancer.recall.related import Related
from remembrancer.storage.index.indexer import decode_vectors
from remembrancer.storage.index.search import Passage, Search, Statistics
from remembrancer.storage.rows import to_column
from remembrancer.text.indexing.terms import query_terms

# How many passages before and after count as a passage's context.
REACH = 2
_WIDTH = 32
# A line of talk says less, and leans more on the lines around it.
_WIDTH_OF_TALK = 80
_LEADERS = 8
_MOST_PERIODS = 3
# People often tell of a thing some days after it.
_TOLD_WITHIN = timedelta(days=7)
# A tiny store is scored as if it also held this many unrelated passages.
_IMAGINED_PASSAGES = 20
# A term that no text holds. It marks a passage that speaks of the query's person by another name.
_SAME_PERSON = "="
_SAME_PERSON_CLOSENESS = 1.2
_SHORTEST_HASH = 7
_HASH = re.compile(rf"(?=.*\d)(?=.*[a-f])[0-9a-f]{{{_SHORTEST_HASH},}}")


@dataclass(frozen=True)
class Meaning:
    scale: Scale
    query: Vectors
    # One row for each passage: zeros if it is not embedded yet.
    passages: Vectors


@dataclass(frozen=True)
class Candidates:
    query: Query
    passages: list[Passage]
    statistics: Statistics
    # The terms to match, each with how much it tells.
    rarity: dict[str, float]
    # The terms of other names that bear on the query, each with its closeness.
    related: dict[tuple[str, ...], float]
    meaning: Meaning | None
    intent: Intent | None


def gather(search: Search, query: Query, embedded: Embedded | None, related: Related, limit: int) -> Candidates:
    query = replace(query, terms=[stored for term in query.terms for stored in _as_stored(search, term)])
    statistics = search.statistics(query.terms)
    held = statistics.holders
    rarity = {term: _rarity(statistics, term) for term in query.terms if term in held or term not in query.date_terms}
    names = {
        terms: closeness for name, closeness in related.get("names", {}).items() if (terms := tuple(query_terms(name)))
    }
    code, width = embedded.code if embedded else None, max(limit + _LEADERS, _WIDTH)

    def matches(count: int) -> list[list[Passage]]:
        by_terms = search.by_terms({term: rarity[term] for term in rarity if term in held}, count, limit)
        return [by_terms] if code is None else [by_terms, search.by_vector(code, count, limit)]

    lists = matches(width)
    if width < _WIDTH_OF_TALK and any(passage.speaker is not None for each in lists for passage in each[:_LEADERS]):
        lists = matches(_WIDTH_OF_TALK)
    for period in query.periods[:_MOST_PERIODS]:
        lists.append(search.by_time(period.start, period.end + _TOLD_WITHIN, code, width))
    lists.append(search.beside([passage for each in lists for passage in each[:_LEADERS]], REACH))
    lists.append(search.by_terms({term: names[name] for name in names for term in name}, limit))
    lists.append(search.by_terms({term: 1 for each in related.get("people", ()) for term in each.known_as}, limit))
    lists.append(search.passages(related.get("passages", ())))
    passages = list({passage.number: passage for each in lists for passage in each}.values())
    if related.get("people") or related.get("days"):
        passages = [_as_meant(each, related) for each in passages]
        names[_SAME_PERSON,] = _SAME_PERSON_CLOSENESS
        # A role that no text spells as the query does is still held by that person's memories.
        unheld = {term: 1 for each in related.get("people", ()) for term in each.asked_as if term not in held}
        statistics = replace(statistics, holders=held | unheld)
    meaning = _meaning(search, embedded, passages) if embedded and passages else None
    return Candidates(query, passages, statistics, rarity, names, meaning, embedded.intent if embedded else None)


def _as_meant(passage: Passage, related: Related) -> Passage:
    """As if it used the query's words for a person, and dated from the day that it looks ahead to."""
    if days := related.get("days", {}).get(passage.item_id):
        start, end = map(to_column, days)
        passage = passage._replace(about_at=start, named_from=start, named_to=end)
    for person in related.get("people", ()):
        own = passage.terms.split()
        is_named = passage.kind != "memory" and person.known_as and set(person.known_as) <= set(own)
        lacking = [term for term in person.asked_as if term not in own]
        if lacking and (is_named or passage.item_id in person.memory_ids):
            passage = passage._replace(terms=" ".join([*own, *lacking, _SAME_PERSON]))
    return passage


def _as_stored(search: Search, term: str) -> list[str]:
    """A commit's hash is written at any length."""
    return (search.other_lengths(term, _SHORTEST_HASH) if _HASH.fullmatch(term) else []) or [term]


def _rarity(statistics: Statistics, term: str) -> float:
    return math.log((statistics.passages + _IMAGINED_PASSAGES) / (statistics.holders.get(term, 0) + 0.5))


def _meaning(search: Search, embedded: Embedded, passages: list[Passage]) -> Meaning | None:
    codes, nothing = search.codes([passage.number for passage in passages]), np.zeros_like(embedded.code)
    if not codes:
        return None
    rows = np.array([codes.get(passage.number, nothing) for passage in passages])
    return Meaning(embedded.model.scale, decode_vectors(embedded.code), decode_vectors(rows))
