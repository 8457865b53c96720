"""What time alone brings due: expiry, emptying the trash and message retention."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.memory import fading, lookup
from remembrancer.memory.lifecycle import erasing, erasures, states
from remembrancer.nightly.outcome import Night
from remembrancer.records.base import Record
from remembrancer.records.forgetting import FINGERPRINT_LIFE, RecentErasure
from remembrancer.records.items import Item, Memory, Message
from remembrancer.storage.conditions import NEVER, Condition, equal, in_namespaces
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction

TRASHABLE: tuple[type[Item], ...] = lookup.ITEM_TYPES
_BATCH = 200
_LISTED = 50
_ERASED_PER_TRANSACTION = 10


@dataclass(frozen=True)
class Due:
    expired: Condition
    trash: Condition
    past_retention: Condition
    fingerprints: Condition

    @property
    def old_messages(self) -> Condition:
        """None is removed before the pass has read it."""
        return self.past_retention & equal(digested=True)


def due(ctx: Context) -> Due:
    now, settings, reach = ctx.now(), ctx.settings, in_namespaces(lookup.reach(ctx))
    kept_days = settings.message_retention_days
    return Due(
        reach & fading.expired(ctx),
        reach & night_queries.trashed_before(now - timedelta(days=limits.TRASH_DAYS)),
        reach & night_queries.created_before(now - timedelta(days=kept_days)) if kept_days else NEVER,
        night_queries.created_before(now - FINGERPRINT_LIFE),
    )


def checks(ctx: Context) -> list[tuple[type[Record], Condition]]:
    """Every kind of record that may be due, with the test of it."""
    now = due(ctx)
    trash = [(each, now.trash) for each in TRASHABLE]
    return [(Memory, now.expired), (Message, now.old_messages), (RecentErasure, now.fingerprints), *trash]


def carry_out(ctx: Context, night: Night, begin: Callable[[], str]) -> Iterator[None]:
    """Yields wherever it may stop. `begin` gives the id of the night's run, which it starts if need be."""
    drop_fingerprints(ctx)
    for expired in expire(ctx, lambda: ctx.write(begin())):
        night.add("expired", night.expired, expired)
        yield
    for name, steps in (("erased_from_trash", empty_trash), ("messages_removed", remove_old_messages)):
        for done in steps(ctx):
            begin()
            night.counts[name] += done
            yield


def count(ctx: Context, night: Night) -> None:
    """What `carry_out` would do, once the night has read its messages."""
    now = due(ctx)
    with ctx.read() as tx:
        night.expired = tx[Memory].select(now.expired, limit=_LISTED)
        night.counts["expired"] = tx[Memory].count(now.expired)
        night.counts["erased_from_trash"] = sum(tx[each].count(now.trash) for each in TRASHABLE)
        removed = now.past_retention if night.counts["messages_read"] else now.old_messages
        night.counts["messages_removed"] = tx[Message].count(removed)


def drop_fingerprints(ctx: Context) -> None:
    with ctx.read() as tx:
        if not night_queries.exists(tx, RecentErasure, due(ctx).fingerprints):
            return
    with ctx.write() as tx:
        erasures.drop_expired(ctx, tx)


def expire(ctx: Context, write: Callable[[], AbstractContextManager[Transaction]]) -> Iterator[list[Memory]]:
    condition = due(ctx).expired
    for ids in _batches(ctx, Memory, condition, _BATCH):
        with write() as tx:
            memories = tx[Memory].select(condition & equal(id=ids))
            states.shelve(tx, memories, ctx.now())
        yield memories


def empty_trash(ctx: Context) -> Iterator[int]:
    condition = due(ctx).trash
    for record_type in TRASHABLE:
        for ids in _batches(ctx, record_type, condition, _ERASED_PER_TRANSACTION):
            with ctx.write() as tx:
                items = tx[record_type].select(condition & equal(id=ids))
                # One may go with another, or be changed by its going.
                for item in (found for each in items for found in tx[record_type].find(id=each.id)):
                    erasing.carry_out(ctx, tx, erasing.plan(ctx, tx, item))
            yield len(items)


def remove_old_messages(ctx: Context) -> Iterator[int]:
    """What was learned from them stays, and so does the diary."""
    for ids in _batches(ctx, Message, due(ctx).old_messages, _BATCH):
        with ctx.write() as tx:
            erasing.retire_messages(ctx, tx, messages := tx[Message].find(id=ids))
        yield len(messages)


def _batches(ctx: Context, record_type: type[Item], condition: Condition, size: int) -> Iterator[list[str]]:
    with ctx.read() as tx:
        ids = tx[record_type].ids(condition)
    for start in range(0, len(ids), size):
        yield ids[start : start + size]
