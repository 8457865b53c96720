"""Forgetting an item, bringing it back, and erasing it for good."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.memory import conversations, editing, lookup
from remembrancer.records.base import Record
from remembrancer.records.catalogue import has_field, record_types
from remembrancer.records.items import Alias, Erasure, Item, Memory, Message
from remembrancer.records.runs import Change
from remembrancer.storage.transaction import Transaction


@dataclass(frozen=True)
class Forgotten:
    item: Item
    # Logged messages that say the same, and are now out of sight too.
    hidden_messages: int = 0


def forget(
    ctx: Context,
    item_id: str,
    into: Literal["archived", "trashed"] = "archived",
    *,
    types: Sequence[type[Item]] = lookup.ITEM_TYPES,
    namespace: str | None = None,
) -> Forgotten:
    """The archive keeps it until it is restored or erased; the trash keeps it for 30 days."""
    with ctx.write() as tx:
        item = lookup.find_item(ctx, tx, item_id, types, namespace)
        if item.status not in (into, "trashed"):
            item = replace(item, status=into, status_at=ctx.now())
        if isinstance(item, Memory):
            item = replace(item, forgotten=True)
        tx[type(item)].put(item)
    return Forgotten(item)


def restore(ctx: Context, item_id: str) -> Item:
    """Undo forgetting or fading. A replaced memory goes back to being history first, and only then to being current."""
    with ctx.write() as tx:
        item = lookup.find_item(ctx, tx, item_id, lookup.ITEM_TYPES)
        if item.status == "active":
            return item
        restored = replace(item, status="active", status_at=ctx.now())
        if isinstance(restored, Memory):
            restored = replace(restored, forgotten=False, used_at=ctx.now())
            if restored.valid_until and item.status != "superseded":
                restored = replace(restored, status="superseded")
            else:
                restored = replace(restored, superseded_by_id=None, valid_until=None)
        tx[type(restored)].put(restored)
    return restored


def erase(
    ctx: Context, item_id: str, *, types: Sequence[type[Item]] = lookup.ITEM_TYPES, namespace: str | None = None
) -> Forgotten:
    with ctx.write() as tx:
        item = lookup.find_item(ctx, tx, item_id, types, namespace)
        versions = editing.with_earlier_versions(tx, item) if isinstance(item, Memory) else [item]
        erase_items(ctx, tx, [each for each in versions if ctx.caller.may_read(each.namespace)])
    ctx.store.engine.scrub()
    return Forgotten(item)


def namespace_contents(ctx: Context, namespace: str) -> dict[str, int]:
    """How many records of each kind `erase_namespace` would take."""
    namespace = ctx.caller.namespace(namespace)
    with ctx.read() as tx:
        counts = {each.table: tx[each].count(namespace=namespace) for each in _namespaced_types()}
    if not any(counts.values()):
        raise NotFound(f"The namespace {namespace!r} holds nothing. Check its spelling in the list of namespaces.")
    return {table: count for table, count in counts.items() if count}


def erase_namespace(ctx: Context, namespace: str) -> dict[str, int]:
    contents = namespace_contents(ctx, namespace)
    namespace = ctx.caller.namespace(namespace)
    with ctx.write() as tx:
        for record_type in _namespaced_types():
            if issubclass(record_type, Item):
                erase_items(ctx, tx, tx[record_type].find(namespace=namespace))
            else:
                ids = tx[record_type].ids(namespace=namespace)
                tx[record_type].delete(*ids)
                _drop_traces(tx, ids)
    ctx.store.engine.scrub()
    return contents


def erase_items(ctx: Context, tx: Transaction, items: Sequence[Item]) -> None:
    """Delete items with all that hangs on them. The caller scrubs the store once the transaction is over."""
    ids = [item.id for item in items]
    for record_type in {type(item) for item in items}:
        tx[record_type].delete(*(item.id for item in items if type(item) is record_type))
    aliases = tx[Alias].find(item_id=ids)
    tx[Alias].delete(*(alias.id for alias in aliases))
    _drop_traces(tx, ids)
    namespaces = {item.id: item.namespace for item in items}
    keys = [(key, item.namespace) for item in items for key in _erasure_keys(item)]
    keys += [(alias.id, namespaces[alias.item_id]) for alias in aliases]
    tx[Erasure].put(*(Erasure(id=key, namespace=namespace, erased_at=ctx.now()) for key, namespace in keys))


def _drop_traces(tx: Transaction, ids: list[str]) -> None:
    tx[Change].delete(*tx[Change].ids(item_id=ids), *tx[Change].ids(owner_id=ids))
    tx.note_erasure()


def _erasure_keys(item: Item) -> list[str]:
    keys = [item.id, item.origin] if item.origin else [item.id]
    if isinstance(item, Message):
        keys.append(conversations.erasure_key(item.namespace, item.conversation_id, item.line_digest))
    return keys


def _namespaced_types() -> list[type[Record]]:
    return [each for each in record_types().values() if has_field(each, "namespace") and each is not Erasure]
