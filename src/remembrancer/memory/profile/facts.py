"""A memory as the profile shows it: its words, its date and where it came from."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, tzinfo

from remembrancer.records.items import Memory, Type
from remembrancer.storage.queries import profile_queries
from remembrancer.storage.transaction import Transaction

_LONGEST_CHAIN = 50


@dataclass(frozen=True)
class Source:
    # Whether it was learned from a conversation, and not saved on purpose.
    learned: bool
    # What saved it, such as "mcp", "cli" or the product that it was imported from.
    through: str | None
    recorded_on: date
    message_ids: tuple[str, ...]


@dataclass(frozen=True)
class Fact:
    id: str
    content: str
    type: Type
    # The day that it is about.
    date: date
    source: Source


def fact_of(memory: Memory, zone: tzinfo | None) -> Fact:
    source = Source(memory.derived, memory.source, memory.created_at.astimezone(zone).date(), memory.source_message_ids)
    return Fact(memory.id, memory.content, memory.type, memory.about_at.astimezone(zone).date(), source)


def stand_ins(tx: Transaction, ids: Collection[str]) -> dict[str, str]:
    """For each of these that seems outdated or repeated, the current memory that now speaks for it."""
    later: dict[str, str] = {}
    asked = set(ids)
    for _ in range(_LONGEST_CHAIN):
        found = dict(profile_queries.successors(tx, asked))
        later |= found
        if not (asked := set(found.values()) - later.keys() - asked):
            break

    def last(memory_id: str) -> str:
        path = [memory_id]
        while path[-1] in later and later[path[-1]] not in path:
            path.append(later[path[-1]])
        # Guesses can run in a circle. All of its members then agree on one.
        return min(path[path.index(later[path[-1]]) :]) if path[-1] in later else path[-1]

    return {memory_id: end for memory_id in ids if (end := last(memory_id)) != memory_id}
