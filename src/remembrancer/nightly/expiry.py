"""What time alone brings due: expiry, emptying the trash and message retention."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.memory import fading, lifecycle, lookup
from remembrancer.memory.diary import diary_writing
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Item, Memory, Message, Moment, Word
from remembrancer.storage.conditions import NEVER, Condition, equal, in_namespaces
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction

TRASHABLE: tuple[type[Item], ...] = (Memory, Moment, Word, Message)
_BATCH = 200
_ERASED_PER_TRANSACTION = 10


@dataclass(frozen=True)
class Due:
    expired: Condition
    trash: Condition
    past_retention: Condition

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
    )


def checks(ctx: Context) -> list[tuple[type[Item], Condition]]:
    """Every kind of record that may be due, with the test of it."""
    now = due(ctx)
    return [(Memory, now.expired), (Message, now.old_messages), *((each, now.trash) for each in TRASHABLE)]


def expire(ctx: Context, write: Callable[[], AbstractContextManager[Transaction]]) -> Iterator[list[Memory]]:
    condition = due(ctx).expired
    for ids in _batches(ctx, Memory, condition, _BATCH):
        with write() as tx:
            memories = tx[Memory].select(condition & equal(id=ids))
            fading.archive(ctx, tx, memories)
        yield memories


def empty_trash(ctx: Context) -> Iterator[int]:
    condition = due(ctx).trash
    for record_type in TRASHABLE:
        for ids in _batches(ctx, record_type, condition, _ERASED_PER_TRANSACTION):
            with ctx.write() as tx:
                items = tx[record_type].select(condition & equal(id=ids))
                for item in items:
                    lifecycle.erase_with_derived(ctx, tx, item)
                diary_writing.rewrite_stale(ctx, tx)
            yield len(items)


def remove_old_messages(ctx: Context) -> Iterator[int]:
    """What was learned from them stays, and so does the diary."""
    for ids in _batches(ctx, Message, due(ctx).old_messages, _BATCH):
        with ctx.write() as tx:
            messages, zone = tx[Message].find(id=ids), ctx.zone(tx)
            for day in {diary_writing.day_of(each.namespace, each.created_at, zone) for each in messages}:
                tx[DiaryEntry].mark(tx[DiaryEntry].ids(namespace=day.namespace, label=str(day.date)), outlived=True)
            lifecycle.discard(ctx, tx, messages)
        yield len(messages)


def _batches(ctx: Context, record_type: type[Item], condition: Condition, size: int) -> Iterator[list[str]]:
    with ctx.read() as tx:
        ids = tx[record_type].ids(condition)
    for start in range(0, len(ids), size):
        yield ids[start : start + size]
