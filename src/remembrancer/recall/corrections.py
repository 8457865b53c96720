"""Puts a memory before the one that it outdates. `replaces` or the pair judge says which those are."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from remembrancer.recall.query import Query
from remembrancer.recall.ranking import Ranked
from remembrancer.records.filters import Filter
from remembrancer.records.forgetting import Citation
from remembrancer.records.items import Memory
from remembrancer.records.review import Proposal
from remembrancer.storage.conditions import matching
from remembrancer.storage.index.search import Search
from remembrancer.storage.rows import to_column
from remembrancer.storage.transaction import Transaction

_JUST_ABOVE = 0.001
_LONGEST_CHAIN = 50


def successors(tx: Transaction, replaced: list[Memory], wanted: Filter, since: datetime | None) -> dict[str, str]:
    """By id, the current version of each of these that still held after `since`, if the filter lets it through."""
    merged = _merged(tx, [each.id for each in replaced])
    ends = {
        each.id: each
        for each in replaced
        if each.id not in merged and not (since and each.valid_until and each.valid_until <= since)
    }
    for _ in range(_LONGEST_CHAIN):
        later = tx[Memory].get_many(each.superseded_by_id for each in ends.values() if each.superseded_by_id)
        if not later:
            break
        ends = {key: later.get(each.superseded_by_id or "", each) for key, each in ends.items()}
    current = set(tx[Memory].ids(matching(wanted), id=[each.id for each in ends.values()])) if ends else set()
    return {key: each.id for key, each in ends.items() if each.id in current}


def newest_versions(
    tx: Transaction, search: Search, ranked: Sequence[Ranked], replaced: dict[str, str]
) -> dict[str, Ranked]:
    """By id, the latest memory that outdates or replaces each of these, of those that the search may return."""
    found = {each.passage.item_id: each for each in ranked}
    later: dict[str, Ranked] = {}
    asked = list(found)
    for _ in range(_LONGEST_CHAIN):
        guesses = tx[Proposal].find(other_id=asked, kind="outdated", status="pending") if asked else []
        links = [(each.other_id, each.memory_id) for each in guesses]
        links += [(each, replaced[each]) for each in asked if each in replaced]
        asked = []
        for old, new in links:
            if new not in found and (passages := search.of_item(new, limit=1)):
                found[new] = ranked[0].beside(passages[0])
                asked.append(new)
            if (newer := found.get(new)) and _is_later(newer, later.get(old)):
                later[old] = newer

    def newest(each: Ranked) -> Ranked:
        for _ in range(_LONGEST_CHAIN):
            each = later.get(each.passage.item_id, each)
        return each

    return {key: latest for key, newer in later.items() if (latest := newest(newer)).passage.item_id != key}


def newer_first(ranked: list[Ranked], newest: dict[str, Ranked], query: Query) -> list[Ranked]:
    """Best first, with each update just above what it outdates, unless the query singles that one out."""
    lifted = {each.passage.item_id: each for each in ranked}
    for older in ranked:
        if newer := newest.get(older.passage.item_id):
            newer = lifted.setdefault(newer.passage.item_id, newer)
            margin = -_JUST_ABOVE if _singles_out(query, older, newer) else _JUST_ABOVE
            if (lift := older.log_odds + margin - newer.log_odds) > 0:
                newer.adjust("later", lift)
    return sorted(lifted.values(), key=lambda each: -each.log_odds)


def older_beside(ranked: list[Ranked], replaced: dict[str, str]) -> list[Ranked]:
    """Best first. If the current version bears on a question about the past, so does the one that it replaced."""
    log_odds = {each.passage.item_id: each.log_odds for each in ranked}
    for older in ranked:
        newer = replaced.get(older.passage.item_id, "")
        if newer in log_odds and (lift := log_odds[newer] - _JUST_ABOVE - older.log_odds) > 0:
            older.adjust("earlier", lift)
    return sorted(ranked, key=lambda each: -each.log_odds)


def behind_outdated(tx: Transaction, message_ids: list[str], wanted: Filter) -> dict[str, str]:
    """For the lines that a replaced or outdated memory came from, the memory that took its place."""
    cited = tx[Citation].find(message_id=message_ids) if message_ids else []
    if not (ids := [each.memory_id for each in cited]):
        return {}
    later = {
        each.other_id: each.memory_id for each in tx[Proposal].find(other_id=ids, kind="outdated", status="pending")
    }
    later |= {each.id: each.superseded_by_id for each in tx[Memory].find(id=ids) if each.superseded_by_id}
    for merged in _merged(tx, ids):
        later.pop(merged, None)
    standing = set(
        tx[Memory].ids(matching(replace(wanted, statuses=("active", "superseded"))), id=list(later.values()))
    )
    return {each.message_id: later[each.memory_id] for each in cited if later.get(each.memory_id) in standing}


def _merged(tx: Transaction, ids: list[str]) -> set[str]:
    """A memory that was merged into a repeat of itself is not outdated."""
    return {each.other_id for each in tx[Proposal].find(other_id=ids, kind=["repeat", "merge"], status="approved")}


def _is_later(one: Ranked, other: Ranked | None) -> bool:
    return other is None or (one.passage.about_at, one.passage.number) > (other.passage.about_at, other.passage.number)


def _singles_out(query: Query, older: Ranked, newer: Ranked) -> bool:
    """Whether it asks about a time before the update, or names a number or code that only the older has."""
    if query.periods and all(to_column(period.end) <= newer.passage.about_at for period in query.periods):
        return True
    return any(
        term in older.passage.terms.split() for term in set(query.identifiers) - set(newer.passage.terms.split())
    )
