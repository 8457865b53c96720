"""The entity graph. Every edge hangs on a memory, and counts only while that memory is active."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from remembrancer.records.base import digest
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


# What suggests that a name is a person's. "stated" is enough alone: "my sister Priya", "Dr Okoro". The others are
# "subject" ("Priya is away"), "likely" ("my sister is Priya", but also "my sister is French"), "named" (any other name)
# and "doubtful" (perhaps no name at all: "Dinner with Priya").
Basis = Literal["stated", "subject", "likely", "named", "doubtful"]


@dataclass(frozen=True, kw_only=True)
class Naming(MemoryPart):
    """A memory speaks of someone by name, by their role in a life, or by both."""

    table = "namings"
    computed = ("wording",)
    bookkeeping = ("memory_at", "unlinked")

    # As written, as a key, and the key of its short form. All are "" for "my sister" alone.
    name: str
    entity: str
    short: str
    role: str
    # The short name of the one whose sister they are, or "" for the user.
    owner: str
    basis: Basis
    # The time that its memory is about, so that an index gives someone's latest.
    memory_at: datetime
    # The short name or roles that the user has said do not mean this person.
    unlinked: tuple[str, ...] = ()

    @property
    def wording(self) -> str:
        """Shared by the namings that speak of someone in the same way. In one namespace, they mean one person."""
        return digest(self.name, self.role, self.owner, self.basis)


@dataclass(frozen=True)
class Edge:
    subject: str
    predicate: str
    object: str
    memories: int
