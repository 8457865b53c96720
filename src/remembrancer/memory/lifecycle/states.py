"""Putting an item away, and bringing it back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, TypeVar

from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import lookup
from remembrancer.memory.forgetting import hiding, requests, searching
from remembrancer.memory.forgetting.searching import Mention
from remembrancer.memory.lifecycle import versions
from remembrancer.records.catalogue import has_field
from remembrancer.records.forgetting import Hiding
from remembrancer.records.items import Item, Memory, Message, Page, Searchable
from remembrancer.storage.transaction import Transaction

T = TypeVar("T", bound=Item)

TO_FOLLOW = "The model is not ready, so only exact repeats are hidden so far. Other wordings follow when it is."


@dataclass(frozen=True)
class Forgotten:
    item: Item
    # Logged messages that say the same, and are now out of sight too.
    hidden_messages: int = 0
    still_mentioned: Sequence[Mention] = ()
    # Says so if the model was not there to look for other wordings.
    notice: str | None = None


@dataclass(frozen=True)
class Restored:
    item: Item
    # The version that was current until now, and has become history in its turn.
    replaced: Memory | None = None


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
        item = put_away(tx, lookup.find_item(ctx, tx, item_id, types, namespace), into, ctx.now())
    if not isinstance(item, Searchable):
        return Forgotten(item)
    with ctx.read() as tx:
        covered = [
            each.id for each in (item, *(versions.earlier(ctx, tx, item)[0] if isinstance(item, Memory) else ()))
        ]
    near = searching.finish_now(ctx, covered)
    with ctx.read() as tx:
        hidden = sum(isinstance(each, Message) for each in hiding.hidden_by(tx, covered))
    return Forgotten(item, hidden, searching.still_mentioned(ctx, near or ()), None if near is not None else TO_FOLLOW)


def in_sight(ctx: Context, item_ids: Sequence[str]) -> list[Item]:
    """Those of these items that the caller's assistants can see, in the same order."""
    with ctx.read() as tx:
        found = {each.id: each for kind in lookup.ITEM_TYPES for each in tx[kind].find(id=list(item_ids))}
    items = [found[each] for each in item_ids if each in found and ctx.caller.may_read(found[each].namespace)]
    return [each for each in items if (each.in_sight if isinstance(each, Searchable) else not each.is_forgotten)]


def put_away(tx: Transaction, item: T, into: Literal["archived", "trashed"], now: datetime) -> T:
    if item.status not in (into, "trashed") or not item.is_forgotten:
        item = replace(item, status="trashed" if item.status == "trashed" else into, status_at=now)
    item = _with_forgotten(item, True)
    if isinstance(item, Memory) and item.hidden:
        # If it was hidden with its successor, it now has a reason of its own.
        item = replace(item, hidden=tx[Hiding].count(item_id=item.id) > 0)
    tx[type(item)].put(item)
    return item


def shelve(tx: Transaction, items: Sequence[T], now: datetime) -> None:
    """Archive items of one kind without forgetting them, so that nothing which says the same is hidden."""
    if items:
        tx[type(items[0])].put(*(replace(item, status="archived", status_at=now) for item in items))


def restore(ctx: Context, item_id: str) -> Item:
    return restore_in_detail(ctx, item_id).item


def restore_in_detail(ctx: Context, item_id: str) -> Restored:
    """Undo forgetting, hiding or fading. A replaced memory is history again first, and only then current."""
    with ctx.write() as tx:
        found = item = lookup.find_item(ctx, tx, item_id, lookup.ITEM_TYPES)
        was_hidden = isinstance(found, Searchable) and found.hidden
        if isinstance(item, Searchable) and was_hidden:
            hidings = tx[Hiding].find(item_id=item.id)
            # Bringing back a request to forget takes the request back.
            hiding.end(ctx, tx, hidings + tx[Hiding].find(cause_id=requests.cause_of(item.id)))
            hiding.spare(tx, [(item, each.cause_id) for each in hidings])
            item = replace(item, hidden=False)
            tx[type(item)].mark([item.id], hidden=False)
        if item.status == "active" or (was_hidden and not item.is_forgotten):
            return Restored(item)
        if isinstance(item, Memory):
            return _restore_memory(ctx, tx, item)
        if isinstance(item, Page) and tx[Page].count(namespace=item.namespace, name=item.name, status="active"):
            raise InvalidInput(f"The notebook has another page named {item.name!r} now. Delete that one first.")
        item = _with_forgotten(replace(item, status="active", status_at=ctx.now()), False)
        tx[type(item)].put(item)
    return Restored(item)


def _restore_memory(ctx: Context, tx: Transaction, memory: Memory) -> Restored:
    now, restored = ctx.now(), replace(memory, forgotten=False)
    if memory.valid_until and (memory.forgotten or memory.status != "superseded"):
        tx[Memory].put(restored := replace(restored, status="superseded", status_at=now, used_at=now))
        return Restored(restored)
    restored, current = versions.as_current(restored, now), versions.current_version(ctx, tx, memory)
    if current:
        versions.supersede(tx, current, memory.id, since=now, now=now)
        restored = replace(restored, supersedes_id=current.id, reason=None, derived=memory.derived and current.derived)
        if current.pinned and not restored.pinned:
            restored = replace(restored, pin_priority=current.pin_priority, pin_label=current.pin_label)
    tx[Memory].put(restored)
    return Restored(restored, current)


def _with_forgotten(item: T, value: bool) -> T:
    changes: dict[str, Any] = {"forgotten": value} if has_field(type(item), "forgotten") else {}
    return replace(item, **changes)
