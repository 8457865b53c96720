"""One user's view of the store, for the length of one transaction.

`tx[Memory]` is that user's table of memories. Writing through it keeps the indexes and the current run's journal
in step, and notes which items changed, so that no caller has to remember what is derived from them.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic
from zoneinfo import ZoneInfo

from remembrancer.errors import RemembrancerError
from remembrancer.records.base import Record, new_stem
from remembrancer.records.items import Item, Searchable
from remembrancer.records.runs import Change
from remembrancer.storage.conditions import Condition, equal, where
from remembrancer.storage.engine import Connection
from remembrancer.storage.index.indexer import Index
from remembrancer.storage.rows import R, layout_of, to_column

_SCAN_BATCH = 200
_EVERYTHING = Condition()


@dataclass
class Consequences:
    """What a transaction has done that derived records have yet to follow."""

    # Each item that was changed or deleted, as it was before and after.
    changed: list[tuple[Item, Item | None]] = field(default_factory=list)
    stale_diary_ids: set[str] = field(default_factory=set)


@dataclass
class Transaction:
    connection: Connection
    user: str
    # The time zone of a user who has chosen none.
    usual_zone: str
    run_id: str | None = None
    consequences: Consequences = field(default_factory=Consequences)
    # For the ids of what it stores in bulk.
    stem: str = field(default_factory=new_stem)

    def __getitem__(self, record_type: type[R]) -> "Table[R]":
        return Table(self, record_type)

    def for_run(self, run_id: str | None) -> "Transaction":
        """The same transaction, journalled under this run, or not at all."""
        return replace(self, run_id=run_id)

    @cached_property
    def index(self) -> Index:
        return Index(self.connection, self.user, self._days_zone)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """If the block raises one of our errors, its changes are taken back and the transaction can go on."""
        self.connection.execute("SAVEPOINT step")
        changed_before = len(self.consequences.changed)
        try:
            yield
        except RemembrancerError:
            del self.consequences.changed[changed_before:]
            self.connection.execute("ROLLBACK TO step")
            self.connection.execute("RELEASE step")
            raise
        self.connection.execute("RELEASE step")

    def timezone(self) -> str | None:
        rows = self.connection.execute("SELECT timezone FROM users WHERE user_id = ?", [self.user])
        return rows[0][0] if rows else None

    def set_timezone(self, name: str | None) -> None:
        self.connection.execute("UPDATE users SET timezone = ? WHERE user_id = ?", [name, self.user])

    def note_erasure(self) -> None:
        self.connection.note_erasure()

    def _days_zone(self) -> ZoneInfo:
        """The zone that the index counts days in. The user's first item settles it, until `zones` moves it."""
        sql = "SELECT days_zone, timezone FROM users WHERE user_id = ?"
        [(settled, chosen)] = self.connection.execute(sql, [self.user])
        name = settled or chosen or self.usual_zone
        if settled is None:
            self.connection.execute("UPDATE users SET days_zone = ? WHERE user_id = ?", [name, self.user])
        return ZoneInfo(name)


class Table(Generic[R]):
    """Keyword arguments are columns to match, as in `conditions.equal`."""

    def __init__(self, tx: Transaction, record_type: type[R]) -> None:
        self._tx = tx
        self._type = record_type
        self._layout = layout_of(record_type)
        self._execute = tx.connection.execute

    def get(self, record_id: str) -> R | None:
        return self.first(id=record_id)

    def get_many(self, ids: Iterable[str]) -> dict[str, R]:
        return {record.id: record for record in self.find(id=list(ids))}

    def first(self, **columns: Any) -> R | None:
        return next(iter(self.select(equal(**columns), limit=1)), None)

    def find(self, **columns: Any) -> list[R]:
        return self.select(equal(**columns))

    def ids(self, condition: Condition = _EVERYTHING, **columns: Any) -> list[str]:
        return [record_id for (record_id,) in self.values("id", condition & equal(**columns))]

    def count(self, condition: Condition = _EVERYTHING, **columns: Any) -> int:
        return int(self.values("count(*)", condition & equal(**columns))[0][0])

    def scan(self, condition: Condition = _EVERYTHING, **columns: Any) -> Iterator[R]:
        """Every match in id order, a batch in memory at a time."""
        condition &= equal(**columns)
        last = ""
        while batch := self.select(condition & where("id > ?", last), order="id", limit=_SCAN_BATCH):
            yield from batch
            last = batch[-1].id

    def select(self, condition: Condition, *, order: str = "", limit: int | None = None, offset: int = 0) -> list[R]:
        tail = f"ORDER BY {order}" if order else ""
        if limit is not None:
            tail += f" LIMIT {int(limit)} OFFSET {int(offset)}"
        return [self._layout.decode(row) for row in self.values(", ".join(self._layout.fields), condition, tail)]

    def values(self, expressions: str, condition: Condition, tail: str = "") -> list[tuple[Any, ...]]:
        sql = f"SELECT {expressions} FROM {self._type.table} WHERE user_id = ? AND {condition.sql} {tail}"
        return self._execute(sql, [self._tx.user, *condition.parameters])

    def put(self, *records: R) -> None:
        """Insert the records, or replace those with the same ids."""
        latest = {record.id: record for record in records}
        if not latest:
            return
        earlier = self.get_many(latest) if self._is_watched else {}
        columns = self._layout.columns
        updates = ", ".join(f"{column} = excluded.{column}" for column in columns if column != "id")
        self._tx.connection.execute_many(
            f"""INSERT INTO {self._type.table} (user_id, {", ".join(columns)}) VALUES (?{", ?" * len(columns)})
                ON CONFLICT (user_id, id) DO UPDATE SET {updates}""",
            [(self._tx.user, *self._layout.encode(record).values()) for record in latest.values()],
        )
        self._follow([(earlier.get(record.id), record) for record in latest.values()])

    def delete(self, *ids: str) -> None:
        if not ids:
            return
        earlier = self.get_many(ids) if self._is_watched else {}
        self._execute(f"DELETE FROM {self._type.table} WHERE user_id = ? AND id = ANY(?)", [self._tx.user, list(ids)])
        self._follow([(record, None) for record in earlier.values()])

    def mark(self, ids: Iterable[str], **values: Any) -> None:
        """Set bookkeeping fields, which are neither indexed nor journalled."""
        assert set(values) <= set(self._type.bookkeeping)
        assignments = ", ".join(f"{column} = ?" for column in values)
        sql = f"UPDATE {self._type.table} SET {assignments} WHERE user_id = ? AND id = ANY(?)"
        self._execute(sql, [*map(to_column, values.values()), self._tx.user, list(ids)])

    @property
    def _is_journalled(self) -> bool:
        return self._tx.run_id is not None and self._type is not Change

    @property
    def _is_watched(self) -> bool:
        return self._is_journalled or issubclass(self._type, Item)

    def _follow(self, pairs: list[tuple[Any, Any]]) -> None:
        if issubclass(self._type, Searchable):
            self._tx.index.update(pairs)
        if issubclass(self._type, Item):
            self._tx.consequences.changed += [(old, new) for old, new in pairs if old and old != new]
        if self._is_journalled:
            _journal(self._tx, [pair for pair in pairs if pair[0] != pair[1]])


def _journal(tx: Transaction, pairs: list[tuple[Record | None, Record | None]]) -> None:
    changes = [_change(str(tx.run_id), before, after) for before, after in pairs]
    # A run keeps one change for each record, from the first state that it saw to the last that it left.
    known = tx[Change].get_many(change.id for change in changes)
    tx[Change].put(*(change.after(known[change.id]) if change.id in known else change for change in changes))


def _change(run_id: str, before: Record | None, after: Record | None) -> Change:
    record = after or before
    assert record is not None
    layout = layout_of(type(record))
    earlier = None
    if before is not None:
        old, new = layout.encode(before), layout.encode(after) if after else {}
        earlier = {name: old[name] for name in layout.fields if name not in new or old[name] != new[name]}
    return Change(
        id=Change.id_for(run_id, record.table, record.id),
        run_id=run_id,
        item_table=record.table,
        item_id=record.id,
        earlier=earlier,
        outcome=layout.checksum(after) if after else None,
        owner_id=record.depends_on or record.id,
    )
