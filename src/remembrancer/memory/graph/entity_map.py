"""A part of the entity graph that is small enough to draw."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.records.filters import Filter
from remembrancer.records.graph import Edge
from remembrancer.records.items import Memory
from remembrancer.storage.queries import graph_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.entities import entity_key

MEMORIES_READ = 300
_MOST_NODES = 36
_MOST_EDGES = 70


@dataclass(frozen=True)
class Node:
    key: str
    name: str
    # How many of the memories that were read name it.
    memories: int


@dataclass(frozen=True)
class EntityMap:
    nodes: list[Node]
    # Between the nodes' keys.
    edges: list[Edge]
    focus: Node | None
    # Whether there were more memories than it is drawn from.
    partial: bool


def draw(ctx: Context, wanted: Filter, entity: str | None = None) -> EntityMap:
    """What is named around one entity or, with none, in the latest memories."""
    wanted, focus = ctx.caller.confine(wanted), entity_key(entity[:200]) if entity else None
    with ctx.read() as tx:
        ids = _ids(tx, wanted, focus)
        mentions, triples = graph_queries.mentions_in(tx, ids), graph_queries.triples_in(tx, ids)
    if focus is not None and not ids:
        raise NotFound(f"No memory names {focus!r}. Check its spelling, or look for new entities first.")

    counts, names = Counter(sorted(key for _, key, _ in mentions)), {key: name for _, key, name in mentions}
    leaders = sorted(counts, key=lambda key: (key != focus, -counts[key]))[:_MOST_NODES]
    nodes = {key: Node(key, names[key], counts[key]) for key in leaders}
    named = defaultdict(list)
    for memory_id, key, _ in sorted(mention for mention in mentions if mention[1] in nodes):
        named[memory_id].append(key)

    asserted = Counter(triple for triple in sorted(triples) if triple[0] in nodes and triple[2] in nodes)
    related = {frozenset((subject, target)) for subject, _, target in asserted}
    pairs = Counter(pair for keys in named.values() for pair in combinations(keys, 2) if set(pair) not in related)
    edges = [Edge(subject, verb, target, count) for (subject, verb, target), count in asserted.most_common()]
    strongest = sorted(pairs, key=lambda pair: (focus not in pair, -pairs[pair]))
    edges += [Edge(one, graph_queries.CO_OCCURS, other, pairs[one, other]) for one, other in strongest]
    return EntityMap(list(nodes.values()), edges[:_MOST_EDGES], nodes.get(focus or ""), len(ids) == MEMORIES_READ)


def memories_naming(ctx: Context, wanted: Filter, entity: str, limit: int, after_id: str = "") -> list[Memory]:
    """In order of id, which lets even the commonest entity be paged without sorting."""
    with ctx.read() as tx:
        ids = graph_queries.naming(tx, ctx.caller.confine(wanted), entity_key(entity[:200]), after_id, limit)
        return sorted(tx[Memory].get_many(ids).values(), key=lambda memory: memory.id)


def _ids(tx: Transaction, wanted: Filter, focus: str | None) -> list[str]:
    if focus is None:
        return graph_queries.latest_ids(tx, wanted, MEMORIES_READ)
    return graph_queries.naming(tx, wanted, focus, "", MEMORIES_READ)
