"""A part of the entity graph that is small enough to draw."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.memory.graph import people
from remembrancer.recall.people import Identity, look_up
from remembrancer.records.filters import Filter
from remembrancer.records.graph import Edge
from remembrancer.records.items import Memory
from remembrancer.storage.queries import graph_queries, people_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.entities import entity_key
from remembrancer.text.people import short_name

MEMORIES_READ = 300
_MOST_NAMES = 1_000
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
        meant = people.called(tx, wanted, focus, MEMORIES_READ) if focus else []
        ids = (
            _naming(tx, wanted, focus, meant, "", MEMORIES_READ)
            if focus
            else graph_queries.latest_ids(tx, wanted, MEMORIES_READ)
        )
        mentions, triples = graph_queries.mentions_in(tx, ids), graph_queries.triples_in(tx, ids)
        # Someone who goes by several names is drawn once, under the fullest.
        commonest = Counter(name for _, _, name in sorted(mentions)).most_common(_MOST_NAMES)
        shorts = people_queries.with_several_names(tx, {short_name(name) for name, _ in commonest})
        persons = look_up(tx, wanted, shorts, (), most=0)
        fullest = {entity_key(row.name): each.name for each in persons if not each.has_namesake for row in each.rows}
        if len(meant) == 1:
            focus = entity_key(meant[0].name)
            mentions += [(memory_id, focus, meant[0].name) for memory_id in set(meant[0].memory_ids) & set(ids)]
    keys = {key: entity_key(name) for key, name in fullest.items()}
    mentions = list(
        {
            (at, keys.get(key, key)): (at, keys.get(key, key), fullest.get(key, name)) for at, key, name in mentions
        }.values()
    )
    triples = [(keys.get(subject, subject), verb, keys.get(target, target)) for subject, verb, target in triples]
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
    wanted, key = ctx.caller.confine(wanted), entity_key(entity[:200])
    with ctx.read() as tx:
        ids = _naming(tx, wanted, key, people.called(tx, wanted, key, most=None), after_id, limit)
        return sorted(tx[Memory].get_many(ids).values(), key=lambda memory: memory.id)


def _naming(tx: Transaction, wanted: Filter, key: str, meant: list[Identity], after_id: str, limit: int) -> list[str]:
    """With the memories that speak of a person by another of their names, or by their role."""
    linked = {memory_id for each in meant for memory_id in each.memory_ids if memory_id > after_id}
    return sorted(linked.union(graph_queries.naming(tx, wanted, key, after_id, limit)))[:limit]
