"""Queries on recent turns."""

from typing import Any

from remembrancer.records.turns import Turn
from remembrancer.storage.conditions import Condition, equal, where
from remembrancer.storage.transaction import Transaction


def newest(tx: Transaction, limit: int, **columns: Any) -> list[Turn]:
    return tx[Turn].select(equal(**columns), order="created_at DESC", limit=limit)


def last(tx: Transaction, **columns: Any) -> Turn | None:
    return next(iter(newest(tx, 1, **columns)), None)


def keep_newest(tx: Transaction, count: int) -> None:
    for (cutoff,) in tx[Turn].values("created_at", Condition(), f"ORDER BY created_at DESC LIMIT 1 OFFSET {count:d}"):
        tx[Turn].delete(*tx[Turn].ids(where("created_at <= ?", cutoff)))
