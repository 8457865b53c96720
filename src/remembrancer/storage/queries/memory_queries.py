"""Lists and counts of memories."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Revision
from remembrancer.storage.conditions import Condition, matching, where
from remembrancer.storage.rows import to_column, to_time
from remembrancer.storage.transaction import Transaction

Order = Literal["recency", "importance"]
Place = tuple[float | int | str, ...]

_SORT_COLUMNS: dict[Order, tuple[str, ...]] = {
    "recency": ("about_at", "id"),
    "importance": ("importance", "about_at", "id"),
}


@dataclass(frozen=True)
class Namespace:
    name: str
    created_at: datetime
    count: int


class Group(NamedTuple):
    type: str
    memory_type: str
    project: str
    scope: str
    domain: str
    was_recalled: bool
    # How many of the given moments came before they were saved.
    saved_after: int
    memories: int


def pins(tx: Transaction, wanted: Filter) -> list[Memory]:
    condition = matching(wanted) & where("pin_priority IS NOT NULL")
    return tx[Memory].select(condition, order="pin_priority, importance DESC, updated_at DESC, id")


def unpinned(tx: Transaction, wanted: Filter, limit: int, offset: int) -> list[Memory]:
    condition = matching(wanted) & where("pin_priority IS NULL")
    return tx[Memory].select(condition, order="importance DESC, updated_at DESC, id DESC", limit=limit, offset=offset)


def leading_on_topic(tx: Transaction, memory: Memory, least_need: float, limit: int) -> list[Memory]:
    """The most needed current memories of this one's place and topic."""
    place = Filter(namespaces=(memory.namespace,), projects=(memory.project,))
    # Without `need > 0` the partial index would not apply.
    leading = where("need > 0 AND topic = ? AND need >= ?", memory.topic, least_need)
    return tx[Memory].select(matching(place) & leading, order="need DESC", limit=limit)


def last_edit(tx: Transaction) -> datetime | None:
    [(latest,)] = tx[Revision].values("max(replaced_at)", Condition())
    return None if latest is None else to_time(latest)


def page(
    tx: Transaction,
    wanted: Filter,
    order: Order,
    after: Place | None,
    frozen_at: int,
    limit: int,
    *,
    back: bool = False,
) -> list[tuple[Place, Memory]]:
    """The memories that follow a place or, with `back`, lead up to it. The nearest first.

    One edited since `frozen_at` keeps the place that it had then.
    """
    columns, (beyond, direction) = _SORT_COLUMNS[order], (">=", "ASC") if back else ("<", "DESC")
    edited: dict[str, Revision] = {}
    for revision in tx[Revision].select(where("replaced_at > ?", frozen_at), order="replaced_at"):
        edited.setdefault(revision.memory_id, revision)

    steady = matching(wanted) & where("NOT (id = ANY(?))", list(edited)) if edited else matching(wanted)
    if after is not None:
        steady &= where(f"({', '.join(columns)}) {beyond} ({', '.join('?' * len(columns))})", *after)
    found = tx[Memory].select(steady, order=", ".join(f"{column} {direction}" for column in columns), limit=limit)
    if edited:
        found += tx[Memory].select(matching(wanted) & where("id = ANY(?)", list(edited)))

    def place(memory: Memory) -> Place:
        then = edited.get(memory.id) or memory
        values = {"importance": then.importance, "about_at": then.occurred_at or memory.created_at, "id": memory.id}
        return tuple(to_column(values[column]) for column in columns)

    placed = sorted(((place(memory), memory) for memory in found), key=lambda pair: pair[0], reverse=not back)
    return [pair for pair in placed if after is None or (pair[0] >= after if back else pair[0] < after)][:limit]


def is_place(order: Order, values: Sequence[object]) -> bool:
    kinds = {"importance": float, "about_at": int, "id": str}
    fits = all(abs(value) < 2**62 if isinstance(value, int | float) else str(value).isprintable() for value in values)
    return fits and [type(value) for value in values] == [kinds[column] for column in _SORT_COLUMNS[order]]


def count(tx: Transaction, wanted: Filter) -> int:
    return tx[Memory].count(matching(wanted))


def groups(tx: Transaction, wanted: Filter, moments: Sequence[datetime]) -> list[Group]:
    """Every count of a breakdown, from one reading of the rows."""
    saved_after = " + ".join(f"CASE WHEN created_at > {to_column(each)} THEN 1 ELSE 0 END" for each in moments)
    columns = f"type, memory_type, project, scope, coalesce(domain, ''), recall_count > 0, {saved_after}, count(*)"
    return list(map(Group._make, tx[Memory].values(columns, matching(wanted), "GROUP BY 1, 2, 3, 4, 5, 6, 7")))


def namespaces(tx: Transaction, wanted: Filter) -> list[Namespace]:
    rows = tx[Memory].values("namespace, min(created_at), count(*)", matching(wanted), "GROUP BY namespace")
    return [Namespace(name, to_time(created_at), total) for name, created_at, total in sorted(rows)]


def idle(wanted: Filter, since: datetime, *, unrecalled_since: datetime | None = None) -> Condition:
    """Memories unused since a time, or since a later one if no recall ever found them."""
    condition = where("used_at <= ?", since)
    if unrecalled_since is not None:
        condition |= where("used_at <= ? AND recall_count = 0", unrecalled_since)
    return matching(wanted) & condition


def may_fade(importance_below: float) -> Condition:
    return where("pin_priority IS NULL AND type <> 'boundary' AND importance < ?", importance_below)


def from_source(tx: Transaction, source_digest: str) -> list[Memory]:
    """Memories whose origin is this digest followed by another."""
    return tx[Memory].select(where("origin BETWEEN ? AND ?", source_digest + "0" * 32, source_digest + "f" * 32))


def note_recalled(tx: Transaction, ids: list[str], now: datetime) -> None:
    sql = """UPDATE memories SET recall_count = recall_count + 1, last_recalled_at = ?, used_at = ?
             WHERE user_id = ? AND id = ANY(?)"""
    tx.connection.execute(sql, [to_column(now), to_column(now), tx.user, ids])
