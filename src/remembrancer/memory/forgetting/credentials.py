"""Credentials that an earlier release let in. Their text stays as it is until the person erases it."""

from collections.abc import Iterable

from remembrancer.context import Context
from remembrancer.memory import lookup
from remembrancer.records.forgetting import Exposure
from remembrancer.records.items import Item, Message
from remembrancer.storage.conditions import in_namespaces
from remembrancer.storage.transaction import Transaction
from remembrancer.text.secrets import find_secret


def holds_credential(item: Item) -> bool:
    """Such an item is never offered unasked."""
    return find_secret(item.text) is not None


def note(tx: Transaction, items: Iterable[Item]) -> None:
    """For items that did not pass today's checks on their way in."""
    tx[Exposure].put(*(Exposure(id=each.id, namespace=each.namespace) for each in items if holds_credential(each)))


def follow(tx: Transaction, edited: list[Item]) -> None:
    """One that was edited stays on the list, since its earlier text is kept. A message keeps none."""
    listed = set(tx[Exposure].ids(id=[each.id for each in edited])) if edited else set()
    for item in (each for each in edited if each.id in listed):
        if isinstance(item, Message) and not holds_credential(item):
            tx[Exposure].delete(item.id)
        else:
            tx[Exposure].put(Exposure(id=item.id, namespace=item.namespace))


def for_review(ctx: Context, namespace: str | None = None) -> list[Item]:
    """In any state, since a forgotten credential is still on the disk. Newest first."""
    with ctx.read() as tx:
        ids = tx[Exposure].ids(in_namespaces(lookup.reach(ctx, namespace)))
        items = [each for kind in lookup.ITEM_TYPES for each in tx[kind].find(id=ids)] if ids else []
    readable = [each for each in items if ctx.caller.may_read(each.namespace)]
    return sorted(readable, key=lambda each: each.created_at, reverse=True)


def count(ctx: Context, namespace: str | None = None) -> int:
    with ctx.read() as tx:
        return tx[Exposure].count(in_namespaces(lookup.reach(ctx, namespace)))


def dismiss(ctx: Context, item_id: str) -> None:
    """Take an item off the list. It is still not offered unasked."""
    with ctx.write() as tx:
        tx[Exposure].delete(lookup.find_item(ctx, tx, item_id, lookup.ITEM_TYPES).id)
