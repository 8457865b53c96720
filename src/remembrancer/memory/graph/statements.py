"""Reads from a short memory whom it speaks of and which days it looks ahead to. It needs no model."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar
from zoneinfo import ZoneInfo

from remembrancer.records.base import digest
from remembrancer.records.filters import Filter
from remembrancer.records.graph import Naming
from remembrancer.records.items import Memory, Revision
from remembrancer.records.occasions import Occasion
from remembrancer.storage.index.search import Search
from remembrancer.storage.queries import people_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import people
from remembrancer.text.dates.coming import coming_days
from remembrancer.text.indexing.terms import query_terms
from remembrancer.text.quoting import unquote

# Anything longer is a document, whose "my sister" and "tomorrow" need not be the user's.
LONGEST_STATEMENT = 600
_EARLIER_MEMORIES = 100

Part = TypeVar("Part", Naming, Occasion)


def is_statement(characters: int, source: str | None) -> bool:
    return characters <= LONGEST_STATEMENT and source != "git"


def read(tx: Transaction, memories: Sequence[Memory]) -> None:
    """Make their namings and occasions agree with their text. Doing it again changes nothing."""
    tx, ids = tx.for_run(None), [each.id for each in memories]
    stating = [each for each in memories if is_statement(len(each.content), each.source)]
    zone = ZoneInfo(tx.timezone() or tx.usual_zone)
    _keep_only(tx, Occasion, ids, [found for each in stating for found in _occasions(tx, each, zone)])
    namings = {each.id: _namings(tx, each) for each in stating}
    new_names = {(each.namespace, name) for each in stating for name in _new_chinese_names(tx, each, namings[each.id])}
    _keep_only(tx, Naming, ids, [found for each in namings.values() for found in each])
    for namespace, name in sorted(new_names):
        earlier = _holding(tx, namespace, name)
        _keep_only(
            tx, Naming, [each.id for each in earlier], [found for each in earlier for found in _namings(tx, each)]
        )


def confirmed_names(tx: Transaction, memory: Memory, namings: Sequence[Naming]) -> list[str]:
    """Those of the memory's names that some memory writes where only a name could stand."""
    known = people_queries.known_names(tx, memory.namespace, {each.short for each in namings if each.short})
    sure = {short for _, short, basis in known if basis in ("stated", "named")}
    return [each.name for each in namings if each.short in sure]


def _keep_only(tx: Transaction, kind: type[Part], memory_ids: list[str], wanted: list[Part]) -> None:
    stored = set(tx[kind].ids(memory_id=memory_ids))
    tx[kind].delete(*(stored - {each.id for each in wanted}))
    tx[kind].put(*(each for each in wanted if each.id not in stored))


def _occasions(tx: Transaction, memory: Memory, zone: ZoneInfo) -> list[Occasion]:
    return [
        Occasion(
            id=digest(memory.id, *each),
            memory_id=memory.id,
            first_day=each.first.isoformat(),
            last_day=each.last.isoformat(),
            is_sure=each.is_sure,
        )
        for each in coming_days(memory.content, _worded_at(tx, memory).astimezone(zone))
    ]


def _worded_at(tx: Transaction, memory: Memory) -> datetime:
    """The day from which its "tomorrow" counts."""
    if memory.occurred_at:
        return min(memory.occurred_at, memory.created_at)
    revisions = tx[Revision].find(memory_id=memory.id) if memory.updated_at > memory.created_at else []
    edits = (each.replaced_at for each in revisions if each.content != memory.content)
    return max([memory.restated_at or memory.created_at, *edits])


def _namings(tx: Transaction, memory: Memory) -> list[Naming]:
    words = unquote(memory.content).words
    known = people_queries.known_names(tx, memory.namespace, people.possible_shorts(words))
    found = []
    for each in people.spoken_of(words, {form for name, short, _ in known for form in (name, short)}):
        naming = Naming(
            id=digest(memory.id, *each),
            memory_id=memory.id,
            entity=people.person_key(each.name),
            short=people.short_name(each.name),
            memory_at=memory.about_at,
            **each._asdict(),
        )
        found.append(naming)
    return [replace(each, unlinked=people_queries.unlinked(tx, memory.namespace, each)) for each in found]


def _new_chinese_names(tx: Transaction, memory: Memory, namings: list[Naming]) -> set[str]:
    """Earlier memories may hold these where nothing marked them as names."""
    shorts = {each.short for each in namings if people.possible_shorts(each.short)}
    return shorts - {short for _, short, _ in people_queries.known_names(tx, memory.namespace, shorts)}


def _holding(tx: Transaction, namespace: str, name: str) -> list[Memory]:
    search = Search(tx, Filter(namespaces=(namespace,)), ["memory"])
    passages = search.by_terms(dict.fromkeys(query_terms(name), 1.0), _EARLIER_MEMORIES)
    found = tx[Memory].find(id=[each.item_id for each in passages])
    return [each for each in found if name in each.content and is_statement(len(each.content), each.source)]
