"""Queries for forgetting, erasing and moving to another time zone."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import reduce
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from remembrancer.records.forgetting import Fingerprint, RecentErasure
from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.records.turns import Turn
from remembrancer.storage.conditions import equal, where
from remembrancer.storage.engine import Code, Partition
from remembrancer.storage.index.indexer import SEARCHABLE
from remembrancer.storage.index.passages import named_period
from remembrancer.storage.rows import to_column
from remembrancer.storage.transaction import Transaction

FORGOTTEN = where("forgotten = 1")
# What `days_zone` holds for a user of a format 1 store, until their records are brought up to date.
NOT_UPGRADED = ""
_BATCH = 200
_MOST_TERMS = 8
_POSTINGS_PER_TERM = 5_000


class Place(NamedTuple):
    passage: int
    item_id: str
    start: int
    stop: int


def fingerprints_since(tx: Transaction, namespace: str, moment: datetime) -> list[Fingerprint]:
    return tx[Fingerprint].select(where("created_at > ?", moment) & equal(namespace=namespace))


def holding_all(tx: Transaction, namespace: str, wanted: Iterable[Sequence[str]]) -> list[str]:
    """Ids of the items, in any state, with a passage that holds all the terms of one of these lists."""
    numbers: set[int] = set()
    partitions = _partitions(tx, namespace)
    for terms in {
        tuple(sorted(set(each), key=lambda term: (-len(term), term))[:_MOST_TERMS]) for each in wanted if each
    }:
        for partition in partitions:
            postings = tx.connection.text.postings(partition.number, list(terms), None)
            numbers.update(reduce(np.intersect1d, postings).tolist())
    return list(dict.fromkeys(each.item_id for each in _places(tx, numbers)))


def near(
    tx: Transaction, namespace: str, wanted: Sequence[Sequence[str]], codes: Sequence[Code], count: int
) -> list[Place]:
    """Of each kind and in any state, the `count` passages nearest to each vector and to each list of terms."""
    numbers: set[int] = set()
    for partition in _partitions(tx, namespace):
        for code in codes:
            numbers.update(tx.connection.vectors.nearest([partition], code, count, None))
        for terms in filter(None, wanted):
            postings = tx.connection.text.postings(partition.number, sorted(set(terms)), _POSTINGS_PER_TERM)
            rarity = [np.log1p(partition.passages / max(len(each), 1)) for each in postings]
            found, inverse = np.unique(np.concatenate(postings), return_inverse=True)
            gains = np.bincount(inverse, np.repeat(rarity, [len(each) for each in postings]), len(found))
            numbers.update(found[np.lexsort((-found, -gains))][:count].tolist())
    return _places(tx, numbers)


def _partitions(tx: Transaction, namespace: str) -> list[Partition]:
    return [each for each in tx.index.partitions() if each.namespace == namespace]


def _places(tx: Transaction, numbers: set[int]) -> list[Place]:
    # Without the order, SQLite prefers to read all of the user's rows from a covering index.
    sql = "SELECT number, item_id, start, stop FROM passages WHERE user_id = ? AND number = ANY(?) ORDER BY number"
    rows = tx.connection.execute(sql, [tx.user, sorted(numbers)]) if numbers else []
    return list(map(Place._make, rows))


def projects_only_in(tx: Transaction, namespace: str) -> set[str]:
    """In lower case."""
    named = where("project <> ''")
    places = {row for each in (Memory, Message) for row in tx[each].values("DISTINCT namespace, project", named)}
    elsewhere = {project.casefold() for name, project in places if name != namespace}
    return {project.casefold() for _, project in places} - elsewhere


def ids_with_dates(tx: Transaction) -> list[str]:
    return tx[Memory].ids(where("occurred_on IS NOT NULL"))


def turns_giving(tx: Transaction, namespace: str, item_id: str) -> list[str]:
    return tx[Turn].ids(where("given LIKE ?", f'%"{item_id}"%') & equal(namespace=namespace))


def days_zone(tx: Transaction) -> str | None:
    rows = tx.connection.execute("SELECT days_zone FROM users WHERE user_id = ?", [tx.user])
    return rows[0][0] if rows else None


def set_days_zone(tx: Transaction, zone: ZoneInfo) -> None:
    tx.connection.execute("UPDATE users SET days_zone = ? WHERE user_id = ?", [zone.key, tx.user])


def rename_periods(tx: Transaction, zone: ZoneInfo) -> None:
    """Work out again which days the passages name. Their terms and vectors stay as they are."""
    sql = "SELECT item_id, number, start, stop FROM passages WHERE user_id = ? AND named_from IS NOT NULL"
    rows = tx.connection.execute(sql, [tx.user])
    for at in range(0, len(rows), _BATCH):
        batch = rows[at : at + _BATCH]
        items = {item.id: item for item in searchable(tx, [row[0] for row in batch])}
        tx.connection.execute_many(
            "UPDATE passages SET named_from = ?, named_to = ? WHERE user_id = ? AND number = ?",
            [
                (*named_period(items[item_id], items[item_id].content[start:stop], zone), tx.user, number)
                for item_id, number, start, stop in batch
                if item_id in items
            ],
        )


def searchable(tx: Transaction, ids: list[str]) -> Iterator[Searchable]:
    for kind in SEARCHABLE.values() if ids else ():
        yield from tx[kind].find(id=ids)


def users_to_settle(tx: Transaction, erased_before: datetime) -> list[str]:
    """Across users: those whose time zone has moved, who await an upgrade, or whose fingerprints have run out."""
    sql = f"""SELECT user_id FROM users WHERE days_zone <> coalesce(timezone, ?)
              UNION SELECT user_id FROM {RecentErasure.table} WHERE created_at <= ?"""
    return [user for (user,) in tx.connection.execute(sql, [tx.usual_zone, to_column(erased_before)])]
