"""The entity graph: triples that callers assert, and the entities that consolidating finds."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import NotFound
from remembrancer.memory.drafts import Triple
from remembrancer.memory.graph import people, statements
from remembrancer.records.base import digest
from remembrancer.records.filters import Filter
from remembrancer.records.graph import Edge, Mention, Naming, Relation
from remembrancer.records.items import Memory, Word
from remembrancer.storage.conditions import equal, matching
from remembrancer.storage.queries import graph_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.entities import entity_key, find_entities
from remembrancer.text.quoting import unquote

# Co-occurrences grow with the square of this.
ENTITIES_FOUND_PER_MEMORY = 24
_BATCH = 100
_PATIENCE_SECONDS = 5.0


@dataclass(frozen=True)
class Consolidated:
    memories_with_entities: int
    entities: int
    new_edges: int


def assert_relations(tx: Transaction, memory: Memory, triples: Sequence[Triple]) -> None:
    """Record what a memory that was just saved says outright: its triples, their entities, its people and dates."""
    keyed = [(entity_key(subject), predicate.casefold(), entity_key(target)) for subject, predicate, target in triples]
    relations = [
        Relation(id=digest(memory.id, *key), memory_id=memory.id, subject=key[0], predicate=key[1], object=key[2])
        for key in keyed
    ]
    tx[Relation].put(*relations)
    names = [*memory.entities, *(name for subject, _, target in triples for name in (subject, target))]
    tx[Mention].put(*(_mention(memory, name) for name in names))
    statements.read(tx, [memory])


def refresh_mentions(tx: Transaction, memories: Sequence[Memory]) -> list[Mention]:
    """Make the memories' mentions agree with their text, and return them. Doing it again changes nothing."""
    ids = [memory.id for memory in memories]
    statements.read(tx, memories)
    namings = defaultdict(list)
    for naming in tx[Naming].find(memory_id=ids):
        namings[naming.memory_id].append(naming)
    private_words: dict[str, list[str]] = defaultdict(list)
    for word in tx[Word].find(namespace=list({memory.namespace for memory in memories}), status="active"):
        private_words[word.namespace] += word.names
    asserted = {
        (each.memory_id, end) for each in tx[Relation].find(memory_id=ids) for end in (each.subject, each.object)
    }
    stored = {mention.id: mention for mention in tx[Mention].find(memory_id=ids)}

    wanted = {key: mention for key, mention in stored.items() if (mention.memory_id, mention.entity) in asserted}
    for memory in memories:
        # A learned memory's quotation marks would make a name of a whole short sentence.
        speaker, words = unquote(memory.content)
        known = [*private_words[memory.namespace], *statements.confirmed_names(tx, memory, namings[memory.id])]
        found = find_entities(words, known, memory.topic)[:ENTITIES_FOUND_PER_MEMORY]
        found += [speaker] if speaker else []
        wanted |= {mention.id: mention for mention in (_mention(memory, name) for name in (*found, *memory.entities))}
    tx[Mention].delete(*(stored.keys() - wanted.keys()))
    tx[Mention].put(*(mention for key, mention in wanted.items() if key not in stored))
    return list(wanted.values())


def consolidate(ctx: Context, progress: Progress = no_progress) -> Consolidated:
    ctx.caller.require_write()
    ctx.catch_up(ctx, time.monotonic() + _PATIENCE_SECONDS)
    everything = ctx.caller.confine(Filter(with_agents=True))
    with ctx.read() as tx:
        ids = tx[Memory].ids(matching(everything))
        edges_before = graph_queries.edge_count(tx, everything)
    named = 0
    for start in range(0, len(ids), _BATCH):
        with ctx.write() as tx:
            memories = tx[Memory].select(equal(id=ids[start : start + _BATCH]))
            named += len({mention.memory_id for mention in refresh_mentions(tx, memories)})
        progress(min(start + _BATCH, len(ids)), len(ids))
    with ctx.read() as tx:
        new_edges = max(graph_queries.edge_count(tx, everything) - edges_before, 0)
        return Consolidated(named, graph_queries.entity_count(tx, everything), new_edges)


def neighbours(ctx: Context, name: str, wanted: Filter, limit: int = 50) -> list[Edge]:
    """An entity's asserted relations, then what is named beside it, with names as they were written."""
    wanted = ctx.caller.confine(wanted)
    with ctx.read() as tx:
        persons = people.called(tx, wanted, name[:200])
        keys = sorted({entity_key(name[:200]), *(entity_key(row.name) for each in persons for row in each.rows)} - {""})
        edges = graph_queries.asserted(tx, wanted, keys, limit)
        edges += graph_queries.co_occurring(tx, wanted, keys, limit, sample=100_000)
        names = graph_queries.names(
            tx, wanted, [*keys, *(end for edge in edges for end in (edge.subject, edge.object))]
        )
    if not persons and names.keys().isdisjoint(keys):
        raise NotFound(f"No memory names the entity {name[:200]!r}. `remembrancer consolidate` finds new entities.")
    return [Edge(names[edge.subject], edge.predicate, names[edge.object], edge.memories) for edge in edges]


def _mention(memory: Memory, name: str) -> Mention:
    key = entity_key(name)
    return Mention(id=digest(memory.id, key), memory_id=memory.id, entity=key, name=name)
