"""Forgetting an item, bringing it back, and erasing it for good."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.memory import editing, lookup
from remembrancer.memory.conversations import message_log
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.forgetting import hiding
from remembrancer.memory.forgetting.hiding import PossibleRepeat
from remembrancer.records.base import Record, digest
from remembrancer.records.catalogue import has_field, record_types
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Hiding
from remembrancer.records.items import Alias, Erasure, Item, Memory, Message, Revision, Searchable
from remembrancer.records.runs import Change
from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.queries import log_queries
from remembrancer.storage.transaction import Transaction

_ERASED_PER_TRANSACTION = 200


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
        unsure = hiding.conceal(ctx, tx, item.id, item).unsure if isinstance(item, Searchable) else []
        diary_writing.rewrite_stale(ctx, tx)
    return _settled(ctx, item, unsure)


def restore(ctx: Context, item_id: str) -> Item:
    """Undo forgetting, hiding or fading. A replaced memory is history again first, and only then current."""
    with ctx.write() as tx:
        item = lookup.find_item(ctx, tx, item_id, lookup.ITEM_TYPES)
        if isinstance(item, Searchable) and item.hidden:
            hiding.reveal(ctx, tx, item := replace(item, hidden=False))
            if not (item.forgotten if isinstance(item, Memory) else item.status != "active"):
                return item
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
        if isinstance(restored, Searchable) and item.status != "superseded":
            hiding.reveal(ctx, tx, restored)
    return restored


def erase(
    ctx: Context, item_id: str, *, types: Sequence[type[Item]] = lookup.ITEM_TYPES, namespace: str | None = None
) -> Forgotten:
    with ctx.write() as tx:
        item = lookup.find_item(ctx, tx, item_id, types, namespace)
        unsure = erase_with_derived(ctx, tx, item)
        diary_writing.rewrite_stale(ctx, tx)
    erased = _settled(ctx, item, unsure)
    ctx.store.engine.scrub()
    return erased


def erase_with_derived(ctx: Context, tx: Transaction, item: Item) -> list[PossibleRepeat]:
    """Erase an item, its earlier versions, the messages that they cite and what was learned from any of those.

    The caller has the diary rewritten, and scrubs the store once the transaction is over.
    """
    if not isinstance(item, Searchable):
        erase_items(ctx, tx, [item])
        return []
    versions: list[Searchable] = [item]
    if isinstance(item, Memory):
        versions = [each for each in editing.with_earlier_versions(tx, item) if ctx.caller.may_read(each.namespace)]
    revisions = tx[Revision].find(memory_id=[each.id for each in versions])
    wordings = {(each.namespace, each.content): each for each in versions}
    for revision in revisions:
        if ctx.caller.may_read(revision.namespace):
            then = replace(item, namespace=revision.namespace, content=revision.content)
            wordings.setdefault((then.namespace, then.content), then)
    concealed = [hiding.conceal(ctx, tx, item.id, each) for each in wordings.values()]
    doomed = [*versions, *(message for each in versions for message in hiding.cited_by(tx, each))]
    doomed += [memory for each in concealed for memory in each.repeating]
    _erase_with_learned(ctx, tx, doomed)
    return [repeat for each in concealed for repeat in each.unsure]


def was_forgotten(tx: Transaction, memory: Memory) -> bool:
    """Whether a memory with these words in this namespace is forgotten, or was erased."""
    twins = tx[Memory].find(words_digest=memory.words_digest)
    is_forgotten = any(twin.forgotten and twin.namespace == memory.namespace for twin in twins)
    return is_forgotten or tx[Erasure].get(_words_key(memory)) is not None


def hidden_messages(ctx: Context, namespace: str | None = None, limit: int = 100, offset: int = 0) -> list[Message]:
    """Newest first."""
    with ctx.read() as tx:
        order = "created_at DESC, position DESC, id"
        return tx[Message].select(_hidden(ctx, namespace), order=order, limit=limit, offset=offset)


def count_hidden(ctx: Context, namespace: str | None = None) -> int:
    with ctx.read() as tx:
        return tx[Message].count(_hidden(ctx, namespace))


def erase_hidden(ctx: Context, message_ids: Sequence[str] | None = None, namespace: str | None = None) -> int:
    """Erase these hidden messages, or with None all, and what was learned from them."""
    ctx.caller.require_write()
    hidden = _hidden(ctx, namespace)
    with ctx.read() as tx:
        ids = tx[Message].ids(hidden if message_ids is None else hidden & equal(id=list(message_ids)))
    if unknown := set(message_ids or ()) - set(ids):
        raise NotFound(f"No hidden message has the id {min(unknown)[:200]!r}. `remembrancer hidden` lists them.")
    for start in range(0, len(ids), _ERASED_PER_TRANSACTION):
        with ctx.write() as tx:
            batch = equal(id=ids[start : start + _ERASED_PER_TRANSACTION])
            _erase_with_learned(ctx, tx, tx[Message].select(hidden & batch))
            diary_writing.rewrite_stale(ctx, tx)
    ctx.store.engine.scrub()
    return len(ids)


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
        erase_all_in(ctx, tx, namespace)
    ctx.store.engine.scrub()
    return contents


def erase_all_in(ctx: Context, tx: Transaction, namespace: str) -> None:
    for record_type in _namespaced_types():
        if issubclass(record_type, Item):
            erase_items(ctx, tx, tx[record_type].find(namespace=namespace))
        else:
            ids = tx[record_type].ids(namespace=namespace)
            tx[record_type].delete(*ids)
            _drop_changes(tx, ids)
    # Entries that a run removed live on only in its journal.
    changes = tx[Change].find(item_table=DiaryEntry.table, outcome=None)
    tx[Change].delete(*(each.id for each in changes if (each.earlier or {}).get("namespace") == namespace))
    tx.note_erasure()
    # Tells the backups, since pages and diary entries leave no erasures of their own.
    tx[Erasure].put(Erasure(id=namespace_key(namespace), namespace=namespace, erased_at=ctx.now()))


def namespace_key(namespace: str) -> str:
    return digest("namespace", namespace)


def erase_items(ctx: Context, tx: Transaction, items: Sequence[Item]) -> None:
    """Delete items with all that hangs on them. The caller scrubs the store once the transaction is over."""
    if items:
        discard(ctx, tx, items)
        keys = [(key, item.namespace) for item in items for key in content_keys(item)]
        tx[Erasure].put(*(Erasure(id=key, namespace=namespace, erased_at=ctx.now()) for key, namespace in keys))
        tx.note_erasure()


def discard(ctx: Context, tx: Transaction, items: Sequence[Item]) -> None:
    """Delete items so that no undo or import brings them back. Unlike erasing, it leaves backups alone."""
    ids = [item.id for item in items]
    for record_type in {type(item) for item in items}:
        tx[record_type].delete(*(item.id for item in items if type(item) is record_type))
    aliases = tx[Alias].find(item_id=ids)
    tx[Alias].delete(*(alias.id for alias in aliases))
    tx[Hiding].delete(*tx[Hiding].ids(item_id=ids))
    _drop_changes(tx, ids)
    _unlink_successors(tx, items)
    namespaces = {item.id: item.namespace for item in items}
    keys = [(key, item.namespace) for item in items for key in (item.id, item.origin) if key]
    keys += [(alias.id, namespaces[alias.item_id]) for alias in aliases]
    tx[Erasure].put(*(Erasure(id=key, namespace=namespace, erased_at=ctx.now()) for key, namespace in keys))


def _settled(ctx: Context, item: Item, unsure: Sequence[PossibleRepeat]) -> Forgotten:
    hiding.hide_reworded(ctx, unsure)
    with ctx.read() as tx:
        return Forgotten(item, hiding.count_messages(tx, item.id))


def _erase_with_learned(ctx: Context, tx: Transaction, items: Sequence[Searchable]) -> None:
    doomed = {each.id: each for each in (*items, *hiding.learned_from(tx, [each.id for each in items]))}
    diary_writing.invalidate(ctx, tx, doomed.values())
    erase_items(ctx, tx, list(doomed.values()))


def _unlink_successors(tx: Transaction, items: Sequence[Item]) -> None:
    """The reason given for replacing a memory tends to repeat it."""
    ids = {item.id for item in items}
    later = tx[Memory].find(
        id=[each.superseded_by_id for each in items if isinstance(each, Memory) and each.superseded_by_id]
    )
    tx[Memory].put(*(replace(each, supersedes_id=None, reason=None) for each in later if each.supersedes_id in ids))
    for change in tx[Change].find(item_id=[each.id for each in later]):
        if change.earlier and change.earlier.get("reason"):
            tx[Change].put(replace(change, earlier=change.earlier | {"reason": None}))


def _drop_changes(tx: Transaction, ids: list[str]) -> None:
    tx[Change].delete(*tx[Change].ids(item_id=ids), *tx[Change].ids(owner_id=ids))


def content_keys(item: Item) -> list[str]:
    if isinstance(item, Message):
        return [message_log.erasure_key(item.namespace, item.conversation_id, item.line_digest)]
    return [_words_key(item)] if isinstance(item, Memory) else []


def _words_key(memory: Memory) -> str:
    return digest(memory.namespace, memory.words_digest)


def _hidden(ctx: Context, namespace: str | None) -> Condition:
    return log_queries.hidden(lookup.reach(ctx, namespace))


def _namespaced_types() -> list[type[Record]]:
    return [each for each in record_types().values() if has_field(each, "namespace") and each is not Erasure]
