"""Queries for import and export."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from remembrancer.records.base import Record
from remembrancer.records.catalogue import has_field
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Alias, Memory, Message, Moment, Page, Searchable, Word
from remembrancer.records.runs import Change
from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.rows import R, layout_of, to_time
from remembrancer.storage.transaction import Transaction

# The records that others name by id.
NAMED_TYPES: tuple[type[Record], ...] = (Memory, Moment, Word, Message, Page, DiaryEntry)

_BATCH = 200


def in_saved_order(tx: Transaction, record_type: type[R]) -> Iterator[R]:
    """Every record, in an order that depends on nothing but the records, and in which they are best indexed."""
    table = tx[record_type]
    if not issubclass(record_type, Searchable):
        yield from table.scan()
        return
    for ids in _conversations(tx) if record_type is Message else [_by_time(tx, record_type)]:
        for start in range(0, len(ids), _BATCH):
            found = table.get_many(ids[start : start + _BATCH])
            yield from (found[each] for each in ids[start : start + _BATCH])


def _by_time(tx: Transaction, record_type: type[Record]) -> list[str]:
    return [record_id for _, record_id in sorted(tx[record_type].values("created_at, id", Condition()))]


def _conversations(tx: Transaction) -> Iterator[list[str]]:
    starts = tx[Message].values("min(created_at), namespace, conversation_id", Condition(), "GROUP BY 2, 3")
    for _, namespace, conversation_id in sorted(starts):
        lines = tx[Message].values("position, id", equal(namespace=namespace, conversation_id=conversation_id))
        yield [message_id for _, message_id in sorted(lines)]


def namespaces_of(tx: Transaction, ids: Iterable[str]) -> dict[str, str]:
    """Where the items are that these ids name. An old id from another product counts too."""
    wanted = list(set(ids))
    aliases = tx[Alias].find(id=wanted)
    condition = equal(id=wanted + [alias.item_id for alias in aliases])
    # Without the order, SQLite prefers to read all of the user's rows from a covering index.
    found = dict(row for each in NAMED_TYPES for row in tx[each].values("id, namespace", condition, "ORDER BY id"))
    return {alias.id: found[alias.item_id] for alias in aliases if alias.item_id in found} | found


def forgotten(tx: Transaction, record_type: type[R]) -> list[R]:
    """Those put away on request, and not by fading."""
    put_away = equal(status=["archived", "trashed"])
    return tx[record_type].select(put_away & equal(forgotten=True) if has_field(record_type, "forgotten") else put_away)


def first_logged_live(tx: Transaction, namespace: str, conversation_id: str) -> datetime | None:
    """When logging of a conversation began, as it happened and not by an import."""
    condition = equal(namespace=namespace, conversation_id=conversation_id, dated=False)
    # Asked for min(created_at), SQLite walks the whole namespace by time.
    rows = tx[Message].values("created_at", condition, "ORDER BY position LIMIT 1")
    return to_time(rows[0][0]) if rows else None


def put_journal(tx: Transaction, changes: list[Change]) -> None:
    """Store other runs' changes so that undoing this run removes them. `put` alone never journals a change."""
    fingerprint = layout_of(Change).checksum
    own = (
        Change(
            id=Change.id_for(str(tx.run_id), each.table, each.id),
            run_id=str(tx.run_id),
            item_table=each.table,
            item_id=each.id,
            earlier=None,
            outcome=fingerprint(each),
            owner_id=each.id,
        )
        for each in changes
    )
    tx[Change].put(*changes, *own)
