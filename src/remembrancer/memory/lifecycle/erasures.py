"""What is kept of something erased, so that no import, resend or backup brings it back.

For good: its id, and where it came from. Neither is made from its words. For two days: keys that are.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from remembrancer.context import Context
from remembrancer.records.base import digest
from remembrancer.records.forgetting import FINGERPRINT_LIFE, Fingerprint, RecentErasure
from remembrancer.records.items import Alias, Erasure, Item, Memory, Message, Revision, Searchable
from remembrancer.records.turns import Turn
from remembrancer.storage.queries import lifecycle_queries, night_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import same_words
from remembrancer.text.quoting import unquote

# Begins the alias by which an import knows a record that has no id. The rest is a digest of the record's text.
TEXT_ALIAS = "text_"
_PLACE = len(digest())
# The start of a note's origin, which stays the same when its folder moves.
_FILE_NAME = _PLACE // 2


def was_erased(tx: Transaction, item: Item, *, include_erased: bool = False, other_ids: Sequence[str] = ()) -> bool:
    """Whether an import must leave out this record, which is not in the store, because it was erased here."""
    if include_erased:
        return False
    keys = [item.id, *other_ids, *([_origin_key(item.origin, item.text)] if item.origin else [])]
    recent = [*keys, *([words_key(item.namespace, item.content)] if isinstance(item, Memory) else [])]
    return tx[Erasure].count(id=keys) > 0 or tx[RecentErasure].count(id=recent) > 0


def has_forgotten_twin(tx: Transaction, memory: Memory) -> bool:
    """Whether a memory with these words in this namespace is forgotten."""
    twins = tx[Memory].find(words_digest=memory.words_digest)
    return any(twin.forgotten and twin.namespace == memory.namespace for twin in twins)


def record(ctx: Context, tx: Transaction, items: Sequence[Item], *, by_retention: bool = False) -> None:
    """Before the items are deleted."""
    by_id = {item.id: item for item in items}
    keys = [(item.id, item) for item in items if not _is_named_by_its_words(item)]
    keys += [(key, item) for item in items for key in _place_keys(item)]
    notes = {item.id for item in items if is_note(item)}
    # The aliases of a note are made from its text.
    aliases = tx[Alias].find(item_id=list(by_id.keys() - notes))
    keys += [(each.id, by_id[each.item_id]) for each in aliases if not each.id.startswith(TEXT_ALIAS)]
    # A note is known by the text that its file gave, which may have been edited here since.
    for revision in tx[Revision].find(memory_id=list(notes)):
        keys.append((_origin_key(str(by_id[revision.memory_id].origin), revision.content), by_id[revision.memory_id]))
    now = ctx.now()
    tx[Erasure].put(
        *(Erasure(id=key, namespace=item.namespace, erased_at=now, by_retention=by_retention) for key, item in keys)
    )


def record_cut(ctx: Context, tx: Transaction, message: Message) -> None:
    """Before sentences are taken out of a message, so that it is not logged or restored whole again."""
    keys = [cut_key(message.id), *_place_keys(message)]
    tx[Erasure].put(*(Erasure(id=key, namespace=message.namespace, erased_at=ctx.now()) for key in keys))


def record_words(ctx: Context, tx: Transaction, items: Iterable[Item], texts: Iterable[tuple[str, str]]) -> None:
    """Leave the keys that last two days: for items, and for texts, each with its namespace."""
    now = ctx.now()
    recent = [RecentErasure(id=words_key(name, text), namespace=name, created_at=now) for name, text in texts]
    for item in items:
        mark = RecentErasure(id=item.id, namespace=item.namespace, created_at=now)
        if isinstance(item, Message):
            key = line_key(item.namespace, item.conversation_id, item.line_digest)
            recent.append(replace(mark, id=key, conversation_id=item.conversation_id))
        elif isinstance(item, Searchable):
            recent.append(mark)
    tx[RecentErasure].put(*recent)


def drop_expired(ctx: Context, tx: Transaction) -> None:
    """The caller scrubs the store once the transaction is over."""
    old = night_queries.created_before(ctx.now() - FINGERPRINT_LIFE)
    if not (expired := tx[RecentErasure].select(old)):
        return
    for namespace, conversation_id in {
        (each.namespace, each.conversation_id) for each in expired if each.conversation_id
    }:
        turns = tx[Turn].find(namespace=namespace, conversation_id=conversation_id)
        tx[Turn].put(*(replace(turn, history_key="", exchange_key="") for turn in turns))
    for each in (each for each in expired if each.id.startswith("mem_") and not tx[Erasure].count(id=each.id)):
        tx[Turn].delete(*lifecycle_queries.turns_giving(tx, each.namespace, each.id))
    tx[RecentErasure].delete(*(each.id for each in expired))
    tx[Fingerprint].delete(*tx[Fingerprint].ids(old))
    tx.note_erasure()


def is_note(item: Item) -> bool:
    return len(item.origin or "") > _PLACE


def namespace_key(namespace: str) -> str:
    return digest("namespace", namespace)


def cut_key(message_id: str) -> str:
    return digest("cut", message_id)


def slot_key(namespace: str, conversation_id: str, slot: object, role: str, length: int) -> str:
    """Where a line stood: `slot` is its time if the sender gave one, or else its position."""
    return digest("line", namespace, conversation_id, slot, role, length)


def line_key(namespace: str, conversation_id: str, line_digest: str) -> str:
    return digest(namespace, conversation_id, line_digest)


def words_key(namespace: str, text: str) -> str:
    return digest(namespace, same_words(unquote(text).words))


def _place_keys(item: Item) -> list[str]:
    if isinstance(item, Message):
        slot = item.created_at.timestamp() if item.dated else f"#{item.position}"
        return [slot_key(item.namespace, item.conversation_id, slot, item.role, len(item.content))]
    return [_origin_key(item.origin, item.text)] if item.origin and not _is_named_by_its_words(item) else []


def _origin_key(origin: str, text: str) -> str:
    """A note's origin names its file and then digests its text. The length stands in for that second part."""
    return origin if len(origin) <= _PLACE else digest(origin[:_FILE_NAME], len(text))


def _is_named_by_its_words(item: Item) -> bool:
    """Format 1 made the origin of an imported record with no id from its text, and its id from that origin."""
    return item.origin is not None and item.id == f"mem_{digest(item.origin)}"
