"""Links between memories that different queries found together.

A link cannot feed on itself: it grows only from the ranking before its own boost, once for each distinct query,
up to a cap. A query gets nothing from the strength that it added, so asking twice gives the same hits.
"""

from collections.abc import Sequence
from itertools import combinations

from remembrancer.recall.query import Query
from remembrancer.recall.ranking import Ranked
from remembrancer.records.base import digest
from remembrancer.records.graph import Link
from remembrancer.records.items import Memory
from remembrancer.storage.transaction import Transaction

LINKED_HITS = 3
FULL_STRENGTH = 5
_WEIGHT = 0.1


def boost(tx: Transaction, query: Query, ranked: Sequence[Ranked]) -> None:
    """Lift what is linked to the best hit a little, and never past it."""
    if len(ranked) < 2:
        return
    leader, key = ranked[0], _key(query)
    leader_id = leader.passage.item_id
    strengths = {
        link.other_id if link.memory_id == leader_id else link.memory_id: len(set(link.queries) - {key}) / FULL_STRENGTH
        for link in tx[Link].find(memory_id=leader_id) + tx[Link].find(other_id=leader_id)
    }
    for each in ranked[1:]:
        if strength := strengths.get(each.passage.item_id):
            each.adjust("links", min(_WEIGHT * strength, (leader.log_odds - each.log_odds) / 2))


def strengthen(tx: Transaction, query: Query, memory_ids: Sequence[str]) -> None:
    if len(memory_ids) < 2:
        return
    present = tx[Memory].ids(id=list(memory_ids[:LINKED_HITS]))
    pairs = {digest(*pair): pair for pair in combinations(sorted(present), 2)}
    known, key = tx[Link].get_many(pairs), _key(query)
    grown = []
    for link_id, (first, second) in pairs.items():
        queries = known[link_id].queries if link_id in known else ()
        if key not in queries and len(queries) < FULL_STRENGTH:
            queries += (key,)
            grown.append(Link(id=link_id, memory_id=first, other_id=second, queries=queries, strength=len(queries)))
    tx[Link].put(*grown)


def _key(query: Query) -> str:
    # Too short to tell anyone what was asked.
    return digest(*sorted(query.terms))[:4]
