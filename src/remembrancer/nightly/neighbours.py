"""The few stored memories that a new one could repeat or outdate. Finding them costs the same in any store."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from remembrancer.records.items import Memory
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.claims import Claim, Terms, claim_of, claim_terms
from remembrancer.text.dates import find_periods
from remembrancer.text.quoting import unquote

# Longer texts are documents, which say too many things to be compared as one claim.
LONGEST_COMPARED = 600
_TERMS = 6
_NEWEST_PER_TERM = 200
_NEIGHBOURS = 6

_claim_of = lru_cache(maxsize=4096)(claim_of)


@dataclass(frozen=True)
class Statement:
    memory: Memory
    speaker: str
    words: str

    @classmethod
    def of(cls, memory: Memory) -> Self:
        return cls(memory, *unquote(memory.content))

    @property
    def claim(self) -> Claim:
        return _claim_of(self.words)

    @cached_property
    def speaker_terms(self) -> Terms:
        return claim_terms(self.speaker)

    @cached_property
    def is_dated(self) -> bool:
        """Whether it tells of something that happened, or will, at one time."""
        return bool(find_periods(self.words, self.memory.about_at))


def stored_near(tx: Transaction, statement: Statement) -> list[Statement]:
    """Memories that share several of its rarer terms."""
    holders = _holders(tx, statement)
    own = tx[Memory].count(id=statement.memory.id)
    rarest = [term for term in holders if holders[term] > own][:_TERMS]
    return _sharing(tx, statement.memory, rarest, max(1, len(rarest) // 2))


def stored_around(tx: Transaction, statement: Statement) -> list[Statement]:
    """Memories that may hold nearly all of its terms, and so must hold two of the three rarest."""
    holders = _holders(tx, statement)
    rarest = [term for term in list(holders)[:3] if holders[term]]
    least = 2 if len(holders) > 1 else 1
    return _sharing(tx, statement.memory, rarest, least) if len(rarest) >= least else []


def _holders(tx: Transaction, statement: Statement) -> dict[str, int]:
    """Rarest first."""
    holders = night_queries.holders(tx, statement.memory.namespace, ["memory"], statement.claim.terms)
    return dict(sorted(holders.items(), key=lambda pair: pair[1]))


def _sharing(tx: Transaction, memory: Memory, rarest: list[str], least: int) -> list[Statement]:
    """In the same namespace and any state, save what is forgotten or hidden."""
    ids = night_queries.sharing(
        tx, memory.namespace, "memory", rarest, least, per_term=_NEWEST_PER_TERM, limit=_NEIGHBOURS + 1
    )
    found = tx[Memory].get_many(each for each in ids if each != memory.id).values()
    return [Statement.of(each) for each in found if len(each.content) <= LONGEST_COMPARED and each.in_sight]


def same_speaker(first: Statement, second: Statement) -> bool:
    """A saved memory has no speaker, and is taken to be about the owner or whoever it names."""
    if first.speaker and second.speaker:
        return first.speaker == second.speaker
    named, other = (first, second) if first.speaker else (second, first)
    return not named.speaker or other.claim.first_person or not other.claim.held.isdisjoint(named.speaker_terms)
