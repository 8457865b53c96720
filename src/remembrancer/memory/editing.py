"""Changing a memory in place, and reading how it changed."""

from dataclasses import dataclass, replace

from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import checks, lookup
from remembrancer.memory.drafts import Details
from remembrancer.memory.lifecycle.versions import keep_revision
from remembrancer.records.base import digest
from remembrancer.records.items import EarlierText, Item, Memory, Revision
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import same_words

_HIGHEST_PRIORITY_NUMBER = 1_000_000


@dataclass(frozen=True)
class History:
    memory: Memory
    # The whole line of replacements that it belongs to, oldest first.
    versions: list[Memory]
    # Its own earlier states, oldest first.
    revisions: list[Revision]


def get(ctx: Context, memory_id: str) -> Memory:
    with ctx.read() as tx:
        return lookup.find_memory(ctx, tx, memory_id)


def is_embedded(ctx: Context, memory: Memory) -> bool:
    with ctx.read() as tx:
        return tx.index.is_embedded(memory.id)


def edit(ctx: Context, memory_id: str, details: Details) -> Memory:
    """Set the fields that were sent, under the same id. The earlier state is kept as a revision."""
    changes = details.checked().sent()
    if not changes:
        raise InvalidInput("There is nothing to change. Send at least one field besides the id.")
    if "namespace" in changes:
        changes["namespace"] = ctx.caller.namespace(changes["namespace"])
    if content := changes.get("content"):
        changes["words_digest"] = digest(same_words(content))
    with ctx.write() as tx:
        old = lookup.find_active(ctx, tx, memory_id)
        if replace(old, **changes) == old:
            return old
        now = ctx.now()
        memory = replace(old, **changes, updated_at=now, used_at=now, derived=False)
        memory = replace(memory, type_is_guessed=old.type_is_guessed and "memory_type" not in changes)
        keep_revision(tx, old, now)
        tx[Memory].put(memory)
    ctx.embeddings.embed_saved(ctx.caller.user, memory.id)
    return memory


def history(ctx: Context, memory_id: str) -> History:
    """For the memory's owner, so a forgotten one is shown too."""
    with ctx.read() as tx:
        memory = newest = lookup.find_item(ctx, tx, memory_id, [Memory])
        seen = {memory.id}
        while (later := tx[Memory].get(newest.superseded_by_id or "")) and later.id not in seen:
            newest = later
            seen.add(later.id)
        versions = [each for each in with_earlier_versions(tx, newest) if ctx.caller.may_read(each.namespace)]
        revisions = [each for each in tx[Revision].find(memory_id=memory.id) if ctx.caller.may_read(each.namespace)]
    versions.sort(key=lambda version: (version.superseded_by_id is None, version.created_at))
    return History(memory, versions, sorted(revisions, key=lambda revision: revision.replaced_at))


def earlier_texts(ctx: Context, item_id: str) -> tuple[Item, list[EarlierText]]:
    """Any item, in whatever state, with how it read before if it is a moment, word or page. Oldest first."""
    with ctx.read() as tx:
        item = lookup.find_item(ctx, tx, item_id, lookup.ITEM_TYPES)
        return item, sorted(tx[EarlierText].find(item_id=item.id), key=lambda each: each.replaced_at)


def with_earlier_versions(tx: Transaction, memory: Memory) -> list[Memory]:
    found, latest = {memory.id: memory}, [memory.id]
    while latest:
        earlier = [each for each in tx[Memory].find(superseded_by_id=latest) if each.id not in found]
        found |= {each.id: each for each in earlier}
        latest = [each.id for each in earlier]
    return list(found.values())


def pin(ctx: Context, memory_id: str, priority: int = 1, label: str = "") -> Memory:
    """A lower priority number comes first."""
    label = checks.label("label", label)
    priority = min(max(priority, 0), _HIGHEST_PRIORITY_NUMBER)
    with ctx.write() as tx:
        memory = lookup.find_active(ctx, tx, memory_id)
        memory = replace(memory, pin_priority=priority, pin_label=label, derived=False)
        tx[Memory].put(memory)
    return memory


def unpin(ctx: Context, memory_id: str) -> bool:
    """Whether it was pinned."""
    with ctx.write() as tx:
        memory = lookup.find_memory(ctx, tx, memory_id)
        if memory.pinned:
            tx[Memory].put(replace(memory, pin_priority=None, pin_label="", used_at=ctx.now()))
    return memory.pinned
