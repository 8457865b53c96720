"""The entity graph. Every edge hangs on a memory, and counts only while that memory is active."""

from dataclasses import dataclass

from remembrancer.records.items import MemoryPart


@dataclass(frozen=True, kw_only=True)
class Mention(MemoryPart):
    """A memory names an entity. Two mentions in one memory are a co-occurrence."""

    table = "mentions"

    entity: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Relation(MemoryPart):
    """An asserted triple. Subject and object are entity keys."""

    table = "relations"

    subject: str
    predicate: str
    object: str


@dataclass(frozen=True, kw_only=True)
class Link(MemoryPart):
    """Two memories were recalled together, by these different queries (as short digests)."""

    table = "links"

    other_id: str
    queries: tuple[str, ...]
    strength: int


@dataclass(frozen=True)
class Edge:
    subject: str
    predicate: str
    object: str
    memories: int
