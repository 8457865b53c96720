"""Queries for forgetting, erasing and moving to another time zone."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from remembrancer.records.forgetting import RecentErasure
from remembrancer.records.items import Memory, Searchable
from remembrancer.records.turns import Turn
from remembrancer.storage.conditions import equal, where
from remembrancer.storage.index.indexer import SEARCHABLE
from remembrancer.storage.index.passages import named_period
from remembrancer.storage.rows import to_column
from remembrancer.storage.transaction import Transaction

FORGOTTEN = where("forgotten = 1")
# What `days_zone` holds for a user of a format 1 store, until their records are brought up to date.
NOT_UPGRADED = ""
_BATCH = 200


def forgotten_terms(tx: Transaction, namespace: str) -> list[tuple[str, str]]:
    """For each passage of a forgotten item: the item's id, and the passage's index terms."""
    ids = [each for kind in SEARCHABLE.values() for each in tx[kind].ids(FORGOTTEN, namespace=namespace)]
    sql = "SELECT item_id, terms FROM passages WHERE user_id = ? AND item_id = ANY(?) ORDER BY item_id"
    return [(item_id, terms) for item_id, terms in tx.connection.execute(sql, [tx.user, ids])] if ids else []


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
