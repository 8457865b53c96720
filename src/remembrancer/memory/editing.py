"""Changing a memory in place, and reading how it changed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import checks, lookup
from remembrancer.memory.drafts import Details
from remembrancer.memory.lifecycle import versions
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


def edit(
    ctx: Context, memory_id: str, details: Details, *, undated: bool = False, based_on: str | None = None
) -> Memory:
    """Set the fields that were sent, under the same id. The earlier state is kept as a revision.

    `undated` takes its event time away. With `based_on`, the version that the writer read, a newer text is never
    overwritten, and the edit goes to the memory that has replaced this one, if any has.
    """
    changes = details.checked().sent() | ({"occurred_at": None, "occurred_on": None} if undated else {})
    if not changes:
        raise InvalidInput("There is nothing to change. Send at least one field besides the id.")
    if "namespace" in changes:
        changes["namespace"] = ctx.caller.namespace(changes["namespace"])
    if content := changes.get("content"):
        changes["words_digest"] = digest(same_words(content))
    with ctx.write() as tx:
        old = lookup.find_memory(ctx, tx, memory_id)
        if based_on is not None:
            old = versions.current_version(ctx, tx, old) or old
        lookup.require_active(old)
        versions.require_seen(old, based_on)
        memory = change(tx, old, changes, ctx.now())
    if memory is not old:
        ctx.embeddings.embed_saved(ctx.caller.user, memory.id)
    return memory


def change(tx: Transaction, old: Memory, changes: dict[str, Any], now: datetime) -> Memory:
    """The rules of an edit, inside the caller's transaction, for values that have been checked."""
    if replace(old, **changes) == old:
        return old
    memory = replace(old, **changes, updated_at=now, used_at=now, derived=False)
    memory = replace(memory, type_is_guessed=old.type_is_guessed and "memory_type" not in changes)
    versions.keep_revision(tx, old, now)
    tx[Memory].put(memory)
    return memory


def in_sight(ctx: Context, memory_ids: Iterable[str]) -> dict[str, Memory]:
    with ctx.read() as tx:
        found = tx[Memory].get_many(memory_ids)
    return {key: each for key, each in found.items() if each.in_sight and ctx.caller.may_read(each.namespace)}


def history(ctx: Context, memory_id: str) -> History:
    """For the memory's owner, so a forgotten one is shown too."""
    with ctx.read() as tx:
        memory = newest = lookup.find_item(ctx, tx, memory_id, [Memory])
        seen = {memory.id}
        while (later := tx[Memory].get(newest.superseded_by_id or "")) and later.id not in seen:
            newest = later
            seen.add(later.id)
        line = [each for each in with_earlier_versions(tx, newest) if ctx.caller.may_read(each.namespace)]
        revisions = [each for each in tx[Revision].find(memory_id=memory.id) if ctx.caller.may_read(each.namespace)]
    line.sort(key=lambda version: (version.superseded_by_id is None, version.created_at))
    return History(memory, line, sorted(revisions, key=lambda revision: revision.replaced_at))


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
