"""Opens a copy of a backup as a store, and erases in it what was erased since, by the same rules."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from remembrancer.context import Clock, Context
from remembrancer.errors import StorageError
from remembrancer.memory import lifecycle, lookup
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.forgetting import hiding
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Fingerprint, Hiding
from remembrancer.records.items import Erasure, Item, Memory, Message
from remembrancer.settings import Settings
from remembrancer.storage.sqlite.engine import FILE_NAME
from remembrancer.storage.sqlite.snapshots import Snapshot, Snapshots, damage_in
from remembrancer.storage.transaction import Transaction
from remembrancer.upkeep.opening import open_context

_BATCH = 200


@contextmanager
def opened(settings: Settings, clock: Clock) -> Iterator[Context]:
    ctx = open_context(settings, Caller(), clock, download=False)
    with closing(ctx.store):
        yield ctx


@contextmanager
def working_copy(settings: Settings, snapshots: Snapshots, backup: Snapshot, clock: Clock) -> Iterator[Context]:
    """For the holder of the snapshots' turn. Opening the copy also brings an older format up to date."""
    home = snapshots.scratch / backup.name
    home.mkdir()
    try:
        shutil.copyfile(backup.path, home / FILE_NAME)
        with opened(settings.model_copy(update={"home": home}), clock) as copy:
            yield copy
    finally:
        shutil.rmtree(home, ignore_errors=True)


def file_of(copy: Context) -> Path:
    return copy.settings.home / FILE_NAME


def erase_in_backups(ctx: Context, snapshots: Snapshots) -> None:
    """Each backup is replaced whole or not at all, so after a crash doing it again finishes the job."""
    backups = snapshots.newest_first()
    for backup in backups:
        try:
            with working_copy(ctx.settings, snapshots, backup, ctx.now) as copy:
                if erase_again(ctx, copy):
                    snapshots.rewrite(backup, file_of(copy))
        except StorageError:
            # It cannot be restored, but its bytes may still hold what was erased.
            if not damage_in(backup.path):
                raise
            backup.path.unlink()
    if backups and not snapshots.newest_first():
        snapshots.take("daily", ctx.now())


def erase_again(present: Context, copy: Context) -> bool:
    """Whether any text went."""
    has_erased = False
    for user in present.every_user():
        with user.read() as now, copy.acting_as(user.caller).write() as then:
            known = set(then[Erasure].scan())
            if fresh := [erasure for erasure in now[Erasure].scan() if erasure not in known]:
                has_erased |= _Replay(copy.acting_as(user.caller), now, then, fresh).run()
                # Only the present says what is erased: a memory that went here may have been made one's own there.
                kept = {erasure.id for erasure in (*known, *fresh)}
                then[Erasure].delete(*(set(then[Erasure].ids()) - kept))
                then[Erasure].put(*fresh)
    return has_erased


class _Replay:
    """One user's erasures, applied to an earlier state of their memory."""

    def __init__(self, ctx: Context, now: Transaction, then: Transaction, erasures: list[Erasure]) -> None:
        self._ctx = ctx
        self._now = now
        self._then = then
        self._keys = {erasure.id for erasure in erasures}
        self._namespaces = list({erasure.namespace for erasure in erasures})

    def run(self) -> bool:
        diary, has_erased = self._diary(), False
        for namespace in filter(self._was_erased_whole, self._namespaces):
            lifecycle.erase_all_in(self._ctx, self._then, namespace)
            has_erased = True
        self._hide_as_now()
        for items in self._gone_since():
            hiding.hide_new_repeats(self._ctx, self._then, items)
            hidings = self._then[Hiding].find(item_id=[item.id for item in items])
            repeating = {each.item_id for each in hidings if each.cause_id in self._keys}
            for item in items:
                # It may have gone with another already.
                if (item.id in repeating or self._was_erased(item)) and self._then[type(item)].count(id=item.id):
                    lifecycle.erase_with_derived(self._ctx, self._then, self._without_kept_sources(item))
                    has_erased = True
        hiding.hide_new_repeats(self._ctx, self._then, self._diary())
        diary_writing.rewrite_stale(self._ctx, self._then)
        return has_erased or self._diary() != diary

    def _without_kept_sources(self, item: Item) -> Item:
        """Erasing takes the messages that a memory cites, but the present store may only have hidden them."""
        if not isinstance(item, Memory):
            return item
        kept = set(self._now[Message].ids(id=list(item.source_message_ids)))
        return replace(item, source_message_ids=tuple(each for each in item.source_message_ids if each not in kept))

    def _diary(self) -> list[DiaryEntry]:
        return list(self._then[DiaryEntry].scan(namespace=self._namespaces))

    def _was_erased_whole(self, namespace: str) -> bool:
        # An archive can bring the mark of another store's erasure.
        return lifecycle.namespace_key(namespace) in self._keys and not any(
            self._now[each].count(id=self._then[each].ids(namespace=namespace), namespace=namespace)
            for each in lookup.ITEM_TYPES
        )

    def _hide_as_now(self) -> None:
        """What was saved and erased after the backup can still hide messages that are in it."""
        causes = list(self._keys)
        self._then[Fingerprint].put(*self._now[Fingerprint].find(cause_id=causes))
        hidings = self._now[Hiding].find(cause_id=causes)
        for record_type in (Message, Memory):
            items = self._then[record_type].get_many(each.item_id for each in hidings)
            self._then[Hiding].put(*(each for each in hidings if each.item_id in items))
            self._then[record_type].mark(items, hidden=True)
            diary_writing.invalidate(self._ctx, self._then, [each for each in items.values() if not each.hidden])

    def _gone_since(self) -> Iterator[list[Item]]:
        """Erased, undone or past retention. What the present store still has is never taken from a backup."""
        for record_type in lookup.ITEM_TYPES:
            earlier, current = self._then[record_type], self._now[record_type]
            ids = set(earlier.ids(namespace=self._namespaces)) - set(current.ids(namespace=self._namespaces))
            gone = sorted(ids.union(earlier.ids(id=list(self._keys))))
            for start in range(0, len(gone), _BATCH):
                batch = gone[start : start + _BATCH]
                yield earlier.find(id=list(set(batch) - set(current.ids(id=batch))))

    def _was_erased(self, item: Item) -> bool:
        # Retention leaves the id of a message too, but only erasing leaves its words.
        by_id = item.id in self._keys and not isinstance(item, Message)
        return by_id or not self._keys.isdisjoint(lifecycle.content_keys(item))
